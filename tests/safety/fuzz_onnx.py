"""Mutated ONNX models: of one node of any operator with arbitrary inputs, or of control flow and functions."""

import functools
import math
import tempfile
from pathlib import Path

import numpy as np
import onnx.parser
from fuzz_programs import ones
from mutations import NUMBERS, REALS, mutate, mutated_bytes
from onnx import TensorProto, defs, helper, numpy_helper

import jgraph as jg

_SCHEMAS = sorted(defs.get_all_schemas_with_history(), key=lambda s: (s.domain, s.name, s.since_version))
_NAMES = ["", "y", "x0", "x1", "a", "s", "y:0", "/a/b", "my", "F", "ai.onnx.ml", "com.microsoft", "../w", "location"]
_WORDS = {"op_type": sorted({schema.name for schema in _SCHEMAS} | {"F"}), "": _NAMES}
_USUAL_TYPES = {"tensor(float)": "float32", "tensor(int64)": "int64", "tensor(uint8)": "uint8", "tensor(bool)": "bool"}
_STRUCTURES = [
    """g (float[2] x0) => (y, all) <int64 n = {3}> { y, all = Loop(n, "", x0) <body =
       b (int64 i, bool c, float[2] s) => (d, t, u) { d = Identity(c)  t = Add(s, x0)  u = Neg(t) }> }""",
    """g (bool c, float[N] x0) => (y) { y = If(c) <then_branch = a () => (t) { t = Relu(x0) },
       else_branch = b () => (e) <float[2] w = {1, 2}> { e = Identity(w) }> }""",
    """g (float[2] s, float[3, 2] x0) => (y, all) { y, all = Scan(s, x0) <num_scan_inputs = 1, body =
       b (float[2] a, float[2] p) => (t, u) { t = Add(a, p)  u = Identity(t) }> }""",
    """g (float[N, 4] x0, int64 k) => (y) { s = SplitToSequence(x0)  t = SequenceInsert(s, x0, k)
       y = ConcatFromSequence<axis = 0>(t) }""",
    """g (float[2] x0, float[2] w) => (y) <float[2] w = {1, 2}> { a = my.F<k = 0.5>(x0)  y = Mul(a, w) }
       <domain: "my", opset_import: ["": 21]> F <k> (a) => (b) { b = LeakyRelu<alpha: float = @k>(a) }""",
]


@functools.cache
def _structures():
    models = [onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21, "my": 1]> {t}') for t in _STRUCTURES]
    external = onnx.ModelProto.FromString(models[-1].SerializeToString())
    external.graph.initializer[0].data_location = TensorProto.EXTERNAL
    for key, value in {"location": "weights", "offset": "4", "length": "8"}.items():
        external.graph.initializer[0].external_data.add(key=key, value=value)
    return [*models, external]


def _number(rng):
    return rng.choice(NUMBERS if rng.random() < 0.1 else (0, 1, 1, 1, 2, 2, -1))


def _shape(rng):
    return tuple(rng.choice((0, 1, 1, 2, 2, 2, 2, 3)) for _ in range(rng.choice((0, 1, 1, 2, 2, 3, 4, 4))))


def _tensor(rng, dtype, shape, name=""):
    numbers = np.array([_number(rng) for _ in range(math.prod(shape))], np.int64).reshape(shape)
    return numpy_helper.from_array(
        numbers.astype(str).astype(object) if dtype == "str" else numbers.astype(dtype), name
    )


def _attribute(rng, kind):
    if kind.endswith("S"):
        return [_attribute(rng, kind[:-1]) for _ in range(rng.choice((1, 2, 2, 4)))]
    make = {
        "INT": lambda: _number(rng),
        "FLOAT": lambda: rng.choice(REALS),
        "TENSOR": lambda: _tensor(rng, "float32", _shape(rng)),
    }
    return make[kind]() if kind in make else rng.choice(_NAMES)


def _one_node(rng):
    """Its attributes and the types of its inputs are as its schema says, so that it reaches its translation."""
    schema, usual = rng.choice(_SCHEMAS), _shape(rng)
    inputs, constants = [], []
    names = [f"x{k}" for k in range(rng.randint(schema.min_input, min(schema.max_input, len(schema.inputs) + 1)))]
    for k, name in enumerate(names):
        allowed = schema.inputs[min(k, len(schema.inputs) - 1)].types
        dtype = next((dtype for text, dtype in _USUAL_TYPES.items() if text in allowed), "str")
        tensor = _tensor(
            rng, dtype, usual if rng.random() < 0.5 else _shape(rng)[: 1 if dtype == "int64" else None], name
        )
        if rng.random() < 0.3:
            shape = rng.choice((None, tensor.dims, [None] * len(tensor.dims)))
            inputs.append(helper.make_tensor_value_info(name, tensor.data_type, shape))
        else:
            constants.append(tensor)
    chosen = [(name, a) for name, a in sorted(schema.attributes.items()) if a.required or rng.random() < 0.3]
    attrs = {name: _attribute(rng, attribute.type.name) for name, attribute in chosen}
    outputs = ["y", *(f"y{k}" for k in range(1, rng.randint(schema.min_output, min(schema.max_output, 4) or 1)))]
    node = onnx.NodeProto(op_type=schema.name, domain=schema.domain, input=names, output=outputs)
    node.attribute.extend(helper.make_attribute(*item) for item in attrs.items())
    graph = helper.make_graph([node], "g", inputs, [onnx.ValueInfoProto(name=name) for name in outputs], constants)
    opset = max(schema.since_version, 1 if schema.domain else 7)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid(schema.domain, opset)], ir_version=10)


def make(rng):
    model, is_structure = onnx.ModelProto(), rng.random() < 0.3
    model.CopyFrom(rng.choice(_structures()) if is_structure else _one_node(rng))
    for _ in range(rng.choice((1, 1, 2, 3) if is_structure else (0, 0, 1, 2))):
        mutate(rng, model, _WORDS)
    data = model.SerializeToString(deterministic=True)
    return mutated_bytes(rng, data) if rng.random() < 0.2 else data


def check(data):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "weights").write_bytes(bytes(16))
        (Path(folder) / "model.onnx").write_bytes(data)
        graph = jg.load(Path(folder) / "model.onnx")
    with graph, jg.Session(graph, engine="numpy") as session:
        graph.to_graph_def()
        for inputs, outputs in graph.signatures.values():
            session.run(outputs, {x: ones(x.dtype, x.shape) for x in inputs.values()}, timeout=0.05)
