"""Recording, gradient requests, retained graphs, higher orders and custom functions."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd
from numpy.testing import assert_allclose, assert_array_equal


def variable(values, grad_req="write", dtype="float32"):
    array = nd.array(values, dtype=dtype)
    array.attach_grad(grad_req)
    return array


@pytest.mark.parametrize(("grad_req", "expected"), [("write", [2, 4]), ("add", [6, 12])])
def test_grad_req_decides_whether_gradients_accumulate(grad_req, expected):
    x = variable([1, 2], grad_req)
    for _ in range(3):
        with autograd.record():
            y = x * x
        y.backward()
    assert_array_equal(x.grad.asnumpy(), expected)


def test_a_null_request_leaves_the_buffer_alone():
    x, y, buffer = nd.array([1, 2]), variable([3, 4]), nd.array([7, 7])
    autograd.mark_variables([x], [buffer], "null")
    with autograd.record():
        z = x * y
    z.backward()
    assert_array_equal(buffer.asnumpy(), [7, 7])
    assert_array_equal(y.grad.asnumpy(), [1, 2])


def test_a_blocked_path_overwrites_the_gradient_with_zeros():
    x = variable([1, 2])
    for block in (nd.BlockGrad, nd.zeros_like, nd.argsort, lambda a: a > 0):
        x.grad[:] = 5
        with autograd.record():
            y = block(x)
        y.backward()
        assert_array_equal(x.grad.asnumpy(), [0, 0])


def test_heads_with_their_own_gradients_add_up():
    x = variable([1, 2])
    with autograd.record():
        heads = [x * 3, x * x]
    autograd.backward(heads, [nd.array([1, 10]), nd.array([100, 1000])])
    assert_array_equal(x.grad.asnumpy(), [203, 4030])


def test_only_a_retained_graph_can_be_walked_again():
    x = variable([1, 2], "add")
    with autograd.record():
        y = nd.square(x) * 2
    y.backward(retain_graph=True)
    y.backward()
    assert_array_equal(x.grad.asnumpy(), [8, 16])
    with pytest.raises(mx.MXNetError, match="retain_graph"):
        y.backward()


def test_pause_and_detach_cut_the_graph():
    x = variable([1, 2])
    with autograd.record():
        with autograd.pause():
            paused = x * x
        y = x * paused + (x * 10).detach() * x
    y.backward()
    assert_array_equal(x.grad.asnumpy(), [11, 24])


def test_a_copy_to_another_device_passes_gradients_back():
    x = variable([1, 2])
    with autograd.record():
        y = nd.square(x.as_in_context(mx.cpu(1)))
    y.backward()
    assert_array_equal(x.grad.asnumpy(), [2, 4])


def test_views_pass_gradients_back():
    x = variable(np.arange(6).reshape(3, 2))
    with autograd.record():
        y = x[1].sum() + 10 * x[1:].reshape((4,))[3] + 100 * x.T[0].sum()
    y.backward()
    assert_array_equal(x.grad.asnumpy(), [[100, 0], [101, 1], [100, 10]])


@pytest.mark.parametrize(
    ("function", "third"),
    [
        (nd.sin, lambda x: -np.cos(x)),
        (nd.log, lambda x: 2 / x**3),
        (lambda x: x**4, lambda x: 24 * x),
        (lambda x: nd.exp(2 * x), lambda x: 8 * np.exp(2 * x)),
    ],
)
def test_gradients_have_gradients(function, third):
    values = np.array([0.5, 1, 2])
    x = variable(values, dtype="float64")
    with autograd.record():
        y = function(x)
        for _ in range(2):
            y = autograd.grad(y, [x], create_graph=True)[0]
    y.backward()
    assert_allclose(x.grad.asnumpy(), third(values), rtol=1e-12)


def test_a_gradient_penalty_trains_a_convolution():
    random = np.random.RandomState(0)
    images, weights, direction = (
        random.randn(*shape) for shape in ((2, 2, 5, 5), (3, 2, 3, 3), (3, 2, 3, 3))
    )

    def penalty(values):
        x, weight = variable(images, dtype="float64"), variable(values, dtype="float64")
        with autograd.record():
            hidden = nd.tanh(nd.Convolution(x, weight, kernel=(3, 3), num_filter=3, no_bias=True) / 4)
            score = nd.log_softmax(nd.Pooling(hidden, kernel=(2, 2), pool_type="avg").flatten())[:, 0]
            loss = nd.square(autograd.grad(score, [x], create_graph=True)[0]).sum()
        loss.backward()
        return loss.asscalar(), weight.grad.asnumpy()

    numeric = (penalty(weights + 1e-6 * direction)[0] - penalty(weights - 1e-6 * direction)[0]) / 2e-6
    assert_allclose((penalty(weights)[1] * direction).sum(), numeric, rtol=1e-6)


def test_a_kernel_as_large_as_its_input_trains_like_a_dense_layer():
    random = np.random.RandomState(0)
    images, filters, head = random.randn(2, 3, 9, 8), random.randn(4, 3, 9, 8), random.randn(2, 4)
    x, weight, bias = variable(images), variable(filters), variable([1, 2, 3, 4])
    with autograd.record():
        y = nd.Convolution(x, weight, bias, kernel=(9, 8), num_filter=4)
    y.backward(nd.array(head).reshape(y.shape))
    expected = np.einsum("nchw,fchw->nf", images, filters) + np.arange(1, 5)
    assert_allclose(y.asnumpy(), expected[:, :, None, None], atol=1e-4)
    assert_allclose(x.grad.asnumpy(), np.einsum("nf,fchw->nchw", head, filters), atol=1e-5)
    assert_allclose(weight.grad.asnumpy(), np.einsum("nf,nchw->fchw", head, images), atol=1e-5)
    assert_allclose(bias.grad.asnumpy(), head.sum(0), atol=1e-5)


class SumAndProduct(autograd.Function):
    """Its gradient is ten times the true one, to show that the rule was used."""

    def forward(self, a, b):
        self.save_for_backward(a, b)
        return a + b, a * b

    def backward(self, of_sum, of_product):
        a, b = self.saved_tensors
        return 10 * (of_sum + of_product * b), 10 * (of_sum + of_product * a)


def test_a_custom_function_replaces_the_gradient():
    a, b = variable([1, 2]), variable([3, 4])
    with autograd.record():
        _, product = SumAndProduct()(a * 2, b)
    product.backward()
    assert_array_equal(a.grad.asnumpy(), [60, 80])
    assert_array_equal(b.grad.asnumpy(), [20, 40])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_gradient_has_its_variables_type(dtype):
    x = variable([1, 2], dtype=dtype)
    with autograd.record():
        y = nd.square(x.astype("float32"))
    y.backward()
    assert x.grad.dtype == np.dtype(dtype)
    assert_array_equal(x.grad.asnumpy(), [2, 4])


def test_a_loss_head_ignores_what_follows_it():
    for follow in (lambda y: y * 100, nd.BlockGrad):
        x = variable([[1], [2]])
        with autograd.record():
            y = follow(nd.LinearRegressionOutput(x, nd.array([4, 4])))
        y.backward()
        assert_array_equal(x.grad.asnumpy(), [[-3], [-2]])


def test_softmax_output_multiplies_by_the_incoming_gradient_on_request():
    x = variable([[0, 0]])
    with autograd.record():
        y = nd.SoftmaxOutput(x, nd.array([1]), out_grad=True)
    y.backward(nd.array([[2, 10]]))
    assert_array_equal(x.grad.asnumpy(), [[1, -5]])


@pytest.mark.parametrize(
    ("function", "values", "expected"),
    [
        (nd.relu, [-1, 0, 1], [0, 0, 1]),
        (nd.abs, [-1, 0, 1], [-1, 0, 1]),
        (nd.max, [2, 1, 2], [1, 0, 1]),
        (lambda x: nd.clip(x, -1, 1), [-2, -1, 1], [0, 1, 1]),
        (lambda x: nd.maximum(x, 1), [0, 1, 2], [0, 1, 1]),
        (lambda x: nd.hard_sigmoid(x, alpha=0.5), [-1, 0, 1], [0, 0.5, 0]),
        (lambda x: nd.LeakyReLU(x, act_type="elu", slope=0.5), [-1000, 0, 1000], [0, 0.5, 1]),
        (lambda x: nd.Activation(x, "softrelu"), [-1000, 0, 1000], [0, 0.5, 1]),
        (nd.sigmoid, [-1000, 0, 1000], [0, 0.25, 0]),
    ],
)
def test_corners_and_extremes_follow_mxnet(function, values, expected):
    x = variable(values)
    with autograd.record():
        y = function(x)
    y.backward()
    assert_allclose(x.grad.asnumpy(), expected, atol=1e-7)
