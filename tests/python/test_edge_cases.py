"""Corners of MXNet's behaviour that programs can see."""

import mxnet as mx
import pytest

A = mx.nd


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: A.tile(A.ones((2, 2)), (1, 0)), mx.MXNetError, "extent of 0"),
        (lambda: A.diag(A.ones((2, 2)), k=3), mx.MXNetError, "no diagonal 3"),
        (lambda: A.take(A.ones(2), A.array([2]), mode="raise"), mx.MXNetError, "out of range"),
        (lambda: mx.np.ones((2, 2)).transpose((0, 0)), ValueError, "repeated"),
        (lambda: mx.np.isnan(mx.np.ones(2), out=mx.np.ones(2)), TypeError, "boolean"),
    ],
)
def test_an_error_has_the_class_that_mxnet_gives_it(call, error, message):
    with pytest.raises(error, match=message):
        call().asnumpy()


def test_shapes_flow_through_slices_ranges_and_products():
    sliced = mx.sym.slice(mx.sym.var("x", shape=(0, 20)), begin=(2, 3), end=(None, 10), step=(3, 3))
    assert sliced.infer_shape_partial()[1] == [(0, 3)]
    assert mx.sym.arange(2, 8, 3).infer_shape()[1] == [(2,)]
    counted = mx.sym.arange(1, infer_range=True) + mx.sym.zeros(3)
    assert counted.eval()[0].asnumpy().tolist() == [1, 2, 3]
    mx.npx.set_np()
    x, w = (mx.sym.var(name, shape=shape).as_np_ndarray() for name, shape in (("x", (2, 5)), ("w", (-1, 3))))
    assert mx.sym.np.dot(x, w).infer_shape()[0] == [(2, 5), (5, 3)]


def test_no_classes_give_no_counts():
    mx.npx.set_np()
    assert mx.np.random.multinomial(10, [], size=3).shape == (3, 0)


def test_a_variable_that_wants_no_gradient_has_none_after_a_pass():
    x, y = A.ones(2), A.ones(2)
    x.attach_grad("null")
    y.attach_grad()
    with mx.autograd.record():
        (x * y).backward()
    assert x.grad is None
    assert y.grad.asnumpy().tolist() == [1, 1]


def test_differentiating_a_gradient_leaves_the_forward_graph_whole():
    x, w = A.array([[1, 2]]), A.array([[3, 4]])
    x.attach_grad()
    w.attach_grad()
    with mx.autograd.record():
        y = A.FullyConnected(x, w, num_hidden=1, no_bias=True)
        slope = mx.autograd.grad(y, x, create_graph=True)[0]
        mx.autograd.grad(slope, w)
    y.backward()
    assert w.grad.asnumpy().tolist() == [[1, 2]]


def test_the_distance_of_equal_patches_has_a_slope():
    a = A.ones((1, 1, 1, 1))
    a.attach_grad()
    with mx.autograd.record():
        A.Correlation(a, A.ones(a.shape), max_displacement=0, is_multiply=False).backward()
    assert a.grad.asscalar() == 1
