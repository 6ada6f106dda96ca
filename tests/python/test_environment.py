"""The variables of docs/environment.md."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs" / "environment.md").read_text(encoding="utf-8")
HONOURED, HARMLESS = PAGE.split("## MXNet's that are harmless")

TRAIN = """
import os, mxnet as mx
mx.random.seed(0)
net = mx.gluon.nn.Conv2D(32, 3)
net.initialize()
net.hybridize()
images = mx.nd.random.normal(shape=(4, 32, 32, 32))
with mx.autograd.record():
    loss = net(images).square().sum()
loss.backward()
names = [open(f"/proc/self/task/{task}/comm").read() for task in os.listdir("/proc/self/task")]
print(net.weight.grad().asnumpy().sum().item().hex(), 1 + names.count("ebbnet-worker\\n"))
"""


def test_every_variable_that_is_read_is_listed():
    sources = [*ROOT.glob("src/**/*.cpp"), *ROOT.glob("python/**/*.py")]
    text = "".join(file.read_text(encoding="utf-8") for file in sources)
    read = set(re.findall(r'"((?:EBB|MXNET|OMP|DMLC)_[A-Z_]+)"', text))
    read.discard("MXNET_C_API")  # a domain of the profiler
    assert "EBB_MEMORY_LIMIT" in read
    assert {name for name in read if f"`{name}`" not in HONOURED} == set()


def test_the_harmless_ones_change_nothing(run_python):
    settings = dict.fromkeys(re.findall(r"`(MXNET_[A-Z_]+)`", HARMLESS), "1")
    settings.update(
        MXNET_ENGINE_TYPE="NaiveEngine", MXNET_CPU_WORKER_NTHREADS="4", MXNET_SUBGRAPH_BACKEND="NONE"
    )
    assert run_python(TRAIN, env=settings).stdout.split()[0] == run_python(TRAIN).stdout.split()[0]


def test_the_threads_are_bounded(run_python):
    def threads(**settings):
        return int(run_python(TRAIN, env=settings).stdout.split()[1])

    assert threads(OMP_NUM_THREADS="3") > 1
    assert threads(OMP_NUM_THREADS="3", MXNET_OMP_MAX_THREADS="1") == 1
