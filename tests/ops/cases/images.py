"""The image operators. Random ones are given a range that holds one value."""

from __future__ import annotations

from typing import Iterator

from . import Case, Draw, Input


def image(dtype: str = "uint8", shape: tuple[int, ...] = (6, 8, 3)) -> Input:
    return Input(shape, dtype, low=0, high=255) if dtype == "uint8" else Input(shape, dtype, low=0, high=1)


def forward(operator: str, data: Input, **attributes: object) -> Case:
    # For most of these, MXNet's gradient is a plain copy whatever the shapes are.
    return Case(operator, [data], attributes, training=False)


def cases(draw: Draw) -> Iterator[Case]:
    for interp in range(5):
        for width, height in [(4, 3), (5, 4), (11, 9), (12, 2)]:
            yield forward("_cvimresize", image(), w=width, h=height, interp=interp)
        yield forward("_image_resize", image("float32", (2, 6, 8, 1)), size=(5, 7), interp=interp)
    yield forward("_image_resize", image(), size=4, keep_ratio=True)
    for border in range(5):
        yield forward(
            "_cvcopyMakeBorder", image(), top=7, bot=0, left=1, right=2, type=border, values=(1, 2, 3)
        )
    yield Case("_image_crop", [image("float32", (2, 6, 8, 3))], {"x": 1, "y": 2, "width": 4, "height": 3})
    yield forward("_image_flip_left_right", image())
    yield forward("_image_flip_top_bottom", image("float32"))
    yield forward("_image_to_tensor", image())
    yield forward("_image_to_tensor", image("float32", (2, 3, 4, 1)))
    yield Case("_image_normalize", [Input((2, 3, 2, 4))], {"mean": (0.1, 0.2, 0.3), "std": draw.real(0.5, 2)})
    for quality in ("brightness", "contrast", "saturation", "hue"):
        yield forward(f"_image_random_{quality}", image("float32"), min_factor=0.3, max_factor=0.3)
    yield forward("_image_random_brightness", image(), min_factor=1.5, max_factor=1.5)
    yield forward(
        "_image_random_color_jitter", image("float32"), brightness=1e-7, contrast=0, saturation=0, hue=0
    )
    yield forward("_image_adjust_lighting", image(), alpha=(0.1, -0.3, 0.5))
    yield forward("_image_random_lighting", image("float32"), alpha_std=1e-8)
