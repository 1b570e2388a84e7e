"""Jacobians and Hessians. Each row is one backward pass, and all rows share one forward pass."""

from collections.abc import Callable

from jgraph.autodiff.dependence import sources
from jgraph.autodiff.gradients import add_gradients
from jgraph.control_flow.frame_substitutes import substitute_frames
from jgraph.control_flow.op_types import callees
from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.graph import BaseGraph, Operation, Output, adding_ops, apply, as_output, check_name, edge, reachable
from jgraph.ops.arrays.creation import one_hot
from jgraph.ops.lists.map_and_scan import map_fn
from jgraph.program import shapes


def jacobian(y: Output, x: Output, *, unconnected: str = "error", name: str | None = None) -> Output:
    """The derivative of each element of `y` by each element of `x`, in a tensor of shape `y.shape + x.shape`.

    If `y` does not depend on `x`, that is an error, or gives zeros with `unconnected="zeros"`.
    """
    _require_floats(y=y, x=x)
    check_name(name := "jacobian" if name is None else name)
    with adding_ops(y, x) as graph, graph.store.root.store.differentiating:
        contexts = graph.store.contexts
        scope = graph.store.claim_scope(contexts.current().scope + name, exact=False)
        with contexts.changed(scope=f"{scope}/"):
            value = as_output(y, graph)
            y_shape, x_shape, count = apply("Shape", value), apply("Shape", x), apply("Size", value)

            def row(index: Output) -> Output:
                seed = apply("Reshape", one_hot(index, count, dtype=y.dtype), y_shape)
                return add_gradients(graph, [value], [x], [seed], None, unconnected)[0]

            if _uses_tensor_arrays(value, x):
                rows = _unrolled(graph, row, value)
            else:
                # TF1's loops and branches get their substitutes here, outside the loop that computes the rows.
                with contexts.changed(unchecked=True):
                    substitute_frames(graph, [value], [edge(x)])
                rows = map_fn(row, apply("Range", 0, apply("Maximum", count, 1), 1))
            # An empty y has one spare row, because nothing could be stacked from none.
            rows, shape = rows[:count], apply("ConcatV2", [y_shape, x_shape], 0)
        with contexts.changed(scope=""):
            return apply("Reshape", rows, shape, name=scope)


def hessian(y: Output, x: Output, *, unconnected: str = "error", name: str | None = None) -> Output:
    """The second derivatives of the single number `y` by the elements of `x`, of shape `x.shape + x.shape`.

    `unconnected` is as for `jacobian`.
    """
    _require_floats(y=y, x=x)
    check_name(name := "hessian" if name is None else name)
    if any(size not in (1, None) for size in y.shape or ()):
        raise InvalidArgumentError(
            f"y must be one number, but is {y!r}. Take `ops.reduce_sum(y)`, or the `jacobian` of its `jacobian`."
        )
    with adding_ops(y, x) as graph:
        with graph.name_scope(f"{name}_gradient"):
            (slope,) = add_gradients(graph, [apply("Reshape", y, [], name="y")], [x], None, None, unconnected)
            slope = apply("Reshape", slope, apply("Shape", x))  # So that its static shape is known.
        return jacobian(slope, x, unconnected="zeros", name=name)


def _require_floats(**tensors: object) -> None:
    for argument, tensor in tensors.items():
        if not (isinstance(tensor, Output) and tensor.dtype.is_floating):
            raise InvalidArgumentError(f"{argument} must be one Output of real floats, but is {tensor!r:.80}.")


def _uses_tensor_arrays(y: Output, x: Output) -> bool:
    def before(op: Operation) -> list[Operation]:
        inside = [inner for function in callees(op) for inner in function.code.graph.operations()]
        return [*(source.op for source in sources(op) if source is not edge(x)), *inside]

    return any(op.type.startswith("TensorArray") for op in reachable([y.op], before))


def _unrolled(graph: BaseGraph, row: Callable[[Output], Output], y: Output) -> Output:
    """The gradients of a TF1 tensor array add up in one place for each backward pass, so no pass can run twice."""
    count = shapes.size(y.shape)
    if count is None:
        raise UnimplementedError(
            f"{y.name!r} is computed with TF1's tensor arrays, so its size must be known for a Jacobian. "
            "Give it a shape with `ops.ensure_shape`."
        )
    return apply("Pack", [row(graph.constant(k)) for k in range(max(count, 1))])
