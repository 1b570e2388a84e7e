"""Random graphs with special values agree before and after each pass."""

import pytest
from as_written import run_as_written
from random_graphs import RandomGraph, assert_identical

import jgraph as jg
from jgraph.rewrite.passes import STANDARD

PASSES = [name for name, _ in STANDARD]


def check_seed(seed, choices):
    made = RandomGraph(seed)
    feeds, before = made.feeds(), made.graph.to_graph_def()
    want = run_as_written(made.graph, made.fetches, feeds, times=2)
    for passes in choices:
        result = jg.optimize(made.graph, feeds=made.feed_names, fetches=made.fetches, config={"optimizers": passes})
        assert_identical(run_as_written(result, made.fetches, feeds, times=2), want)
    assert made.graph.to_graph_def() == before
    reloaded = jg.Graph()
    reloaded.import_graph_def(result.to_graph_def())
    assert_identical(run_as_written(reloaded, made.fetches, feeds, times=2), want)


@pytest.mark.parametrize("seed", range(6))
def test_each_pass_and_all_together(seed):
    check_seed(seed, [*([name] for name in PASSES), PASSES])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 115))
def test_more_graphs(seed):
    check_seed(seed, [*([name] for name in PASSES), PASSES])


@pytest.mark.parametrize("seed", range(10, 16))
def test_the_passes_reach_a_fixpoint(seed, capsys):
    made = RandomGraph(seed)
    once = jg.optimize(made.graph, feeds=made.feed_names, fetches=made.fetches)
    jg.optimize(once, feeds=made.feed_names, fetches=made.fetches, verbose=True)
    lines = [line for line in capsys.readouterr().out.splitlines() if "nodes" in line]
    assert len(lines) == len(PASSES) + 1
