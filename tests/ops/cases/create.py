"""Operators that make arrays."""

from typing import Iterator

from . import Case, Draw, Input


def cases(draw: Draw) -> Iterator[Case]:
    for dtype in ("float32", "float16", "int32"):
        for name in ("_zeros", "_ones", "_npi_zeros", "_npi_ones"):
            yield Case(name, [], {"shape": draw.shape(), "dtype": dtype})
        yield Case("_full", [], {"shape": draw.shape(), "dtype": dtype, "value": draw.real(-9, 9)})
        yield Case("_npi_full_like", [Input(draw.shape())], {"fill_value": draw.real(-9, 9), "dtype": dtype})
        yield Case("_eye", [], {"N": 3, "M": draw.integer(0, 4), "k": draw.integer(-1, 1), "dtype": dtype})
        # MXNet mistakes float16 for an unsigned type here and truncates; only whole numbers can agree.
        number = draw.integer if dtype == "float16" else draw.real
        yield Case("_arange", [], {"start": number(0, 2), "stop": 9, "step": number(1, 2), "dtype": dtype})
        spacing = {"start": draw.real(-9, 0), "stop": draw.real(1, 9), "num": 5, "endpoint": draw.flag()}
        yield Case("_linspace", [], {**spacing, "dtype": dtype})
    yield Case("_npi_ones", [], {"shape": ()})
    yield Case("_npi_zeros", [], {"shape": (2, 0)})
    yield Case("_npi_full_like", [Input((2,), "int64")], {"fill_value": 3})
    yield Case("_linspace", [], {"start": 2, "stop": 3, "num": 1})
    yield Case("_arange", [], {"start": 5, "stop": None})
    yield Case("_arange", [], {"start": 3, "stop": -1, "step": -1.5, "repeat": 2})
    yield Case("_npi_arange", [], {"start": 1, "stop": 8, "step": 3, "dtype": "int64"})
    yield Case("_npi_arange", [], {"start": 3, "stop": 1})
    for shape in draw.shapes(3):
        counting = {"start": draw.real(-2, 2), "step": draw.real(-2, 2), "repeat": draw.integer(1, 2)}
        yield Case("_contrib_arange_like", [Input(shape)], counting)
        yield Case("_contrib_arange_like", [Input(shape)], {"axis": draw.axis(shape)})
        yield Case("shape_array", [Input(shape)])
        yield Case("size_array", [Input(shape)])
        yield Case("_npi_tril", [Input(shape)], {"k": draw.integer(-1, 1)})
