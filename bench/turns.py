"""Times engines in processes of their own. They take turns, so that a slow spell hits all alike."""

from __future__ import annotations

import json
import math
import statistics
import subprocess
import tempfile
import time
from array import array
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO, cast

from bench.setting import BenchError, Json, Pace, variables

TOLERANCE = 1e-3
# Long enough for the last engine's threads to stop spinning.
REST_SECONDS = 0.1


def relative_error(actual: Path, expected: Path) -> float:
    """The distance between two files of floats, over the length of the second. NaN if either holds one."""
    if actual.stat().st_size != expected.stat().st_size:
        return math.inf
    distance = length = 0.0
    with actual.open("rb") as first, expected.open("rb") as second:
        while piece := second.read(1 << 20):
            wanted = array("f", piece)
            distance = math.hypot(distance, math.dist(array("f", first.read(len(piece))), wanted))
            length = math.hypot(length, math.hypot(*wanted))
    return distance / length if length else math.nan


class Worker:
    """The other end of workers/infer.py."""

    def __init__(self, name: str, python: Path, job: Json) -> None:
        self.name = name
        command = [str(python), "-m", "bench.workers.infer", json.dumps(job)]
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            command,
            env=variables(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )

    def reply(self) -> Json:
        line = cast(IO[str], self._process.stdout).readline()
        if not line:
            status = self._process.wait()
            self._log.seek(0)
            raise BenchError(
                f"{self.name} ended with status {status}:\n{''.join(self._log.readlines()[-8:])}"
            )
        return cast(Json, json.loads(line))

    def turn(self, seconds: float) -> float:
        time.sleep(REST_SECONDS)
        print(seconds, file=self._process.stdin, flush=True)
        return float(self.reply()["ms"])

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()


def take_turns(jobs: dict[str, tuple[Path, Json]], pace: Pace, reference: str) -> dict[str, Json]:
    """Runs each job on its interpreter. Every output must agree with that of the job named `reference`."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        workers = []
        for name, (python, job) in jobs.items():
            whole_job = {**job, "warm_ups": pace.warm_ups, "output": f"{folder}/{name}"}
            workers.append(stack.enter_context(closing(Worker(name, python, whole_job))))
        results = {worker.name: worker.reply() for worker in workers}
        for name, result in results.items():
            result["error"] = relative_error(Path(folder, name), Path(folder, reference))
            if not result["error"] < TOLERANCE:
                raise BenchError(f"{name} differs from {reference} by {result['error']:.2g}")
        rounds = [[worker.turn(pace.turn_seconds) for worker in workers] for _ in range(pace.rounds)]
    for result, times in zip(results.values(), zip(*rounds)):
        result.update(ms=statistics.median(times), rounds_ms=times)
    return results
