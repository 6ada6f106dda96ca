"""What operators infer from shapes that are partly unknown, and from types."""

import mxnet as mx
import pytest
from mxnet import sym


@pytest.mark.parametrize(
    ("operator", "inputs", "attributes", "expected"),
    [
        (sym.dot, [(0, 3, 4), (5, 4)], {"transpose_b": True}, (0, 3, 5)),
        (sym.batch_dot, [(0, 4, 3), (0, 4, 5)], {"transpose_a": True}, (0, 3, 5)),
        (sym.batch_dot, [(0, 3, 4), (0, 0, 5)], {}, ()),
        (sym.pick, [(0, 3, 4), (0, 4)], {"axis": 1, "keepdims": True}, (0, 1, 4)),
        (sym.sum, [(0, 3, 4)], {"axis": 1}, (0, 4)),
        (sym.where, [(0,), (2, 2), (2, 2)], {}, ()),
    ],
)
def test_an_unknown_batch_is_passed_on(operator, inputs, attributes, expected):
    shapes = {f"in{index}": shape for index, shape in enumerate(inputs)}
    assert operator(*map(sym.var, shapes), **attributes).infer_shape_partial(**shapes)[1] == [expected]


def test_pick_gives_its_label_a_shape():
    assert sym.pick(sym.var("data"), sym.var("label")).infer_shape(data=(2, 5))[:2] == (
        [(2, 5), (2,)],
        [(2,)],
    )


def test_broadcast_like_refuses_empty_axes():
    with pytest.raises(mx.MXNetError, match="lhs_axes is empty"):
        mx.nd.broadcast_like(mx.nd.ones((1, 2)), mx.nd.ones((3, 2)), lhs_axes=(), rhs_axes=())


def test_mixed_precision_leaves_other_types_alone():
    arrays = [mx.nd.ones(2, dtype=dtype) for dtype in ("float16", "int32", "float64", "float32")]
    narrowed = [mx.nd.amp_cast(array, dtype="float16").dtype.__name__ for array in arrays]
    assert narrowed == ["float16", "int32", "float64", "float16"]
    widened = [array.dtype.__name__ for array in mx.nd.amp_multicast(*arrays, num_outputs=4)]
    assert widened == ["float32", "int32", "float64", "float32"]


def test_constant_arrays_take_numpy_shapes_in_that_mode():
    with mx.np_shape():
        assert [mx.nd.full(shape, 1).shape for shape in ((), (0, 3))] == [(), (0, 3)]
        assert [mx.np.full(shape, 1).shape for shape in ((), (0, 3))] == [(), (0, 3)]


def test_scalars_and_empty_axes_follow_numpy():
    with mx.np_shape():
        assert [part.shape for part in mx.np.split(mx.np.ones((0, 2)), [1, 3])] == [(0, 2)] * 3
        for axis in (0, -1):
            assert mx.np.squeeze(mx.np.array(3), axis).shape == ()
            assert mx.np.argmax(mx.np.array(3), axis).item() == 0


def test_both_directions_of_a_recurrent_layer_learn_their_input_width():
    layer = mx.gluon.rnn.LSTM(3, bidirectional=True)
    layer.initialize()
    assert layer(mx.nd.ones((4, 2, 5))).shape == (4, 2, 6)
    assert layer.l0_i2h_weight.shape == layer.r0_i2h_weight.shape == (12, 5)
