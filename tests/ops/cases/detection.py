"""Anchors, boxes, suppression and regions of interest."""

from __future__ import annotations

from math import prod
from typing import Any, Iterator

from . import Case, Draw, Input, Shape


def box(draw: Draw, scale: float = 1) -> list[float]:
    left, top = draw.real(-0.1, 0.4), draw.real(0, 0.4)
    return [scale * value for value in (left, top, left + draw.real(0.2, 0.6), top + draw.real(0.2, 0.6))]


def boxes(draw: Draw, *shape: int) -> Input:
    return Input((*shape, 4), values=[box(draw) for _ in range(prod(shape))])


def suppression(draw: Draw) -> Iterator[Case]:
    def rows(shape: Shape, order: Shape = (0, 1, 2, 3, 4, 5)) -> Input:
        # Scores have one digit, so that some are equal.
        made = [[draw.integer(-1, 2), draw.integer(-1, 9) / 10, *box(draw)] for _ in range(12)]
        return Input((*shape, 6), values=[[row[column] for column in order] for row in made])

    options: list[dict[str, Any]] = [
        {},
        {"id_index": 0, "overlap_thresh": 0.2},
        {"id_index": 0, "overlap_thresh": 0.3, "force_suppress": True, "background_id": 1},
        {"id_index": 0, "valid_thresh": 0.3, "topk": 3},
        {"topk": 0},
        {"valid_thresh": 2},
        {"in_format": "center", "overlap_thresh": 0.3},
        {"out_format": "center"},
        {"in_format": "center", "out_format": "center", "overlap_thresh": 0.1},
    ]
    for attributes in options:
        yield Case("_contrib_box_nms", [rows(draw.choice([(12,), (2, 6), (2, 1, 6)]))], attributes)
    columns = {"coord_start": 0, "score_index": 4, "id_index": 5}
    yield Case("_contrib_box_nms", [rows((12,), (2, 3, 4, 5, 1, 0))], columns)
    for attributes in ({}, {"is_ascend": True}, {"topk": 1}):
        scores = Input(draw.shape(draw.integer(2, 3), 3, 4), distinct=True)
        yield Case("_contrib_bipartite_matching", [scores], {"threshold": draw.real(-1, 1), **attributes})


def geometry(draw: Draw) -> Iterator[Case]:
    for form in ("corner", "center"):
        yield Case("_contrib_box_iou", [boxes(draw, 2, 2), boxes(draw, 3)], {"format": form})
        yield Case("_contrib_box_iou", [Input((3, 4)), Input((4, 4))], {"format": form})
        scales = {f"std{index}": draw.real(0.1, 1) for index in range(4)}
        for attributes in ({}, {"clip": 0.2, **scales}):
            yield Case(
                "_contrib_box_decode", [Input((2, 3, 4)), boxes(draw, 1, 3)], {"format": form, **attributes}
            )
    samples, matches = Input((2, 3), low=-1, high=1, whole=True), Input((2, 3), low=0, high=1, whole=True)
    statistics = [Input((4,)), Input((4,), low=0.2)]
    yield Case("_contrib_box_encode", [samples, matches, boxes(draw, 2, 3), boxes(draw, 2, 2), *statistics])


def multibox(draw: Draw) -> Iterator[Case]:
    options: list[dict[str, Any]] = [
        {},
        {"sizes": (0.3, 0.8), "ratios": (2, 1, 0.5), "clip": True},
        {"sizes": (0.4,), "ratios": (1, 3), "steps": (0.2, 0.3), "offsets": (0.1, 0.7)},
    ]
    for attributes in options:
        yield Case("_contrib_MultiBoxPrior", [Input((2, 1, 2, 3))], attributes)

    options = [
        {},
        {"clip": False, "threshold": 0.7, "nms_threshold": 0.2, "variances": (0.2, 0.1, 0.3, 0.4)},
        {"force_suppress": True, "nms_threshold": 0.3, "nms_topk": 4, "background_id": 1},
        {"nms_threshold": 0, "threshold": 0.5},
    ]
    for attributes in options:
        inputs = [Input((2, 3, 7), low=0, high=1), Input((2, 28)), boxes(draw, 1, 7)]
        yield Case("_contrib_MultiBoxDetection", inputs, attributes)

    options = [
        {},
        {"overlap_threshold": 0.3, "variances": (0.2, 0.1, 0.3, 0.4)},
        {"overlap_threshold": 0, "ignore_label": -5},
        {"overlap_threshold": 0.7, "negative_mining_ratio": 1.5, "negative_mining_thresh": 0.6},
    ]
    for attributes in options:
        rows = [
            [draw.integer(0, 1), *box(draw)] if row < count else [-1] * 5
            for count in (2, 0)
            for row in range(3)
        ]
        inputs = [boxes(draw, 1, 10), Input((2, 3, 5), values=rows), Input((2, 3, 10))]
        yield Case("_contrib_MultiBoxTarget", inputs, attributes)


def regions(draw: Draw) -> Iterator[Case]:
    def operands(channels: int, dtype: str = "float32") -> list[Input]:
        rois = [[0, *box(draw, 12)], [1, *box(draw, 12)], [1, -30, -9, 70, 25], [0, 3, 3, 3.2, 3.4]]
        return [Input((2, channels, 4, 5), dtype), Input((4, 5), dtype, values=rois)]

    grid = {"pooled_size": (2, 3), "spatial_scale": 0.5}
    for attributes in ({}, {"sample_ratio": 2}, {"aligned": True}, {"aligned": True, "sample_ratio": 3}):
        yield Case("_contrib_ROIAlign", operands(2), {**grid, **attributes})
    yield Case("_contrib_ROIAlign", operands(9), {"pooled_size": (1, 2), "spatial_scale": 0.4})
    yield Case("_contrib_ROIAlign", operands(1, "float64"), grid)
    yield Case("_contrib_ROIAlign", operands(6), {**grid, "position_sensitive": True})
    for channels, dtype in ((9, "float32"), (1, "float64")):
        yield Case("ROIPooling", operands(channels, dtype), grid)
    for size, groups in ((2, 2), (3, 2)):
        attributes = {"spatial_scale": 0.5, "output_dim": 2, "pooled_size": size, "group_size": groups}
        yield Case("_contrib_PSROIPooling", operands(8), attributes)


def proposals(draw: Draw) -> Iterator[Case]:
    common = {"scales": (1, 2.5), "ratios": (0.5, 1), "feature_stride": 8, "output_score": True}
    options: list[dict[str, Any]] = [
        {"rpn_min_size": 4, "output_score": False},
        {"rpn_min_size": 6, "rpn_pre_nms_top_n": 5, "threshold": 0.3},
        {"rpn_min_size": 9, "iou_loss": True, "rpn_pre_nms_top_n": -1},
    ]
    for name, batch in (("_contrib_Proposal", 1), ("_contrib_MultiProposal", 2)):
        for attributes in options:
            images = Input((batch, 3), values=[[17, 24, 1.2], [16, 19, 1]][:batch])
            inputs = [
                Input((batch, 8, 2, 3), low=0, high=1),
                Input((batch, 16, 2, 3), low=-0.5, high=0.5),
                images,
            ]
            yield Case(name, inputs, {**common, "rpn_post_nms_top_n": draw.integer(6, 9), **attributes})


def cases(draw: Draw) -> Iterator[Case]:
    for group in (suppression, geometry, multibox, regions, proposals):
        yield from group(draw)
