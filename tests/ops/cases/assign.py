"""Operators that copy an array, perhaps with some of its elements replaced."""

from typing import Iterator

from . import Case, Draw, Input


def cases(draw: Draw) -> Iterator[Case]:
    data = Input((4, 3, 5))
    ranges = [
        ({"begin": (1,), "end": (3,)}, (2, 3, 5)),
        ({"begin": (None, 1), "end": (None, 2), "step": (None, None)}, (4, 1, 5)),
        ({"begin": (-1, 0, 4), "end": (None, 3, 0), "step": (-2, 1, -3)}, (2, 3, 2)),
        ({"begin": (0, 0, 1), "end": (9, 3, -1)}, (4, 3, 3)),
        ({"begin": (None,), "end": (None,), "step": (-1,)}, (4, 3, 5)),
        ({"begin": (0, 0), "end": (4, 3)}, (4, 3, 5)),
    ]
    for bounds, shape in ranges:
        yield Case("_slice_assign", [data, Input(shape)], bounds)
        yield Case("_slice_assign_scalar", [data], {"scalar": draw.real(-9, 9), **bounds})
    yield Case("_slice_assign_scalar", [Input((5,), "int32")], {"scalar": 7.5, "begin": (1,), "end": (4,)})
    rows = Input((2,), "int32", values=[3, 1])
    yield Case("_contrib_index_copy", [Input((4, 3)), rows, Input((2, 3))])
    yield Case("_identity_with_attr_like_rhs", [Input((2, 3)), Input((2, 3))])
    yield Case("cast_storage", [data], {"stype": "default"})
    yield Case("_zeros_without_dtype", [], {"shape": (2, 3), "dtype": 4})
