"""Operators that read or write at given positions."""

from typing import Iterator

from . import Case, Draw, Input


def cases(draw: Draw) -> Iterator[Case]:
    for shape in draw.shapes(3):
        axis = draw.axis(shape)
        table = Input(shape, weight=True)
        for mode in ("clip", "wrap"):
            indices = Input(draw.shape(draw.integer(1, 2)), draw.choice(("float32", "int32")), -6, 6)
            yield Case("take", [table, indices], {"axis": axis, "mode": mode})
            lines = tuple(extent for index, extent in enumerate(shape) if index != axis % len(shape)) or (1,)
            picking = {"axis": axis, "mode": mode, "keepdims": draw.flag()}
            yield Case("pick", [Input(shape), Input(lines, low=-6, high=6, whole=True)], picking)
        yield Case("take", [table, Input((3,), "int64", 0, 1)], {"axis": axis, "mode": "raise"})
        yield Case("one_hot", [Input(shape[:2], low=-1, high=4, whole=True)], {"depth": draw.integer(2, 4)})
    yield Case("pick", [Input((3, 4)), Input((3, 1), "int32", 0, 3)])
    yield Case("batch_take", [Input((5, 3)), Input((5,), "int32", -1, 3)])
    yield Case(
        "one_hot",
        [Input((4,), "int32", 0, 2)],
        {"depth": 3, "on_value": 8, "off_value": -1, "dtype": "int32"},
    )
    for rows in (1, 2, 3):
        # MXNet's gradient writes out of bounds for a negative index.
        yield Case(
            "gather_nd", [Input((3, 4, 3)), Input((rows, 4), low=-3, high=2, whole=True)], training=False
        )
        yield Case("gather_nd", [Input((3, 4, 3), "int32", 0, 99), Input((rows, 2, 2), "int32", 0, 2)])
    points = Input((2, 3), "int32", values=[[1, 0, 2], [0, 3, 1]])
    yield Case("scatter_nd", [Input((3,)), points], {"shape": (3, 4)})
    yield Case("scatter_nd", [Input((3, 2)), points], {"shape": (3, 4, 2)})
    for rows in (1, 2, 3):
        yield Case("gather_nd", [Input((3, 4, 3)), Input((rows, 6), low=0, high=2, whole=True)])
