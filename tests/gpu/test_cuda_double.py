"""The CUDA driver against a test double of NVIDIA's libraries, which aborts on any call out of order.

No test here runs on a GPU: see cuda_double/double.h.
"""

import textwrap
from pathlib import Path

import pytest

START = f"""
import ctypes, sys
sys.path.append({str(Path(__file__).parent)!r})
import cycles, ebbnet
double = ctypes.CDLL("libcuda.so.1")
def calls(name): return double.double_calls(name.encode())
def fail(name, calls_before=0, status=700):
    double.double_fail(name.encode(), ctypes.c_long(calls_before), status)
def is_clean(): return double.double_contexts() == 0 and ebbnet.memory().tensor_bytes == 0
def refusal(action, *arguments):
    try:
        action(*arguments)
    except (ebbnet.Error, MemoryError, mxnet.MXNetError) as error:
        return str(error)
    return ""
"""


@pytest.fixture
def on_double(run_python, build, tmp_path):
    def run(code, **environment):
        folder = build / "tests" / "gpu"
        usual = {
            "EBB_GPU": "cuda",
            "EBB_GPU_CACHE": str(tmp_path / "cache"),
            "LD_LIBRARY_PATH": str(folder / "double"),
            "DOUBLE_FOLDER": str(folder / "double-kernels"),
        }
        return run_python(START + textwrap.dedent(code), env={**usual, **environment}).stderr

    return run


def test_a_hundred_cycles_leave_nothing_and_compile_once(on_double):
    warnings = on_double("""
        cycles.cycle()
        compiled = calls("nvrtcCompileProgram")
        for _ in range(99):
            cycles.cycle()
            assert is_clean()
        assert calls("nvrtcCompileProgram") == compiled == calls("nvrtcDestroyProgram") > 0
        assert calls("cuCtxCreate_v2") == calls("cublasCreate_v2") == calls("cudnnCreate") == 100
        assert min(calls("cublasSgemmStridedBatched"), calls("cudnnConvolutionForward")) > 100
    """)
    assert warnings == ""


@pytest.mark.parametrize("hybrid", [False, True])
def test_a_training_step_copies_no_array_to_or_from_the_host(on_double, hybrid):
    on_double(f"""
        from mxnet import autograd, gluon, nd
        from mxnet.gluon.model_zoo import vision
        net = gluon.nn.HybridSequential()
        net.add(gluon.nn.Conv2D(8, 3), gluon.nn.MaxPool2D(), vision.BasicBlockV1(8, 2, True))
        net.add(vision.mobilenet.LinearBottleneck(8, 8, 1, 1), vision.densenet._make_dense_layer(4, 1, 0.5))
        net.add(gluon.nn.GlobalAvgPool2D(), gluon.nn.Dense(3))
        net.initialize(ctx=mxnet.gpu())
        net.hybridize({hybrid})
        trainer = gluon.Trainer(net.collect_params(), "sgd", dict(learning_rate=0.1, momentum=0.9))
        images, labels = nd.ones((2, 3, 10, 10), mxnet.gpu()), nd.ones(2, mxnet.gpu())
        for _ in range(2):
            before = double.double_copied_bytes()
            with autograd.record():
                loss = gluon.loss.SoftmaxCrossEntropyLoss()(net(images), labels)
            loss.backward()
            trainer.step(2)
            net(images).wait_to_read()
        # Picking the labels' scores, and its gradient, each report whether an index was out of range.
        # Outside a plan, the dropout's key is copied too.
        assert double.double_copied_bytes() - before == {2 if hybrid else 3} * 16
    """)


def test_counting_devices_opens_no_context(on_double):
    on_double(
        """
        assert mxnet.context.num_gpus() == 3 and calls("cuCtxCreate_v2") == 0
        assert mxnet.context.gpu_memory_info(2) == (2**32, 2**32) and is_clean()
        """,
        DOUBLE_DEVICES="3",
    )


def test_any_thread_may_use_and_free_a_handle_on_any_device(on_double):
    on_double(
        """
        from concurrent.futures import ThreadPoolExecutor
        handles = [cycles.create(gpu=number % 2) for number in range(4)]
        assert double.double_contexts() == 2
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(cycles.classify, handles))
            list(pool.map(cycles.free, reversed(handles)))
        assert is_clean()
        """,
        DOUBLE_DEVICES="2",
    )


def test_running_out_empties_the_cache_and_leaves_the_handle_usable(on_double):
    on_double(
        """
        handle = cycles.create()
        assert "out of memory" in refusal(cycles.reshape, handle, 4000)
        cycles.classify(handle)
        first = mxnet.nd.ones(5 * 2**20, mxnet.gpu()) + 1
        del first
        assert "out of memory" in refusal(lambda: (mxnet.nd.ones(9 * 2**20, mxnet.gpu()) + 1).asnumpy())
        assert double.double_bytes() < 2**22
        cycles.classify(handle)
        cycles.free(handle)
        assert is_clean()
        """,
        DOUBLE_BYTES=str(32 << 20),
    )


def test_a_failure_of_any_call_is_an_error_that_leaks_nothing(on_double):
    on_double(
        """
        def attempt():
            handle = cycles.create()
            try:
                cycles.classify(handle)
            finally:
                cycles.free(handle)

        for name in (
            "cuCtxCreate_v2 cuStreamCreate cuMemAlloc_v2 cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2 "
            "cuMemsetD8Async cuStreamSynchronize cuLaunchKernel cuModuleLoadData cuModuleGetFunction "
            "nvrtcCreateProgram nvrtcCompileProgram"
        ).split():
            before = calls(name)
            attempt()
            count = calls(name) - before
            for calls_before in {0, count // 2, count - 1} if name != "cuStreamSynchronize" else {0}:
                fail(name, calls_before)
                assert "a planned failure" in refusal(attempt), (name, calls_before)
                assert is_clean(), (name, calls_before)
        attempt()
        """,
        EBB_GPU_CACHE="off",
        EBB_GPU_LIBRARIES="0",
    )


def test_a_cached_kernel_that_the_driver_refuses_is_compiled_again(on_double):
    on_double("""
        cycles.cycle()
        compiled = calls("nvrtcCompileProgram")
        fail("cuModuleLoadData", status=200)
        cycles.cycle()
        assert calls("nvrtcCompileProgram") == compiled + 1
    """)


@pytest.mark.parametrize(
    ("library", "function"), [("cuBLAS", "cublasSgemmStridedBatched"), ("cuDNN", "cudnnConvolutionForward")]
)
class TestVendorLibraries:
    def test_a_wrong_result_falls_back_with_one_warning(self, on_double, library, function):
        warnings = on_double(
            f"cycles.cycle(); cycles.cycle(); assert calls({function!r}) == 1", DOUBLE_WRONG=library.lower()
        )
        assert len(warnings.splitlines()) == 1
        assert f"{library} is not used" in warnings
        assert "where the portable kernel gives" in warnings

    def test_a_later_error_falls_back_with_one_warning(self, on_double, library, function):
        warnings = on_double(f"cycles.cycle(); fail({function!r}, status=13); cycles.cycle(); cycles.cycle()")
        assert len(warnings.splitlines()) == 1
        assert f"{library} is not used" in warnings

    def test_a_shape_that_is_not_supported_falls_back_quietly(self, on_double, library, function):
        status = 15 if library == "cuBLAS" else 3002
        assert not on_double(f"""
            cycles.cycle()
            fail({function!r}, status={status})
            cycles.cycle()
            before = calls({function!r})
            cycles.cycle()
            assert calls({function!r}) > before
        """)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [({"DOUBLE_VERSION": "11080"}, "is for CUDA 11.8"), ({"DOUBLE_DEVICES": "0"}, "finds no device")],
)
def test_what_is_missing_is_named(on_double, setting, cause):
    on_double(f"assert {cause!r} in refusal(cycles.create) and mxnet.context.num_gpus() == 0", **setting)
