"""Row-sparse and CSR arrays: their parts, conversions, files, iterators and KVStores."""

import ctypes
import pickle
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from mxnet.base import _LIB, check_call
from numpy.testing import assert_array_equal

sparse = mx.nd.sparse
FORMATS = ["row_sparse", "csr"]
MATRIX = np.array([[0, 1, 2], [0, 0, 0], [3, 0, 0], [0, 0, 0]], "float32")


def test_conversion_stores_only_what_is_not_zero():
    rows = mx.nd.array(MATRIX).tostype("row_sparse")
    assert rows.indices.asnumpy().tolist() == [0, 2]
    assert_array_equal(rows.data.asnumpy(), MATRIX[[0, 2]])
    matrix = mx.nd.array(MATRIX).tostype("csr")
    assert matrix.indptr.asnumpy().tolist() == [0, 2, 2, 3, 3]
    assert matrix.indices.asnumpy().tolist() == [1, 2, 0]
    assert matrix.data.asnumpy().tolist() == [1, 2, 3]


@pytest.mark.parametrize("source", ["default", *FORMATS])
@pytest.mark.parametrize("target", ["default", *FORMATS])
@pytest.mark.parametrize("values", [MATRIX, MATRIX * 0, MATRIX + 1, np.where(MATRIX == 3, np.nan, MATRIX)])
def test_every_conversion_keeps_the_elements(source, target, values):
    result = mx.nd.cast_storage(mx.nd.array(values).tostype(source), target)
    assert result.stype == target
    assert_array_equal(result.asnumpy(), values)


@pytest.mark.parametrize("stype", FORMATS)
@pytest.mark.parametrize("dtype", ["float16", "float64", "uint8", "int64"])
def test_astype_keeps_the_storage(stype, dtype):
    result = mx.nd.array(MATRIX).tostype(stype).astype(dtype)
    assert (result.stype, result.dtype) == (stype, np.dtype(dtype))
    assert_array_equal(result.asnumpy(), MATRIX)


@pytest.mark.parametrize("stype", FORMATS)
def test_a_copy_and_its_parts_are_independent_of_the_array(stype):
    array = mx.nd.array(MATRIX).tostype(stype)
    copy = array.copy()
    array.data[:] = 7
    assert_array_equal(array.asnumpy(), MATRIX)
    array[:] = mx.nd.ones(MATRIX.shape)
    assert_array_equal(copy.asnumpy(), MATRIX)


def test_unordered_indices_are_kept_as_given_and_repeats_add_up():
    matrix = sparse.csr_matrix(([1, 2, 4], [2, 0, 2], [0, 3, 3]), shape=(2, 3))
    assert matrix.asnumpy().tolist() == [[2, 0, 5], [0, 0, 0]]
    assert matrix.indices.asnumpy().tolist() == [2, 0, 2]
    matrix.check_format(full_check=False)
    with pytest.raises(mx.MXNetError, match="must rise strictly within each row"):
        matrix.check_format()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sparse.csr_matrix(([1], [3], [0, 1]), shape=(1, 3)), "column index 3, but only 3 columns"),
        (lambda: sparse.csr_matrix(([1], [0], [0, 5, 1]), shape=(2, 3)), r"row 0 the range \[0, 5\)"),
        (lambda: sparse.csr_matrix(([1], [0], [0, 1]), shape=(2, 3)), "indptr of 3 elements"),
        (lambda: sparse.csr_matrix(([1, 2], [0], [0, 1]), shape=(1, 3)), "cannot have data of shape"),
        (lambda: sparse.row_sparse_array(([[1]], [-1]), shape=(2, 1)), "row index -1"),
    ],
)
def test_parts_that_do_not_fit_are_refused_when_checked_or_used(make, message):
    array = make()
    with pytest.raises(mx.MXNetError, match=message):
        array.check_format()
    with pytest.raises(mx.MXNetError, match=message):
        (array * 2).asnumpy()


def test_the_c_functions_keep_the_type_of_the_indices():
    handle = ctypes.c_void_p()
    shape, int32 = (ctypes.c_int64 * 2)(4, 2), (ctypes.c_int * 1)(4)
    check_call(
        _LIB.MXNDArrayCreateSparseEx64(1, shape, 2, 1, 0, 0, 0, 1, int32, None, None, ctypes.byref(handle))
    )
    array = sparse.RowSparseNDArray(handle)
    values, rows = mx.nd.array([5, 6]), mx.nd.array([3])
    check_call(_LIB.MXNDArraySyncCopyFromNDArray(handle, values.handle, -1))
    check_call(_LIB.MXNDArraySyncCopyFromNDArray(handle, rows.handle, 0))
    assert array.indices.dtype == array._aux_type(0) == np.int32
    assert array.asnumpy().tolist() == [[0, 0], [0, 0], [0, 0], [5, 6]]
    with pytest.raises(mx.MXNetError, match="none has number 1"):
        check_call(_LIB.MXNDArraySyncCopyFromNDArray(handle, rows.handle, 1))


def test_mxnets_file_loads_sparse_and_is_saved_with_the_same_bytes(tmp_path):
    source = Path(__file__).parents[1] / "io/fixtures/sparse.params"
    arrays = mx.nd.load(str(source))
    assert arrays["rows"].stype == arrays["zero_rows"].stype == "row_sparse"
    assert arrays["zero_csr"].stype == "csr"
    mx.nd.save(str(tmp_path / "copy"), arrays)
    assert (tmp_path / "copy").read_bytes() == source.read_bytes()


@pytest.mark.parametrize("stype", FORMATS)
def test_a_pickle_keeps_the_storage(stype):
    result = pickle.loads(pickle.dumps(mx.nd.array(MATRIX).tostype(stype)))
    assert result.stype == stype
    assert_array_equal(result.asnumpy(), MATRIX)


def test_a_store_adds_rows_and_hands_out_those_that_are_asked_for():
    store = mx.kv.create()
    store.init("w", sparse.zeros("row_sparse", (2 * 10**9, 2)))
    parts = [([[1, 1], [2, 2]], [3, 10**9]), ([[5, 5]], [3])]
    store.push("w", [sparse.row_sparse_array(part, shape=(2 * 10**9, 2)) for part in parts])
    out = sparse.zeros("row_sparse", (2 * 10**9, 2))
    store.pull("w", out)
    assert out.indices.size == 0
    store.row_sparse_pull("w", out, row_ids=mx.nd.array([7, 3, 7], dtype="int64"))
    assert out.indices.asnumpy().tolist() == [3, 7]
    assert out.data.asnumpy().tolist() == [[6, 6], [0, 0]]
    store.pull("w", out, ignore_sparse=False)
    assert out.indices.asnumpy().tolist() == [3, 10**9]
    with pytest.raises(mx.MXNetError, match="no row -1"):
        store.row_sparse_pull("w", out, row_ids=mx.nd.array([-1]))


def libsvm(tmp_path, text, **options):
    (tmp_path / "data").write_bytes(text)
    return mx.io.LibSVMIter(data_libsvm=str(tmp_path / "data"), data_shape=(3,), batch_size=2, **options)


def test_libsvm_rows_come_as_csr_batches_that_wrap_round(tmp_path):
    text = b"\xef\xbb\xbf# title\r\n+1 2:0.5 0:2\r\n\r\n-1 qid:4\r\n3 1:1e1 # note"
    batches = [
        (batch.data[0], batch.label[0].asnumpy().tolist(), batch.pad) for batch in libsvm(tmp_path, text)
    ]
    assert [data.stype for data, _, _ in batches] == ["csr", "csr"]
    assert [(data.asnumpy().tolist(), labels, pad) for data, labels, pad in batches] == [
        ([[2, 0, 0.5], [0, 0, 0]], [1, -1], 0),
        ([[0, 10, 0], [2, 0, 0.5]], [3, 1], 1),
    ]


def test_libsvm_labels_from_a_file_of_their_own_are_sparse(tmp_path):
    (tmp_path / "labels").write_text("0 1:4\n0 0:5\n")
    batch = next(libsvm(tmp_path, b"1 0:1\n2 1:1\n", label_libsvm=str(tmp_path / "labels"), label_shape=(2,)))
    assert batch.label[0].stype == "csr"
    assert batch.label[0].asnumpy().tolist() == [[0, 4], [5, 0]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"1 3:1", "index 3 is outside"),
        (b"1 0:x", "'x' is not a number"),
        (b"1 1:1 1:2", "index 1 comes twice"),
    ],
)
def test_a_bad_libsvm_line_is_named(tmp_path, line, message):
    with pytest.raises(mx.MXNetError, match=f"line 2: {message}"):
        libsvm(tmp_path, b"1 0:1\n" + line)
