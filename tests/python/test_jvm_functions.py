"""The C functions that MXNet's Scala package and Deep Java Library call, in the ways that they call them."""

from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_float, c_int, c_int64, c_size_t, c_uint32, c_void_p

import mxnet as mx
import numpy as np
import pytest
from conftest import ROOT
from mxnet.base import _LIB, c_handle_array, c_str_array, check_call

DEMO = ROOT / "examples" / "demo"


def function(name):
    handle = c_void_p()
    check_call(_LIB.MXGetFunction(name.encode(), byref(handle)))
    return handle


def none():
    handle = c_void_p()
    check_call(_LIB.MXNDArrayCreateNone(byref(handle)))
    return mx.nd.NDArray(handle)


def call(name, arrays, scalars, target, parameters=()):
    values = (c_char_p * len(parameters))(*parameters)
    numbers = (c_float * len(scalars))(*scalars)
    operands, targets = c_handle_array(arrays), c_handle_array([target])
    check_call(_LIB.MXFuncInvokeEx(function(name), operands, numbers, targets, len(values), values, values))
    return target.asnumpy()


def test_the_four_old_functions_are_listed_and_described():
    count, handles = c_uint32(), POINTER(c_void_p)()
    check_call(_LIB.MXListFunctions(byref(count), byref(handles)))
    found = []
    for handle in map(c_void_p, handles[: count.value]):
        name, summary, size = c_char_p(), c_char_p(), c_uint32()
        lists = [POINTER(c_char_p)() for _ in range(3)]
        check_call(_LIB.MXFuncGetInfo(handle, *map(byref, [name, summary, size, *lists]), None))
        arguments = b" ".join(lists[0][: size.value]).decode()
        counts = [c_int() for _ in range(4)]
        check_call(_LIB.MXFuncDescribe(handle, *map(byref, counts)))
        assert function(name.value.decode()).value == handle.value
        found.append((name.value.decode(), arguments, *(number.value for number in counts)))
    assert found == [
        ("_set_value", "src", 0, 1, 1, 0),
        ("_onehot_encode", "lhs rhs", 2, 0, 1, 5),
        ("fill_element_0index", "lhs mhs rhs", 3, 0, 1, 5),
        ("_imdecode", "mean index x0 y0 x1 y1 c size", 1, 7, 1, 5),
    ]
    assert function("Convolution").value is None


def test_old_functions_write_a_part_of_an_array_or_make_one():
    matrix = mx.nd.zeros((2, 3))
    call("_set_value", [], [1.5], matrix[1])
    assert matrix.asnumpy().tolist() == [[0] * 3, [1.5] * 3]
    columns = mx.nd.array([2, 0])
    filled = call("fill_element_0index", [matrix, mx.nd.array([7, 8]), columns], [], none())
    assert filled.tolist() == [[0, 0, 7], [8, 1.5, 1.5]]
    assert call("_onehot_encode", [columns, matrix], [], matrix).tolist() == [[0, 0, 1], [1, 0, 0]]


def test_imdecode_crops_and_subtracts_into_one_image_of_a_batch():
    file = (DEMO / "images" / "bag.png").read_bytes()
    grey = mx.image.imdecode(file, flag=0).asnumpy()[:, :, 0]
    whole = call("_imdecode", [none()], [0, 0, 0, 0, 0, 1, len(file)], none(), [file])
    np.testing.assert_array_equal(whole, [grey])
    batch, mean = mx.nd.zeros((2, 1, 5, 8)), mx.nd.full((1, 5, 8), 0.5)
    images = call("_imdecode", [mean], [1, 2, 10, 10, 15, 1, len(file)], batch, [file])
    np.testing.assert_array_equal(images[:, 0], [np.zeros((5, 8)), grey[10:15, 2:10] - 0.5])


def test_imdecode_gives_blue_first():
    header = np.array([58, 0, 54, 40, 1, 1, 1 | 24 << 16, 0, 4, 0, 0, 0, 0], "<u4").tobytes()
    bitmap = b"BM" + header + bytes([10, 20, 30, 0])
    planes = call("_imdecode", [none()], [0, 0, 0, 0, 0, 3, len(bitmap)], none(), [bitmap])
    assert planes.tolist() == [[[10]], [[20]], [[30]]]


@pytest.mark.parametrize(
    ("scalars", "message"),
    [
        ([0, 0, 0, 29, 28, 1], "not inside the image"),
        ([0, -1, 0, 28, 28, 1], "'x0' is -1"),
        ([2, 0, 0, 28, 28, 1], "has 2 images"),
        ([0, 0, 0, 28, 28, 5], "'c' is 5"),
        ([0, 0, 0, 9, 9, 1], "its destination has"),
    ],
)
def test_imdecode_names_a_bad_scalar(scalars, message):
    file = (DEMO / "images" / "bag.png").read_bytes()
    with pytest.raises(mx.MXNetError, match=f"_imdecode: .*{message}"):
        call("_imdecode", [none()], [*scalars, len(file)], mx.nd.zeros((2, 1, 28, 28)), [file])


def test_a_foreign_function_handle_is_refused():
    with pytest.raises(mx.MXNetError, match="not a function's handle"):
        check_call(_LIB.MXFuncInvoke(c_void_p(8), None, None, None))


def test_optimizing_for_a_cpu_back_end_keeps_the_graph():
    graph = mx.sym.load(str(DEMO / "fashion-symbol.json"))
    assert graph.optimize_for("MKLDNN").tojson() == graph.tojson()
    assert graph.get_backend_symbol("default").tojson() == graph.tojson()
    with pytest.raises(mx.MXNetError, match="no back end 'TensorRT'"):
        graph.optimize_for("TensorRT")


def test_the_inferred_shapes_of_a_list_follow_each_other():
    graph = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3)
    lists = [(c_size_t(), POINTER(c_int)(), POINTER(POINTER(c_int64))()) for _ in range(3)]
    results = [byref(result) for group in lists for result in group]
    given = c_str_array(["data"]), (c_int64 * 2)(0, 2), (c_int64 * 2)(7, 5)
    check_call(_LIB.MXSymbolInferShapeEx64(graph.handle, 1, *given, *results, byref(c_int())))
    assert lists[0][2][0][:5] == [7, 5, 3, 5, 3]


def test_device_minus_one_is_the_first():
    assert mx.nd.empty(2, mx.cpu(-1)).context == mx.cpu(0)


def test_a_store_may_have_an_updater_for_names_alone():
    seen = []

    @CFUNCTYPE(None, c_char_p, c_void_p, c_void_p, c_void_p)
    def update(name, gradient, weight, _):
        seen.append((name, *(mx.nd.NDArray(c_void_p(array)).asscalar() for array in (gradient, weight))))

    named, numbered = mx.kv.create("device"), mx.kv.create("device")
    for store, key in ((named, "w"), (numbered, 0)):
        check_call(_LIB.MXKVStoreSetUpdaterEx(store.handle, None, update, None))
        store.init(key, mx.nd.ones(1))
    named.push("w", mx.nd.array([3]))
    assert seen == [(b"w", 3, 1)]
    with pytest.raises(mx.MXNetError, match="no updater for keys that are numbers"):
        numbered.push(0, mx.nd.array([3]))


def test_a_worker_may_be_set_up_and_a_server_may_not():
    store = mx.kv.create()
    check_call(_LIB.MXInitPSEnv(1, c_str_array(["DMLC_ROLE"]), c_str_array(["worker"])))
    check_call(_LIB.MXKVStoreRunServer(store.handle, None, None))
    with pytest.raises(NotImplementedError, match="'server' needs parameter servers"):
        check_call(_LIB.MXInitPSEnv(1, c_str_array(["DMLC_ROLE"]), c_str_array(["server"])))
