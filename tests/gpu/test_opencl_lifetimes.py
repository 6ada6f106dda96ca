"""What the OpenCL driver is left holding, as a layer in its loader counts it."""

import os
import textwrap
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.environ.get("EBB_GPU") != "opencl", reason="this is for EBB_GPU=opencl")

START = f"""
import ctypes, os, sys
sys.path.append({str(Path(__file__).parent)!r})
import cycles, ebbnet
counter = ctypes.CDLL(os.environ["OPENCL_LAYERS"])
KINDS = ["context", "queue", "buffer", "program", "kernel"]
def counts(count): return {{kind: count(number) for number, kind in enumerate(KINDS) if count(number)}}
def live(): return counts(counter.opencl_objects_live)
def made(): return counts(counter.opencl_objects_made)
"""


@pytest.fixture
def counted(run_python, build):
    def run(code, **environment):
        layer = str(build / "tests" / "gpu" / "libopencl_counter.so")
        return run_python(
            START + textwrap.dedent(code), env={"OPENCL_LAYERS": layer, **environment}, timeout=600
        )

    return run


# apache/mxnet#19718
def test_a_hundred_cycles_leave_nothing(counted):
    counted("""
        for number in range(100):
            cycles.cycle()
            assert not live(), (number, live())
        assert made()["context"] == 100 and min(made()[kind] for kind in KINDS) >= 100, made()
        assert ebbnet.memory().tensor_bytes == 0
    """)


def test_a_free_gives_back_its_own_buffers_while_another_handle_lives(counted):
    counted("""
        first = cycles.create()
        cycles.classify(first)
        before = live()["buffer"]
        cycles.cycle()
        cycles.free(cycles.reshape(first, 1))
        assert live()["buffer"] == before
    """)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_the_driver_leaves_no_signal_handler(counted, is_compiled, tmp_path):
    counted(
        """
        def caught(): return [line for line in open("/proc/self/status") if line.startswith("SigCgt")]
        import threading
        threading.Thread().start()  # the C library sets a handler of its own with its first thread
        before = caught()
        assert (mxnet.nd.array([1, 2], mxnet.gpu()).astype("int32").asnumpy() == [1, 2]).all()
        assert caught() == before
        """,
        **({} if is_compiled else {"EBB_GPU_CACHE": "off", "POCL_CACHE_DIR": str(tmp_path)}),
    )


def test_a_setting_keeps_the_context_but_no_buffer(counted):
    counted(
        """
        cycles.cycle()
        kernels = made()["kernel"]
        cycles.cycle()
        assert live() == {"context": 1, "queue": 1, "kernel": kernels}, live()
        cycles.library().MXNotifyShutdown()
        assert not live()
        """,
        EBB_GPU_KEEP_CONTEXT="1",
    )


def test_the_last_array_closes_the_context_though_others_live_on_the_cpu(counted):
    counted("""
        import time
        on_cpu = mxnet.nd.ones(3)
        assert (on_cpu.as_in_context(mxnet.gpu()) * 2).sum().asscalar() == 6
        deadline = time.monotonic() + 30
        while live() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert made() and not live()
    """)
