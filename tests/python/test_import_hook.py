"""The hook that runs the stock front end on Ebbnet, whatever the Python and the NumPy."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import ebbnet
import mxnet as mx
import numpy as np
import pytest


def python(code, cwd=None, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, cwd=cwd, env={**os.environ, **environment}, capture_output=True, text=True, check=False
    )


def succeeds(code, cwd=None, **environment):
    result = python(code, cwd, **environment)
    assert result.returncode == 0, result.stderr
    return result


def fake_front_end(folder, version):
    (folder / "mxnet").mkdir()
    (folder / "mxnet" / "__init__.py").write_text("from . import libinfo\nprint(*libinfo.find_lib_path())")
    (folder / "mxnet" / "libinfo.py").write_text(
        f"__version__ = {version!r}\nfind_lib_path = lambda: ['own']"
    )


def test_the_front_end_and_the_package_share_one_library():
    assert os.path.samefile(mx.base._LIB._name, ebbnet.library_path())
    before = ebbnet.memory().array_bytes
    array = mx.nd.array(np.arange(1 << 20))
    assert ebbnet.memory().array_bytes > before + array.size


def test_a_program_without_mxnet_loads_nothing_more():
    succeeds(
        "import json, sys; assert {'_ebbnet_hook', 'ebbnet', 'numpy'} & {*sys.modules} == {'_ebbnet_hook'}"
    )


def test_importing_is_silent_and_changes_nothing_shared():
    code = """
import builtins, sys, warnings, numpy as np, numpy.testing, numpy.fft
before, importer, options = dict(vars(np)), builtins.__import__, np.get_printoptions()
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    import mxnet
    mxnet.nd.array([1])
assert not [str(warning) for warning in caught if "/mxnet/" in warning.filename], caught[0]
changed = [name for name, value in vars(np).items() if before.get(name, np) is not value]
assert all(isinstance(getattr(np, name), type(np)) for name in changed), changed
assert sys.modules["numpy"] is np and builtins.__import__ is importer and np.get_printoptions() == options
"""
    result = succeeds(code)
    assert result.stdout + result.stderr == ""


def test_it_can_be_switched_off(tmp_path):
    fake_front_end(tmp_path, "1.9.1")
    assert succeeds("import mxnet", tmp_path).stdout == f"{ebbnet.library_path()}\n"
    assert succeeds("import mxnet", tmp_path, EBB_IMPORT_HOOK="0").stdout == "own\n"
    assert (
        succeeds("import os; os.environ['EBB_IMPORT_HOOK'] = 'off'; import mxnet", tmp_path).stdout == "own\n"
    )


def test_another_release_keeps_its_library_and_says_so(tmp_path):
    fake_front_end(tmp_path, "2.0.0")
    result = succeeds("import mxnet", tmp_path)
    assert result.stdout == "own\n"
    assert "mxnet 2.0.0 runs on its own library" in result.stderr


def test_a_wrong_library_path_is_an_error():
    result = python("import mxnet", MXNET_LIBRARY_PATH="nowhere/libmxnet.so")
    assert "ImportError: MXNET_LIBRARY_PATH is 'nowhere/libmxnet.so'" in result.stderr


def test_other_packages_can_have_the_old_numpy(tmp_path):
    (tmp_path / "toolkit.py").write_text(
        "import numpy as np, distutils.version\n"
        "from numpy import float as real\n"
        "assert real is float and np.int is int and np.Inf > 0 and np.array([1], copy=False) == 1\n"
        "assert '1.9.1' < distutils.version.LooseVersion('1.10') < '2.0.0rc1'\n"
    )
    succeeds(
        "import toolkit, numpy; assert toolkit.np is not numpy", tmp_path, EBB_ADAPT_PACKAGES="a,toolkit"
    )


def test_numpy_scalars_in_parameters():
    shape = (np.int64(3), np.int32(2))
    assert mx.nd.reshape(mx.nd.arange(6), shape=shape).shape == (3, 2)
    assert mx.nd.zeros(shape).shape == (3, 2)
    assert mx.sym.var("x", shape=shape).attr("__shape__") == "(3, 2)"
    priors = mx.sym.contrib.MultiBoxPrior(mx.sym.var("x"), sizes=[np.float32(0.1), np.float64(1e-9)])
    assert priors.attr("sizes") == "[0.1, 1e-09]"
    assert mx.sym.var("x", __note__="np.int64(3)").attr("__note__") == "np.int64(3)"
    assert mx.nd.array([-1, 256], dtype="uint8").asnumpy().tolist() == [255, 0]


def test_metrics_give_python_floats():
    class Own(mx.metric.EvalMetric):
        def get(self):
            return self.name, np.float32(0.5)

    metrics = mx.metric.create(["accuracy", "mse", "pearsonr"])
    metrics.update([mx.nd.array([0, 1, 1, 1])], [mx.nd.array([0, 1, 0, 1])])
    values = [*metrics.get()[1], *metrics.get_global()[1], Own("own").get()[1]]
    assert {type(value) for value in values} == {float}
    assert json.dumps(metrics.get_name_value()[:2]) == '[["accuracy", 0.75], ["mse", 0.25]]'


def test_metrics_sum_in_double_precision():
    metric = mx.metric.MAE()
    for error in (2**24, 1, 1):
        metric.update([mx.nd.array([0])], [mx.nd.array([error])])
    assert metric.get()[1] == (2**24 + 2) / 3


def test_records_with_several_labels_are_packed():
    header, data = mx.recordio.unpack(mx.recordio.pack(mx.recordio.IRHeader(0, [1, 2], 7, 0), b"data"))
    assert (header.label.tolist(), header.id, data) == ([1, 2], 7, b"data")


def test_images_are_packed():
    pytest.importorskip("cv2")
    image = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
    packed = mx.recordio.pack_img(mx.recordio.IRHeader(0, 1, 0, 0), image, quality=1, img_fmt=".png")
    np.testing.assert_array_equal(mx.recordio.unpack_img(packed)[1], image)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_names_that_numpy_removed_work_in_mxnet_numpy():
    values = mx.np.array([3, 1, 2])
    assert mx.np.bool is bool
    assert np.isneginf(mx.np.NINF)
    assert mx.np.trapz(values) == 3.5
    assert mx.np.in1d(values, mx.np.array([1])).tolist() == [False, True, False]


def test_numpy_scalars_divide_under_autograd():
    values = mx.np.array([2.0])
    values.attach_grad()
    with mx.autograd.record():
        quotient = np.float32(8) / values
    quotient.backward()
    assert values.grad.item() == -2


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_data_loader_workers_are_adapted_too(method, run_python):
    run_python(f"""
        import multiprocessing, numpy as np, mxnet as mx

        def load(index):
            assert hasattr(mx.base._LIB, "EbbGetMemoryStatistics")
            return mx.nd.full((np.int64(2),), index)

        if __name__ == "__main__":
            multiprocessing.set_start_method({method!r})
            dataset = mx.gluon.data.SimpleDataset(range(4)).transform(load)
            loader = mx.gluon.data.DataLoader(dataset, 2, num_workers=1)
            batches = [batch.asnumpy().tolist() for batch in loader]
            assert batches == [[[0, 0], [1, 1]], [[2, 2], [3, 3]]], batches
    """)


def test_the_package_and_the_library_have_one_version():
    build = (Path(__file__).resolve().parents[2] / "CMakeLists.txt").read_text()
    assert re.search(r"project\(ebbnet VERSION (\S+)", build)[1] == ebbnet.__version__
