"""NumPy's running sums, averages, percentiles, norms and Einstein sums."""

from typing import Iterator

from . import Case, Draw, Input

EQUATIONS = [
    ("ij,jk->ik", [(2, 3), (3, 4)]),
    ("ba,cb", [(2, 3), (4, 2)]),
    ("ii->i", [(3, 3)]),
    ("iji", [(3, 2, 3)]),
    ("...ij,...jk->...ki", [(2, 4, 2, 3), (4, 3, 2)]),
    ("i,j->ij", [(2,), (3,)]),
    ("bij, bij -> b", [(2, 3, 2), (2, 3, 2)]),
    ("ij,kl,jk,m->li", [(2, 3), (4, 2), (3, 4), (3,)]),
    ("...,...", [(), (2, 3)]),
]


def cases(draw: Draw) -> Iterator[Case]:
    data = Input((3, 4, 2))
    for axis in (None, 0, 1):
        yield Case("_np_cumsum", [data], {"axis": axis})
    yield Case("_np_cumsum", [Input((6,), "int8", 50, 100)], {"dtype": "int32"})

    for axis, shape in ((None, data.shape), (1, (4,)), ((0, 2), data.shape)):
        yield Case("_npi_average", [data, Input(shape, low=0.5, high=2)], {"axis": axis})
        yield Case("_npi_average", [data], {"axis": axis, "weighted": False})
    yield Case("_npi_average", [data, Input((4,), low=1)], {"axis": 1, "returned": True}, training=False)

    for interpolation in ("linear", "lower", "higher", "midpoint", "nearest"):
        options = {"interpolation": interpolation, "keepdims": draw.flag()}
        axis = draw.choice([None, 1, (0, 2)])
        ranks = Input((4,), values=[0, 37, 50, 100])
        yield Case("_npi_percentile", [data, ranks], {"axis": axis, **options}, training=False)
        yield Case("_npi_percentile", [data], {"q_scalar": 81, **options}, training=False)

    for keepdims in (False, True):
        yield Case("_npi_norm", [data], {"flag": -2, "keepdims": keepdims})
        yield Case("_npi_norm", [data], {"flag": 1, "axis": (0, 2), "keepdims": keepdims})
    for order in (0, 1, 2, 3, -1):
        yield Case("_npi_norm", [data], {"ord": order, "axis": (1,)})
    for order in (1, -1):
        # MXNet's gradient squares the incoming one.
        yield Case("_npi_norm", [Input((3, 4))], {"ord": order}, training=False)

    for subscripts, shapes in EQUATIONS:
        operands = [Input(shape) for shape in shapes]
        yield Case("_npi_einsum", operands, {"num_args": len(shapes), "subscripts": subscripts})
