"""The import rules that are finer than the layers which import-linter checks."""

import graphlib

import grimp
import pytest


@pytest.fixture(scope="module")
def imports():
    """It counts imports for type checking too."""
    return grimp.build_graph("jgraph", cache_dir=None)


def test_the_graph_package_has_no_import_cycle(imports):
    modules = imports.find_descendants("jgraph.graph") | {"jgraph.graph"}
    needs = {name: imports.find_modules_directly_imported_by(name) & modules for name in modules}
    assert set(graphlib.TopologicalSorter(needs).static_order()) == modules
