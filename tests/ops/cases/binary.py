"""Pointwise operators of several arrays, or of an array and a number."""

from __future__ import annotations

from typing import Iterator

from . import Case, Draw, Input, Shape

ARITHMETIC = ("mod", "power", "maximum", "minimum", "hypot")
LOGIC = (
    *("equal", "not_equal", "greater", "greater_equal", "lesser", "lesser_equal"),
    *("logical_and", "logical_or", "logical_xor"),
)
NUMPY_ARITHMETIC = ("add", "subtract", "multiply", "true_divide", "mod", "power")
NUMPY_LOGIC = ("equal", "not_equal", "greater", "greater_equal", "less", "less_equal")


def operand(name: str, shape: Shape) -> Input:
    """Values that keep a function finite, and that tie often enough to test a comparison."""
    if name in LOGIC or name in NUMPY_LOGIC:
        return Input(shape, low=-1, high=1, whole=True)
    return Input(shape, low=0.5, high=3) if "div" in name or "power" in name else Input(shape)


def broadcasting(draw: Draw, name: str) -> list[Input]:
    shape = draw.shape(3)
    left, right = (tuple(draw.choice((1, extent, extent)) for extent in shape) for _ in range(2))
    return [operand(name, left), operand(name, right[draw.integer(0, 2) :])]


def number(draw: Draw, name: str) -> float:
    return draw.integer(0, 1) if name in LOGIC or name in NUMPY_LOGIC else draw.real(0.5, 2)


def cases(draw: Draw) -> Iterator[Case]:
    for name in ("add", "sub", "mul", "div"):
        for shape in draw.shapes(2):
            yield Case(f"elemwise_{name}", [operand(name, shape)] * 2)
            yield Case(f"broadcast_{name}", broadcasting(draw, name))
        for dtype in ("float16", "float64", "int32", "int64", "int8", "uint8"):
            yield Case(
                f"broadcast_{name}", [Input((2, 3), dtype, -9, 9), Input((3,), dtype, 1, 9, weight=True)]
            )
    for name in (*ARITHMETIC, *LOGIC):
        yield Case(f"_{name}", [operand(name, draw.shape(2))] * 2)
        yield Case(f"broadcast_{name}", broadcasting(draw, name))
    for name in ("plus", "minus", "rminus", "mul", "div", "rdiv", "rmod", "rpower", *ARITHMETIC, *LOGIC):
        yield Case(f"_{name}_scalar", [operand(name, draw.shape(2))], {"scalar": number(draw, name)})
    for name in ("plus", "mul", "div", "mod", "maximum", "greater", "equal"):
        for more in ({}, {"is_int": False}):
            yield Case(f"_{name}_scalar", [Input((8,), "int32", -4, 4)], {"scalar": 2.5, **more})
    for name in ("_Plus", "_grad_add"):
        yield Case(name, [Input(draw.shape())] * 2)
    for count in (1, 2, 5):
        yield Case("add_n", [Input(draw.shape())] * count, {"num_args": count})
    for shape in draw.shapes(3):
        yield Case("where", [operand("equal", shape), Input(shape), Input(shape)])
        yield Case("where", [Input(shape[:1], "int32", 0, 1), Input(shape), Input(shape)])
    yield Case(
        "where", [Input((4,), values=[0, 0.25, -0.5, 0]), Input((4,), "int32"), Input((4,), "int32", 5, 9)]
    )
    yield from numpy_cases(draw)


def numpy_cases(draw: Draw) -> Iterator[Case]:
    for name in (*NUMPY_ARITHMETIC, *NUMPY_LOGIC):
        yield Case(f"_npi_{name}", broadcasting(draw, name))
    for name in (*NUMPY_ARITHMETIC, *NUMPY_LOGIC, "rsubtract", "rtrue_divide", "rmod", "rpower"):
        scalar = {"scalar": number(draw, name), "is_int": False}
        yield Case(f"_npi_{name}_scalar", [operand(name, draw.shape(2))], scalar)
    pairs = (
        "float16 float32",
        "float64 float32",
        "int32 float32",
        "float16 int64",
        "bool float32",
        "int32 int32",
    )
    for left, right in (pair.split() for pair in pairs):
        for name in ("add", "multiply"):
            yield Case(f"_npi_{name}", [Input((2, 3), left, 1, 9), Input((3,), right, 1, 9)])
    for right in ("int32", "float64"):
        yield Case("_npi_true_divide", [Input((2, 3), "int32", 1, 9), Input((3,), right, 1, 9)])
    for name in ("add", "true_divide", "less"):
        for value in (2, 2.5):
            scalar = {"scalar": value, "is_int": isinstance(value, int)}
            yield Case(f"_npi_{name}_scalar", [Input((8,), "int32", 0, 4)], scalar)
    yield Case("_npi_multiply_scalar", [Input((5,), "bool")], {"scalar": 3, "is_int": True})
    yield Case("_npi_add", [Input(()), Input(())])
    yield Case("_npi_add", [Input((2, 0, 3)), Input((1, 3))])
    yield Case("_npi_where", [Input((4, 1), "bool"), Input((3,)), Input((2, 1, 3))])
    for name in ("_npi_where_lscalar", "_npi_where_rscalar"):
        # With the number first, MXNet's gradient goes to the elements that were not chosen.
        yield Case(
            name,
            [Input((4, 3), "bool"), Input((3,))],
            {"scalar": draw.real(3, 4)},
            training="rscalar" in name,
        )
