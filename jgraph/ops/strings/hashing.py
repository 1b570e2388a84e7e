"""Hash buckets."""

import numpy as np

from jgraph.graph.building import apply
from jgraph.graph.definition import define
from jgraph.graph.operation import Operand, Output
from jgraph.program import prims as p
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.text import fingerprint
from jgraph.program.values import Value

__all__ = ["string_to_hash_bucket_fast"]


@define("StringToHashBucketFast", "input: string -> output: int64", num_buckets=int)
def _hash_bucket(x: Value, *, num_buckets: int) -> Value:
    require(num_buckets > 0, f"num_buckets must be at least 1, but is {num_buckets}.")
    return p.long(p.remainder(fingerprint(x), np.uint64(num_buckets)))


def string_to_hash_bucket_fast(input: Operand, num_buckets: int, *, name: str | None = None) -> Output:
    """A bucket for each string, which is the same on every machine and in TensorFlow."""
    return apply("StringToHashBucketFast", input, name=name, num_buckets=num_buckets)
