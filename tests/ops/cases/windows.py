"""Convolution, pooling, resizing and borders."""

from __future__ import annotations

from typing import Any, Iterator

from . import Case, Draw, Input, Shape


def weight(shape: Shape, dtype: str = "float32") -> Input:
    return Input(shape, dtype, -1, 1, weight=True)


def convolutions(draw: Draw) -> Iterator[Case]:
    for index in range(18):
        rank = (1, 2, 2, 2, 3, 2)[index % 6]
        transposed, groups, no_bias = index >= 9, draw.integer(1, 2), draw.flag()
        channels, filters = groups * draw.integer(1, 2), groups * draw.integer(1, 2)
        kernel, stride = draw.shape(rank, 1, 3 if rank < 3 else 2), draw.shape(rank, 1, 2)
        attributes: dict[str, Any] = {
            "kernel": kernel,
            "stride": stride,
            "dilate": draw.shape(rank, 1, 2 if rank < 3 else 1),
            "pad": draw.shape(rank, 0, 1),
            "num_filter": filters,
            "num_group": groups,
            "no_bias": no_bias,
        }
        if transposed:
            attributes["adj"] = tuple(draw.integer(0, step - 1) for step in stride)
        planes = (channels, filters // groups) if transposed else (filters, channels // groups)
        extents = draw.shape(rank, 3, 4) if transposed or rank == 3 else draw.shape(rank, 5, 6)
        inputs = [Input((draw.integer(1, 2), channels, *extents)), weight(planes + kernel)]
        yield Case(
            "Deconvolution" if transposed else "Convolution",
            inputs if no_bias else [*inputs, weight((filters,))],
            attributes,
        )
    hints = {"workspace": 256, "cudnn_tune": "off", "cudnn_off": True, "layout": "NCHW"}
    for name, dtype, extra in (("Convolution", "float64", hints), ("Convolution_v1", "float32", {})):
        inputs = [Input((1, 2, 4, 4), dtype), weight((3, 2, 3, 3), dtype), weight((3,), dtype)]
        yield Case(name, inputs, {"kernel": (3, 3), "num_filter": 3, **extra})
    # MXNet honours target_shape only outside its float32 path.
    for target in ((6, 7), (5, 8), (0, 0)):
        yield Case(
            "Deconvolution",
            [Input((1, 2, 3, 4), "float64"), weight((2, 1, 3, 3), "float64")],
            {"kernel": (3, 3), "stride": (2, 2), "num_filter": 1, "target_shape": target},
        )


def poolings(draw: Draw) -> Iterator[Case]:
    kinds: list[dict[str, Any]] = [
        {"pool_type": "max"},
        {"pool_type": "sum"},
        {"pool_type": "avg"},
        {"pool_type": "avg", "count_include_pad": False},
        *({"pool_type": "lp", "p_value": power} for power in (1, 2, 3)),
    ]
    for kind in kinds:
        for rank, convention in ((1, "valid"), (2, "full"), (draw.integer(2, 3), "valid")):
            window = {
                "kernel": draw.shape(rank, 3, 3) if convention == "full" else draw.shape(rank, 2, 3),
                "stride": draw.shape(rank, 1, 2),
                "pad": draw.shape(rank, 0, 1),
                "pooling_convention": convention,
            }
            shape = (1, 2, *draw.shape(rank, 3, 6 if rank < 3 else 3))
            yield Case("Pooling", [Input(shape, low=-1)], {**kind, **window})
        whole = {"global_pool": True, "kernel": (7, 7), "pad": (1, 1)}
        yield Case("Pooling", [Input((2, 2, 3, 2))], {**kind, **whole})
    for layout in ("NWC", "NHWC", "NDHWC"):
        rank = len(layout) - 2
        data = Input((1, *draw.shape(rank, 3, 4), 2))
        yield Case("Pooling", [data], {"kernel": (2,) * rank, "layout": layout})
        yield Case("Pooling", [data], {"global_pool": True, "pool_type": "avg", "layout": layout})
    same = {"kernel": (4,), "stride": (3,), "pad": (0, 0, 0), "pooling_convention": "same"}
    yield Case("Pooling", [Input((1, 2, 8), "float64")], same)
    for dtype in ("float16", "float64"):
        yield Case("Pooling", [Input((1, 2, 4, 4), dtype)], {"kernel": (2, 2), "pool_type": "avg"})
    for name in ("max", "avg", "sum"):
        window = {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1), "pooling_convention": "full"}
        yield Case("Pooling_v1", [Input((1, 2, 4, 5), high=0.5)], {"pool_type": name, **window})
        whole = {"global_pool": True, "kernel": (1, 1)}
        yield Case("Pooling_v1", [Input((1, 2, 2, 3))], {"pool_type": name, **whole})
    for size in ((), (2,), (3, 2), (4, 3), (7, 5)):
        yield Case("_contrib_AdaptiveAvgPooling2D", [Input((1, 2, 6, 4))], {"output_size": size})


def resizings(draw: Draw) -> Iterator[Case]:
    for scale in (1, 2, 3):
        data = Input((1, 2, 2, 3))
        yield Case("UpSampling", [data], {"scale": scale, "sample_type": "nearest", "num_args": 1})
        kernel = 2 * scale - scale % 2
        learned = {"scale": scale, "sample_type": "bilinear", "num_filter": 2, "num_args": 2}
        yield Case("UpSampling", [data, weight((2, 1, kernel, kernel))], learned)
    for mode, channels in (("concat", 1), ("sum", 2)):
        several = {"scale": 2, "sample_type": "nearest", "num_args": 2, "multi_input_mode": mode}
        yield Case("UpSampling", [Input((2, 2, 2, 2)), Input((2, channels, 1, 1))], several)
    name = "_contrib_BilinearResize2D"
    for height, width in ((5, 7), (2, 3), (1, 4), (3, 1)):
        for align in (True, False):
            yield Case(
                name, [Input((1, 2, 3, 4))], {"height": height, "width": width, "align_corners": align}
            )
    for mode in ("size", "odd_scale"):
        scales = {"scale_height": draw.real(1, 2), "scale_width": 0.7}
        yield Case(name, [Input((1, 1, 3, 10))], {"mode": mode, **scales})
    for mode in ("to_even_down", "to_even_up", "to_odd_down", "to_odd_up"):
        yield Case(name, [Input((1, 1, 3, 4))], {"mode": mode})
    yield Case(name, [Input((2, 1, 3, 2)), Input((1, 1, 4, 5))], {"mode": "like"}, training=False)


def borders(draw: Draw) -> Iterator[Case]:
    for mode in ("constant", "edge", "reflect"):
        for rank, most in ((2, 2), (3, 1)):
            widths = (0, 0, 0, 0, *draw.shape(2 * rank, 0, most))
            data = Input((1, 2, *draw.shape(rank, most + 1, most + 2)))
            yield Case("Pad", [data], {"mode": mode, "pad_width": widths, "constant_value": draw.real(-1, 1)})
    for place in ({}, {"offset": (1, 2)}, {"center_crop": True}):
        data = Input((1, 2, 5, 6))
        yield Case("Crop", [data], {"num_args": 1, "h_w": (2, 3), **place})
        yield Case("Crop", [data, Input((1, 1, 3, 2))], {"num_args": 2, **place})


def cases(draw: Draw) -> Iterator[Case]:
    for group in (convolutions, poolings, resizings, borders):
        yield from group(draw)
