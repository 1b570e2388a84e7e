"""The primitive that hands its work to an executor."""

from typing import Any, NoReturn

from jgraph.errors import InternalError
from jgraph.program.dtypes import Array
from jgraph.program.primitive import Primitive


def _when_bound(
    *operands: Array, executor: str, dtypes: tuple[int, ...], inputs: str, outputs: str, flops: int = 0
) -> NoReturn:
    raise InternalError("This primitive runs only once an executor has been found for it.")


# Its last three operands are constant strings: the subgraph as a .jgm model, or empty if jgraph cannot run it;
# the subgraph as a GraphDef, or empty if there are parameters; and the executor's parameters. The attributes are
# `executor`, the `dtypes` of the results, `inputs` and `outputs` as names with commas between, and `flops`.
REMOTE = Primitive[Any]("remote", _when_bound, _when_bound, flops=lambda step: int(step.attrs["flops"]))
BLOBS = 3
