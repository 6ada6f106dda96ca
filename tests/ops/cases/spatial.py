"""Warping, patches, deformable convolution and correlation."""

from typing import Iterator

from . import Case, Draw, Input


def cases(draw: Draw) -> Iterator[Case]:
    images = Input((2, 2, 4, 5))
    transforms = Input((2, 6), low=-1, high=1)
    affine = {"transform_type": "affine", "target_shape": (3, 4)}
    yield Case("BilinearSampler", [images, Input((2, 2, 3, 3), low=-1.5, high=1.5)])
    yield Case("GridGenerator", [transforms], affine)
    yield Case("GridGenerator", [images], {"transform_type": "warp"})
    yield Case("SpatialTransformer", [images, transforms], {**affine, "sampler_type": "bilinear"})

    window = {"kernel": (2, 3), "stride": (2, 1), "dilate": (1, 2), "pad": (0, 1)}
    yield Case("im2col", [images], window)
    yield Case("col2im", [Input((2, 12, 6))], {"output_size": (4, 5), **window})

    for groups in (1, 2):
        options = {**window, "num_filter": 2, "num_group": groups, "num_deformable_group": groups}
        offsets = Input((2, 12 * groups, 2, 3), low=-1.2, high=1.2)
        weights = [Input((2, 2 // groups, 2, 3), weight=True), Input((2,), weight=True)]
        yield Case("_contrib_DeformableConvolution", [images, offsets, *weights], options)
        mask = Input((2, 6 * groups, 2, 3), low=0, high=1)
        # MXNet has no gradient for it on a CPU.
        yield Case(
            "_contrib_ModulatedDeformableConvolution",
            [images, offsets, mask, *weights],
            options,
            training=False,
        )

    for multiply in (False, True):
        options = {"max_displacement": 2, "stride1": draw.integer(1, 2), "stride2": 2, "pad_size": 2}
        yield Case("Correlation", [images, images], {**options, "kernel_size": 3, "is_multiply": multiply})
    yield Case("Correlation", [images, images])
