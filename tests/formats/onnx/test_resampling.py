"""Resizing, sampling and detection give ONNX Runtime's results."""

import numpy as np
import pytest
from onnx_oracle import Const, check, check_refused, sample

IMAGE = sample((2, 2, 5, 7))
SCALES = np.float32([1, 1, 1.7, 0.6])


@pytest.mark.parametrize(
    ("transform", "rounding"),
    [
        ("half_pixel", "round_prefer_floor"),
        ("half_pixel_symmetric", "ceil"),
        ("pytorch_half_pixel", "round_prefer_ceil"),
        ("align_corners", "round_prefer_floor"),
        ("asymmetric", "floor"),
    ],
)
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resize(mode, transform, rounding):
    attrs = {"mode": mode, "coordinate_transformation_mode": transform, "nearest_mode": rounding}
    check("Resize", IMAGE, None, SCALES, **attrs)
    check("Resize", IMAGE, None, None, Const([2, 2, 1, 14]), **attrs)


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize("exclude_outside", [0, 1])
def test_resize_with_antialiasing(mode, exclude_outside):
    check("Resize", IMAGE, None, SCALES, mode=mode, antialias=1, exclude_outside=exclude_outside)


def test_resize_where_rounding_decides():
    attrs = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "round_prefer_ceil"}
    check("Resize", IMAGE, None, None, Const([2, 2, 5, 4]), **attrs)
    check("Resize", IMAGE, None, Const([1, 1, 1.1, 1.1], "float32"), mode="linear")
    check("Resize", IMAGE, None, Const([1, 1, 1.1, 2], "float32"), mode="linear")
    check("Resize", IMAGE, None, Const([1, 1, 1.1, 2], "float32"), mode="linear", antialias=1)


def test_resize_options():
    check("Resize", IMAGE, None, SCALES, mode="cubic", exclude_outside=1, cubic_coeff_a=-0.5)
    check("Resize", IMAGE, None, None, Const([9, 9]), axes=[3, 2], keep_aspect_ratio_policy="not_larger")
    crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 7.0, "mode": "linear"}
    check("Resize", IMAGE, np.float32([0, 0, 0.2, -0.3, 1, 1, 1.4, 0.8]), None, Const([2, 2, 6, 4]), **crop)
    check("Resize", sample((1, 2, 3, 4), "uint8", 0, 255), None, Const([1, 1, 2, 2], "float32"), mode="linear")
    check("Resize", sample((1, 2, 3, 2, 4)), None, Const([1, 1, 2, 2, 0.5], "float32"), mode="linear")
    check_refused("Resize", IMAGE, None, np.float32([2, 1, 1, 1]), mode="linear", match="batch axis")


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_old_forms_of_resize(mode):
    check("Resize", IMAGE, SCALES, opset=10, mode=mode)
    check("Resize", IMAGE, Const([], "float32"), Const([], "float32"), Const([2, 2, 8, 3]), opset=11, mode=mode)
    check("Upsample", IMAGE, opset=7, mode=mode, scales=[1.0, 1.0, 2.0, 1.5])


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_grid_sample(mode, padding):
    for aligned in (0, 1):
        check(
            "GridSample",
            IMAGE,
            sample((2, 3, 4, 2)),
            mode=mode,
            padding_mode=padding,
            align_corners=aligned,
            tolerance=1e-4,
        )


def test_affine_grid():
    check("AffineGrid", sample((2, 2, 3)), Const([2, 1, 3, 4]))
    check("AffineGrid", sample((2, 3, 4)), Const([2, 1, 2, 3, 4]), align_corners=1)


def test_deformable_convolution():
    operands = (
        sample((2, 4, 5, 4)),
        Const(sample((6, 2, 2, 3))),
        sample((2, 24, 3, 3)),
        sample((6,)),
        sample((2, 12, 3, 3)),
    )
    check("DeformConv", *operands, opset=22, group=2, offset_group=2, pads=[1, 0, 1, 1], strides=[2, 1])


@pytest.mark.parametrize(
    "attrs",
    [{}, {"mode": "max", "sampling_ratio": 1}, {"opset": 10, "sampling_ratio": 2, "spatial_scale": 0.5}],
)
def test_roi_align(attrs):
    boxes = np.float32([[0, 0, 6, 4], [1.5, 2, 9, 8], [2, 2, 2, 2]])
    check("RoiAlign", IMAGE, boxes, np.int64([1, 0, 1]), output_height=2, output_width=3, **attrs)


def test_roi_align_of_no_regions():
    check("RoiAlign", Const(IMAGE), np.zeros((0, 4), "float32"), np.zeros(0, "int64"), output_height=2)


def test_max_roi_pool():
    regions = np.float32([[1, 0, 0, 12, 8], [0, 3, 5, 30, 7], [1, 2, 2, 2, 2]])
    check("MaxRoiPool", IMAGE, regions, pooled_shape=[2, 3], spatial_scale=0.5)


@pytest.mark.parametrize("centered", [0, 1])
def test_non_max_suppression(centered):
    boxes, scores = sample((2, 12, 4), low=0), sample((2, 3, 12))
    check("NonMaxSuppression", boxes, scores, Const([2**62]), np.float32([0.2]), center_point_box=centered)
    check("NonMaxSuppression", boxes, scores, np.int64(2), np.float32(0.5), np.float32(1.5))
    check("NonMaxSuppression", boxes, scores)
