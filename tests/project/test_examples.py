"""Each example, run by the commands at the top of its script."""

import math
import re
import shutil
from statistics import NormalDist

import pytest
from processes import ROOT, run


def copied(name, script, parent):
    """The example's folder, and the commands in its script's docstring."""
    folder = shutil.copytree(ROOT / "examples" / name, parent / name)
    lines = (folder / script).read_text().split('"""')[1].splitlines()[1:]
    return folder, [re.sub("^gradle", f"{ROOT}/scripts/gradle --no-daemon", line.strip()) for line in lines if line]


def numbers(text):
    return {name: float(value) for name, value in map(str.split, text.splitlines())}


def run_example(name, script, parent):
    folder, commands = copied(name, script, parent)
    return numbers(run("\n".join(commands), cwd=folder).stdout)


@pytest.mark.slow
def test_implied_volatility(tmp_path):
    found = run_example("implied_volatility", "build.py", tmp_path)
    price, spot, strike, years, rate, normal = 7.5, 100, 105, 0.75, 0.03, NormalDist()
    spread = found["volatility"] * math.sqrt(years)
    d1 = (math.log(spot / strike) + rate * years) / spread + spread / 2
    owed = strike * math.exp(-rate * years) * normal.cdf(d1 - spread)
    delta, vega = normal.cdf(d1), spot * normal.pdf(d1) * math.sqrt(years)
    assert spot * delta - owed == pytest.approx(price, rel=1e-12)
    expected = {
        "delta": delta,
        "gamma": normal.pdf(d1) / (spot * spread),
        "vega": vega,
        "theta": -vega * found.pop("volatility") / (2 * years) - rate * owed,
        "rho": years * owed,
        "volatility_by_price": 1 / vega,
        "volatility_by_spot": -delta / vega,
    }
    assert found == pytest.approx(expected, rel=1e-12)


@pytest.mark.slow
def test_training_in_java(tmp_path):
    assert run_example("train_in_java", "train.py", tmp_path) == pytest.approx(
        {"loss": 0, "memory": 0.8, "gain": 0.5}, abs=1e-3
    )


@pytest.mark.long
def test_lucene_as_a_stage(tmp_path):
    assert run_example("lucene_stage", "similarity.py", tmp_path) == pytest.approx(
        {"foxes": 1, "dogs": 0.5, "rates": 0}
    )
