"""The gradients of RNN that MXNet cannot give on a CPU, checked by finite differences."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd
from numpy.testing import assert_allclose

STEPS, BATCH, FEATURES, SIZE, LAYERS = 4, 3, 2, 3, 2
GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}
CLIP = {"lstm_state_clip_min": -0.3, "lstm_state_clip_max": 0.4}


def operands(random, mode, directions, projection):
    hidden = projection or SIZE
    per_layer = [
        GATES[mode] * SIZE * (width + hidden + 2) + projection * SIZE
        for width in (FEATURES, directions * hidden)
    ]
    passes = LAYERS * directions
    shapes = [(STEPS, BATCH, FEATURES), (directions * sum(per_layer),), (passes, BATCH, hidden)]
    return [random.uniform(-1, 1, shape) for shape in shapes + [(passes, BATCH, SIZE)] * (mode == "lstm")]


@pytest.mark.parametrize("lengths", [None, [4, 1, 2]])
@pytest.mark.parametrize("directions", [1, 2])
@pytest.mark.parametrize(
    ("mode", "options"),
    [*((mode, {"p": 0.4}) for mode in GATES), ("lstm", {"projection_size": 2}), ("lstm", CLIP)],
)
def test_gradients_match_finite_differences(mode, options, directions, lengths):
    random = np.random.RandomState(0)
    values = operands(random, mode, directions, options.get("projection_size", 0))

    def objective(values):
        arrays = [nd.array(array, dtype="float64") for array in values]
        for array in arrays:
            array.attach_grad()
        mx.random.seed(1)
        with autograd.record():
            outputs = nd.RNN(
                *arrays,
                *([nd.array(lengths)] if lengths else []),
                mode=mode,
                state_size=SIZE,
                num_layers=LAYERS,
                bidirectional=directions == 2,
                state_outputs=True,
                use_sequence_length=bool(lengths),
                **options,
            )
            total = sum(nd.sin(output + 1).sum() for output in outputs)
        total.backward()
        return total.asscalar(), [array.grad.asnumpy() for array in arrays]

    for index, gradient in enumerate(objective(values)[1]):
        direction = random.uniform(-1, 1, gradient.shape)
        ahead, behind = (
            objective([*values[:index], values[index] + step * direction, *values[index + 1 :]])[0]
            for step in (1e-6, -1e-6)
        )
        assert_allclose((gradient * direction).sum(), (ahead - behind) / 2e-6, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(("layers", "changes"), [(1, False), (2, True)])
def test_dropout_acts_between_layers_and_only_in_training(layers, changes):
    mx.random.seed(0)
    layer = mx.gluon.rnn.GRU(8, layers, dropout=0.5)
    layer.initialize()
    x = nd.ones((3, 2, 4))
    with autograd.train_mode():
        trained = layer(x).asnumpy()
    assert np.array_equal(layer(x).asnumpy(), layer(x).asnumpy())
    assert np.array_equal(trained, layer(x).asnumpy()) != changes


def test_a_plain_cell_has_a_second_derivative():
    random = np.random.RandomState(0)
    data, weights, state = operands(random, "rnn_tanh", 2, 0)

    def penalty(values):
        arrays = [nd.array(array, dtype="float64") for array in (data, values, state)]
        for array in arrays:
            array.attach_grad()
        with autograd.record():
            y = nd.RNN(*arrays, mode="rnn_tanh", state_size=SIZE, num_layers=LAYERS, bidirectional=True)
            loss = nd.square(autograd.grad(y, arrays[:1], create_graph=True)[0]).sum()
        loss.backward()
        return loss.asscalar(), arrays[1].grad.asnumpy()

    direction = random.uniform(-1, 1, weights.shape)
    numeric = (penalty(weights + 1e-6 * direction)[0] - penalty(weights - 1e-6 * direction)[0]) / 2e-6
    assert_allclose((penalty(weights)[1] * direction).sum(), numeric, rtol=1e-5)


@pytest.mark.parametrize("mode", ["gru", "lstm"])
def test_a_gated_cell_refuses_a_second_derivative(mode):
    arrays = [nd.array(array) for array in operands(np.random.RandomState(0), mode, 1, 0)]
    arrays[0].attach_grad()
    with autograd.record():
        y = nd.RNN(*arrays, mode=mode, state_size=SIZE, num_layers=LAYERS)
        slope = autograd.grad(y, arrays[:1], create_graph=True)[0]
    with pytest.raises(NotImplementedError, match="second derivatives"):
        slope.backward()
