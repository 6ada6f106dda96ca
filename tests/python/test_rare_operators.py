"""Operators that have no recorded case, against their definitions in NumPy."""

import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose

RANDOM = np.random.RandomState(0)
C = mx.nd.contrib


def test_eigenvectors_are_scaled_by_their_eigenvalues():
    mx.npx.set_np()
    general = (RANDOM.uniform(-0.5, 0.5, (4, 4)) + np.diag([1, 3, 5, 7])).astype("float32")
    for matrix, decompose in ((general, mx.np.linalg.eig), (general + general.T, mx.np.linalg.eigh)):
        values, vectors = (part.asnumpy() for part in decompose(mx.np.array(matrix)))
        assert_allclose(matrix @ vectors, vectors * values, atol=1e-5)
        assert_allclose(np.linalg.norm(vectors, axis=0), 1, rtol=1e-5)
        found = mx.np.linalg.eigvals(mx.np.array(matrix)).asnumpy()
        assert_allclose(np.sort(found), np.sort(np.linalg.eigvals(matrix)), rtol=1e-5)


def test_singular_vectors_rebuild_the_matrix():
    mx.npx.set_np()
    matrices = RANDOM.normal(size=(2, 3, 5)).astype("float32")
    x = mx.np.array(matrices)
    x.attach_grad()
    with mx.autograd.record():
        parts = mx.np.linalg.svd(x)
    parts[1].backward()
    u, s, v = (part.asnumpy() for part in parts)
    assert_allclose(s, np.linalg.svd(matrices, compute_uv=False), rtol=1e-5)
    assert_allclose(u * s[:, None] @ v, matrices, atol=1e-5)
    assert_allclose(x.grad.asnumpy(), u @ v, atol=1e-5)


@pytest.mark.parametrize(("name", "message"), [("potrf", "positive definite"), ("inverse", "singular")])
def test_a_matrix_that_has_no_factor_is_an_error(name, message):
    with pytest.raises(mx.MXNetError, match=message):
        getattr(mx.nd.linalg, name)(mx.nd.ones((2, 2))).asnumpy()


def test_views_share_memory_only_where_they_overlap():
    mx.npx.set_np()
    x = mx.np.arange(6)
    assert mx.np.shares_memory(x[:3], x[2:])
    assert not mx.np.shares_memory(x[:3], x[3:])
    assert not mx.np.shares_memory(x, x.copy())


def test_the_fourier_transform_and_its_unscaled_inverse():
    x = RANDOM.normal(size=(3, 10)).astype("float32")
    spectrum = C.fft(mx.nd.array(x))
    assert_allclose(spectrum.asnumpy().view("complex64"), np.fft.fft(x), atol=1e-4)
    assert_allclose(C.ifft(spectrum).asnumpy(), 10 * x, atol=1e-4)


def test_a_count_sketch_adds_signed_features():
    arrays = [mx.nd.array([row]) for row in ([1, 2, 3, 4], [2, 0, 2, 1], [1, -1, -1, 1])]
    assert C.count_sketch(*arrays, out_dim=3).asnumpy().tolist() == [[-2, 4, -2]]


def test_the_likelihood_of_a_hawkes_process():
    base, alpha, beta, end = 1.5, 0.3, 2.0, 4.0
    lags = np.array([0.5, 1.0, 0.25])
    times = np.cumsum(lags)
    rates = [base + alpha * beta * np.exp(-beta * (time - times[:i])).sum() for i, time in enumerate(times)]
    left = np.exp(-beta * (end - times))
    inputs = [mx.nd.array(x) for x in ([[base]], [alpha], [beta], [[0]], [[*lags, 9]])]
    likelihood, state = C.hawkesll(
        *inputs, mx.nd.zeros((1, 4), dtype="int32"), mx.nd.array([3]), mx.nd.array([end])
    )
    assert_allclose(
        likelihood.asscalar(), np.log(rates).sum() - base * end - alpha * (1 - left).sum(), rtol=1e-5
    )
    assert_allclose(state.asnumpy(), [[left.sum()]], rtol=1e-5)


def ramp():
    """An image whose value is its column, so that an average gives the centre of its samples."""
    return mx.nd.arange(16).reshape((1, 1, 1, 16)).tile((1, 1, 16, 1))


@pytest.mark.parametrize(("angle", "expected"), [(0, [[7, 9], [7, 9]]), (180, [[9, 7], [9, 7]])])
def test_a_rotated_region_is_sampled_along_its_own_axes(angle, expected):
    pooled = C.RROIAlign(
        ramp(), mx.nd.array([[0, 8, 8, 4, 4, angle]]), pooled_size=(2, 2), spatial_scale=1, sampling_ratio=2
    )
    assert_allclose(pooled.asnumpy()[0, 0], expected, atol=1e-4)


def test_a_deformed_cell_moves_by_a_share_of_its_region():
    options = {"spatial_scale": 1, "output_dim": 1, "group_size": 1, "pooled_size": 1, "sample_per_part": 2}
    region = mx.nd.array([[0, 4, 4, 7, 7]])
    shift = mx.nd.array([0.5, 0]).reshape((1, 2, 1, 1))
    shift.attach_grad()
    with mx.autograd.record():
        moved = C.DeformablePSROIPooling(ramp(), region, shift, trans_std=0.5, **options)
    moved.backward()
    assert C.DeformablePSROIPooling(ramp(), region, no_trans=True, **options).asscalar() == pytest.approx(4.5)
    assert moved.asscalar() == pytest.approx(5.5)
    assert_allclose(shift.grad.asnumpy().ravel(), [2, 0], atol=1e-5)
