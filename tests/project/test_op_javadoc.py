"""The generated op classes say what their ops do."""

import runpy
from pathlib import Path

import pytest

from jgraph import ops

ROOT = Path(__file__).parents[2]
GENERATOR = runpy.run_path(str(ROOT / "scripts" / "java_ops.py"))


def test_a_class_and_its_factory_carry_the_python_docstring():
    folder = ROOT / GENERATOR["FOLDER"] / "op"
    assert ops.tanh.__doc__ in (folder / "math" / "Tanh.java").read_text()
    assert ops.reduce_sum.__doc__ in (folder / "Ops.java").read_text()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Whether `x < on_value`, a < b & c.", "Whether {@code x < onValue}, a &lt; b &amp; c."),
        ("`L @ U` and `{`", "<code>L &#64; U</code> and <code>{</code>"),
        (r"*/ @param \u000a `a*/b`", "*&#47; &#64;param &#92;u000a <code>a*&#47;b</code>"),
    ],
)
def test_a_docstring_becomes_valid_javadoc(text, expected):
    assert GENERATOR["javadoc"](text) == expected


def test_an_op_that_nothing_describes_is_refused():
    with pytest.raises(ValueError, match="Nothing says what ReluGrad does"):
        GENERATOR["OpClass"]("ReluGrad")
