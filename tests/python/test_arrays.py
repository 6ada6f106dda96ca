"""Arrays, their views, and the errors that stick to them."""

import threading

import ebbnet
import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd


def test_a_write_shows_through_every_view_and_no_copy():
    x = nd.arange(12).reshape((3, 4))
    row, flat, copy, turned = x[1], x.reshape((-1,)), x.copy(), x.T
    row[:] = -1
    flat[0] = 50
    x += 1
    expected = np.array([[51, 2, 3, 4], [0, 0, 0, 0], [9, 10, 11, 12]])
    np.testing.assert_array_equal(flat.asnumpy(), expected.ravel())
    np.testing.assert_array_equal(row.asnumpy(), expected[1])
    np.testing.assert_array_equal(copy.asnumpy(), np.arange(12).reshape(3, 4))
    np.testing.assert_array_equal(turned.asnumpy(), np.arange(12).reshape(3, 4).T)


def test_views_of_a_convolutions_result_are_in_row_major_order():
    x = nd.random.normal(shape=(2, 8, 5, 5))
    y = nd.Convolution(x, nd.random.normal(shape=(8, 8, 1, 1)), kernel=(1, 1), num_filter=8, no_bias=True)
    whole = y.asnumpy()
    np.testing.assert_array_equal(y.reshape((2, -1)).asnumpy(), whole.reshape(2, -1))
    np.testing.assert_array_equal(y[1][3].asnumpy(), whole[1, 3])


def test_overlapping_rows_are_copied_as_they_were():
    x = nd.arange(6)
    x[1:] = x[:-1]
    np.testing.assert_array_equal(x.asnumpy(), [0, 0, 1, 2, 3, 4])


def test_a_write_after_recording_does_not_change_the_gradient():
    x, factor = nd.ones(3), nd.array([1, 2, 3])
    x.attach_grad()
    with autograd.record():
        y = x * factor
    factor[0] = 100
    y.backward()
    np.testing.assert_array_equal(x.grad.asnumpy(), [1, 2, 3])


def test_a_small_slice_does_not_keep_its_source_alive():
    before = ebbnet.memory().array_bytes
    part = nd.slice_axis(nd.random.uniform(shape=(1000, 1000)), axis=1, begin=0, end=1)
    assert ebbnet.memory().array_bytes - before < 100_000
    assert part.shape == (1000, 1)


def test_a_shape_error_is_raised_at_the_call():
    with pytest.raises(mx.MXNetError, match=r"dot.*\(2, 3\).*\(2, 3\)"):
        nd.dot(nd.ones((2, 3)), nd.ones((2, 3)))
    kept = nd.ones(3)
    with pytest.raises(mx.MXNetError, match="shape"):
        nd.relu(nd.ones(2), out=kept)
    np.testing.assert_array_equal(kept.asnumpy(), [1, 1, 1])


def test_a_kernels_error_is_raised_once_at_the_read():
    derived = nd.random.normal(0, -1, (2, 2)) + 1
    assert derived.shape == (2, 2)
    with pytest.raises(mx.MXNetError):
        derived.asnumpy()
    nd.waitall()


def test_a_tape_of_many_steps_is_freed_without_recursion():
    def record_and_drop():
        y = x = nd.ones(1)
        x.attach_grad()
        with autograd.record():
            for _ in range(5000):
                y = nd.negative(y)
        y.backward(retain_graph=True)
        gradients.append(x.grad.asscalar())

    gradients = []
    previous = threading.stack_size(256 << 10)
    thread = threading.Thread(target=record_and_drop)
    thread.start()
    thread.join()
    threading.stack_size(previous)
    assert gradients == [1]


def test_the_tape_keeps_only_what_gradients_read():
    x = nd.random.uniform(shape=(500, 500))
    x.attach_grad()
    before = ebbnet.memory().array_bytes
    with autograd.record():
        y = x
        for _ in range(10):
            y = nd.relu(y * 2 + 1)
    assert 10e6 <= ebbnet.memory().array_bytes - before < 11e6
    y.backward()
    assert ebbnet.memory().array_bytes - before < 2.1e6  # the result and the gradient


def test_a_freed_part_of_a_graph_is_an_error_rather_than_a_partial_gradient():
    x = nd.ones(2)
    x.attach_grad()
    with autograd.record():
        shared = x * x
        first, second = shared + 1, shared + x
    first.backward()
    with pytest.raises(mx.MXNetError, match="retain_graph"):
        second.backward()


def test_recorded_operators_come_back_as_a_symbol():
    x = nd.ones((2, 3))
    x.attach_grad()
    with autograd.record():
        y = nd.exp(x).reshape((6,))[1:4]
    symbol = autograd.get_symbol(y)
    (result,) = symbol.eval(**{symbol.list_arguments()[0]: x})
    np.testing.assert_array_equal(result.asnumpy(), y.asnumpy())


def test_an_array_cannot_be_recorded_as_both_input_and_output():
    total, x = nd.zeros(2), nd.ones(2)
    x.attach_grad()
    with autograd.record(), pytest.raises(mx.MXNetError, match="Inplace operations"):
        total += x


def test_the_gradient_of_relu_passes_nan_on():
    x = nd.array([np.nan, -1, 0, 2])
    x.attach_grad()
    with autograd.record():
        y = nd.relu(x)
    y.backward(nd.full(4, 3))
    np.testing.assert_array_equal(x.grad.asnumpy(), [np.nan, 0, 0, 3])


def test_a_hybridized_block_is_spelled_out_in_the_recorded_symbol():
    net, x = mx.gluon.nn.Dense(2, "tanh", use_bias=False, in_units=3), nd.ones((1, 3))
    net.initialize()
    net.hybridize()
    with autograd.record():
        y = net(x) * 2
    symbol = autograd.get_symbol(y)
    (result,) = symbol.eval(**dict(zip(symbol.list_arguments(), [x, net.weight.data()])))
    np.testing.assert_allclose(result.asnumpy(), y.asnumpy(), rtol=1e-6)


def test_max_poolings_gradient_has_a_gradient():
    x, seed = nd.array([[[1, 5, 5, 2, 7]]]), nd.ones((1, 1, 3))
    x.attach_grad()
    seed.attach_grad()
    with autograd.record():
        y = nd.Pooling(x, kernel=(3,), stride=(2,), pad=(1,), pool_type="max")
        (slope,) = autograd.grad(y, [x], [seed], create_graph=True)
    slope.backward(nd.array([[[10, 20, 30, 40, 50]]]))
    np.testing.assert_array_equal(seed.grad.asnumpy(), [[[20, 20, 50]]])


def test_a_repeated_small_call_follows_its_parameters_operands_and_mode():
    values = np.arange(6, dtype=np.float32).reshape(2, 3)
    x, turned, total = nd.array(values), nd.array(values.T).T, nd.zeros((2, 3))
    for repeat in range(12):
        for operand in x, turned:
            np.testing.assert_array_equal((operand * 2).asnumpy(), values * 2)
            np.testing.assert_array_equal((operand * 3).asnumpy(), values * 3)
            np.testing.assert_array_equal(operand.sum(axis=repeat // 6).asnumpy(), values.sum(repeat // 6))
        total += x
    np.testing.assert_array_equal(total.asnumpy(), values * 12)
    x.attach_grad()
    with autograd.record():
        y = x * 2
    y.backward()
    np.testing.assert_array_equal(x.grad.asnumpy(), np.full((2, 3), 2))
    failed = nd.random.normal(0, -1, (2, 3)) * 2
    with pytest.raises(mx.MXNetError):
        failed.asnumpy()
