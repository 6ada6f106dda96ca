"""NumPy's ways to make, stack, split, turn and lengthen arrays."""

from typing import Iterator

from . import Case, Draw, Input


def creation() -> Iterator[Case]:
    yield Case("_npi_eye", [], {"N": 3})
    yield Case("_npi_eye", [], {"N": 3, "M": 4, "k": -1, "dtype": "int32"})
    yield Case("_npi_identity", [], {"shape": (3, 3), "dtype": "float64"})
    yield Case("_npi_indices", [], {"dimensions": (2, 3, 2)})
    for endpoint in (False, True):
        yield Case("_npi_logspace", [], {"start": -1, "stop": 2, "num": 5, "endpoint": endpoint, "base": 3})
    for name in ("_npi_hanning", "_npi_hamming", "_npi_blackman"):
        for points in (1, 6):
            yield Case(name, [], {"M": points})


def stacking() -> Iterator[Case]:
    for rank in (1, 2, 3):
        shapes = [(), (3,), (2, 3), (2, 1, 2)]
        yield Case(
            f"_np_atleast_{rank}d", [Input(shape) for shape in shapes], {"num_args": 4}, training=False
        )
    for name in ("_npi_vstack", "_npi_hstack", "_npi_dstack", "_npi_column_stack"):
        for shape in ((3,), (2, 3)):
            yield Case(name, [Input(shape)] * 2, {"num_args": 2})
    yield Case("_npi_column_stack", [Input((3,)), Input((3, 2))], {"num_args": 2})
    for name, shape, axis in (
        ("_npi_hsplit", (4,), 1),
        ("_npi_hsplit", (2, 4), 1),
        ("_npi_dsplit", (2, 2, 4), 2),
    ):
        yield Case(name, [Input(shape)], {"indices": (0, 1, 3), "axis": axis})
        yield Case(name, [Input(shape)], {"indices": (), "axis": axis, "sections": 2})


def editing() -> Iterator[Case]:
    data = Input((3, 4))
    for mode in ("constant", "edge", "reflect", "symmetric", "maximum", "minimum"):
        # MXNet's gradient only cuts the padding off.
        yield Case(
            "_npi_pad", [data], {"pad_width": ((1, 2), (2, 0)), "mode": mode}, training=mode == "constant"
        )
    insertions = [
        ("scalar", [data], {"val": 7, "int_ind": -2}),
        ("scalar", [data, Input((3,))], {"int_ind": 4, "axis": 1}),
        ("scalar", [data, Input((2, 4))], {"int_ind": 1, "axis": 0}),
        ("slice", [data, Input((2,))], {"start": 3, "step": -2, "axis": 1}),
        ("tensor", [data, Input((3, 3)), Input((3,), "int64", values=[4, -3, 1])], {"axis": 1}),
    ]
    for form, inputs, options in insertions:
        yield Case(f"_npi_insert_{form}", inputs, options, training=False)
    for n, axis in ((1, -1), (2, 0), (0, 1)):
        yield Case("_npi_diff", [data], {"n": n, "axis": axis})
    yield Case("_npi_ediff1d", [data], {"to_begin_scalar": 2, "to_end_scalar": -3})
    yield Case("_npi_ediff1d", [data, Input((2,))], {"to_end_arr_given": True})
    both = {"to_begin_arr_given": True, "to_end_arr_given": True}
    yield Case("_npi_ediff1d", [data, Input((2, 2)), Input((3,))], both)


def cases(draw: Draw) -> Iterator[Case]:
    yield from creation()
    yield from stacking()
    yield from editing()
    data = Input(draw.shape(3))
    for axis in (None, 1, (0, 2)):
        yield Case("_npi_flip", [data], {"axis": axis})
        yield Case("_np_roll", [data], {"shift": draw.integer(-9, 9), "axis": axis})
    yield Case("_np_roll", [data], {"shift": (1, -1), "axis": (2, 0)})
    for k in (-1, 1, 2, 4):
        # MXNet's gradient turns the wrong way.
        turn = {"k": k, "axes": draw.choice([(0, 1), (2, 0)])}
        yield Case("_npi_rot90", [data], turn, training=k % 2 == 0)
