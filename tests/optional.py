"""Libraries that some tests need and that not every platform has."""

import importlib
import os

import pytest


def library(name):
    """The module. Without it the test is skipped, except in CI, where that is a failure."""
    if os.environ.get("CI"):
        return importlib.import_module(name)
    return pytest.importorskip(name, reason=f"{name} is not installed, and may have no wheel for this platform")
