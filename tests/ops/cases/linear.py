"""Matrix products."""

from itertools import product
from typing import Iterator

from . import Case, Draw, Input


def cases(draw: Draw) -> Iterator[Case]:
    for flip_a, flip_b in product((False, True), repeat=2):
        flips = {"transpose_a": flip_a, "transpose_b": flip_b}
        rows, inner, columns = draw.shape(3, high=5)
        a = (inner, rows) if flip_a else (rows, inner)
        b = (columns, inner) if flip_b else (inner, columns)
        yield Case("dot", [Input(a), Input(b, weight=True)], flips)
        yield Case("dot", [Input((a[0], 2, a[1])), Input((b[0], 2, b[1]), weight=True)], flips)
        stack = draw.shape(draw.integer(1, 2), high=2)
        stacks = [Input(stack + a), Input(stack + b, weight=True)]
        yield Case("batch_dot", stacks, flips)
        yield Case("_linalg_gemm2", stacks, {**flips, "alpha": draw.real(-2, 2)})
        yield Case(
            "_linalg_gemm", [*stacks, Input((*stack, rows, columns))], {**flips, "beta": draw.real(-2, 2)}
        )
    yield Case("_linalg_gemm2", [Input((3, 2, 2, 4)), Input((4, 2, 2, 2))], {"axis": 0})
    for left, right in (((5,), (5,)), ((3, 5), (5,)), ((5,), (5, 2))):
        for name in ("dot", "_np_dot", "_npi_matmul"):
            yield Case(name, [Input(left), Input(right, weight=True)])
    yield Case("dot", [Input((3, 4), "float64"), Input((4, 2), "float64")])
    yield Case("_np_dot", [Input(()), Input((2, 3))])
    for name in ("_np_dot", "_npi_matmul"):
        yield Case(name, [Input((2, 3, 4)), Input((4, 2), weight=True)])
        # MXNet's matmul sums a gradient wrongly along an inner broadcast axis.
        yield Case(name, [Input((2, 1, 2, 4)), Input((3, 4, 2))], training=name == "_np_dot")
        yield Case(name, [Input((4,)), Input((3, 4, 2))])
    pairs = {"a_axes_summed": (2, 0), "b_axes_summed": (0, 1)}
    yield Case("_npi_tensordot", [Input((2, 3, 4)), Input((4, 2, 3))], pairs)
    for count in (0, 1, 2):
        yield Case("_npi_tensordot_int_axes", [Input((2, 3, 3)), Input((3, 3))], {"axes": count})
