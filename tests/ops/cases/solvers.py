"""Factorisations, inverses and linear systems."""

from itertools import product
from typing import Iterator

import numpy as np

from . import Case, Draw, Input, seeded


def matrices(kind: str, dtype: str = "float32") -> Input:
    """Two well-conditioned matrices of 3 x 3, whose eigenvalues lie apart."""
    values = seeded(kind).uniform(-0.5, 0.5, (2, 3, 3)) + np.diag([2, 4, 6])
    if kind == "symmetric":
        values = (values + values.transpose(0, 2, 1)) / 2
    elif kind != "general":
        values = np.tril(values) if kind == "lower" else np.triu(values)
    return Input((2, 3, 3), dtype, values=values)


def cases(draw: Draw) -> Iterator[Case]:
    for dtype in ("float32", "float64"):
        general = matrices("general", dtype)
        yield Case("_linalg_det", [general])
        yield Case("_linalg_slogdet", [general], derivative=False)
        yield Case("_npi_solve", [general, Input((2, 3, 2), dtype)])
        # These read one triangle, and give a gradient as if both were tied.
        yield Case("_linalg_potrf", [matrices("symmetric", dtype)], derivative=False)
        yield Case("_linalg_syevd", [matrices("symmetric", dtype)], derivative=False)
        yield Case("_linalg_potri", [matrices("lower", dtype)], derivative=False)
    for transpose, rightside, lower in product((False, True), repeat=3):
        triangle = matrices("lower" if lower else "upper")
        options = {"transpose": transpose, "rightside": rightside, "lower": lower, "alpha": draw.real(-2, 2)}
        yield Case(
            "_linalg_trsm",
            [triangle, Input((2, 2, 3) if rightside else (2, 3, 2))],
            options,
            derivative=False,
        )
    # MXNet mixes up the shapes in the gradient for a stack of vectors.
    yield Case("_npi_solve", [matrices("general"), Input((2, 3))], training=False)
    square = Input((2, 2, 4), values=np.eye(4) * 3 + seeded("square").uniform(-1, 1, (4, 4)))
    yield Case("_npi_tensorinv", [square], {"ind": 2})
    yield Case("_npi_tensorsolve", [square, Input((2, 2))])
    yield Case("_npi_eigvalsh", [matrices("general")], {"UPLO": "L"}, training=False)
    yield Case("_npi_pinv_scalar_rcond", [Input((2, 4, 2))], training=False)
    yield Case("_npi_pinv", [Input((2, 4)), Input((), values=1e-6)], training=False)
