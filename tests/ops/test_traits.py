"""The rewrites trust the traits that ops declare, so each op is held to them."""

import numpy as np
import pytest

import jgraph as jg
from jgraph.graph import Trait, apply
from jgraph.graph.definition import DEFINITIONS
from jgraph.program import dtypes

SPECIAL = np.array([0.0, -0.0, 0.5, -2.0, np.inf, np.nan], np.float32)


def having(trait):
    return [name for name, definition in DEFINITIONS.items() if trait in definition.traits]


def run(op_type, *arrays):
    graph = jg.Graph()
    inputs = [graph.constant(x > 0 if op_type.startswith("Logical") else x) for x in arrays]
    result = apply(op_type, *inputs, **({"DstT": dtypes.float64} if op_type == "Cast" else {}))
    with jg.Session(graph, engine="numpy") as session:
        return session.run(result)


@pytest.mark.parametrize("op_type", having(Trait.COMMUTATIVE))
def test_a_commutative_op_ignores_the_order_of_its_inputs(op_type):
    x, y = np.meshgrid(SPECIAL, SPECIAL)
    assert repr(run(op_type, x, y).tolist()) == repr(run(op_type, y, x).tolist())  # It tells 0.0 from -0.0.


@pytest.mark.parametrize("op_type", having(Trait.ELEMENTWISE))
def test_an_elementwise_op_commutes_with_moving_the_elements(op_type):
    inputs = np.meshgrid(SPECIAL, SPECIAL)[: len(DEFINITIONS[op_type].inputs)]
    np.testing.assert_array_equal(run(op_type, *(x.T for x in inputs)), run(op_type, *inputs).T)
