"""Training with Gluon: hybridized against imperative, repeatability, and layers that change in training."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, gluon, nd
from mxnet.gluon import nn
from numpy.testing import assert_allclose, assert_array_equal

both_modes = pytest.mark.parametrize("hybridize", [False, True])


class Residual(nn.HybridBlock):
    def __init__(self, channels):
        super().__init__()
        self.body = nn.HybridSequential()
        self.body.add(nn.Conv2D(channels, 3, padding=1, groups=channels, use_bias=False), nn.BatchNorm())

    def hybrid_forward(self, F, x):
        return F.concat(F.relu(x + self.body(x)), x)


def train(hybridize, dropout, seed=1, **flags):
    """The losses of a few steps, and then every parameter."""
    mx.random.seed(seed)
    net = nn.HybridSequential()
    net.add(
        nn.Conv2D(8, 3, use_bias=False), nn.BatchNorm(), nn.Activation("relu"), nn.MaxPool2D(), Residual(8)
    )
    net.add(nn.GlobalAvgPool2D(), nn.Dropout(dropout), nn.Dense(3))
    net.initialize(mx.init.Xavier())
    net.hybridize(hybridize, **flags)
    labels = nd.arange(12) % 3
    images = nd.random.normal(shape=(12, 3, 10, 10)) + nd.one_hot(labels, 3).reshape((12, 3, 1, 1))
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.1, "momentum": 0.9})
    losses = []
    for _ in range(6):
        with autograd.record():
            loss = gluon.loss.SoftmaxCrossEntropyLoss()(net(images), labels)
        loss.backward()
        trainer.step(12)
        losses.append(loss.mean().asscalar())
    return [np.array(losses), *(parameter.data().asnumpy() for parameter in net.collect_params().values())]


@pytest.mark.parametrize("flags", [{}, {"static_alloc": True, "static_shape": True}])
def test_hybridized_training_equals_imperative(flags):
    imperative = train(False, 0)
    assert imperative[0][-1] < imperative[0][0] / 2
    for actual, expected in zip(train(True, 0, **flags), imperative):
        assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


@both_modes
def test_the_same_seed_gives_the_same_bits(hybridize):
    first = train(hybridize, 0.3)
    for actual, expected in zip(train(hybridize, 0.3), first):
        assert_array_equal(actual, expected)
    assert not np.array_equal(train(hybridize, 0.3, seed=2)[0], first[0])


@both_modes
def test_accumulated_halves_equal_the_whole_batch(hybridize):
    net = nn.Dense(2, in_units=3)
    net.initialize()
    net.hybridize(hybridize)
    x = nd.random.normal(shape=(4, 3))

    def gradient(grad_req, batches):
        net.collect_params().setattr("grad_req", grad_req)
        net.collect_params().zero_grad()
        for batch in batches:
            with autograd.record():
                loss = nd.square(net(batch))
            loss.backward()
        return net.weight.grad().asnumpy()

    assert_allclose(gradient("add", [x[:2], x[2:]]), gradient("write", [x]), rtol=1e-5, atol=1e-7)


@both_modes
def test_batch_norm_learns_its_statistics_during_backward(hybridize):
    norm = nn.BatchNorm(momentum=0.75, in_channels=2)
    norm.initialize()
    norm.hybridize(hybridize)
    x = nd.array([[1, 10], [3, 30]])
    with autograd.record():
        y = norm(x)
    assert_allclose(y.asnumpy(), [[-1, -1], [1, 1]], rtol=1e-4)
    assert_array_equal(norm.running_mean.data().asnumpy(), [0, 0])
    y.backward()
    mean, variance = np.array([0.5, 5]), np.array([1, 25.75])
    assert_allclose(norm.running_mean.data().asnumpy(), mean, rtol=1e-6)
    assert_allclose(norm.running_var.data().asnumpy(), variance, rtol=1e-6)
    assert_allclose(norm(x).asnumpy(), (x.asnumpy() - mean) / np.sqrt(variance), rtol=1e-4)


def test_batch_norm_across_devices_says_that_it_cannot_train():
    norm = gluon.contrib.nn.SyncBatchNorm(in_channels=2, num_devices=2)
    norm.initialize()
    with pytest.raises(NotImplementedError, match="ndev=1"), autograd.record():
        norm(nd.ones((2, 2))).wait_to_read()


@both_modes
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_dropout_uses_one_fresh_mask_for_output_and_gradient(hybridize, dtype):
    mx.random.seed(0)
    dropout = nn.Dropout(0.75)
    dropout.hybridize(hybridize)
    x = nd.ones((100, 100), dtype=dtype)
    x.attach_grad()
    with autograd.record():
        y, other = dropout(x), dropout(x)
    y.backward()
    assert set(np.unique(y.asnumpy())) == {0, 4}
    assert abs((y.asnumpy() == 0).mean() - 0.75) < 0.03
    assert_array_equal(x.grad.asnumpy(), y.asnumpy())
    assert not np.array_equal(y.asnumpy(), other.asnumpy())
    assert_array_equal(dropout(x).asnumpy(), x.asnumpy())


def test_dropout_can_share_its_mask_along_axes_and_run_outside_training():
    mx.random.seed(0)
    y = nd.Dropout(nd.ones((5, 64)), p=0.5, axes=(0,), mode="always").asnumpy()
    assert set(np.unique(y)) == {0, 2}
    assert (y == y[0]).all()


def test_rrelu_draws_its_slopes_in_training():
    mx.random.seed(0)
    x = -nd.ones((1, 1000))
    x.attach_grad()
    with autograd.record():
        y = nd.LeakyReLU(x, act_type="rrelu", lower_bound=0.25, upper_bound=0.75)[0]
    y.backward()
    slopes = -y.asnumpy()
    assert 0.25 <= slopes.min() < 0.3
    assert 0.7 < slopes.max() <= 0.75
    assert_array_equal(x.grad.asnumpy(), slopes)


@pytest.mark.parametrize(
    ("label", "lengths", "message"),
    [([[1, 7]], [2], "label 7 is not"), ([[1, 2]], [3], "label_lengths holds 3")],
)
def test_ctc_loss_names_a_bad_label(label, lengths, message):
    with pytest.raises((IndexError, mx.MXNetError), match=message):
        nd.ctc_loss(
            nd.zeros((4, 1, 3)), nd.array(label), nd.array(lengths), use_label_lengths=True
        ).wait_to_read()


def test_ctc_loss_is_zero_for_a_transcript_that_cannot_fit():
    scores = nd.ones((2, 1, 3))
    scores.attach_grad()
    with autograd.record():
        loss = nd.ctc_loss(scores, nd.array([[1, 1]]))
    loss.backward()
    assert loss.asscalar() == 0
    assert not scores.grad.asnumpy().any()
