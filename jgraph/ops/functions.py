"""Nodes that call a Python callable or a Java function. They run only in jgraph."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any

from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.graph import Attr, BaseGraph, Operand, Operation, Output, ShapeAttr, apply_all, define, gradient, graph_of
from jgraph.handles import new_handle
from jgraph.jvm.functions import java_function_name
from jgraph.ops.basic import with_shape
from jgraph.ops.gradient_rules import or_zeros
from jgraph.program import INEXACT, DType, DTypeLike, Shape, ShapeLike, Value
from jgraph.program.primitives.functions import PYTHON, PythonName, call_function, call_pure_function

__all__ = ["java_function", "py_function"]

FUNCTION_OPS = _EFFECTFUL, _PURE = "JGraphFunction", "JGraphPureFunction"
_TYPES = Attr("list(type)")


def _lowering(call: Callable[..., list[Value]]) -> Callable[..., list[Value]]:
    def lower(inputs: list[Value], *, function: str, Tout: Sequence[DType], shapes: Sequence[Shape]) -> list[Value]:
        results = call(*inputs, name=function, dtypes=tuple(dtype.code for dtype in Tout))
        if len(shapes) not in (0, len(results)):
            raise InvalidArgumentError(f"It has {len(shapes)} shapes for {len(results)} outputs.")
        declared = zip(results, shapes or [None] * len(results), strict=True)
        return [with_shape(x, shape, f"the function's result {k}") for k, (x, shape) in enumerate(declared)]

    return lower


for _type, _call in ((_EFFECTFUL, call_function), (_PURE, call_pure_function)):
    define(
        _type,
        "inputs: Tin -> outputs: Tout",
        Tin=_TYPES,
        Tout=_TYPES,
        function=str,
        gradient="",
        shapes=Attr("list(shape)", ()),
        stateful=_type == _EFFECTFUL,
    )(_lowering(_call))


@gradient(" ".join(FUNCTION_OPS))
def _function_gradient(op: Operation, *grads: Output | None) -> list[Output | None]:
    if not op.get_attr("gradient"):
        raise UnimplementedError("It has no gradient. Give it one with `gradient`, or use `ops.stop_gradient`.")
    weights = [or_zeros(grad, y) for grad, y in zip(grads, op.outputs, strict=True) if y.dtype in INEXACT]
    varying = [x for x in op.inputs if x.dtype in INEXACT]
    results = apply_all(
        op.type, [*op.inputs, *weights], function=op.get_attr("gradient"), Tout=[x.dtype for x in varying]
    )
    shaped = (apply_all("BroadcastTo", dx, *apply_all("Shape", x))[0] for dx, x in zip(results, varying, strict=True))
    return [next(shaped) if x.dtype in INEXACT else None for x in op.inputs]


def add_function(
    graph: BaseGraph,
    names: tuple[str, str],
    inputs: Sequence[Operand],
    dtypes: Sequence[DTypeLike],
    shapes: Sequence[ShapeLike] | None,
    pure: bool,
    name: str | None,
) -> list[Output]:
    """`names` are those of the function and of its gradient, which is empty if it has none."""
    declared = None if shapes is None else [ShapeAttr(None) if shape is None else shape for shape in shapes]
    attrs: dict[str, Any] = {"function": names[0], "gradient": names[1], "Tout": dtypes, "shapes": declared}
    return apply_all(_PURE if pure else _EFFECTFUL, list(inputs), graph=graph, name=name, **attrs)


def _added(
    names: tuple[str, str],
    inp: Sequence[Operand],
    Tout: Any,
    shapes: Any,
    pure: bool,
    name: str | None,
    graph: BaseGraph | None,
) -> Any:
    single = not isinstance(Tout, list | tuple)
    dtypes, shapes = ([Tout], [shapes]) if single else (Tout, shapes)
    if not isinstance(inp, list | tuple):
        raise InvalidArgumentError(f"A function's inputs must be a list, but are {inp!r:.80}.")
    outputs = add_function(graph or graph_of(inp), names, inp, dtypes, shapes, pure, name)
    return outputs[0] if single else outputs


def _python_name(function: Callable[..., Any] | None) -> str:
    if function is not None and not callable(function):
        raise InvalidArgumentError(f"{function!r:.80} is not callable.")
    # The handle names this process, and the token cannot be guessed by a model file.
    return "" if function is None else PythonName(f"{PYTHON}{new_handle()}:{secrets.token_hex(8)}", function)


def py_function(
    func: Callable[..., Any],
    inp: Sequence[Operand],
    Tout: DTypeLike | Sequence[DTypeLike],
    *,
    shapes: ShapeLike | Sequence[ShapeLike] = None,
    gradient: Callable[..., Any] | None = None,
    pure: bool = False,
    name: str | None = None,
    graph: BaseGraph | None = None,
) -> Any:
    """A node that calls `func` on NumPy arrays: one Output for one dtype, or a list for a list.

    `shapes` has the same form as `Tout`, and every run checks it. `gradient` takes the inputs and then the
    gradient of each float output, and returns that of each float input. Only `pure` calls may be merged or
    dropped. A graph with such a node cannot be compiled to a Model.
    """
    return _added((_python_name(func), _python_name(gradient)), inp, Tout, shapes, pure, name or "py_function", graph)


def java_function(
    func: Any,
    inp: Sequence[Operand],
    Tout: DTypeLike | Sequence[DTypeLike],
    *,
    shapes: ShapeLike | Sequence[ShapeLike] = None,
    gradient: Any = None,
    pure: bool = False,
    name: str | None = None,
    graph: BaseGraph | None = None,
) -> Any:
    """As `py_function`, for a Java `TensorFunction` or the name of a `NamedFunction` service.

    A named one can be compiled to a Model, which finds it on the class path when it loads.
    """
    first, second = (each if isinstance(each, str) else java_function_name(each) for each in (func, gradient or ""))
    return _added((first, second), inp, Tout, shapes, pure, name or "java_function", graph)
