"""Assigning to arrays, and copying into them, gives what NumPy gives."""

import mxnet as mx
import numpy as np
import pytest
from numpy import s_
from numpy.testing import assert_array_equal

START = np.arange(60, dtype="float32").reshape(4, 3, 5)
KEYS = [
    2,
    -1,
    s_[1:3],
    s_[:, 1],
    s_[..., ::-2],
    s_[::-1],
    s_[3, 0, 4],
    s_[1:, :, 1:4:2],
    s_[[3, 0]],
    s_[[0, 2], :, [4, 1]],
]


@pytest.mark.parametrize("module", [mx.nd, mx.np])
@pytest.mark.parametrize("key", KEYS, ids=str)
def test_assignment_changes_only_the_selected_elements(module, key):
    mx.npx.set_np(module is mx.np, module is mx.np)
    array, expected = module.array(START), START.copy()
    twin = array.copy()
    for value in (-7, -START[key]):
        array[key] = module.array(value) if np.ndim(value) else float(value)
        expected[key] = value
        assert_array_equal(array.asnumpy(), expected)
    assert_array_equal(twin.asnumpy(), START)


def test_assignment_may_read_its_own_destination_and_reaches_views():
    array, expected = mx.nd.array(START), START.copy()
    view = array[1:3]
    array[1:] = array[:-1]
    expected[1:] = START[:-1]
    view[:, 2] = 0
    expected[1:3, 2] = 0
    assert_array_equal(array.asnumpy(), expected)
    assert_array_equal(view.asnumpy(), expected[1:3])


def test_assignment_leaves_what_the_tape_holds_alone():
    x, factor = mx.nd.ones(3), mx.nd.array([1, 2, 3])
    x.attach_grad()
    with mx.autograd.record():
        y = x * factor
    factor[1] = 9
    y.backward()
    assert_array_equal(x.grad.asnumpy(), [1, 2, 3])


def test_an_index_out_of_range_is_reported_and_changes_nothing():
    array = mx.nd.array(START)
    with pytest.raises(IndexError, match="index 3 is out of range"):
        array[[0, 1], [1, 3]] = 1
        array.asnumpy()
    assert_array_equal(array.asnumpy(), START)


def test_masks_select_and_assign():
    mx.npx.set_np()
    array, expected = mx.np.array(START), START.copy()
    array[array % 7 == 0] = -1
    expected[expected % 7 == 0] = -1
    rows = START[:, :, 0] > 22
    array[mx.np.array(rows, dtype="bool")] = mx.np.arange(5)
    expected[rows] = np.arange(5)
    array[array > 99] = 3
    assert_array_equal(array.asnumpy(), expected)
    assert_array_equal(array[array > 3].asnumpy(), expected[expected > 3])
    assert array[array > 99].shape == (0,)


def test_copying_converts_to_the_destination():
    target = mx.nd.zeros(2, dtype="int32")
    mx.nd.array([1.75, -2.5]).copyto(target)
    assert target.dtype == np.int32
    assert_array_equal(target.asnumpy(), [1, -2])
    with pytest.raises(mx.MXNetError, match="shape"):
        mx.nd.zeros(3).copyto(target)


def test_the_oldest_functions_fill_their_destinations():
    matrix, columns = mx.nd.zeros((2, 3)), mx.nd.array([2, 0])
    mx.nd._internal._set_value(4, out=matrix)
    assert_array_equal(
        mx.nd.fill_element_0index(matrix, mx.nd.array([7, 8]), columns).asnumpy(), [[4, 4, 7], [8, 4, 4]]
    )
    mx.nd.onehot_encode(columns, matrix)
    assert_array_equal(matrix.asnumpy(), [[0, 0, 1], [1, 0, 0]])


def test_assigning_a_row_copies_nothing_else(run_python):
    run_python("""
        import resource
        import mxnet as mx

        def peak_mib():
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

        table = mx.nd.zeros((4096, 4096))
        table[6] = 3
        before = peak_mib()
        table[5] = 2
        table[[6, 9]] = table[5:7]
        assert peak_mib() - before < 16
        assert table[9, 1].asscalar() == 3 and table[6, 1].asscalar() == 2
    """)
