import numpy as np
import pytest
from oracle import check, sample, tf

KNOWN = ("nothing", "shapes")


@pytest.mark.parametrize(
    "kernel", ["lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"]
)
def test_resizing_through_a_kernel(kernel):
    def build(images):
        return [
            tf.raw_ops.ScaleAndTranslate(
                images=images, size=[8, 4], scale=[1.6, 4 / 11], translation=shift, kernel_type=kernel, antialias=smooth
            )
            for shift, smooth in (([0, 0], True), ([1.5, -0.75], False))
        ]

    check(build, sample([2, 5, 11, 2]), gradient=kernel == "lanczos3", known=KNOWN)


@pytest.mark.parametrize("scale", [1, 255])
def test_adjusting_colors(scale):
    images = sample([2, 4, 5, 3], low=0, high=1) * scale
    images[0, 0] = np.round(images[0, 0] / scale) * scale

    def build(x):
        return [
            *(tf.raw_ops.AdjustHue(images=x, delta=delta) for delta in (0.2, -0.9)),
            *(tf.raw_ops.AdjustSaturation(images=x, scale=factor) for factor in (0.3, 2)),
            tf.raw_ops.AdjustContrastv2(images=x, contrast_factor=1.5),
        ]

    check(build, images, gradient=False, known=KNOWN)
