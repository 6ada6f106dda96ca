"""mx.np gives what NumPy gives, where shapes depend on the elements or MXNet itself is no guide."""

import mxnet as mx
import numpy as np
import pytest

TABLE = np.array([[3, 0, 3, 1], [0, 2, 0, 2], [3, 0, 3, 1]], "float32")
COUNTS = np.array([4, 0, 1, 4, 4], "int64")

# Each runs on both modules. `a` makes an array.
PROGRAMS = {
    "nonzero": lambda m, a: m.nonzero(a(TABLE)),
    "nonzero of nothing": lambda m, a: m.nonzero(a(TABLE * 0)),
    "unique": lambda m, a: m.unique(a(TABLE.ravel()), True, True, True),
    "unique rows": lambda m, a: m.unique(a(TABLE), True, False, True, axis=0),
    "unique columns": lambda m, a: m.unique(a(TABLE), axis=1),
    "unique of nothing": lambda m, a: m.unique(a(COUNTS[:0]), return_counts=True),
    "bincount": lambda m, a: m.bincount(a(COUNTS), minlength=7),
    "weighted bincount": lambda m, a: m.bincount(a(COUNTS), a(COUNTS / 2)),
    "delete one": lambda m, a: m.delete(a(TABLE), -1, axis=1),
    "delete a slice": lambda m, a: m.delete(a(TABLE), slice(9, 2, -3)),
    "delete several": lambda m, a: m.delete(a(TABLE), a(COUNTS)),
    "insert at a slice": lambda m, a: m.insert(a(TABLE), slice(1, 9, 3), 7),
    "insert at several": lambda m, a: m.insert(a(TABLE), a(COUNTS), 7, axis=1),
    "pad past the array": lambda m, a: [
        m.pad(a(TABLE), ((7, 0), (2, 9)), mode) for mode in ("reflect", "symmetric")
    ],
    "einsum broadcasts": lambda m, a: m.einsum("ij,ij->j", a(TABLE[:1]), a(TABLE)),
    "tensordot": lambda m, a: m.tensordot(a(TABLE), a(TABLE), ([0], [0])),
}


def as_list(results):
    return list(results) if isinstance(results, (list, tuple)) else [results]


@pytest.fixture(autouse=True)
def numpy_mode():
    mx.npx.set_np()


@pytest.mark.parametrize("name", PROGRAMS)
def test_matches_numpy(name):
    expected = as_list(PROGRAMS[name](np, np.asarray))
    actual = as_list(PROGRAMS[name](mx.np, lambda array: mx.np.array(array, dtype=array.dtype)))
    assert [(array.shape, array.dtype) for array in actual] == [
        (array.shape, array.dtype) for array in expected
    ]
    for got, wanted in zip(actual, expected):
        np.testing.assert_array_equal(got.asnumpy(), wanted)


@pytest.mark.parametrize("hybrid", [False, True])
def test_a_mask_passes_gradients_to_the_rows_that_it_keeps(hybrid):
    mx.npx.reset_np()
    block = mx.gluon.nn.HybridLambda(lambda F, x, mask: 2 * F.contrib.boolean_mask(x, mask))
    block.hybridize(hybrid)
    x = mx.nd.array(TABLE)
    x.attach_grad()
    for mask in ([1, 0, 1], [0, 1, 0]):
        with mx.autograd.record():
            kept = block(x, mx.nd.array(mask))
        kept.backward()
        np.testing.assert_array_equal(kept.asnumpy(), 2 * TABLE[np.array(mask, bool)])
        np.testing.assert_array_equal(x.grad.asnumpy(), np.outer(mask, [2] * 4))


@pytest.mark.parametrize(
    ("program", "kind", "message"),
    [
        (lambda x: mx.np.einsum("ij,ik", x, x.T), mx.MXNetError, "must have extent 3"),
        (lambda x: mx.np.einsum("ij->k", x), mx.MXNetError, "label 'k'"),
        (lambda x: mx.np.einsum("i..", x), mx.MXNetError, "must be letters"),
        (lambda x: mx.np.insert(x, 13, 0), IndexError, "index 13"),
        (lambda x: mx.np.percentile(x, 101), mx.MXNetError, "from 0 to 100"),
        (lambda x: mx.np.bincount(-x[0].astype("int32")), mx.MXNetError, "no bin -3"),
        (lambda x: mx.npx.constraint_check(x > 0, "not positive"), ValueError, "not positive"),
        (mx.np.linalg.inv, mx.MXNetError, "square float matrices"),
        (lambda x: mx.np.linalg.inv(x[:2, :2] * 0), mx.MXNetError, "singular"),
    ],
)
def test_errors_name_their_cause(program, kind, message):
    with pytest.raises(kind, match=message):
        program(mx.np.array(TABLE)).asnumpy()


@pytest.mark.parametrize("order", [2, -2, "nuc"])
@pytest.mark.parametrize("axes", [(0, 2), (2, 1), (1, 0)])
def test_norms_of_singular_values_and_their_gradients_match_numpy(order, axes):
    values = np.random.RandomState(0).normal(size=(3, 7, 5))
    x = mx.np.array(values, dtype="float64")
    x.attach_grad()
    with mx.autograd.record():
        norms = mx.np.linalg.norm(x, order, axes)
    norms.backward()
    np.testing.assert_allclose(norms.asnumpy(), np.linalg.norm(values, order, axes), rtol=1e-12)
    left, _, right = np.linalg.svd(np.moveaxis(values, axes, (1, 2)), full_matrices=False)
    chosen = {2: slice(1), -2: slice(-1, None), "nuc": slice(None)}[order]
    gradient = np.moveaxis(left[:, :, chosen] @ right[:, chosen], (1, 2), axes)
    np.testing.assert_allclose(x.grad.asnumpy(), gradient, atol=1e-10)


@pytest.mark.parametrize("values", [np.zeros((2, 3)), np.ones((3, 3)), np.eye(3), TABLE])
def test_repeated_and_vanishing_singular_values_are_found(values):
    norm = mx.np.linalg.norm(mx.np.array(values, dtype="float64"), "nuc")
    assert norm.item() == pytest.approx(np.linalg.norm(np.float64(values), "nuc"), abs=1e-12)


@pytest.mark.parametrize("axis", [0, -1])
def test_a_scalar_is_a_line_of_one_element(axis):
    mx.npx.set_np()
    x = mx.np.array(2.5)
    results = [function(x, axis=axis) for function in (mx.np.sum, mx.np.prod, mx.np.mean, mx.npx.softmax)]
    assert [(y.shape, y.item()) for y in results] == [((), 2.5)] * 3 + [((), 1)]
    assert mx.npx.log_softmax(x, axis=axis).item() == 0
