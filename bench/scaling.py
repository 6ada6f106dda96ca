"""Times SGD steps on one rank and on two, each with one core, and estimates the efficiency of more machines.

Run it through `make bench-mpi`, on an idle machine.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time

MODELS = ("resnet18_v1", "mobilenetv2_1.0")
BATCH = 10
ROUNDS = 3
GIGABITS = (1, 10, 100)
MACHINES = (8, 32, 256)
BUCKET_BYTES = 4 << 20
# For each message, of which a rank sends three for each bucket to every other, at worst.
MESSAGE_SECONDS = 10e-6


def work(model: str) -> None:
    """Prints the median seconds of a step, and the bytes of its gradients."""
    import mxnet as mx

    store = mx.kv.create("dist_sync")
    net = mx.gluon.model_zoo.vision.get_model(model)
    net.initialize()
    net.hybridize()
    trainer = mx.gluon.Trainer(
        net.collect_params(),
        "sgd",
        {"learning_rate": 1e-4, "momentum": 0.9},
        kvstore=store if store.num_workers > 1 else None,
    )
    images, labels = mx.nd.random.normal(shape=(BATCH, 3, 224, 224)), mx.nd.zeros(BATCH)
    times = []
    for _ in range(8):
        start = time.perf_counter()
        with mx.autograd.record():
            loss = mx.nd.softmax_cross_entropy(net(images), labels)
        loss.backward()
        trainer.step(BATCH * store.num_workers)
        mx.nd.waitall()
        times.append(time.perf_counter() - start)
    if store.rank == 0:
        learned = (p for p in net.collect_params().values() if p.grad_req != "null")
        print(statistics.median(times[2:]), sum(4 * p.grad().size for p in learned))


def launch(model: str, ranks: int) -> tuple[float, int]:
    mpirun = [
        "mpirun",
        "--allow-run-as-root",
        "--use-hwthread-cpus",
        "--bind-to",
        "hwthread",
        "-n",
        str(ranks),
    ]
    local = ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
    output = subprocess.check_output(
        [*mpirun, *local, sys.executable, __file__, model],
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        text=True,
    )
    seconds, size = output.split()
    return float(seconds), int(size)


def exchange_seconds(size: int, machines: int, gigabits: int) -> float:
    sent = 2 * size * (machines - 1) / machines
    messages = 3 * (machines - 1) * -(-size // BUCKET_BYTES)
    return sent * 8 / (gigabits * 1e9) + messages * MESSAGE_SECONDS


def report(model: str) -> None:
    runs = [(launch(model, 1), launch(model, 2)) for _ in range(ROUNDS)]
    alone, together = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
    size = runs[0][0][1]
    print(
        f"{model}: {size / 1e6:.1f} MB of gradients,",
        f"{alone * 1e3:.0f} ms alone, {together * 1e3:.0f} ms on two ranks: {alone / together:.0%}",
    )
    for gigabits in GIGABITS:
        estimates = (
            f"{count} machines {alone / (max(alone, together) + exchange_seconds(size, count, gigabits)):.0%}"
            for count in MACHINES
        )
        print(f"  estimated at {gigabits} Gbit/s:", ", ".join(estimates))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        work(sys.argv[1])
    else:
        for name in MODELS:
            report(name)
