"""Mutated GraphDefs, binary and text: of a node of any type with arbitrary inputs, or of control flow."""

import functools

import numpy as np
from fuzz_programs import ones
from google.protobuf import text_format
from mutations import NUMBERS, REALS, mutate, mutated_bytes

import jgraph as jg
from jgraph.formats.tensorflow.attr_values import write_attr
from jgraph.graph.attrs import REQUIRED, ShapeAttr
from jgraph.graph.definition import DEFINITIONS
from jgraph.program import dtypes
from jgraph.protos.graph_pb2 import GraphDef

# Those that call other code are left out, since they would start a JVM.
_TYPES = sorted(name for name in DEFINITIONS if "JGraph" not in name and "Remote" not in name)
_NAMES = ["", "y", "x0", "x1", "^y", "^x0", "y:1", "y:99999999999", "f", "g", "T", "N", "a", "b:output:0", "merge"]
_WORDS = {"op": [*_TYPES, "f", "Unknown"], "": _NAMES}
_TOKENS = [*(b"{", b"}", b"<", b"[", b'"', b"\\", b"#", b"\n", b"-", b"9", b"\xff", b"1e999"), b"func { attr { value {"]
_USUAL_TYPES = (dtypes.float32, dtypes.int32, dtypes.int64, dtypes.string)
_TF1_LOOP = """
    x0 Const | enter Enter x0 | merge Merge enter next | more Less merge merge | cond LoopCond more
    | switch Switch merge cond | same Identity switch:1 | next NextIteration same | y Exit switch"""
_TF1_COND = "x0 Const | more Less x0 x0 | switch Switch x0 more | same Neg switch:1 | y Merge switch same"
_CALLS = """
    node { name: "x0" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "y" op: "f" input: "x0" }
    library {
      function {
        signature { name: "f" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT } }
        node_def { name: "b" op: "g" input: "a" }
        ret { key: "r" value: "b:r:0" } }
      function {
        signature { name: "g" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT } }
        ret { key: "r" value: "a" } } }"""


def _add(message, name, op_type, inputs=(), /, **attrs):
    node = message.node.add(name=name, op=op_type, input=inputs)
    for key, value in attrs.items():
        write_attr(value, node.attr[key], str)


def _frames(text):
    message = GraphDef()
    for name, op_type, *inputs in map(str.split, text.split("|")):
        more = {"Const": {"dtype": dtypes.float32, "value": np.array(1, "float32")}, "Merge": {"N": 2}}.get(op_type, {})
        _add(message, name, op_type, inputs, T=dtypes.float32, **more, **{"frame_name": "f"} if name == "enter" else {})
    return message


def _built(build):
    g = jg.Graph()
    jg.ops.identity(build(g, g.placeholder("float32", [], name="x0"))[0], name="y")
    return GraphDef.FromString(g.to_graph_def())


@functools.cache
def _structures():
    built = [
        lambda g, x: g.while_loop([x], lambda _, v: v[0] < 3.0, lambda _, v: [v[0] + x]),
        lambda g, x: g.cond(x > 0.0, lambda _: [x], lambda _: [-x]),
        lambda g, x: [g.variable(1.0).assign_add(x)],
    ]
    return [*map(_built, built), _frames(_TF1_LOOP), _frames(_TF1_COND), text_format.Parse(_CALLS, GraphDef())]


def _number(rng):
    return rng.choice(NUMBERS if rng.random() < 0.1 else (0, 1, 1, 1, 2, 2, -1))


def _shape(rng):
    return tuple(rng.choice((0, 1, 1, 2, 2, 2, 2, 3)) for _ in range(rng.choice((0, 0, 1, 1, 2, 2, 3, 4))))


def _tensor(rng, dtype, shape):
    numbers = np.array([_number(rng) for _ in range(np.prod(shape, dtype=int))], np.int64)
    with np.errstate(all="ignore"):
        flat = np.array([b"%d" % n for n in numbers], object) if dtype == "string" else numbers.astype(dtype.dtype)
    return flat.reshape(shape)


def _attribute(rng, kind, allowed):
    if kind.startswith("list("):
        return tuple(_attribute(rng, kind[5:-1], allowed) for _ in range(rng.choice((0, 1, 1, 2, 4))))
    if allowed:
        return rng.choice(list(allowed))
    make = {
        "int": lambda: rng.choice(NUMBERS) if rng.random() < 0.2 else _number(rng),
        "float": lambda: rng.choice(REALS),
        "bool": lambda: rng.random() < 0.5,
        "type": lambda: rng.choice(_USUAL_TYPES),
        "shape": lambda: ShapeAttr(_shape(rng)),
        "tensor": lambda: _tensor(rng, dtypes.float32, _shape(rng)),
    }
    return make[kind]() if kind in make else rng.choice(_NAMES)


def _one_node(rng):
    """Its attributes and the types of its inputs are as declared, so that it reaches its lowering."""
    message, definition, attrs = GraphDef(), DEFINITIONS[rng.choice(_TYPES)], {}
    for key, attr in definition.attrs.items():
        if attr.default is REQUIRED or rng.random() < 0.3:
            attrs[key] = _attribute(rng, attr.kind, attr.allowed)
    attrs |= {arg.count_attr: rng.choice((0, 1, 2, 2)) for arg in definition.inputs if arg.count_attr}
    names, usual = [], _shape(rng)
    for arg, k in definition.slots(definition.inputs, attrs):
        dtype, name = definition.slot_dtype(arg, k, attrs), f"x{len(names)}"
        shape = usual if rng.random() < 0.4 else _shape(rng)[: 1 if dtype in dtypes.INDICES else None]
        names.append(name)
        if dtype is dtypes.variant:
            _add(message, f"{name}/n", "Const", dtype=dtypes.int32, value=np.array(2, "int32"))
            _add(message, f"{name}/s", "Const", dtype=dtypes.int32, value=np.array(shape, "int32"))
            types = {"element_dtype": dtypes.float32, "shape_type": dtypes.int32}
            _add(message, name, "TensorListReserve", [f"{name}/s", f"{name}/n"], **types)
        elif dtype is dtypes.resource:
            _add(message, name, "VarHandleOp", dtype=dtypes.float32, shape=ShapeAttr(shape))
        elif rng.random() < 0.3:
            _add(
                message,
                name,
                "Placeholder",
                dtype=dtype,
                shape=ShapeAttr(rng.choice((None, shape, (None,) * len(shape)))),
            )
        else:
            _add(message, name, "Const", dtype=dtype, value=_tensor(rng, dtype, shape))
    _add(message, "y", definition.type, names, **attrs)
    return message


def _message(rng):
    message, is_structure = GraphDef(), rng.random() < 0.3
    message.CopyFrom(rng.choice(_structures()) if is_structure else _one_node(rng))
    message.versions.producer = 1000
    for _ in range(rng.choice((1, 1, 2, 3) if is_structure else (0, 1, 1, 2))):
        mutate(rng, message, _WORDS)
    return message


def make_binary(rng):
    data = _message(rng).SerializeToString(deterministic=True)
    return mutated_bytes(rng, data) if rng.random() < 0.2 else data


def make_text(rng):
    data = text_format.MessageToString(_message(rng), as_one_line=True).encode()
    return mutated_bytes(rng, data, _TOKENS) if rng.random() < 0.6 else data


def check(data):
    with jg.Graph() as g:
        g.import_graph_def(data)
        g.to_graph_def()
        last = g.operation("y")
        if last is None:
            return
        fed = [op.output() for op in g.operations() if op.type == "Placeholder" and op is not last]
        fetches = [y for y in last.outputs[:3] if y.dtype in dtypes.STORED]
        repr(fetches)  # It infers their shapes.
        with jg.Session(g, engine="numpy") as session:
            feeds = {x: ones(x.dtype, x.shape) for x in fed}
            for y, result in zip(fetches, session.run(fetches, feeds, [last], timeout=0.05), strict=True):
                assert dtypes.dtype_of(result) is y.dtype, y.op
