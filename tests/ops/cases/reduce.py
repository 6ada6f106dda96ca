"""Reductions, and operators that rank elements."""

import math
from typing import Iterator

from . import Case, Draw, Input

WITH_NAN = Input((2, 3), values=[1, math.nan, 2, -3, 0.5, 4])


def cases(draw: Draw) -> Iterator[Case]:
    for name in ("sum", "mean", "prod", "nansum", "nanprod", "max", "min"):
        yield Case(name, [Input(draw.shape(2))])
        for shape in draw.shapes(3):
            axes = draw.permutation(len(shape))[: draw.integer(1, 2)]
            exclude = len(axes) < len(shape) and draw.flag()
            yield Case(name, [Input(shape)], {"axis": axes, "keepdims": draw.flag(), "exclude": exclude})
        yield Case(name, [WITH_NAN], {"axis": -1})
    yield Case("sum", [Input((2, 3))], {"axis": (), "exclude": True, "keepdims": True})
    for dtype in ("float16", "float64", "int32", "int64"):
        for name in ("sum", "mean", "max"):
            yield Case(name, [Input((3, 4), dtype, -9, 9)], {"axis": 1})
    for order in (1, 2):
        for axis in (None, 1, (1, 2)):
            yield Case("norm", [Input(draw.shape(3))], {"ord": order, "axis": axis, "keepdims": draw.flag()})
    yield Case("norm", [Input((3, 4), "float64")], {"axis": 0, "out_dtype": "float64"})
    for keep in (False, True):
        yield Case("moments", [Input(draw.shape(3))], {"axes": (0, 2), "keepdims": keep})
    yield from numpy_cases(draw)
    yield from ranking_cases(draw)


def numpy_cases(draw: Draw) -> Iterator[Case]:
    for name in ("_np_sum", "_np_prod", "_np_max", "_np_min", "_npi_mean", "_npi_std", "_npi_var"):
        for axis in (None, -1, (2, 0)):
            yield Case(name, [Input(draw.shape(3, high=3))], {"axis": axis, "keepdims": draw.flag()})
    yield Case("_np_sum", [Input((2, 3))], {"axis": ()})
    yield Case("_np_sum", [Input((2, 0))], {"axis": 1})
    yield Case("_np_sum", [Input((3, 4), "bool")], {"axis": 1})
    yield Case("_np_sum", [Input((3, 4), "int8", 50, 99)], {"axis": 1, "dtype": "int32"})
    yield Case("_npi_mean", [Input((3, 4), "int32", 0, 9)], {"axis": 1})
    yield Case("_npi_var", [Input((3, 4))], {"axis": 1, "ddof": 1})
    for name in ("_np_any", "_np_all"):
        yield Case(name, [Input((8, 2), low=0, high=1, whole=True)], {"axis": 1})
    for name in ("_npi_argmax", "_npi_argmin"):
        for axis in (None, 0, -1):
            yield Case(name, [Input(draw.shape(2))], {"axis": axis})


def ranking_cases(draw: Draw) -> Iterator[Case]:
    for shape in draw.shapes(3):
        for name in ("argmax", "argmin"):
            yield Case(name, [Input(shape, whole=True)], {"axis": draw.axis(shape), "keepdims": draw.flag()})
        # MXNet leaves the order of equal elements open.
        values = [Input(shape, distinct=True)]
        for name in ("sort", "argsort"):
            yield Case(name, values, {"axis": draw.axis(shape), "is_ascend": draw.flag()})
        for wanted in ("value", "indices", "mask", "both"):
            order = {"axis": draw.axis(shape), "is_ascend": draw.flag()}
            yield Case("topk", values, {"k": draw.integer(1, 2), "ret_typ": wanted, **order})
    values = [Input((3, 4), distinct=True)]
    yield Case("argmax_channel", values)
    yield Case("sort", values, {"axis": None})
    yield Case("argsort", values, {"axis": None, "dtype": "int32"})
    yield Case("topk", values, {"k": 0})
    yield Case("topk", values, {"axis": None, "k": 3, "ret_typ": "both", "dtype": "int32"})
    yield Case("topk", values, {"axis": None, "k": 3, "ret_typ": "mask"})
