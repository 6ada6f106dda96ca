"""Building, naming, saving and inferring graphs."""

import copy
import ctypes
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import mxnet as mx
import numpy as np
import pytest
from conftest import ROOT

S = mx.sym


def network():
    layer = S.Convolution(S.var("data"), kernel=(3, 3), num_filter=4, no_bias=True, name="conv")
    layer = S.FullyConnected(S.BatchNorm(layer, name="bn"), num_hidden=5, name="fc")
    return S.SoftmaxOutput(layer, name="softmax")


def test_inputs_that_are_left_out_become_variables():
    net = network()
    arguments = ["data", "conv_weight", "bn_gamma", "bn_beta", "fc_weight", "fc_bias", "softmax_label"]
    assert net.list_arguments() == arguments
    assert net.list_auxiliary_states() == ["bn_moving_mean", "bn_moving_var"]
    assert net.list_inputs()[3:6] == ["bn_beta", "bn_moving_mean", "bn_moving_var"]
    assert net.list_outputs() == ["softmax_output"]
    assert net.attr_dict()["bn_moving_var"]["__init__"] == '["one", {}]'
    assert net.get_children().list_outputs() == ["fc_output", "softmax_label"]
    assert "bn_output" in net.get_internals().list_outputs()
    assert "bn_mean" not in net.get_internals().list_outputs()


def test_calling_a_graph_replaces_its_variables_in_a_copy():
    net = network()
    before = net.tojson()
    longer = net(data=S.relu(S.var("pixels")), name="head")
    assert longer.list_arguments()[0] == "pixels"
    assert longer.list_outputs() == ["head_output"]
    assert net.tojson() == before


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (S.FullyConnected, "'num_hidden'.*required"),
        (lambda x: S.FullyConnected(x, num_hidden=2, width=3), "no parameter 'width'"),
        (lambda x: S.FullyConnected(x, bias=x, num_hidden=2, no_bias=True), "no input 'bias'"),
        (lambda x: S.FullyConnected(x, num_hidden=2, weight_lr_mult=2), "'weight_lr_mult' is no longer"),
        (lambda x: S.relu(S.split(x, num_outputs=2)), "2 outputs"),
        (lambda x: S.BatchNorm(x, moving_mean=x * 2), "must be a variable"),
        (lambda x: S.relu(x)(y=x), "no variable 'y'. It has 'x'"),
        (lambda x: S.relu(x)(x), "only by name"),
        (lambda x: S.relu(x)._gen_atomic_symbol().tojson(), "not been given its inputs"),
        (lambda x: S.Group([x, x * 2])._set_attr(mood="calm"), "from one node"),
        (lambda x: S.split(x, num_outputs=2)._set_attr(num_outputs="3"), "number of its inputs or outputs"),
        (lambda x: x.infer_shape(y=(1,)), "no variable 'y'"),
        (lambda x: x.infer_shape(x=(-3,)), "negative dimension"),
    ],
)
def test_a_mistake_is_named(build, message):
    with pytest.raises(mx.MXNetError, match=message):
        build(S.var("x"))


def test_an_attribute_shows_in_every_graph_that_shares_the_node():
    x = S.var("x")
    net = S.FullyConnected(x, num_hidden=2, name="fc")
    separate = copy.deepcopy(net)
    x._set_attr(lr_mult="3")
    assert net.attr_dict()["x"] == {"__lr_mult__": "3", "lr_mult": "3"}
    assert "x" not in separate.attr_dict()
    net._set_attr(num_hidden="7", name="wider")
    assert net.infer_shape(x=(1, 4))[1] == [(1, 7)]
    assert net.list_outputs() == ["wider_output"]


def test_a_file_that_mxnet_wrote_is_written_back_the_same():
    def without_counts(text):
        # No reader uses this list, in which MXNet counts the workspace of max pooling as an output.
        return re.sub(r'"node_row_ptr": [^]]*]', "", text)

    path = ROOT / "examples" / "demo" / "fashion-symbol.json"
    assert without_counts(S.load(str(path)).tojson()) == without_counts(path.read_text().rstrip())


def test_json_keeps_odd_names_and_counts_the_writes_to_states():
    name = 'a"b\\c\n\x01é'
    net = S.BatchNorm(S.var(name))
    graph = json.loads(net.tojson())
    assert graph["nodes"][0]["name"] == name
    assert [entry[2] for entry in graph["nodes"][-1]["inputs"]] == [0, 0, 0, 1, 1]
    assert graph["node_row_ptr"] == [0, 1, 2, 3, 4, 5, 8]
    assert S.load_json(net.tojson()).tojson() == net.tojson()


def test_saving_replaces_the_file_whole(tmp_path):
    path = tmp_path / "net.json"
    S.var("old").save(str(path))
    os.link(path, tmp_path / "other-name.json")
    network().save(str(path))
    assert S.load(str(tmp_path / "other-name.json")).name == "old"
    assert S.load(str(path)).name == "softmax"
    assert sorted(os.listdir(tmp_path)) == ["net.json", "other-name.json"]


def test_a_file_from_an_editor_loads_and_a_bad_one_is_named(tmp_path):
    path = tmp_path / "net.json"
    path.write_bytes(b"\xef\xbb\xbf" + network().tojson().replace("\n", "\r\n").encode())
    assert S.load(str(path)).tojson() == network().tojson()
    path.write_text(network().tojson()[:200])
    with pytest.raises(mx.MXNetError, match=r"net\.json.*line"):
        S.load(str(path))


def test_saving_drops_the_casts_of_mixed_precision(tmp_path):
    S.relu(S.amp_cast(S.var("x"), dtype="float16"), name="r").save(str(tmp_path / "net.json"))
    assert S.load(str(tmp_path / "net.json")).get_internals().list_outputs() == ["x", "r_output"]


def test_shapes_are_inferred_in_whole_and_in_part():
    net = network()
    arguments, outputs, states = net.infer_shape(data=(2, 3, 6, 6))
    assert arguments == [(2, 3, 6, 6), (4, 3, 3, 3), (4,), (4,), (5, 64), (5,), (2,)]
    assert (outputs, states) == ([(2, 5)], [(4,), (4,)])
    assert net.infer_shape((2, 3, 6, 6))[0] == arguments
    assert net.infer_shape_partial(data=(0, 3, 6, 6))[1] == [(0, 5)]
    assert S.relu(S.var("x")).infer_shape_partial()[1] == [()]
    with pytest.warns(UserWarning, match="Cannot decide shape"):
        assert net.infer_shape() == (None, None, None)
    with pytest.raises(mx.MXNetError, match=r"Convolution 'conv'.*\(4, 1, 3, 3\)"):
        net.infer_shape(data=(2, 3, 6, 6), conv_weight=(4, 1, 3, 3))


def test_numpy_shapes_have_real_zeros_and_old_files_are_translated():
    old = S.FullyConnected(S.var("x"), S.var("w", shape=(3, 0)), num_hidden=3, no_bias=True).tojson()
    with mx.np_shape():
        relu = S.relu(S.var("x"))
        assert relu.infer_shape(x=(0, 2))[1] == [(0, 2)]
        assert relu.infer_shape(x=())[1] == [()]
        assert relu.infer_shape_partial(x=(-1, 2))[1] == [(-1, 2)]
        assert relu.infer_shape_partial()[1] == [None]
        assert S.load_json(old).infer_shape(x=(2, 4))[0] == [(2, 4), (3, 4)]
        assert S.load_json(S.var("e", shape=(0, 2)).tojson()).infer_shape()[0] == [(0, 2)]


def test_types_are_inferred_and_never_hold_up_shapes():
    net = network()
    arguments, outputs, states = net.infer_type(data="float16")
    assert (arguments[1], arguments[2], outputs[0], states[0]) == (np.float16, np.float32) * 2
    assert S.cast(S.var("x"), dtype="int32").infer_type_partial()[:2] == ([None], [np.int32])
    clash = S.var("a", dtype="float16") + S.var("b", dtype="float64")
    with pytest.raises(mx.MXNetError, match="type"):
        clash.infer_type()
    assert clash.infer_shape(a=(2,))[0] == [(2,), (2,)]


def test_the_64_bit_function_takes_dimensions_past_32_bits():
    net = S.transpose(S.var("x"))
    sizes = [ctypes.c_size_t() for _ in range(3)]
    ranks = [ctypes.POINTER(ctypes.c_int)() for _ in range(3)]
    dims = [ctypes.POINTER(ctypes.POINTER(ctypes.c_int64))() for _ in range(3)]
    results = [ctypes.byref(result) for group in zip(sizes, ranks, dims) for result in group]
    complete, pair = ctypes.c_int(), ctypes.c_int64 * 2
    status = mx.base._LIB.MXSymbolInferShapeEx64(
        net.handle, 1, None, pair(0, 2), pair(2**33, 3), *results, ctypes.byref(complete)
    )
    assert (status, complete.value, sizes[1].value) == (0, 1, 1)
    assert dims[1][0][: ranks[1][0]] == [3, 2**33]


def test_a_long_chain_needs_no_recursion():
    net = S.var("x")
    for _ in range(20000):
        net = S.negative(net)
    assert S.load_json(net.tojson()).infer_shape(x=(1,))[1] == [(1,)]


def test_threads_build_on_one_variable():
    x = S.var("x")

    def build(width):
        x._set_attr(last=str(width))
        net = S.FullyConnected(x, num_hidden=width, name="fc")
        return S.load_json(net.tojson()).infer_shape(x=(1, 2))[1][0][1]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(build, range(1, 200))) == list(range(1, 200))
