"""Hybridized blocks: their plans, what those keep, and what they compute again."""

import gc
import os

import ebbnet
import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd
from mxnet.gluon import nn


def network(layers=3, dropout=0.0):
    mx.random.seed(1)
    net = nn.HybridSequential()
    for _ in range(layers):
        net.add(
            nn.Conv2D(16, 3, padding=1, in_channels=16), nn.BatchNorm(in_channels=16), nn.Activation("relu")
        )
        net.add(nn.Dropout(dropout))
    net.add(nn.GlobalAvgPool2D(), nn.Dense(4, in_units=16))
    net.initialize(mx.init.Xavier())
    return net


def batch(size=8):
    return nd.array(np.random.RandomState(0).randn(4, 16, size, size))


def gradients(net):
    return [p.grad().asnumpy() for p in net.collect_params().values() if p.grad_req != "null"]


def step(net, x):
    mx.random.seed(2)
    with autograd.record():
        loss = net(x).square().sum()
    loss.backward()
    return gradients(net)


def test_predictions_follow_every_change_of_a_weight():
    plain, hybrid, x = network(), network(), batch()
    hybrid.hybridize()
    for change in range(3):
        for _ in range(3):
            np.testing.assert_allclose(hybrid(x).asnumpy(), plain(x).asnumpy(), rtol=1e-4, atol=1e-5)
        for net in plain, hybrid:
            net[0].weight.data()[change] = change
            net[1].running_var.data()[:] *= 2


def test_weights_that_last_are_packed_once_and_dropped_for_training():
    net, x = network(), batch()
    net.hybridize()
    gc.collect()
    before = ebbnet.memory().packed_bytes
    net(x)
    assert ebbnet.memory().packed_bytes > before
    step(net, x)
    assert ebbnet.memory().packed_bytes == before


def test_a_retained_graph_gives_the_same_gradients_again():
    net, x = network(dropout=0.5), batch()
    net.hybridize()
    with autograd.record():
        y = net(x)
    y.backward(retain_graph=True)
    first = gradients(net)
    y.backward()
    for a, b in zip(first, gradients(net)):
        np.testing.assert_array_equal(a, b)


def test_a_hybridized_block_has_gradients_of_a_higher_order():
    results = []
    for hybridize in False, True:
        net, x = network(layers=1), batch()
        net.hybridize(hybridize)
        x.attach_grad()
        with autograd.record():
            (slope,) = autograd.grad(net(x).square().sum(), [x], create_graph=True)
            penalty = slope.square().sum()
        penalty.backward()
        results.append(net[0].weight.grad().asnumpy())
    assert np.abs(results[0]).max() > 1e-5
    np.testing.assert_allclose(results[1], results[0], rtol=1e-3, atol=1e-7)


def test_normalised_activations_are_not_kept_for_backward():
    net, x = network(layers=12), batch(32)
    net.hybridize()
    gc.collect()
    before = ebbnet.memory().activation_bytes
    step(net, x)
    assert ebbnet.memory().activation_bytes - before < 17 * 4 * x.size


def test_under_a_limit_more_is_recomputed_with_the_same_results():
    x = batch(64)
    free, limited = network(layers=24, dropout=0.1), network(layers=24, dropout=0.1)
    free.hybridize()
    limited.hybridize()
    gc.collect()
    before = ebbnet.memory().activation_bytes
    expected = step(free, x)
    arena = ebbnet.memory().activation_bytes - before
    del free
    gc.collect()
    ebbnet.set_memory_limit(ebbnet.memory().tensor_bytes + arena // 2)
    try:
        for _ in range(2):
            for a, b in zip(step(limited, x), expected):
                np.testing.assert_array_equal(a, b)
        ebbnet.set_memory_limit(1 << 20)
        with pytest.raises(mx.MXNetError, match="limit"):
            step(limited, x)
    finally:
        ebbnet.set_memory_limit(None)


def test_dropping_a_trained_model_returns_its_memory():
    gc.collect()
    before = ebbnet.memory()
    net = network()
    net.hybridize()
    step(net, batch(32))
    del net
    gc.collect()
    after = ebbnet.memory()
    assert after.tensor_bytes <= before.tensor_bytes
    assert after.live_handles <= before.live_handles


def convolved(x, name, filters=16):
    return mx.sym.relu(mx.sym.Convolution(x, kernel=(3, 3), pad=(1, 1), num_filter=filters, name=name))


@pytest.mark.parametrize("items", [2, 5])
@pytest.mark.parametrize(
    "middle",
    [
        lambda x, extra: mx.sym.concat(x, convolved(x, "branch"), dim=1),
        lambda x, extra: mx.sym.broadcast_mul(x, x.mean(axis=(2, 3), keepdims=True)) + extra,
        lambda x, extra: x.transpose((0, 1, 3, 2)).slice_axis(1, 3, 11).reshape((0, 16, -1, 128)),
        lambda x, extra: mx.sym.broadcast_sub(x, x.mean(axis=0, keepdims=True)),
        lambda x, extra: x.flip(0) + extra,
        lambda x, extra: mx.sym.concat(x, extra, dim=0),
    ],
    ids=["concat", "gate", "views", "mean over items", "reversed items", "more items"],
)
def test_a_batch_that_is_split_gives_what_the_whole_does(middle, items):
    early = convolved(mx.sym.var("data"), "first")
    late = convolved(middle(convolved(early, "second"), mx.sym.var("extra")), "third", filters=2)
    symbol = mx.sym.Group([late, early.max(axis=(2, 3)), convolved(early, "side", filters=1)])
    shapes = {"data": (items, 3, 160, 128), "extra": (items, 16, 160, 128)}
    names = symbol.list_inputs()
    inferred, _, _ = symbol.infer_shape(**{name: shape for name, shape in shapes.items() if name in names})
    arrays = [nd.random.normal(0, 0.3, shape) for shape in inferred]
    planned, stepwise = nd.CachedOp(symbol), nd.CachedOp(symbol)
    stepwise._register_op_hook(lambda *_: None)
    for result, expected in zip(planned(*arrays), stepwise(*arrays)):
        np.testing.assert_allclose(result.asnumpy(), expected.asnumpy(), rtol=1e-3, atol=1e-3)


def test_a_large_batch_needs_no_more_room_for_its_first_layers():
    net = network()
    net.hybridize()
    x = nd.random.uniform(shape=(64, 16, 64, 64))
    gc.collect()
    before = ebbnet.memory().activation_bytes
    net(x)
    if len(os.sched_getaffinity(0)) > 2:
        pytest.skip("each thread has room of its own")
    assert ebbnet.memory().activation_bytes - before < 4 * x.size / 2
