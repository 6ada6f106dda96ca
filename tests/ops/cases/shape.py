"""Operators that reshape, join, split, slice, permute and repeat."""

from typing import Iterator

from . import Case, Draw, Input

RESHAPES = (
    *((4, 0, 2), (6, 1, -1), (-1,), (0, -1), (-2,), (2, -2, 1), (-3, 4), (0, -3), (-3, -2)),
    *((-4, 1, 2, -2), (2, -4, -1, 3, -2), (0, 0, -4, 2, -1)),
)
EXTENDED_RESHAPES = ((-2, -1), (-5, -2), (-4,), (-2, -2, -6, 2, -1), (-6, -1, 2, -4), (4, 6))


def cases(draw: Draw) -> Iterator[Case]:
    for group in (reshapes, joins, slices, permutations, repeats):
        yield from group(draw)


def reshapes(draw: Draw) -> Iterator[Case]:
    block = Input((2, 3, 4))
    for codes in RESHAPES:
        yield Case("Reshape", [block], {"shape": codes})
    for codes in ((-1, 0), (-3, 0), (2, 2, -1), (-2, 4)):
        yield Case("Reshape", [block], {"shape": codes, "reverse": True})
    yield Case("Reshape", [block], {"target_shape": (0, 6)})
    yield Case("Reshape", [block], {"target_shape": (7, 0, 2), "keep_highest": True})
    for codes in EXTENDED_RESHAPES:
        yield Case("_npx_reshape", [block], {"newshape": codes})
    yield Case("_npx_reshape", [block], {"newshape": (-1, -2), "reverse": True})
    yield Case("_npx_reshape", [Input((2, 1, 3))], {"newshape": (-2, -3, -2)})
    for old, new in (((2, 3, 4), (-1, 8)), ((1, 1), ()), ((), (1, 1)), ((2, 0), (0, 5))):
        yield Case("_np_reshape", [Input(old)], {"newshape": new})
    for shape in draw.shapes(4):
        yield Case("Flatten", [Input(shape)])
        yield Case("expand_dims", [Input(shape)], {"axis": draw.axis((*shape, 1))})
    for name in ("squeeze", "_np_squeeze"):
        for axis in (None, 0, (0, -2)):
            yield Case(name, [Input((1, 3, 1, 2))], {"axis": axis})
        yield Case(name, [Input((1, 1))])
    yield Case("reshape_like", [block, Input((6, 4), "int32")])
    ranges = {"lhs_begin": -1, "rhs_begin": 0, "rhs_end": 2}
    yield Case("reshape_like", [block, Input((2, 2, 3))], ranges)
    yield Case("reshape_like", [block, Input((2, 6))], {"lhs_begin": 0, "lhs_end": -1, "rhs_begin": 1})


def joins(draw: Draw) -> Iterator[Case]:
    for shape in draw.shapes(4):
        axis, count = draw.axis(shape), draw.integer(1, 3)
        extents = [list(shape) for _ in range(count)]
        for part in extents:
            part[axis] = draw.integer(1, 3)
        parts = [Input(tuple(part), weight=index == 1) for index, part in enumerate(extents)]
        yield Case("Concat", parts, {"num_args": count, "dim": axis})
        yield Case("_npi_concatenate", parts, {"num_args": count, "axis": axis})
        stacking = {"num_args": count, "axis": draw.axis((*shape, 1))}
        yield Case(draw.choice(("stack", "_npi_stack")), [Input(shape)] * count, stacking)
        for squeeze in (False, True):
            split = {"num_outputs": shape[axis], "axis": axis, "squeeze_axis": squeeze}
            if len(shape) > 1 or not squeeze:
                yield Case("SliceChannel", [Input(shape)], split)
    yield Case("Concat", [Input((2, 1), "int64"), Input((2, 3), "int64")], {"num_args": 2})
    yield Case("stack", [Input((3,), "uint8")] * 2, {"num_args": 2})
    yield Case("_npi_stack", [Input(())] * 3, {"num_args": 3})
    yield Case("_npi_concatenate", [Input((2, 2)), Input((3,))], {"num_args": 2, "axis": None})
    yield Case("_npi_concatenate", [Input((0, 2)), Input((3, 2))], {"num_args": 2})
    yield Case("_rnn_param_concat", [Input((6,)), Input((4,)), Input((2,))], {"num_args": 3, "dim": 0})
    yield Case("SliceChannel", [Input((2, 6, 2))], {"num_outputs": 3})
    yield Case("_split_v2", [Input((2, 7))], {"indices": (0, 2, 3)})
    yield Case("_split_v2", [Input((7, 2))], {"indices": (), "sections": 3, "axis": 0})
    yield Case("_split_v2", [Input((2, 3))], {"indices": (), "sections": 3, "axis": -1, "squeeze_axis": True})


def slices(draw: Draw) -> Iterator[Case]:
    grid = Input((4, 5))
    yield Case("slice", [grid], {"begin": (1,), "end": (3,)})
    yield Case("slice", [grid], {"begin": (None, -3), "end": (-1, 99)})
    yield Case("slice", [grid], {"begin": (None, 0), "end": (None, 5), "step": (-1, 2)})
    yield Case("slice", [grid], {"begin": (9, 3), "end": (0, -9), "step": (-2, -3)})
    yield Case("slice", [grid], {"begin": (-9, 1), "end": (2, None), "step": (None, 7)})
    yield Case("_npi_slice", [Input((4, 5), "int32")], {"begin": (3,), "end": (1,)})
    for shape in draw.shapes(4):
        axis = draw.axis(shape)
        bounds = {"begin": draw.choice((0, 1, -2)), "end": draw.choice((None, shape[axis]))}
        yield Case("slice_axis", [Input(shape)], {"axis": axis, **bounds})
        yield Case("reverse", [Input(shape)], {"axis": axis % len(shape)})
    yield Case("slice_axis", [grid], {"axis": 1, "begin": 1, "end": -1})
    yield Case("reverse", [Input((2, 3, 2))], {"axis": (0, 2)})
    for axes in ((), (0,), (-1,), (1, 0)):
        yield Case("slice_like", [grid, Input((2, 3))], {"axes": axes})
    yield Case("slice_like", [Input((3, 4, 2)), Input((2, 3))], {"axes": (1,)})


def permutations(draw: Draw) -> Iterator[Case]:
    for shape in draw.shapes(4):
        for name in ("transpose", "_np_transpose"):
            yield Case(name, [Input(shape)], {"axes": draw.permutation(len(shape))})
        yield Case("SwapAxis", [Input(shape)], {"dim1": draw.axis(shape), "dim2": draw.axis(shape)})
    for name in ("transpose", "_np_transpose"):
        yield Case(name, [Input(draw.shape(3), "int8")])
    yield Case("_np_moveaxis", [Input((2, 3, 4))], {"source": (0,), "destination": (-1,)})
    yield Case("_np_moveaxis", [Input((2, 3, 1, 4))], {"source": (3, 0), "destination": (0, 2)})
    yield Case("depth_to_space", [Input((2, 8, 1, 3))], {"block_size": 2})
    yield Case("space_to_depth", [Input((1, 2, 3, 6))], {"block_size": 3})


def repeats(draw: Draw) -> Iterator[Case]:
    thin = Input((1, 3, 1))
    yield Case("broadcast_to", [thin], {"shape": (2, 0, 4)})
    yield Case("_npi_broadcast_to", [thin], {"shape": (2, 2, 3, 2)})
    yield Case("broadcast_axis", [thin], {"axis": 2, "size": 3})
    yield Case("broadcast_axis", [thin], {"axis": (0, 2), "size": (2, 3)})
    yield Case("broadcast_like", [thin, Input((2, 3, 2))])
    yield Case("broadcast_like", [thin, Input((4, 2))], {"lhs_axes": (0, -1), "rhs_axes": (1, 0)})
    for reps in ((2,), (2, 1), (1, 1), (2, 1, 3)):
        yield Case("tile", [Input(draw.shape(2, high=3))], {"reps": reps})
    for axis in (None, 0, 1, -1):
        yield Case("repeat", [Input(draw.shape(3, high=3))], {"repeats": draw.integer(1, 3), "axis": axis})
