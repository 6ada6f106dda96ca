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
        (lambda x: mx.np.linalg.norm(x, "nuc"), NotImplementedError, "singular values"),
    ],
)
def test_errors_name_their_cause(program, kind, message):
    with pytest.raises(kind, match=message):
        program(mx.np.array(TABLE)).asnumpy()
