"""The optimizers' operators write their states, and those for several weights agree with those for one."""

import mxnet as mx
import numpy as np
import pytest

LR, WD, RESCALE, CLIP = 0.1, 0.05, 0.5, 0.6
SHAPES = [(3, 4), (5,), (2, 1, 3)]


def clipped(x):
    return np.clip(x, -CLIP, CLIP)


# Each takes the step's number, the weight, the rescaled gradient and the states, and returns the new arrays.
def momentum(t, w, g, v):
    v = 0.9 * v - LR * (clipped(g) + WD * w)
    return w + v, v


def nesterov(t, w, g, v):
    move = LR * (clipped(g) + WD * w)
    return w + 0.81 * v - 1.9 * move, 0.9 * v - move


def signum(t, w, g, v):
    v = 0.9 * v - 0.1 * (clipped(g) + WD * w)
    return w + LR * np.sign(v), v


def adam(t, w, g, m, v):
    g = clipped(g + WD * w)
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    return w - LR * m / (np.sqrt(v) + 1e-8), m, v


def ftml(t, w, g, d, v, z):
    g = clipped(g + WD * w)
    v = 0.999 * v + 0.001 * g * g
    new_d = (1 - 0.6**t) / LR * (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
    z = 0.6 * z + 0.4 * g - (new_d - 0.6 * d) * w
    return -z / new_d, new_d, v, z


def ftrl(t, w, g, z, n):
    g = clipped(g)
    z, n = z + g - (np.sqrt(n + g * g) - np.sqrt(n)) * w / LR, n + g * g
    return np.where(np.abs(z) > 0.01, (0.01 * np.sign(z) - z) / ((1 + np.sqrt(n)) / LR + WD), 0), z, n


def rmsprop(t, w, g, n):
    g = clipped(g + WD * w)
    n = 0.95 * n + 0.05 * g * g
    return w - LR * g / np.sqrt(n + 1e-8), n


def centered_rmsprop(t, w, g, n, m, delta):
    g = clipped(g + WD * w)
    n, m = 0.95 * n + 0.05 * g * g, 0.95 * m + 0.05 * g
    delta = 0.9 * delta - LR * g / np.sqrt(n - m * m + 1e-8)
    return w + delta, n, m, delta


@pytest.mark.parametrize(
    ("name", "rule", "states"),
    [
        ("sgd_mom", momentum, 1),
        ("nag_mom", nesterov, 1),
        ("signum", signum, 1),
        ("adam", adam, 2),
        ("ftml", ftml, 3),
        ("ftrl", ftrl, 2),
        ("rmsprop", rmsprop, 1),
        ("rmspropalex", centered_rmsprop, 3),
    ],
)
def test_weights_and_states_follow_the_rule(name, rule, states):
    random = np.random.RandomState(0)
    expected = [random.randn(4, 5), *np.zeros((states, 4, 5))]
    weight, *rest = arrays = [mx.nd.array(array) for array in expected]
    for t in range(1, 5):
        gradient = random.randn(4, 5)
        options = {"clip_grad": CLIP, "t": t} if name == "ftml" else {"clip_gradient": CLIP}
        if rule in (momentum, nesterov, signum):
            options["momentum"] = 0.9
        update = getattr(mx.nd, f"{name}_update")
        update(
            weight, mx.nd.array(gradient), *rest, out=weight, lr=LR, wd=WD, rescale_grad=RESCALE, **options
        )
        expected = rule(t, expected[0], RESCALE * gradient, *expected[1:])
    for actual, wanted in zip(arrays, expected):
        np.testing.assert_allclose(actual.asnumpy(), wanted, rtol=1e-4, atol=1e-5)


def groups(states, mixed):
    """For each weight: itself, its gradient, its states, and its master copy if it is in float16."""
    random = np.random.RandomState(1)
    made = []
    for shape in SHAPES:
        weight, gradient, *rest = (mx.nd.array(random.uniform(0.1, 2, shape)) for _ in range(2 + states))
        narrow = [weight.astype("float16"), gradient.astype("float16")]
        made.append([*narrow, *rest, narrow[0].astype("float32")] if mixed else [weight, gradient, *rest])
    return made


def flat(nested):
    return [array for group in nested for array in group]


def assert_same(actual, expected, states, mixed):
    for index, (got, wanted, before) in enumerate(
        zip(flat(actual), flat(expected), flat(groups(states, mixed)))
    ):
        tolerance = 2e-3 if got.dtype == np.float16 else 1e-5
        np.testing.assert_allclose(got.asnumpy(), wanted.asnumpy(), rtol=tolerance, atol=1e-6)
        is_gradient = index % len(actual[0]) == 1
        assert np.array_equal(got.asnumpy(), before.asnumpy()) == is_gradient


LRS, WDS = (0.1, 0.2, 0.3), (0.3, 0, 0.1)


@pytest.mark.parametrize("preloaded", [False, True])
@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("states", [0, 1])
def test_sgd_for_several_weights(states, mixed, preloaded):
    name = f"{'mp_' * mixed}sgd_{'mom_' * states}update"
    options = {"rescale_grad": RESCALE, "clip_gradient": CLIP, **({"momentum": 0.9} if states else {})}
    expected, actual = groups(states, mixed), groups(states, mixed)
    for group, lr, wd in zip(expected, LRS, WDS):
        getattr(mx.nd, name)(*group, out=group[0], lr=lr, wd=wd, **options)
    options.update(num_weights=3, out=[group[0] for group in actual])
    if preloaded:
        getattr(mx.nd, f"preloaded_multi_{name}")(
            *flat(actual), mx.nd.array(LRS), mx.nd.array(WDS), **options
        )
    else:
        getattr(mx.nd, f"multi_{name}")(*flat(actual), lrs=LRS, wds=WDS, **options)
    assert_same(actual, expected, states, mixed)


@pytest.mark.parametrize("mixed", [False, True])
def test_adamw_for_several_weights_and_its_skipped_steps(mixed):
    name = f"{'mp_' * mixed}adamw_update"
    expected, actual = groups(2, mixed), groups(2, mixed)
    for group, lr, wd in zip(expected, LRS, WDS):
        getattr(mx.nd.contrib, name)(*group, RESCALE, lr, 0.7, wd=wd, out=group[0])
    columns = [list(column) for column in zip(*actual)]
    for scale in (0, np.inf, RESCALE, np.nan):
        getattr(mx.nd.contrib, f"multi_{name}")(*columns, scale, LRS, WDS, (0.7,) * 3, out=columns[0])
    assert_same(actual, expected, 2, mixed)


@pytest.mark.parametrize("mixed", [False, True])
def test_lamb_for_several_weights(mixed):
    expected, actual = groups(2, mixed), groups(2, mixed)
    for t, (group, lr, wd) in enumerate(zip(expected, LRS, WDS), 1):
        weight = group[-1] if mixed else group[0]
        direction = getattr(mx.nd, f"{'mp_' * mixed}lamb_update_phase1")(*group, t=t, wd=wd)
        mx.nd.lamb_update_phase2(
            weight, direction, weight.norm(), direction.norm(), lr, upper_bound=3, out=weight
        )
        group[0][:] = weight.astype(group[0].dtype)
    columns = [list(column) for column in zip(*actual)]
    update = getattr(mx.nd.contrib, f"multi_{'mp_' * mixed}lamb_update")
    update(*columns, (1, 2, 3), LRS, WDS, upper_bound=3, out=columns[0])
    assert_same(actual, expected, 2, mixed)


def test_a_master_copy_keeps_steps_that_float16_would_lose():
    weight, master = mx.nd.ones(2, dtype="float16"), mx.nd.ones(2)
    for _ in range(20):
        mx.nd.mp_sgd_update(weight, mx.nd.ones_like(weight), master, lr=1e-4, out=weight)
    np.testing.assert_allclose(master.asnumpy(), 0.998, rtol=1e-5)
    np.testing.assert_array_equal(weight.asnumpy(), np.float16(0.998))


def test_all_finite_can_keep_an_earlier_verdict():
    verdict = mx.nd.ones(1)
    mx.nd.multi_all_finite(mx.nd.array([np.inf]), num_arrays=1, init_output=False, out=verdict)
    mx.nd.all_finite(mx.nd.ones(3), init_output=False, out=verdict)
    assert verdict.asscalar() == 0
    assert mx.nd.all_finite(mx.nd.ones(3), out=verdict).asscalar() == 1


def test_reset_arrays_clears_even_nan():
    arrays = [mx.nd.array([1, np.nan]), mx.nd.ones((2, 2), dtype="float16")]
    mx.nd.reset_arrays(*arrays, num_arrays=2)
    assert not any(array.asnumpy().any() for array in arrays)


def test_a_wrong_number_of_rates_is_refused():
    with pytest.raises(mx.MXNetError, match="lrs has 2 entries for 3 weights"):
        mx.nd.multi_sgd_update(*flat(groups(0, False)), lrs=(1, 1), wds=WDS, num_weights=3)


@pytest.mark.parametrize("name", sorted(set(mx.optimizer.Optimizer.opt_registry) - {"test", "groupadagrad"}))
def test_every_optimizer_descends_through_a_trainer(name):
    mx.random.seed(0)
    weight = mx.gluon.Parameter("weight", shape=(6, 2), init=mx.init.Constant(3))
    weight.initialize()
    trainer = mx.gluon.Trainer([weight], name, {"learning_rate": 10 if name == "lars" else 0.1})
    for _ in range(10):
        with mx.autograd.record():
            loss = weight.data().square()
        loss.backward()
        trainer.step(1)
    assert 0 <= weight.data().square().mean().asscalar() < 8.9
