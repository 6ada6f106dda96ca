"""Dense layers, activations, normalisations, softmax and loss heads."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterator

from . import Case, Draw, Input
from .windows import weight


def dense(draw: Draw) -> Iterator[Case]:
    for shape, flatten, features in (((3, 4), 1, 4), ((2, 3, 2), 1, 6), ((2, 3, 4), 0, 4), ((3,), 1, 1)):
        for no_bias in (False, True):
            hidden = draw.integer(1, 5)
            inputs = [Input(shape), weight((hidden, features)), *([] if no_bias else [weight((hidden,))])]
            yield Case(
                "FullyConnected", inputs, {"num_hidden": hidden, "flatten": flatten, "no_bias": no_bias}
            )
    wide = [Input((2, 3), "float64"), weight((2, 3), "float64"), weight((2,), "float64")]
    yield Case("FullyConnected", wide, {"num_hidden": 2})
    for indices, dtype in (("float32", "float32"), ("int32", "float16"), ("int64", "float64")):
        table = {"input_dim": 5, "output_dim": 3, "dtype": dtype}
        yield Case(
            "Embedding", [Input(draw.shape(), indices, -2, 7, constant=True), weight((5, 3), dtype)], table
        )


def activations(draw: Draw) -> Iterator[Case]:
    for name in ("relu", "sigmoid", "softrelu", "softsign", "tanh"):
        yield Case("Activation", [Input(draw.shape(), low=-25, high=25)], {"act_type": name})
    # MXNet leaves the mask of rrelu unwritten, so network_test.cpp covers that type.
    for name in ("elu", "gelu", "leaky", "selu"):
        yield Case("LeakyReLU", [Input(draw.shape())], {"act_type": name}, derivative=name != "selu")
    for name in ("elu", "leaky"):
        yield Case("LeakyReLU", [Input(draw.shape())], {"act_type": name, "slope": draw.real(0, 2)})
    for shape, slopes in (((2, 3), (3,)), ((3, 3, 2, 3), (3,)), ((2, 3, 2), (1,)), ((2, 3, 2), (2, 3))):
        yield Case("LeakyReLU", [Input(shape), weight(slopes)], {"act_type": "prelu"})
    yield Case("Dropout", [Input(draw.shape())], training=False)
    yield Case("Dropout", [Input((2, 3))], {"p": 0.2, "axes": (1,), "cudnn_off": True}, training=False)
    yield Case("Dropout", [Input((2, 3))], {"p": 0, "mode": "always"})


def batch_norms(draw: Draw) -> Iterator[Case]:
    def operands(data: Input, axis: int = 1) -> list[Input]:
        channels = (data.shape[axis],)
        dtype = "float64" if data.dtype == "float64" else "float32"
        return [data, *[weight(channels, dtype)] * 3, Input(channels, dtype, 0.1, 2, weight=True)]

    for shape in draw.shapes(8)[1:]:
        axis = draw.axis(shape)
        attributes = {"axis": axis, "fix_gamma": draw.flag(), "use_global_stats": draw.flag()}
        yield Case("BatchNorm", operands(Input(shape), axis), {"eps": draw.real(0.001, 0.1), **attributes})
    yield Case("BatchNorm", operands(Input((2, 3, 2), "float16")), {"fix_gamma": False}, {"float32": 4e-3})
    yield Case(
        "BatchNorm", operands(Input((2, 3, 2), "float64")), {"output_mean_var": True}, derivative=False
    )
    for name in ("BatchNorm_v1", "_contrib_BatchNormWithReLU", "_contrib_SyncBatchNorm"):
        key = {"key": "shared", "ndev": 1} if "Sync" in name else {}
        for fix_gamma in (False, True):
            yield Case(name, operands(Input((2, 3, 2, 2))), {"fix_gamma": fix_gamma, **key})


def normalisations(draw: Draw) -> Iterator[Case]:
    for shape in draw.shapes(5):
        axis = draw.axis(shape)
        attributes = {"axis": axis, "eps": draw.real(0.01, 0.1), "output_mean_var": draw.flag()}
        operands = [Input(shape), *[weight((shape[axis],))] * 2]
        yield Case("LayerNorm", operands, attributes, derivative=not attributes["output_mean_var"])
    yield Case("LayerNorm", [Input((2, 8), "float16"), *[weight((8,), "float16")] * 2])
    for shape in ((2, 4, 3), (1, 6, 2, 2)):
        yield Case("InstanceNorm", [Input(shape), *[weight((shape[1],))] * 2], {"eps": draw.real(0.01, 0.1)})
        grouped = {"num_groups": 2, "output_mean_var": len(shape) == 3, "eps": 0.01}
        yield Case("GroupNorm", [Input(shape), *[weight((2,))] * 2], grouped, derivative=len(shape) != 3)
        for mode in ("instance", "channel", "spatial"):
            yield Case("L2Normalization", [Input(shape)], {"mode": mode, "eps": draw.real(0, 0.5)})
    yield Case("L2Normalization", [Input((2, 5))])
    yield Case("LRN", [Input((1, 7, 2, 2), high=30)], {"nsize": 5})
    for size, channels in ((1, 2), (3, 4), (9, 2), (19, 12)):
        constants = {"alpha": draw.real(0.1, 1), "beta": draw.real(0.3, 1), "knorm": draw.real(1, 2)}
        yield Case("LRN", [Input((1, channels, 1, 2))], {"nsize": size, **constants})


def softmaxes(draw: Draw) -> Iterator[Case]:
    for name in ("softmax", "log_softmax", "softmin"):
        for shape in draw.shapes(3):
            temperature = draw.choice([None, draw.real(0.5, 3)])
            yield Case(name, [Input(shape)], {"axis": draw.axis(shape), "temperature": temperature})
        yield Case(name, [Input((2, 3), "float16")], {"dtype": "float32"}, {"float32": 4e-3})
    yield Case("softmax", [Input((2, 3), "float64")], {"temperature": 2})
    for axis, lines in ((-1, (2, 3)), (1, (2, 4))):
        lengths = Input(lines, "int32", 0, 3)
        yield Case("softmax", [Input((2, 3, 4)), lengths], {"axis": axis, "use_length": True})
    for mode in ("instance", "channel"):
        # MXNet's gradient is always over axis 1, whichever axis the forward pass used.
        yield Case("SoftmaxActivation", [Input((2, 3, 4))], {"mode": mode}, training=mode == "channel")
    yield Case("SoftmaxActivation", [Input((2, 3))])


def labels(*shape: int, classes: int) -> Input:
    return Input(shape, low=0, high=classes - 1, whole=True, constant=True)


def softmax_heads() -> Iterator[Case]:
    for normalization in ("null", "batch", "valid"):
        for use_ignore in (False, True):
            common = {
                "normalization": normalization,
                "use_ignore": use_ignore,
                "ignore_label": 1,
                "grad_scale": 3,
            }
            yield Case(
                "SoftmaxOutput",
                [Input((5, 3)), labels(5, classes=3)],
                {**common, "smooth_alpha": 0.2 * use_ignore},
            )
            for layout, label in (
                ("multi_output", labels(2, 4, classes=3)),
                ("preserve_shape", labels(2, 3, classes=4)),
            ):
                yield Case("SoftmaxOutput", [Input((2, 3, 4)), label], {**common, layout: True})
    yield Case("SoftmaxOutput", [Input((2, 3)), Input((2,), values=[-1, 2])], {"use_ignore": True})
    yield Case("SoftmaxOutput", [Input((2, 3)), Input((2, 3))], {"grad_scale": 2})
    for dtype in ("float16", "float64"):
        yield Case("SoftmaxOutput", [Input((2, 3), dtype), Input((2,), dtype, values=[0, 2])])


def surrogates() -> Iterator[Case]:
    for linear in (False, True):
        yield Case("SVMOutput", [Input((4, 3)), labels(4, classes=3)], {"use_linear": linear})
    for normalization in ("null", "batch", "valid"):
        for shape in ((4,), (2, 3, 2)):
            yield Case("MakeLoss", [Input(shape)], {"normalization": normalization, "valid_thresh": 0.5})
    yield Case("MAERegressionOutput", [Input((3, 2), whole=True)] * 2)
    yield Case("_contrib_gradientmultiplier", [Input((2, 3))], {"scalar": -0.5})
    for name in ("_contrib_round_ste", "_contrib_sign_ste"):
        yield Case(name, [Input((2, 3))])
    activations = [Input((4, 3), low=0.1, high=0.9), Input((3,), low=0.1, high=0.9, weight=True)]
    yield Case("IdentityAttachKLSparseReg", activations, {"penalty": 0.5, "momentum": 0.6})


def losses() -> Iterator[Case]:
    yield Case("softmax_cross_entropy", [Input((4, 3)), labels(4, classes=3)])
    yield Case("softmax_cross_entropy", [Input((1, 2), values=[-30, 30]), labels(1, classes=1)])
    for blank, rows in (
        ("first", [[1, 1, 2], [3, 0, 0], [0, 0, 0]]),
        ("last", [[0, 0, 2], [1, -1, -1], [2, 1, -1]]),
    ):
        transcripts = Input((3, 3), values=rows, constant=True)
        steps = Input((3,), values=[5, 2, 3], constant=True)
        lengths = Input((3,), values=[2, 1, 0], constant=True)
        for by_steps, by_lengths in ((False, False), (True, False), (False, True), (True, True)):
            inputs = [Input((5, 3, 4)), transcripts, *[steps] * by_steps, *[lengths] * by_lengths]
            attributes = {"blank_label": blank, "use_data_lengths": by_steps, "use_label_lengths": by_lengths}
            yield Case("CTCLoss", inputs, attributes)


def heads(draw: Draw) -> Iterator[Case]:
    training = {"grad_scale": 2, "ignore_label": 0, "use_ignore": True, "normalization": "valid"}
    # With out_grad, MXNet multiplies by the output in place of the incoming gradient. See test_autograd.py.
    yield Case(
        "Softmax",
        [Input((2, 5)), Input((2,))],
        {**training, "smooth_alpha": 0.1, "out_grad": True},
        training=False,
    )
    yield Case("SoftmaxOutput", [Input((2, 5)), Input((2, 5))])
    for preserve in (False, True):
        yield Case("SoftmaxOutput", [Input((2, 3, 2)), Input((2, 3))], {"preserve_shape": preserve})
    for label in ((2, 4), (2, 2, 2), (2, 1, 2, 2)):
        yield Case("SoftmaxOutput", [Input((2, 3, 2, 2)), Input(label)], {"multi_output": True})
    for name in ("LinearRegressionOutput", "MAERegressionOutput", "LogisticRegressionOutput"):
        yield Case(name, [Input((3, 2)), Input((3, 2))], {"grad_scale": 0.5})
        yield Case(name, [Input((3, 1)), Input((3,))])
    hinge = {"margin": 2, "regularization_coefficient": 0.5, "use_linear": True}
    yield Case("SVMOutput", [Input((2, 3)), Input((2,))], hinge)
    yield Case(
        "MakeLoss", [Input(draw.shape())], {"grad_scale": 2, "valid_thresh": 1, "normalization": "batch"}
    )
    yield Case("make_loss", [Input(draw.shape())])


def cases(draw: Draw) -> Iterator[Case]:
    for group in (dense, activations, batch_norms, normalisations, softmaxes):
        yield from group(draw)
    for group in (heads(draw), softmax_heads(), surrogates()):
        yield from (replace(case, derivative=False) for case in group)
    yield from losses()
