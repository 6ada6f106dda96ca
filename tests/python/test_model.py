"""ebbnet.Model, which runs a checkpoint on NumPy arrays."""

import gc
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ebbnet
import mxnet as mx
import numpy as np
import pytest

DEMO = Path(__file__).resolve().parents[2] / "examples" / "demo"
SNEAKER = np.fromfile(DEMO / "sneaker.raw", np.uint8).reshape(1, 1, 28, 28)


def save(prefix, symbol, epoch=0, **weights):
    arrays = {name: mx.nd.array(value, dtype=np.asarray(value).dtype) for name, value in weights.items()}
    mx.model.save_checkpoint(str(prefix), epoch, symbol, arrays, {})
    return prefix


@pytest.fixture
def doubler(tmp_path):
    """A convolution that takes any image size."""
    symbol = mx.sym.Convolution(mx.sym.var("data"), kernel=(1, 1), num_filter=1, no_bias=True, name="conv")
    return save(tmp_path / "doubler", symbol, conv_weight=np.full((1, 1, 1, 1), 2, np.float32))


def held():
    gc.collect()
    memory = ebbnet.memory()
    return memory.weight_bytes, memory.packed_bytes, memory.activation_bytes, memory.live_handles


def test_it_needs_numpy_alone():
    code = f"""
import sys, numpy as np, ebbnet
with ebbnet.Model({str(DEMO / "fashion")!r}) as model:
    print(model(np.fromfile({str(DEMO / "sneaker.raw")!r}, np.uint8).reshape(1, 1, 28, 28)).argmax())
    assert ebbnet.memory().weight_bytes > 0
assert ebbnet.memory().tensor_bytes == ebbnet.memory().live_handles == 0
assert "mxnet" not in sys.modules
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "7\n"


@pytest.mark.parametrize(
    "name", ["fashion", "fashion-0003", "fashion-symbol.json", "fashion-0003.params", ""]
)
def test_a_checkpoint_has_several_names(name):
    with ebbnet.Model(DEMO / name) as model:
        assert model.input_names == ("data",)
        assert model(SNEAKER).argmax() == 7


def test_the_latest_epoch_is_the_default(tmp_path):
    for epoch in (2, 9999, 10000):
        prefix = save(tmp_path / "net-1", mx.sym.var("x") * mx.sym.var("w"), epoch, w=np.float32([epoch]))
    assert ebbnet.Model(prefix)([1]) == 10000
    assert ebbnet.Model(prefix, 2)([1]) == 2
    assert ebbnet.Model(prefix, params=tmp_path / "net-1-9999.params")([1]) == 9999
    with pytest.raises(FileNotFoundError, match=r"epoch 3; it has .*net-1-0002"):
        ebbnet.Model(prefix, 3)


def test_files_that_are_absent_or_damaged_are_named(tmp_path):
    before = held()
    with pytest.raises(FileNotFoundError, match=r"fashion-symbol\.json"):
        ebbnet.Model(tmp_path / "fashion")
    shutil.copy(DEMO / "fashion-symbol.json", tmp_path)
    with pytest.raises(FileNotFoundError, match="no weights"):
        ebbnet.Model(tmp_path / "fashion")
    (tmp_path / "fashion-0000.params").write_bytes((DEMO / "fashion-0003.params").read_bytes()[:1000])
    with pytest.raises(ebbnet.Error, match=r"fashion-0000\.params"):
        ebbnet.Model(tmp_path / "fashion")
    with pytest.raises(TypeError, match="no input 'image'"):
        ebbnet.Model(DEMO, dtypes={"image": "uint8"})
    assert held() == before


def test_threads_share_a_model_at_changing_shapes(doubler):
    def serve(seed):
        generator = np.random.RandomState(seed)
        for _ in range(50):
            batch, height, width = generator.randint(1, 4, 3)
            images = generator.rand(batch, 1, width * 5, height * 5).astype(np.float32).swapaxes(2, 3)
            np.testing.assert_array_equal(model(images), images * 2)

    before = held()
    with ebbnet.Model(doubler) as model, ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, range(4)))
        assert ebbnet.memory().live_handles <= before[-1] + 5
    assert held() == before


def test_closing_during_calls_ends_them_cleanly(doubler):
    def serve(side):
        with pytest.raises(ValueError, match="closed"):
            while True:
                assert model(np.ones((1, 1, side, side))).min() == 2
                if side == 4:
                    model.close()

    before = held()
    model = ebbnet.Model(doubler)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, range(1, 5)))
    assert model.closed
    assert held() == before


def test_dropping_a_model_frees_it_and_leaves_its_outputs(doubler):
    before = held()
    model = ebbnet.Model(doubler)
    first = model(np.ones((1, 1, 2, 2)))
    model(np.zeros((1, 1, 2, 2)))
    del model
    assert held() == before
    assert first.tolist() == [[[[2, 2], [2, 2]]]]


def test_several_inputs_and_outputs(tmp_path):
    a, b = mx.sym.var("a"), mx.sym.var("self")
    symbol = mx.sym.Group([mx.sym.elemwise_sub(a, b, name="less"), mx.sym.cast(a, "int32", name="whole")])
    model = ebbnet.Model(save(tmp_path / "two", symbol))
    assert (model.input_names, model.output_names) == (("a", "self"), ("less_output", "whole_output"))
    less, whole = model([5.5], self=[2])
    assert (less, whole, whole.dtype) == (3.5, 5, np.int32)
    assert model.run({"self": [1], "a": mx.nd.array([3])})["less_output"] == 2
    for arguments, named, message in [
        ([[1]], {}, r"no array was given for \['self'\]"),
        ([[1]] * 3, {}, "3 arrays"),
        ([[1]], {"a": [1]}, "twice"),
        ([[1], [1]], {"c": [1]}, "no input 'c'"),
        ([["x"], [1]], {}, "real numbers"),
    ]:
        with pytest.raises(TypeError, match=message):
            model(*arguments, **named)


def test_inner_outputs_labels_and_types(tmp_path):
    inner = mx.sym.square(mx.sym.var("data"), name="inner")
    prefix = save(tmp_path / "net", mx.sym.SoftmaxOutput(inner, name="softmax"))
    assert ebbnet.Model(prefix)([[3, 3]]).tolist() == [[0.5, 0.5]]
    model = ebbnet.Model(prefix, outputs="inner", dtypes={"data": np.int64})
    assert model([[2**20 + 1]]) == (2**20 + 1) ** 2
    with pytest.raises(ValueError, match="cannot hold"):
        model([[0.5]])


def test_a_refused_call_leaves_the_model_usable():
    with ebbnet.Model(DEMO) as model:
        with pytest.raises(ebbnet.Error, match=r"\(1, 3, 28, 28\)"):
            model(np.zeros((1, 3, 28, 28)))
        ebbnet.set_memory_limit(ebbnet.memory().tensor_bytes + (1 << 20))
        try:
            with pytest.raises(ebbnet.Error, match="limit"):
                model(SNEAKER.repeat(1000, axis=0))
        finally:
            ebbnet.set_memory_limit(None)
        with pytest.raises(TypeError, match="pickled"):
            pickle.dumps(model)
        assert model(SNEAKER).argmax() == 7
