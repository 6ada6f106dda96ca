"""The samplers follow their distributions, repeat with a seed, and report bad parameters at the read."""

import math

import mxnet as mx
import numpy as np
import pytest

COUNT = 40_000
erf = np.vectorize(math.erf)


@pytest.fixture(autouse=True)
def seeded():
    """With a fixed seed no test fails by chance. Each bound is also far into its statistic's tail."""
    mx.random.seed(7)


def assert_follows(draws, cdf):
    """Kolmogorov and Smirnov's test, for a continuous distribution."""
    ordered = np.sort(draws.asnumpy().ravel().astype("float64"))
    steps = (np.arange(ordered.size) + 0.5) / ordered.size
    assert np.abs(cdf(ordered) - steps).max() < 2.5 / math.sqrt(ordered.size)


def assert_frequencies(draws, probability):
    """Each of the numbers 0 to 29 comes up about as often as probability(number) says."""
    values = draws.asnumpy().ravel()
    assert (values == np.round(values)).all() and values.min() >= 0
    for number in range(30):
        expected = probability(number) * values.size
        assert abs((values == number).sum() - expected) <= 5 * math.sqrt(expected) + (expected > 0), number


def normal(mean, deviation):
    return lambda x: (1 + erf((x - mean) / deviation / math.sqrt(2))) / 2


def erlang2(scale):
    return lambda x: 1 - np.exp(-x / scale) * (1 + x / scale)


def poisson(rate):
    return lambda n: math.exp(n * math.log(rate) - rate - math.lgamma(n + 1))


def negative_binomial(k, p):
    return lambda n: math.comb(n + k - 1, n) * p**k * (1 - p) ** n


LEGACY = [
    ("uniform", (-1, 3), assert_follows, lambda x: (x + 1) / 4),
    ("normal", (2, 0.5), assert_follows, normal(2, 0.5)),
    ("gamma", (2, 3), assert_follows, erlang2(3)),
    ("gamma", (0.5, 1), assert_follows, lambda x: erf(np.sqrt(x))),
    ("exponential", (4,), assert_follows, lambda x: 1 - np.exp(-4 * x)),
    ("poisson", (2.5,), assert_frequencies, poisson(2.5)),
    ("poisson", (17,), assert_frequencies, poisson(17)),
    ("negative_binomial", (3, 0.4), assert_frequencies, negative_binomial(3, 0.4)),
    ("generalized_negative_binomial", (3, 0.5), assert_frequencies, negative_binomial(2, 0.4)),
    ("generalized_negative_binomial", (3, 0), assert_frequencies, poisson(3)),
]


@pytest.mark.parametrize(("name", "parameters", "check", "law"), LEGACY)
def test_each_form_of_a_sampler_follows_its_law(name, parameters, check, law):
    internal = mx.nd._internal
    check(getattr(internal, f"_random_{name}")(*parameters, shape=COUNT), law)
    model = mx.nd.zeros((2, COUNT // 2), dtype="float64")
    like = getattr(mx.nd.random, f"{name}_like")(model, *parameters)
    assert (like.shape, like.dtype) == ((2, COUNT // 2), np.float64)
    check(like, law)
    each = getattr(internal, f"_sample_{name}")(
        *[mx.nd.array([1, value]) for value in parameters], shape=COUNT
    )
    assert each.shape == (2, COUNT)
    check(each[1], law)


NUMPY = [
    ("uniform", (-1, 3), lambda x: (x + 1) / 4),
    ("normal", (2, 0.5), normal(2, 0.5)),
    ("gamma", (2, 3), erlang2(3)),
    ("logistic", (1, 2), lambda x: 1 / (1 + np.exp((1 - x) / 2))),
    ("gumbel", (1, 2), lambda x: np.exp(-np.exp((1 - x) / 2))),
    ("exponential", (4,), lambda x: 1 - np.exp(-x / 4)),
    ("rayleigh", (2,), lambda x: 1 - np.exp(-(x**2) / 8)),
    ("weibull", (3,), lambda x: 1 - np.exp(-(x**3))),
    ("pareto", (3,), lambda x: 1 - (1 + x) ** -3),
    ("power", (3,), lambda x: x**3),
]


@pytest.mark.parametrize(("name", "parameters", "cdf"), NUMPY)
def test_numpy_samplers_take_numbers_or_arrays(name, parameters, cdf):
    mx.npx.set_np()
    sampler = getattr(mx.np.random, name)
    assert sampler(*parameters).shape == ()
    assert_follows(sampler(*parameters, size=COUNT), cdf)
    for index, value in enumerate(parameters):
        mixed = [*parameters[:index], mx.np.array([value + 1, value]), *parameters[index + 1 :]]
        assert_follows(sampler(*mixed, size=(COUNT, 2))[:, 1], cdf)


def test_normal_draws_have_full_tails_and_no_correlation():
    draws = mx.nd.random.normal(shape=1_000_000).asnumpy().astype("float64")
    assert abs((np.abs(draws) > 3).sum() - 2700) < 260
    assert abs((draws**4).mean() - 3) < 0.05
    for lag in (1, 16, 64):
        assert abs((draws[lag:] * draws[:-lag]).mean()) < 0.005


def test_a_batch_shape_goes_before_the_parameters():
    mx.npx.set_np()
    bounds = mx.np.array([1, 5])
    assert_follows(mx.npx.random.uniform_n(0, bounds, batch_shape=(COUNT,))[:, 1], lambda x: x / 5)
    assert_follows(mx.npx.random.normal_n(bounds, 2, batch_shape=(COUNT,))[:, 1], normal(5, 2))


def test_gradients_reach_location_and_scale():
    mx.npx.set_np()
    location, scale = mx.np.array([1.0, -1.0]), mx.np.array([2.0])
    location.attach_grad()
    scale.attach_grad()
    with mx.autograd.record():
        draws = mx.np.random.normal(location, scale, size=(5, 2))
    draws.backward()
    np.testing.assert_array_equal(location.grad.asnumpy(), [5, 5])
    np.testing.assert_allclose(scale.grad.asnumpy(), ((draws - location) / 2).sum().asnumpy(), rtol=1e-5)


def test_integers_are_even_and_exact():
    assert_frequencies(mx.nd.random.randint(3, 8, shape=COUNT), lambda n: 0.2 if 3 <= n < 8 else 0)
    low = 2**62 + 1
    assert set(mx.nd.random.randint(low, low + 2, shape=64, dtype="int64").asnumpy()) == {low, low + 1}


def test_multinomial_draws_classes_and_differentiates_their_logarithms():
    table = np.array([[0.5, 0, 0.5, 0], [0.1, 0.2, 0.3, 0.4]], "float32")
    probabilities = mx.nd.array(table)
    probabilities.attach_grad()
    with mx.autograd.record():
        classes, logarithms = mx.nd.random.multinomial(probabilities, shape=COUNT, get_prob=True)
    logarithms.backward()
    for row in range(2):
        assert_frequencies(classes[row], lambda n, row=row: table[row, n] if n < 4 else 0)
    drawn = classes.asnumpy()
    np.testing.assert_allclose(logarithms.asnumpy(), np.log(np.take_along_axis(table, drawn, 1)), rtol=1e-5)
    np.testing.assert_allclose(probabilities.grad.asnumpy()[1], np.bincount(drawn[1]) / table[1], rtol=1e-3)
    assert mx.nd.random.multinomial(probabilities[1]).shape == (1,)


def test_numpy_choices_and_counts():
    mx.npx.set_np()
    shares = [0.1, 0.6, 0, 0.3]
    weights = mx.np.array(shares)

    def share(number):
        return shares[number] if number < 4 else 0

    assert_frequencies(mx.np.random.choice(4, COUNT, p=weights), share)
    assert sorted(mx.np.random.choice(9, 9, replace=False).tolist()) == list(range(9))
    picks = mx.np.stack([mx.np.random.choice(4, 3, replace=False, p=weights) for _ in range(500)])
    assert_frequencies(picks[:, 0], share)
    assert (np.sort(picks.asnumpy()) == [0, 1, 3]).all()
    for given in (shares, weights):
        counts = mx.np.random.multinomial(5, given, size=COUNT)
        assert (counts.asnumpy().sum(axis=1) == 5).all()
        assert_frequencies(counts[:, 1], lambda n: math.comb(5, n) * 0.6**n * 0.4 ** (5 - n))
    for prob, logit in ((0.25, None), (None, mx.np.array(-math.log(3)))):
        flips = mx.npx.random.bernoulli(prob, logit, size=COUNT)
        assert_frequencies(flips, lambda n: {0: 0.75, 1: 0.25}.get(n, 0))


def test_shuffle_moves_whole_rows_into_every_order():
    rows = mx.nd.array([[0, 10], [1, 11], [2, 12]])
    results = np.array([mx.nd.shuffle(rows).asnumpy() for _ in range(600)])
    assert (results[..., 1] - results[..., 0] == 10).all()
    _, counts = np.unique(results[..., 0], axis=0, return_counts=True)
    assert len(counts) == 6 and np.abs(counts - 100).max() < 45


def test_zipfian_rows_are_distinct_and_favour_small_classes():
    classes, tries = mx.nd._internal._sample_unique_zipfian(10_000, shape=(20, 50))
    assert all(len(set(row)) == 50 for row in classes.asnumpy())
    assert classes.asnumpy().min() == 0 and 1000 < classes.asnumpy().max() < 10_000
    assert np.median(classes.asnumpy()) < 500 and tries.asnumpy().min() >= 50


def test_a_destination_decides_shape_and_type():
    target = mx.nd.zeros((50, 40), dtype="float16")
    mx.nd.random.uniform(1, 2, out=target)
    assert target.dtype == np.float16
    assert_follows(target, lambda x: x - 1)


def test_a_seed_repeats_and_a_hybridized_block_draws_afresh():
    noise = mx.gluon.nn.HybridLambda(lambda F, x: x + F.random.normal(shape=8) + F.random.gamma(2, shape=8))
    noise.hybridize()

    def run():
        mx.random.seed(3)
        return np.array([noise(mx.nd.zeros(8)).asnumpy() for _ in range(3)])

    first = run()
    np.testing.assert_array_equal(first, run())
    assert len(np.unique(first)) == first.size


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("normal", (0, -1), "scale must be positive, but is -1"),
        ("uniform", (2, 1), "high - low must not be negative"),
        ("gamma", (-1, 1), "alpha must be positive"),
        ("poisson", (-1,), "lam must not be negative"),
        ("randint", (5, 2), "low is 5"),
    ],
)
def test_a_bad_parameter_is_raised_at_the_read(name, parameters, message):
    derived = getattr(mx.nd.random, name)(*parameters, shape=(2, 2)) + 1
    with pytest.raises(mx.MXNetError, match=message):
        derived.asnumpy()


def test_numpy_samplers_raise_value_errors():
    mx.npx.set_np()
    with pytest.raises(ValueError, match="every element of scale must not be negative"):
        mx.np.random.normal(0, mx.np.array([1, -1])).asnumpy()
    with pytest.raises(ValueError, match="4 items cannot be drawn from 3 without replacement"):
        mx.np.random.choice(3, 4, replace=False)
