"""Lets a costly test run with nothing known in advance by default, and with the other amounts only in the full run."""

import pytest

each_amount = pytest.mark.parametrize(
    "known", [("nothing",), pytest.param(("ranks", "shapes", "values"), marks=pytest.mark.long)], ids=["none", "some"]
)
