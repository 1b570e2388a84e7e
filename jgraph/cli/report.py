"""What `jgraph inspect` finds out about a model."""

import math
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Any

from jgraph.compiler.entries import Request, UnsupportedOpsError, lower_request, require_complete
from jgraph.compiler.state import Initializers, used_state, written_cells
from jgraph.errors import Error
from jgraph.graph import ARGUMENT, Function, Operation, Output, Signature
from jgraph.graph.library import library_nodes
from jgraph.program import dtypes, shapes
from jgraph.public_graph import Graph
from jgraph.runtime.compiling import require_values
from jgraph.runtime.defaults import has_default
from jgraph.runtime.model import Model, TensorSpec, read_program

_SHOWN_CHARACTERS = 200

Report = dict[str, Any]
_WEIGHT_TYPES = (*dtypes.INEXACT, *dtypes.QUANTIZED)


def graph_report(graph: Graph, entries: Mapping[str, Signature], default: Signature) -> Report:
    """`entries` are checked for whether they will run, and `default` gives the inputs and outputs."""
    nodes = [op.type for op in _operations(graph)]
    nodes += [node.op for node in library_nodes(graph)]
    checks = {name: _verdict(graph, name, signature) for name, signature in entries.items()}
    return {
        **ports(default.inputs, default.outputs),
        "signatures": {name: {**ports(*each), **checks.get(name, {})} for name, each in graph.signatures.items()},
        "nodes": len(nodes),
        "parameters": _parameters(graph),
        "ops": dict(Counter(nodes).most_common()),
        "runs": all(check["runs"] for check in checks.values()),
        "unsupported": sorted({op_type for check in checks.values() for op_type in check["unsupported"]}),
        "problems": list(dict.fromkeys(problem for check in checks.values() for problem in check["problems"])),
    }


def model_report(path: Path) -> Report:
    model, problems = Model(read_program(path)), _load_problems(path)
    program, entries = model.program, model.entry_points
    signatures = {name: ports(*entry, model.defaults(name)) for name, entry in entries.items()}
    steps = [step for entry in program.entries for step in entry.body.walk()]
    operands = {id(x.constant): x for step in program.walk() for x in step.operands}
    return {
        **signatures.get("serving_default", next(iter(signatures.values()))),
        "signatures": signatures,
        "metadata": model.metadata,
        "nodes": len(steps),
        "parameters": sum(
            x.constant.size for x in operands.values() if x.constant is not None and x.dtype.is_floating and x.shape
        ),
        "ops": dict(Counter(step.primitive.name for step in steps).most_common()),
        "runs": not problems,
        "unsupported": [],
        "problems": problems,
    }


def _load_problems(path: Path) -> list[str]:
    """Loading finds the model's functions and executors, and runs its initializers, as `jgraph run` would."""
    try:
        Model.load(path).close()
    except Error as error:
        return [str(error)]
    return []


def ports(
    inputs: Mapping[str, Output | TensorSpec], outputs: Mapping[str, Output | TensorSpec], defaults: Container[str] = ()
) -> Report:
    """`defaults` names the optional inputs of a compiled model. A graph's are known by their ops."""
    optional = [name for name, x in inputs.items() if name in defaults or (isinstance(x, Output) and has_default(x))]
    return {
        "inputs": [_port(name, x) | ({"optional": True} if name in optional else {}) for name, x in inputs.items()],
        "outputs": [_port(*item) for item in outputs.items()],
    }


def _port(name: str, tensor: Output | TensorSpec) -> Report:
    port: Report = {"name": name, "tensor": tensor.name if isinstance(tensor, Output) else name}
    try:
        return port | {"dtype": tensor.dtype.name, "shape": tensor.shape}
    except Error:
        return port | {"dtype": None, "shape": None}


def _operations(graph: Graph) -> list[Operation]:
    """With those of the loops and branches that jgraph built. Imported functions are in the graph's library."""
    ops, seen = list(graph.operations()), set[Function]()
    for op in ops:
        for function in op.functions() if op.record is None else ():
            if function.record is None and function not in seen:
                seen.add(function)
                ops += (inner for inner in function.code.graph.operations() if inner.type != ARGUMENT)
    return ops


def _parameters(graph: Graph) -> int:
    """The elements of float and quantized constants, other than scalars. Restored variables are among them."""
    nodes = [op.record for op in graph.operations() if op.type == "Const" and op.record is not None]
    nodes += [node for node in library_nodes(graph) if node.op == "Const"]
    stored = [node.attr["value"].tensor for node in nodes]
    total = sum(
        math.prod(dim.size for dim in tensor.tensor_shape.dim)
        for tensor in stored
        if tensor.tensor_shape.dim and dtypes.from_code(tensor.dtype) in _WEIGHT_TYPES
    )
    restored = (op.output() for op in _operations(graph) if op.type == "Const" and op.record is None)
    return total + sum(shapes.size(x.shape) or 0 for x in restored if x.dtype in _WEIGHT_TYPES)


def _verdict(graph: Graph, name: str, signature: Signature) -> Report:
    try:
        entry = lower_request(Request(name, signature.inputs, list(signature.outputs.items())))
        require_complete(entry)
        initializers = Initializers(graph).needed(used_state([entry]), ())
        require_values([entry], written_cells([entry, *initializers]))
    except Error as error:
        nodes = error.nodes if isinstance(error, UnsupportedOpsError) else ()
        return {"runs": False, "unsupported": sorted({node.origin.op_type for node in nodes}), "problems": [str(error)]}
    return {"runs": True, "unsupported": [], "problems": []}


def lines(report: Report) -> Iterator[str]:
    """The report for a person to read."""
    groups = {f"Signature {name}": each for name, each in report["signatures"].items()} or {"": report}
    for title, group in groups.items():
        indent = "  " if title else ""
        yield from [title + " (cannot run)" * (not group.get("runs", True))] if title else []
        for key in ("inputs", "outputs"):
            yield f"{indent}{key.capitalize()}:" + " none" * (not group[key])
            for port in group[key]:
                alias = f"  ({port['tensor']})" if port["tensor"] != port["name"] else ""
                alias += "  optional" * port.get("optional", False)
                yield f"{indent}  {port['name']}  {port['dtype'] or '?'}{shapes.show(port['shape'])}{alias}"
    for key, value in report.get("metadata", {}).items():
        shown = value.partition("\n")[0][:_SHOWN_CHARACTERS]
        yield f"Metadata {key}: {shown}" + ("" if shown == value else f"... ({len(value):,} characters; see --json)")
    yield f"Parameters: {report['parameters']:,}"
    yield f"Ops ({report['nodes']:,} nodes): " + ", ".join(f"{name} {count}" for name, count in report["ops"].items())
    yield "jgraph can run this model." if report["runs"] else "jgraph cannot run this model as it is."
    yield from report["problems"]
