"""Every version of a list keeps its items, however the versions are interleaved, and at a constant cost."""

import random

import numpy as np

import jgraph as jg
from jgraph.graph.building import apply
from jgraph.program import tensor_list
from jgraph.program.tensor_list import TensorList


def test_versions_used_at_random(engine):
    rng, graph = random.Random(0), jg.Graph()
    x = graph.placeholder("int32", [8])
    versions = [(apply("TensorListFromTensor", x, -1), np.arange(8))]
    for step in range(300):
        (items, expected), (other, more) = rng.choice(versions[-20:]), rng.choice(versions)
        index, kind = rng.randrange(8), rng.randrange(20)
        if kind == 0:
            versions.append((apply("ZerosLike", items), expected * 0))
        elif kind == 1:
            versions.append((apply("AddN", [items, other]), expected + more))
        elif kind == 2:
            cut = apply("TensorListResize", apply("TensorListResize", items, index), 8)
            versions.append((cut, np.where(np.arange(8) < index, expected, 0)))
        else:
            changed = apply("TensorListSetItem", items, index, step)
            versions.append((changed, np.where(np.arange(8) == index, step, expected)))
    rng.shuffle(versions)
    fetches = [apply("TensorListStack", items, [], element_dtype="int32") for items, _ in versions]
    results = jg.Session(graph, engine=engine).run(fetches, {x: np.arange(8, dtype="int32")})
    np.testing.assert_array_equal(results, [expected for _, expected in versions])


def test_two_lists_grown_by_turns_from_one_take_linear_time(monkeypatch):
    swaps, swap = [], tensor_list._Items.swap
    monkeypatch.setattr(tensor_list._Items, "swap", lambda *args: swaps.append(None) or swap(*args))
    first = second = TensorList(0, None).with_item(0, np.zeros(1))
    for index in range(1, 1000):
        first, second = first.with_item(index, np.zeros(1)), second.with_item(index, np.ones(1))
    assert len(swaps) < 4000
