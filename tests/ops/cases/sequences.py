"""Recurrent layers, sequence operators and attention."""

from typing import Iterator

from . import Case, Draw, Input
from .windows import weight

GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}


def recurrent(
    draw: Draw, mode: str, layers: int, directions: int, projection: int = 0, trains: bool = False
) -> Case:
    steps, batch, features, size = draw.integer(1, 4), draw.integer(1, 3), draw.integer(1, 3), 3
    hidden = projection or size
    widths = [features] + [directions * hidden] * (layers - 1)
    count = directions * sum(
        GATES[mode] * size * (width + hidden + 2) + projection * size for width in widths
    )
    inputs = [Input((steps, batch, features)), weight((count,)), Input((layers * directions, batch, hidden))]
    if mode == "lstm":
        inputs.append(Input((layers * directions, batch, size)))
    attributes = {
        "mode": mode,
        "state_size": size,
        "num_layers": layers,
        "bidirectional": directions == 2,
        "state_outputs": layers * directions > 1,
        "p": 0 if trains else 0.5,
        "projection_size": projection or None,
    }
    return Case("RNN", inputs, attributes, training=trains)


def cases(draw: Draw) -> Iterator[Case]:
    for mode in GATES:
        for layers, directions in ((1, 1), (2, 1), (2, 2)):
            yield recurrent(draw, mode, layers, directions)
    for layers, directions in ((2, 1), (2, 2)):
        yield recurrent(draw, "lstm", layers, directions, projection=2)

    for name, axes in (("SequenceMask", (0, 1)), ("SequenceLast", (0, 1)), ("SequenceReverse", (0,))):
        for axis in axes:
            fill = {"value": draw.real(-3, 3)} if name == "SequenceMask" else {}
            yield Case(name, [Input(draw.shape(3))], {"axis": axis})
            for rank, dtype in ((3, "float32"), (3 if name == "SequenceReverse" else 2, "int32")):
                shape = draw.shape(rank, 3, 4)
                lengths = Input((shape[1 - axis],), dtype, 1, shape[axis], whole=True)
                yield Case(name, [Input(shape), lengths], {"axis": axis, "use_sequence_length": True, **fill})

    # Two heads of width 3, in a batch of 2, with 3 keys for 3 or 2 queries.
    prefix, heads = "_contrib_interleaved_matmul_", {"heads": 2}
    yield Case(prefix + "selfatt_qk", [Input((3, 2, 18))], heads)
    yield Case(prefix + "selfatt_valatt", [Input((3, 2, 18)), Input((4, 3, 3))], heads)
    yield Case(prefix + "encdec_qk", [Input((2, 2, 6)), Input((3, 2, 12))], heads)
    yield Case(prefix + "encdec_valatt", [Input((3, 2, 12)), Input((4, 2, 3))], heads)

    # MXNet cannot train a projection, so test_rnn_training.py covers that.
    for mode in GATES:
        for layers, directions in ((1, 1), (2, 1), (1, 2), (2, 2)):
            yield recurrent(draw, mode, layers, directions, trains=True)
