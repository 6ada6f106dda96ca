"""Pointwise operators of one array."""

import math
from typing import Iterator

from . import Case, Draw, Input

# The range on which each function is finite and well conditioned.
DOMAINS = {
    (-2.0, 2.0): "abs sign negative square relu sigmoid softsign exp expm1 erf sin cos arctan sinh cosh tanh "
    "arcsinh cbrt degrees radians hard_sigmoid _copy BlockGrad zeros_like ones_like _contrib_div_sqrt_dim",
    (0.2, 4.0): "sqrt rsqrt rcbrt reciprocal log log2 log10 log1p gamma gammaln",
    (-0.9, 0.9): "tan arcsin arccos arctanh erfinv",
    (1.1, 4.0): "arccosh",
}
NUMPY_DOMAINS = {
    (-2.0, 2.0): "absolute sign negative square exp expm1 sin cos arctan sinh cosh tanh arcsinh cbrt degrees "
    "radians",
    (0.2, 4.0): "sqrt reciprocal log log2 log10 log1p",
    (-0.9, 0.9): "tan arcsin arccos arctanh",
    (1.1, 4.0): "arccosh",
}
SPECIALS = Input((6,), values=[0, -1.5, math.inf, -math.inf, math.nan, 2])
HALVES = Input((12,), values=[-2.5, -1.5, -1.2, -0.7, -0.5, 0, 0.3, 0.5, 1, 1.5, 2.5, 2.8])


def cases(draw: Draw) -> Iterator[Case]:
    for (low, high), names in DOMAINS.items():
        for name in names.split():
            yield Case(name, [Input(draw.shape(), low=low, high=high)])
    for name in ("round", "rint", "ceil", "floor", "trunc", "fix", "sign", "logical_not"):
        yield Case(name, [HALVES])
    for dtype in ("float16", "float64", "int32", "int64", "int8", "uint8"):
        for name in ("abs", "square", "relu"):
            yield Case(name, [Input(draw.shape(), dtype, -9, 9)])
        yield Case("clip", [Input(draw.shape(), dtype, -9, 9)], {"a_min": 1, "a_max": 5})
        yield Case("Cast", [Input(draw.shape(), low=0, high=99)], {"dtype": dtype})
        yield Case("Cast", [Input(draw.shape(), dtype, -99, 99)], {"dtype": "float32"})
    for name in ("exp", "tanh", "sqrt"):
        for dtype in ("float16", "float64"):
            yield Case(name, [Input(draw.shape(), dtype, low=0)])
    for shape in draw.shapes(3):
        yield Case("clip", [Input(shape)], {"a_min": draw.real(-1, 0), "a_max": draw.real(0, 1)})
        yield Case("smooth_l1", [Input(shape)], {"scalar": draw.real(0.5, 2)})
        yield Case("hard_sigmoid", [Input(shape)], {"alpha": draw.real(0.3, 1), "beta": draw.real(0, 1)})
    yield Case("amp_cast", [Input(draw.shape())], {"dtype": "float16"})
    yield Case("amp_cast", [Input(draw.shape(), "float16")], {"dtype": "float32"})
    # PyPI's MXNet refuses float16 here, so operators_test.cpp covers mixed types.
    yield Case("amp_multicast", [Input(draw.shape()), Input(draw.shape())], {"num_outputs": 2})
    yield from numpy_cases(draw)


def numpy_cases(draw: Draw) -> Iterator[Case]:
    for (low, high), names in NUMPY_DOMAINS.items():
        for name in names.split():
            yield Case(f"_npi_{name}", [Input(draw.shape(draw.integer(0, 2)), low=low, high=high)])
    for name in ("rint", "ceil", "floor", "trunc", "fix"):
        yield Case(f"_npi_{name}", [HALVES])
    for name in ("logical_not", "isnan", "isinf", "isfinite"):
        yield Case(f"_npi_{name}", [SPECIALS])
    for name in ("_npx_relu", "_npx_sigmoid", "_np_copy"):
        yield Case(name, [Input(draw.shape())])
        yield Case(name, [Input((2, 0))])
    yield Case("_npi_sqrt", [Input(draw.shape(), "int32", 0, 99)])
