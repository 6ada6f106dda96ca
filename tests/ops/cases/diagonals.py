"""Diagonals and triangles, and the products that have such a structure."""

from typing import Iterator

from . import Case, Draw, Input


def cases(draw: Draw) -> Iterator[Case]:
    for k in (-2, 0, 1):
        for name in ("diag", "_np_diag"):
            yield Case(name, [Input((3,))], {"k": k})
            yield Case(name, [Input((4, 3))], {"k": k})
        yield Case("_np_diagflat", [Input((2, 2))], {"k": k})
        volume = Input((3, 2, 4))
        first, second = draw.choice([(0, 2), (2, 0), (-1, 0)])
        yield Case("diag", [volume], {"k": k, "axis1": first, "axis2": second})
        for name in ("_np_diagonal", "_np_trace"):
            yield Case(name, [volume], {"offset": k, "axis1": first, "axis2": second})
        yield Case("_linalg_extractdiag", [Input((2, 4, 4))], {"offset": k})
        yield Case("_linalg_makediag", [Input((2, 3))], {"offset": k})
        for lower in (False, True):
            yield Case("_linalg_extracttrian", [Input((2, 4, 4))], {"offset": k, "lower": lower})
            yield Case("_linalg_maketrian", [Input((2, 6))], {"offset": k, "lower": lower})
    for shape in ((3, 3), (2, 3, 3)):
        yield Case("_linalg_sumlogdiag", [Input(shape, low=0.5, high=3)])
    yield Case("_npi_diag_indices_from", [Input((2, 2, 2))], training=False)

    for transpose in (False, True):
        yield Case("_linalg_syrk", [Input((2, 3, 4))], {"transpose": transpose, "alpha": 0.5})
        for right in (False, True):
            options = {"transpose": transpose, "rightside": right, "lower": draw.flag(), "alpha": -1.5}
            # MXNet's gradient reads both triangles of A.
            operands = [Input((2, 3, 3)), Input((2, 4, 3) if right else (2, 3, 4))]
            yield Case("_linalg_trmm", operands, options, training=False)
    yield Case("khatri_rao", [Input((2, 3)), Input((3, 3)), Input((2, 3))], {"num_args": 3})
    for shape in ((3, 3), (2, 3, 4)):
        yield Case("_linalg_gelqf", [Input(shape, "float64")])
    for shape in ((1, 1), (4, 4), (2, 3, 3)):
        yield Case("_linalg_inverse", [Input(shape, "float64")])
    yield Case("_linalg_inverse", [Input((3, 3), values=[0, 2, 1, 0, 0, 4, 1, 3, 0])])
