"""infer.py JOB: loads one model on one engine, and times it whenever it is given a turn.

It writes its output to a file and replies with the engine's version. Then for each line of input, which
gives a turn's seconds, it replies with the median time of a call. A call includes copying in and out.
"""

from __future__ import annotations

import json
import os
import statistics
import sys
import time
from typing import Callable

import numpy as np

from bench.setting import Json
from bench.workers import peers
from bench.workers.library import Array, Library, Predictor
from bench.workers.network import read_network


def make_input(description: Json, random: np.random.Generator) -> Array:
    """Whole numbers within "range", ends included, if there is one. Otherwise normal noise."""
    if "range" in description:
        low, high = description["range"]
        return np.asarray(random.integers(low, high + 1, description["shape"]), np.float32)
    return np.asarray(random.standard_normal(description["shape"]), np.float32)


def series_of_batches(predictor: Predictor, images: Array, batches: list[int]) -> Callable[[], Array]:
    """Each call runs all the batches, and returns the result for the image that starts the last."""
    current = len(images)

    def run() -> Array:
        nonlocal current
        for batch in batches:
            inputs = {"data": images[:batch]}
            if batch != current:
                predictor.reshape(inputs)
                current = batch
            output = predictor.predict(inputs)
        return output[:1]

    return run


def load(job: Json) -> tuple[Callable[[], Array], str]:
    random = np.random.default_rng(1)
    inputs = {name: make_input(description, random) for name, description in job["inputs"].items()}
    library = Library(job["library"])
    if job["engine"] in peers.LOADERS:
        network = read_network(job["prefix"], library.read_weights(job["prefix"]))
        return peers.LOADERS[job["engine"]](network, inputs["data"])
    predictor = Predictor(library, job["prefix"], inputs)
    if job["engine"] == "batches":
        return series_of_batches(predictor, inputs["data"], job["batches"]), library.version()
    return lambda: predictor.predict(inputs), library.version()


def median_ms(run: Callable[[], Array], seconds: float) -> float:
    marks = [time.perf_counter()]
    while len(marks) == 1 or marks[-1] - marks[0] < seconds:
        run()
        marks.append(time.perf_counter())
    return 1e3 * statistics.median(end - start for start, end in zip(marks, marks[1:]))


def main() -> None:
    job = json.loads(sys.argv[1])
    # Whatever an engine prints must not be taken for a reply.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    run, version = load(job)
    for _ in range(job["warm_ups"]):
        np.asarray(run(), np.float32).tofile(job["output"])
    print(json.dumps({"version": version}), file=replies)
    for line in sys.stdin:
        print(json.dumps({"ms": median_ms(run, float(line))}), file=replies)


if __name__ == "__main__":
    main()
