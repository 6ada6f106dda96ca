"""NumPy's less common pointwise functions, and those of the contrib package."""

from typing import Iterator

from . import Case, Draw, Input

INF, NAN = float("inf"), float("nan")


def cases(draw: Draw) -> Iterator[Case]:
    data = Input((2, 3))
    for name in ("arctan2", "hypot", "ldexp", "copysign"):
        yield Case(f"_npi_{name}", [Input((2, 1, 3)), Input((4, 1))])
    for name in ("arctan2", "rarctan2", "ldexp", "rldexp", "copysign", "rcopysign"):
        # MXNet's gradient of copysign with a number fails, and that of rarctan2 is wrong.
        number = {"scalar": draw.real(-2, 2), "is_int": False}
        yield Case(
            f"_npi_{name}_scalar", [data], number, training="copysign" not in name and name != "rarctan2"
        )
    for dtype in ("int32", "int64", "uint8"):
        whole = Input((2, 3), dtype, -12, 12)
        for name in ("lcm", "bitwise_and", "bitwise_or", "bitwise_xor"):
            yield Case(f"_npi_{name}", [whole, Input((3,), dtype, -12, 12)])
            yield Case(f"_npi_{name}_scalar", [whole], {"scalar": 6})
        yield Case("_npi_bitwise_not", [whole])
    yield Case("_npi_bitwise_not", [Input((5,), "bool")])

    special = Input((5,), values=[INF, -INF, NAN, 0, -1.5])
    for name in ("_npi_isposinf", "_npi_isneginf"):
        yield Case(name, [special], training=False)
    yield Case("_npi_nan_to_num", [special])
    yield Case("_npi_nan_to_num", [special], {"nan": 3, "posinf": 4, "neginf": -5})
    for decimals in (-1, 0, 2):
        yield Case("_npi_around", [Input((6,), low=-40, high=40)], {"decimals": decimals})
    yield Case("_npi_around", [Input((4,), values=[0.5, 1.5, 2.5, -0.5])])
    yield Case("_npi_where_scalar2", [Input((2, 3), "bool")], {"x": 2.5, "y": -1})
    yield Case("_npi_polyval", [Input((4,)), data])
    yield Case("_npx_constraint_check", [Input((2,), "bool", values=[1, 1])])

    yield Case("_contrib_quadratic", [data], {"a": 0.5, "b": -2, "c": 3})
    for other in ([1, 2.001, NAN], [1, 2.1, NAN]):
        for equal_nan in (False, True):
            pair = [Input((3,), values=[1, 2, NAN]), Input((3,), values=other)]
            yield Case("_contrib_allclose", pair, {"rtol": 0.01, "equal_nan": equal_nan}, training=False)
    for name in ("_scatter_plus_scalar", "_scatter_minus_scalar"):
        yield Case(name, [data], {"scalar": 1.5})
    yield Case("_scatter_elemwise_div", [data, Input((2, 3), low=1, high=2)])
