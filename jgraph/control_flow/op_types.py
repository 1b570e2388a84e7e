"""The ops that run functions, and what they run."""

from collections.abc import Iterator

from jgraph.graph import Function, Operation, Output, has_custom_gradient

WHILE_OPS = ("While", "StatelessWhile")
IF_OPS = ("If", "StatelessIf")
CASE_OPS = ("Case", "StatelessCase")
CALL_OPS = ("PartitionedCall", "StatefulPartitionedCall")
FUNCTION_CALLERS = (*WHILE_OPS, *IF_OPS, *CASE_OPS, *CALL_OPS)


def branch_functions(op: Operation) -> list[Function]:
    """The functions of an If (false first), a Case or a call."""
    if op.type in IF_OPS:
        return [op.get_attr("else_branch"), op.get_attr("then_branch")]
    return list(op.get_attr("branches")) if op.type in CASE_OPS else [op.get_attr("f")]


def called_by_type(op: Operation) -> Function | None:
    """The function that a node calls by having its name as a type."""
    function = op.definition and op.definition.function
    return function if isinstance(function, Function) else None


def is_call(op: Operation) -> bool:
    return op.type in CALL_OPS or called_by_type(op) is not None


def branches_of(op: Operation) -> list[Function]:
    """The functions of an If, a Case or a call of either form. Any other op has none."""
    if function := called_by_type(op):
        return [function]
    return branch_functions(op) if op.type in FUNCTION_CALLERS and op.type not in WHILE_OPS else []


def callees(op: Operation) -> Iterator[Function]:
    yield from op.functions()
    if function := called_by_type(op):
        yield function


def loop_invariants(body: Function) -> frozenset[int]:
    """The positions at which a loop's body gives its input back unchanged."""

    def source(result: Output) -> Output:
        seen = set()  # An imported function may have a cycle.
        while _is_plain_identity(result.op) and result.op not in seen:
            seen.add(result.op)
            result = result.op.inputs[0]
        return result

    pairs = enumerate(zip(body.code.inputs, body.code.outputs, strict=False))
    return body.cached("invariants", lambda: frozenset(k for k, (x, result) in pairs if source(result) is x))


def _is_plain_identity(op: Operation) -> bool:
    return op.type == "Identity" and bool(op.inputs) and not has_custom_gradient(op)
