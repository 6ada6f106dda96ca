"""Saving and loading arrays."""

import os
import pickle
import struct
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest

FIXTURES = Path(__file__).parents[1] / "io" / "fixtures"


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "uint8", "int8", "int32", "int64"])
def test_views_and_strided_results_come_back_unchanged(tmp_path, dtype):
    expected = np.arange(24).reshape(2, 3, 4).astype(dtype)
    whole = mx.nd.array(expected, dtype=dtype)
    mx.nd.save(str(tmp_path / "a"), {"turned": whole.T, "räk": whole[1]})
    loaded = mx.nd.load(str(tmp_path / "a"))
    assert list(loaded) == ["turned", "räk"]
    assert loaded["turned"].asnumpy().dtype == dtype
    np.testing.assert_array_equal(loaded["turned"].asnumpy(), expected.T)
    np.testing.assert_array_equal(loaded["räk"].asnumpy(), expected[1])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(whole.T)).asnumpy(), expected.T)


@pytest.mark.parametrize(("numpy_mode", "magic"), [(False, 0xF993FAC9), (True, 0xF993FACA)])
def test_the_bytes_are_those_that_mxnet_reads_in_the_same_mode(tmp_path, numpy_mode, magic):
    with mx.np_shape(numpy_mode):
        mx.nd.save(str(tmp_path / "a"), {"w": mx.nd.array([1, 2])})
    array = struct.pack("<Iiiqiii2f", magic, 0, 1, 2, 1, 0, 0, 1, 2)
    assert (tmp_path / "a").read_bytes() == struct.pack("<3Q", 0x112, 0, 1) + array + struct.pack(
        "<2Q", 1, 1
    ) + b"w"


def test_a_file_from_mxnet_is_written_back_the_same(tmp_path):
    mx.nd.save(str(tmp_path / "a"), mx.nd.load(str(FIXTURES / "unnamed.params")))
    assert (tmp_path / "a").read_bytes() == (FIXTURES / "unnamed.params").read_bytes()


def test_only_ambiguous_shapes_need_the_mode_that_saved_them(tmp_path):
    with mx.np_shape():
        mx.nd.save(str(tmp_path / "plain"), [mx.nd.ones((2,))])
        mx.nd.save(str(tmp_path / "scalar"), [mx.nd.ones(())])
        assert mx.nd.load(str(tmp_path / "scalar"))[0].shape == ()
    assert mx.nd.load(str(tmp_path / "plain"))[0].shape == (2,)
    with pytest.raises(mx.MXNetError, match=r"np_shape\(True\)"):
        mx.nd.load(str(tmp_path / "scalar"))


def test_every_truncation_is_refused(tmp_path):
    mx.nd.save(str(tmp_path / "a"), {"w": mx.nd.ones((2, 2))})
    whole = (tmp_path / "a").read_bytes()
    assert mx.nd.load_frombuffer(whole)["w"].shape == (2, 2)
    for length in range(1, len(whole)):
        (tmp_path / "cut").write_bytes(whole[:length])
        with pytest.raises(mx.MXNetError, match="/cut'"):
            mx.nd.load(str(tmp_path / "cut"))


def test_a_missing_file_or_folder_is_named(tmp_path):
    with pytest.raises(mx.MXNetError, match=r"absent.*No such file"):
        mx.nd.load(str(tmp_path / "absent"))
    with pytest.raises(mx.MXNetError, match=r"absent/a.*No such file"):
        mx.nd.save(str(tmp_path / "absent" / "a"), mx.nd.ones(1))


@pytest.mark.parametrize("dies", [False, True])
def test_a_save_that_runs_out_of_room_keeps_the_last_checkpoint(run_python, tmp_path, dies):
    mx.nd.save(str(tmp_path / "net.params"), mx.nd.array([7]))
    result = run_python(
        """
        import resource, signal, sys
        if sys.argv[1] == "True":
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        mxnet.nd.save("net.params", mxnet.nd.ones(10000))
        """,
        dies,
        check=False,
    )
    assert result.returncode < 0 if dies else "cannot write 'net.params'" in result.stderr
    assert mx.nd.load(str(tmp_path / "net.params"))[0].asscalar() == 7
    assert dies or sorted(os.listdir(tmp_path)) == ["net.params", "script.py"]
