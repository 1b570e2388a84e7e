"""Runs a network on groups of texts that have the same number of tokens.

The network thus sees no padding, so no time is spent on it and a text's result cannot depend on it.
"""

from collections.abc import Callable, Mapping, Sequence

from jgraph import ops
from jgraph.graph import Output, apply
from jgraph.program import dtypes
from jgraph.public_graph import Graph

Tokens = Mapping[str, Output]

# These two bound a run's memory, whatever the size of the batch.
_TEXTS_TOKENIZED_AT_ONCE = 512
GROUP_TOKENS = 512  # Larger groups are no faster.


def in_groups(
    graph: Graph,
    columns: Sequence[Output],
    tokenize: Callable[..., Tokens],
    network: Callable[[Tokens], Output],
    group_tokens: int,
) -> Output:
    """A row of the network's results for each text, in the order of the texts.

    `tokenize` takes a part of each column, and pads on the right. A group has one text, or at most `group_tokens`.
    """
    count, widths = ops.size(columns[0]), []

    def run_part(part: Graph, variables: list[Output]) -> list[Output]:
        first, results = variables
        tokens = tokenize(*(column[first : first + _TEXTS_TOKENIZED_AT_ONCE] for column in columns))
        lengths = ops.cast(ops.reduce_sum(tokens["attention_mask"], 1), "int32")
        order = ops.argsort(lengths)
        lengths = ops.gather(lengths, order)

        def run_group(_: Graph, variables: list[Output]) -> list[Output]:
            start, results = variables
            length = lengths[start]
            candidates = lengths[start : start + ops.maximum(group_tokens // ops.maximum(length, 1), 1)]
            end = start + ops.reduce_sum(ops.cast(ops.equal(candidates, length), "int32"))
            rows = order[start:end]
            values = network({name: ops.gather(x, rows)[:, :length] for name, x in tokens.items()})
            widths.append(values.shape[1] if values.shape else None)
            return [end, apply("TensorListScatterIntoExistingList", results, values, first + rows)]

        size = ops.size(order)
        _, results = part.while_loop([0, results], lambda _, variables: variables[0] < size, run_group, "group")
        return [first + size, results]

    empty = apply("TensorListReserve", [-1], count, element_dtype=dtypes.float32)
    _, results = graph.while_loop([0, empty], lambda _, variables: variables[0] < count, run_part, "texts")
    return apply("TensorListStack", results, [widths[-1] or -1], element_dtype=dtypes.float32)
