"""Ops that change variables, of both kinds, give TensorFlow's values."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, check, check_fails, run_exported, sample, tf

import jgraph as jg
from jgraph.graph.building import apply

raw = tf.raw_ops
KINDS = ["Resource", ""]


def variable(kind, value):
    """A variable that holds the value, for the ops that take it as an input."""
    name = tf.compat.v1.get_default_graph().unique_name("variable")
    if not kind:
        return raw.Assign(ref=raw.VariableV2(shape=None, dtype=value.dtype), value=value, validate_shape=False)
    handle = raw.VarHandleOp(dtype=value.dtype, shape=value.shape, shared_name=name)
    with tf.control_dependencies([raw.AssignVariableOp(resource=handle, value=value)]):
        return tf.identity(handle)


def after(kind, op_type, state, **operands):
    """The values of the variables after the op."""
    variables = {name: variable(kind, value) for name, value in state.items()}
    with tf.control_dependencies([getattr(raw, kind + op_type)(**variables, **operands)]):
        if not kind:
            return [tf.identity(x) for x in variables.values()]
        return [raw.ReadVariableOp(resource=variables[name], dtype=x.dtype) for name, x in state.items()]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "complex64"])
def test_steps(kind, dtype):
    def build(x, m, v, grad, rate):
        results = after(kind, "ApplyGradientDescent", {"var": x}, alpha=rate, delta=grad)
        for nesterov in (False, True):
            shared = {"lr": rate, "grad": grad, "use_nesterov": nesterov}
            results += after(kind, "ApplyMomentum", {"var": x, "accum": m}, momentum=0.75, **shared)
            if not x.dtype.is_complex:
                betas = {"beta1": 0.75, "beta2": 0.875, "beta1_power": 0.5, "beta2_power": 0.625, "epsilon": 0.125}
                betas = {name: tf.constant(value, x.dtype) for name, value in betas.items()}
                results += after(kind, "ApplyAdam", {"var": x, "m": m, "v": v}, **betas, **shared)
        return results

    inputs = [sample((2, 3), dtype, low=low, seed=k) for k, low in enumerate((-2, -2, 0, -2))]
    known = ("nothing", "shapes") if dtype == "float32" else ("nothing",)
    check(build, *inputs, sample((), dtype, 0.1, 0.5), gradient=False, known=known)


def scattered(kind, name, x, indices, updates):
    return after(kind, f"Scatter{name}", {"resource" if kind else "ref": x}, indices=indices, updates=updates)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("indices", "sizes"), [([[3, 0], [3, 1]], (2, 2, 3)), ([2, 2], ()), (1, (3,)), ([], (0, 3))])
def test_scatters(kind, indices, sizes):
    def build(*inputs):
        return [scattered(kind, name, *inputs) for name in ("Add", "Sub", "Update")]

    check(
        build, sample((4, 3)), np.array(indices, np.int64), sample(sizes), gradient=False, known=("nothing", "shapes")
    )


@pytest.mark.parametrize("kind", KINDS)
def test_bad_operands(kind):
    def descend(x, rate, grad):
        return after(kind, "ApplyGradientDescent", {"var": x}, alpha=rate, delta=grad)

    check_fails(descend, [1.0, 2.0], 0.5, [1.0], match="delta")
    check_fails(descend, [1.0, 2.0], [0.5, 0.5], [1.0, 1.0], match="alpha")
    check_fails(lambda *inputs: scattered(kind, "Add", *inputs), [1, 2], [2], [1], match="out of range")
    check_fails(lambda *inputs: scattered(kind, "Update", *inputs), [1, 2], [0, 1], [1])


def gathers(handle, indices):
    return [
        raw.ResourceGather(resource=handle, indices=indices, dtype=tf.float32),
        raw.ResourceGather(resource=handle, indices=indices, dtype=tf.float32, batch_dims=1),
        raw.ResourceGatherNd(resource=handle, indices=indices, dtype=tf.float32),
    ]


INDICES = np.array([[2, 0], [1, 1], [2, 0]], np.int32)


def test_gathers():
    def build(x, indices):
        return gathers(variable("Resource", x), indices)

    check(build, sample((3, 4, 2)), INDICES, gradient=False, known=("nothing", "shapes"))
    check_fails(lambda *inputs: build(*inputs)[0], sample((2, 4, 2)), INDICES, match="out of range")


@pytest.mark.parametrize(("op_type", "attrs"), [("Gather", {}), ("Gather", {"batch_dims": 1}), ("GatherNd", {})])
def test_gathers_have_dense_gradients(op_type, attrs):
    value = sample((3, 4, 2))
    x = tf.constant(value)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.square((tf.gather if op_type == "Gather" else tf.gather_nd)(x, INDICES, **attrs))
    expected = tf.convert_to_tensor(tape.gradient(y, x)).numpy()
    g = jg.Graph()
    table = g.variable(value)
    picked = apply(f"Resource{op_type}", table, INDICES, dtype="float32", **attrs)
    gradients = g.add_gradients(picked * picked, table)
    assert_same(run_exported(g, gradients)[0], expected)
    for engine in ENGINES:
        assert_same(jg.Session(g, engine=engine).run(gradients[0]), expected)
