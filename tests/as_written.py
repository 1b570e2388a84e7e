"""Runs and inspects graphs with no pass in between, since a Session optimizes what it runs."""

from collections import Counter
from unittest import mock

import jgraph as jg
from jgraph.compiler import entries
from jgraph.protos.graph_pb2 import GraphDef


def run_as_written(graph, fetches, feeds=None, times=1):
    """The results of the last of several runs, which differ where there is state."""
    with mock.patch.object(entries, "PASSES", ()), jg.Session(graph, engine="numpy") as session:
        return [session.run(fetches, feeds) for _ in range(times)][-1]


def op_counts(graph):
    """By type, inside functions too."""
    message = GraphDef.FromString(graph.to_graph_def())
    return Counter(node.op for node in (*message.node, *(n for f in message.library.function for n in f.node_def)))
