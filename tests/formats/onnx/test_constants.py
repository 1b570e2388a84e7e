import numpy as np
import pytest
from onnx_oracle import check, check_refused, sample


@pytest.mark.parametrize(
    "attrs",
    [
        {"value": np.arange(6.0).reshape(2, 3)},
        {"value_float": 1.5},
        {"value_floats": [1.5, 2.0]},
        {"value_int": 3},
        {"value_ints": [3, 2**40]},
        {"value_string": "é"},
        {"value_strings": ["a", ""]},
    ],
)
def test_constant(attrs):
    check("Constant", **attrs)


def test_identity():
    check("Identity", sample((2, 3)))


def test_an_unknown_operator_is_refused_by_name():
    check_refused("Mystery", sample((2,)), domain="my.own", opset=1, match="Mystery, at 'out0'. It is from the domain")
