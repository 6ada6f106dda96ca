"""Reaching gpu(0) from each interface."""

import json
import os
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor

import ebbnet
import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

GPU = mx.gpu(0)
NUMBERS = np.arange(24, dtype="float32").reshape(2, 3, 4)


@pytest.fixture(scope="module", autouse=True)
def open_context():
    held = mx.nd.ones(1, GPU)
    yield
    del held


@pytest.fixture
def two_gpus():
    if mx.context.num_gpus() < 2:
        pytest.skip("this needs two GPUs")
    return [mx.gpu(0), mx.gpu(1)]


def test_an_array_lies_on_the_device():
    GPU.empty_cache()
    before = ebbnet.memory().gpu_bytes
    array = mx.nd.array(np.ones((512, 512)), GPU)
    assert ebbnet.memory().gpu_bytes == before + 2**20
    assert (array + 1).context == GPU
    free, total = mx.context.gpu_memory_info(0)
    assert 0 < free <= total - 2**20


def test_an_absent_gpu_is_named():
    count = mx.context.num_gpus()
    with pytest.raises(mx.MXNetError, match=rf"there is no gpu\({count}\): this machine has {count} GPU"):
        mx.nd.zeros(1, mx.gpu(count))


@pytest.mark.parametrize("source", [mx.cpu(), GPU])
@pytest.mark.parametrize("target", [mx.cpu(), GPU])
def test_copies_take_any_layout_part_and_type(source, target):
    array = mx.nd.array(NUMBERS, source)
    assert_array_equal(array.transpose((2, 0, 1)).copyto(target).asnumpy(), NUMBERS.transpose(2, 0, 1))
    assert_array_equal(array[:, ::-2, 1:].copyto(target).asnumpy(), NUMBERS[:, ::-2, 1:])
    whole = mx.nd.zeros((3, 3, 4), target, "float16")
    array.copyto(whole[1:])
    assert_array_equal(whole.asnumpy(), np.concatenate([np.zeros((1, 3, 4)), NUMBERS]))


def test_a_copy_between_gpus_carries_gradients_back(two_gpus):
    x = mx.nd.array(NUMBERS)
    x.attach_grad()
    with mx.autograd.record():
        first = x.as_in_context(two_gpus[0]) * 2
        second = first.as_in_context(two_gpus[1]) ** 2
    second.backward()
    assert (second.context, x.grad.context) == (two_gpus[1], mx.cpu())
    assert_allclose(x.grad.asnumpy(), 8 * NUMBERS)


def test_assignment_changes_the_array_and_its_views():
    array, expected = mx.nd.array(NUMBERS, GPU), NUMBERS.copy()
    row = array[1]
    for target in (array, expected):
        target[:, 1] = 7
        target[[0, 1], [2, 0]] = -1
        target[1, 2] = np.arange(4)
    assert_array_equal(array.asnumpy(), expected)
    assert_array_equal(row.asnumpy(), expected[1])


def test_files_and_pickles_hold_the_elements(tmp_path):
    array = mx.nd.array(NUMBERS, GPU).T
    mx.nd.save(str(tmp_path / "a.params"), {"a": array})
    assert_array_equal(mx.nd.load(str(tmp_path / "a.params"))["a"].asnumpy(), NUMBERS.T)
    assert_array_equal(pickle.loads(pickle.dumps(array)).asnumpy(), NUMBERS.T)


def test_a_pointer_to_the_device_is_refused():
    with pytest.raises(NotImplementedError, match="Copy it to the CPU first"):
        mx.nd.ones(3, GPU).to_dlpack_for_read()


def test_a_kernels_error_sticks_to_its_output():
    picked = mx.nd.gather_nd(mx.nd.ones(3, GPU), mx.nd.array([[5]], GPU)) + 1
    with pytest.raises((IndexError, mx.MXNetError), match="out of range"):
        picked.asnumpy()
    assert mx.nd.ones(1, GPU).asscalar() == 1


def test_each_device_has_a_generator_of_its_own():
    def draw(context):
        return mx.nd.random.uniform(shape=100, ctx=context).asnumpy()

    mx.random.seed(3)
    first = draw(GPU)
    mx.random.seed(3)
    assert not np.array_equal(draw(mx.cpu()), first)
    assert_array_equal(draw(GPU), first)


def test_a_planned_dropout_draws_afresh_and_keeps_its_mask():
    dropout = mx.gluon.nn.Dropout(0.5)
    dropout.hybridize()
    x = mx.nd.ones(1000, GPU)
    x.attach_grad()
    masks = []
    for _ in range(2):
        with mx.autograd.record():
            y = dropout(x)
        y.backward()
        assert_array_equal(x.grad.asnumpy(), y.asnumpy())
        masks.append(y.asnumpy())
    assert 0.4 < (masks[0] != masks[1]).mean() < 0.6


def test_sparse_arrays_work_with_dense_ones_on_the_device():
    matrix = NUMBERS[0] * (NUMBERS[0] % 3 == 0)
    sparse = mx.nd.array(matrix, GPU).tostype("csr")
    assert_allclose(mx.nd.sparse.dot(sparse, mx.nd.array(NUMBERS[1].T, GPU)).asnumpy(), matrix @ NUMBERS[1].T)
    weight = mx.nd.ones((3, 4), GPU)
    rows = mx.nd.sparse.row_sparse_array((np.ones((1, 4), "float32"), [1]), shape=(3, 4), ctx=GPU)
    mx.nd.sparse.sgd_update(weight, rows, lr=0.5, out=weight)
    assert_array_equal(weight.asnumpy()[:, 0], [1, 0.5, 1])


def test_a_custom_operator_is_given_arrays_on_the_device():
    seen = []

    class Triple(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            seen.extend([in_data[0].context, out_data[0].context])
            self.assign(out_data[0], req[0], in_data[0] * 3)

    @mx.operator.register("triple_on_gpu")
    class Property(mx.operator.CustomOpProp):
        def create_operator(self, ctx, shapes, dtypes):
            seen.append(ctx)
            return Triple()

    assert_array_equal(
        mx.nd.Custom(mx.nd.array(NUMBERS, GPU), op_type="triple_on_gpu").asnumpy(), 3 * NUMBERS
    )
    assert seen == [GPU] * 3


def train_with_gluon(contexts, **options):
    mx.random.seed(0)
    net = mx.gluon.nn.HybridSequential()
    net.add(mx.gluon.nn.Dense(8, "tanh"), mx.gluon.nn.Dense(1))
    net.initialize(ctx=contexts)
    net.hybridize()
    trainer = mx.gluon.Trainer(
        net.collect_params(), "adam", {"learning_rate": 0.01}, kvstore="device", **options
    )
    for _ in range(3):
        with mx.autograd.record():
            losses = [
                (net(x) - 1) ** 2 for x in mx.gluon.utils.split_and_load(NUMBERS.reshape(6, 4), contexts)
            ]
        mx.autograd.backward(losses)
        trainer.step(6)
    return [[copy.asnumpy() for copy in weight.list_data()] for weight in net.collect_params().values()]


@pytest.mark.parametrize("in_store", [False, True])
def test_the_device_store_trains_on_several_gpus_as_one_cpu_does(two_gpus, in_store):
    for copies, (expected,) in zip(
        train_with_gluon(two_gpus, update_on_kvstore=in_store), train_with_gluon([mx.cpu()])
    ):
        assert_array_equal(copies[0], copies[1])
        assert_allclose(copies[0], expected, atol=1e-5)


def test_a_module_fits_as_on_the_cpu():
    def fit(context):
        mx.random.seed(0)
        symbol = mx.sym.SoftmaxOutput(
            mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3, name="fc"), name="softmax"
        )
        module = mx.mod.Module(symbol, context=context)
        module.fit(mx.io.NDArrayIter(NUMBERS.reshape(6, 4) / 24, np.arange(6) % 3, 2), num_epoch=2)
        return module.get_params()[0]["fc_weight"].asnumpy()

    assert_allclose(fit(GPU), fit(mx.cpu()), atol=1e-6)


@pytest.mark.parametrize("device", ["gpu", "gpu:0", GPU])
def test_a_model_runs_there_from_several_threads(demo, device):
    batches = [np.random.RandomState(size).uniform(0, 255, (size, 1, 28, 28)) for size in (1, 3, 2, 1)]
    GPU.empty_cache()
    before = ebbnet.memory().gpu_bytes
    with ebbnet.Model(demo) as on_cpu, ebbnet.Model(demo, device=device) as on_gpu, ThreadPoolExecutor(
        3
    ) as pool:
        for batch, output in zip(batches, pool.map(on_gpu, batches)):
            assert_allclose(output, on_cpu(batch), atol=1e-5)
        assert ebbnet.memory().gpu_bytes > before
    assert ebbnet.memory().gpu_bytes == before


# apache/mxnet#19159
def test_the_cache_may_be_emptied_while_other_threads_work():
    def work(size):
        total = (mx.nd.ones(size, GPU) * 2).sum().asscalar()
        GPU.empty_cache()
        return total

    sizes = range(1, 4000, 37)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, sizes)) == [2 * size for size in sizes]


# apache/mxnet#17335
def test_work_that_nobody_waits_for_does_not_pile_up():
    GPU.empty_cache()
    before = ebbnet.memory().gpu_bytes
    for size in range(1000, 60000, 1000):
        _ = mx.nd.ones(size, GPU) + 1
        assert ebbnet.memory().gpu_bytes - before <= 3 * 4 * size + 4096


def test_a_model_refuses_what_is_no_device(demo):
    with pytest.raises(ValueError, match="'tpu'"):
        ebbnet.Model(demo, device="tpu")


def test_a_forked_child_is_told_why_it_has_no_gpu(run_python):
    run_python("""
        import os, mxnet as mx
        held = mx.nd.ones(2, mx.gpu())
        if os.fork() == 0:
            del held
            try:
                mx.nd.ones(2, mx.gpu()).asnumpy()
            except mx.MXNetError as error:
                os._exit(0 if "forked" in str(error) and mx.nd.ones(1).asscalar() == 1 else 1)
            os._exit(1)
        assert os.wait()[1] == 0
        assert held.sum().asscalar() == 2
    """)


@pytest.fixture
def ebb(build):
    def run(*words, status=0, **environment):
        result = subprocess.run(
            [build / "ebb", *words, "--json"],
            env={**os.environ, **environment},
            capture_output=True,
            check=False,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return json.loads(result.stdout)

    return run


def test_ebb_lists_the_devices_or_what_is_missing(ebb, demo):
    assert len(ebb("devices")["gpus"]) == mx.context.num_gpus()
    assert ebb("devices", EBB_GPU="off")["gpus"] == []
    assert "EBB_GPU is off" in ebb("bench", demo, "--device", "gpu", status=1, EBB_GPU="off")["error"]
    assert "must be cuda, opencl or off" in ebb("devices", status=1, EBB_GPU="metal")["error"]
    assert "is not cpu, gpu" in ebb("bench", demo, "--device", "gpu:x", status=2)["error"]


def test_a_processor_is_a_gpu_only_on_request(ebb):
    found = ebb("devices", EBB_GPU="")
    assert not any(gpu["name"].startswith(("pthread", "cpu")) for gpu in found["gpus"])
    assert found["gpus"] or "EBB_GPU=opencl" in found["notes"][-1]


def test_ebb_runs_and_times_a_model_there(ebb, demo, tmp_path):
    for device in ("cpu", "gpu"):
        ebb("run", demo, demo / "images" / "bag.png", "--device", device, "-o", tmp_path / f"{device}.npy")
    assert_allclose(np.load(tmp_path / "gpu.npy"), np.load(tmp_path / "cpu.npy"), atol=1e-5)
    assert "gpu_conv" in json.dumps(ebb("bench", demo, "--device", "gpu:0", "--runs", "2", "--all"))


def test_ebb_soak_reports_the_devices_memory(ebb, demo):
    for scenario in ebb("soak", demo, "--device", "gpu", "--seconds", "0.5")["scenarios"]:
        assert scenario["gpu_kept_bytes"] == 0 < scenario["gpu_peak_bytes"], scenario
