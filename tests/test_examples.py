"""Each example, run by the commands at the top of its script."""

import math
import shutil
from statistics import NormalDist

import pytest
from processes import ROOT, run


def run_example(name, script, folder):
    """Its output, which is lines of a name and a number."""
    folder = shutil.copytree(ROOT / "examples" / name, folder / name)
    docstring = (folder / script).read_text().split('"""')[1]
    commands = "\n".join(line for line in docstring.splitlines()[1:] if line.startswith(("    ", "python", "java")))
    return {name: float(value) for name, value in map(str.split, run(commands, cwd=folder).stdout.splitlines())}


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


def test_training_in_java(tmp_path):
    assert run_example("train_in_java", "train.py", tmp_path) == pytest.approx(
        {"loss": 0, "memory": 0.8, "gain": 0.5}, abs=1e-3
    )
