"""Operators that count elements, or turn positions into coordinates."""

from typing import Iterator

from . import Case, Draw, Input


def cases(draw: Draw) -> Iterator[Case]:
    yield Case("_histogram", [Input((6, 7))], {"bin_cnt": 5, "range": (-1.5, 1)})
    yield Case("_histogram", [Input((30,), whole=True)], {"bin_cnt": 4, "range": (-2, 2)})
    yield Case("_histogram", [Input((30,)), Input((4,), values=[-1.5, 0, 0.25, 1.75])])
    for dtype in ("float32", "int64"):
        shape = draw.shape(3)
        yield Case("_ravel_multi_index", [Input((3, 5), dtype, 0, 1, whole=True)], {"shape": shape})
        yield Case("_unravel_index", [Input((6,), dtype, 0, 7, whole=True)], {"shape": shape})
    yield Case("_unravel_index", [Input((5,), "int32", 0, 99)], {"shape": (-1, 3, 2)})
    for options in ({}, {"axes": (-1, 0)}):
        yield Case("_contrib_index_array", [Input((2, 3, 2))], options, training=False)
