"""If, Loop, Scan, sequences and optionals, written in ONNX's text syntax."""

import numpy as np
import onnx.parser
import pytest
from onnx_oracle import ENGINES, assert_same, check_model, imported, sample

import jgraph as jg


def parsed(text, opset=21):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {text}')


def long(value):
    return np.array(value, "int64")


@pytest.mark.parametrize("flag", [True, False])
def test_a_branch_reads_outer_tensors(flag):
    model = parsed("""
        g (bool[1] c, float[N] x) => (float[M] y) {
            y = If(c) <then_branch = a () => (float[N] t) { t = Add(x, x) },
                       else_branch = b () => (float[2] e) <float[2] w = {1, 2}> { e = Identity(w) }>
        }""")
    check_model(model, {"c": np.array([flag]), "x": sample((3,))})


def test_a_branch_that_a_constant_rules_out_is_ignored():
    model = parsed("""
        g (float[2] x) => (float[2] y) <bool c = {1}> {
            y = If(c) <then_branch = a () => (float[2] t) { t = Add(x, x) },
                       else_branch = b () => (float[2] e) { e = my.Mystery(x) }>
        }""")
    check_model(model, {"x": np.float32([1, 2])}, expected=[np.float32([2, 4])])


def test_every_unsupported_operator_of_a_branch_is_listed():
    model = parsed("""
        g (bool c, float[2] x) => (float[2] y) {
            outer = my.Outer(x)
            y = If(c) <then_branch = a () => (t) { u = my.First(outer)  t = my.Second(u) },
                       else_branch = b () => (e) { e = Add(x, x) }>
        }""")
    with pytest.raises(jg.UnimplementedError, match=r"cannot run: First, Outer, Second\."):
        jg.compile(imported(model))


LOOP = """
    g (int64 n, bool go, float[N] x, bool[5] more) => (float[N] y, float[T, N] all, int64[T] numbers) {{
        flags = SplitToSequence<keepdims = 0>(more)
        y, all, numbers = Loop({}, {}, x) <body = b (int64 i, bool c, float[N] s)
                => (bool d, float[N] t, float[N] u, int64 j) {{
            d = SequenceAt(flags, i)
            t = Add(s, x)
            u = Identity(s)
            j = Identity(i)
        }}>
    }}"""


@pytest.mark.parametrize(("count", "condition"), [("n", "go"), ("n", '""'), ('""', "go")])
@pytest.mark.parametrize("trips", [2, 5])
def test_a_loop_stops_at_its_count_or_its_condition(count, condition, trips):
    feeds = {"n": long(trips), "go": np.array(True), "x": sample((3,)), "more": np.array([1, 1, 1, 0, 1], bool)}
    check_model(parsed(LOOP.format(count, condition)), feeds)


def test_a_loop_may_take_no_step():
    feeds = {"n": long(3), "go": np.array(False), "x": sample((3,)), "more": np.ones(5, bool)}
    check_model(parsed(LOOP.format("n", "go")), feeds)


def test_a_loop_has_a_gradient():
    graph = imported(parsed(LOOP.format("n", "go")))
    (gradient,) = graph.add_gradients([graph.output("y"), graph.output("all")], [graph.output("x")])
    feeds = {"n": 3, "go": True, "x": sample((2,)), "more": np.ones(5, bool)}
    for engine in ENGINES:
        assert_same(jg.Session(graph, engine=engine).run(gradient, feeds), np.float32([10, 10]))


def test_a_loop_carries_a_sequence_whose_items_differ_in_shape():
    model = parsed("""
        g (int64 n, float[1, 2] x, float[M, 2] more) => (float[T, 2] y) {
            first = SequenceConstruct(x)
            items = Loop(n, "", first) <body = b (int64 i, bool c, seq(float[K, 2]) s) => (bool d, seq(float[K, 2]) t) {
                d = Identity(c)
                last = SequenceAt(s, i)
                next = Add(last, more)
                t = SequenceInsert(s, next)
            }>
            y = ConcatFromSequence<axis = 0>(items)
        }""")
    check_model(model, {"n": long(3), "x": sample((1, 2)), "more": sample((3, 2))})


@pytest.mark.parametrize(
    "attrs",
    [
        "",
        ", scan_input_directions = [1, 0], scan_output_directions = [1]",
        ", scan_input_axes = [1, -1], scan_output_axes = [-1]",
    ],
)
def test_scan(attrs):
    model = parsed(f"""
        g (float[3] s, float[A, B] x, float[A, B] z) => (float[3] y, float[C, D] all) {{
            y, all = Scan(s, x, z) <num_scan_inputs = 2 {attrs},
                body = b (float[3] a, float[3] p, float[3] q) => (float[3] t, float[3] u)
                    {{ t = Add(a, p)  u = Add(t, q) }}>
        }}""")
    check_model(model, {"s": sample((3,)), "x": sample((3, 3)), "z": sample((3, 3), seed=1)})


def test_scan_cannot_claim_more_inputs_than_it_has():
    model = parsed("""g (float[3] x) => (y) {
        y = Scan(x) <num_scan_inputs = 1000000000000, body = b (float p) => (t) { t = Identity(p) }> }""")
    with pytest.raises(jg.UnimplementedError, match="cannot scan 1000000000000 inputs"):
        jg.compile(imported(model))


@pytest.mark.parametrize("lengths", ["n", '""'])
def test_scan_of_opset_8_has_a_batch(lengths):
    text = f"""
        g (int64[2] n, float[2, 3] s, float[2, 4, 3] x) => (float[2, 3] y, float[2, 4, 3] all) {{
            y, all = Scan({lengths}, s, x) <num_scan_inputs = 1,
                body = b (float[3] a, float[3] p) => (float[3] t, float[3] u) {{ t = Add(a, p)  u = Identity(t) }}>
        }}"""
    check_model(parsed(text, 8), {"n": long([4, 2]), "s": sample((2, 3)), "x": sample((2, 4, 3))})


@pytest.mark.parametrize("shape", ["2, 5", "A, B"])
@pytest.mark.parametrize(
    "nodes",
    [
        "s = SplitToSequence<axis = 1>(x, two)  y = ConcatFromSequence<axis = -1>(s)",
        "s = SplitToSequence<axis = -1>(x, sizes)  y = SequenceAt(s, k)",
        "s = SplitToSequence<axis = 1, keepdims = 0>(x)  y = ConcatFromSequence<axis = 0, new_axis = 1>(s)",
        "s = SplitToSequence<axis = 1, keepdims = 0>(x)  y = ConcatFromSequence<axis = -1, new_axis = 1>(s)",
        "s = SplitToSequence<axis = 1>(x)  t = SequenceErase(s, k)  y = ConcatFromSequence<axis = 1>(t)",
        "s = SplitToSequence<axis = 1>(x)  t = SequenceErase(s, two)  y = ConcatFromSequence<axis = 1>(t)",
        "s = SplitToSequence<axis = 1>(x)  t = SequenceErase(s)  y = ConcatFromSequence<axis = 1>(t)",
        "s = SplitToSequence<axis = 1>(x)  t = SequenceInsert(s, x, k)  y = ConcatFromSequence<axis = 1>(t)",
        "s = SplitToSequence<axis = 1>(x)  t = SequenceInsert(s, x, two)  y = ConcatFromSequence<axis = 1>(t)",
        "s = SequenceEmpty()  t = SequenceInsert(s, x)  y = SequenceLength(t)",
        """s = SplitToSequence<axis = 1>(x, two)  y0 = SequenceMap(s) <body = b (float[P, Q] a) => (float[P, Q] r)
           { r = Add(a, a) }>  y = ConcatFromSequence<axis = 1>(y0)""",
    ],
)
def test_sequences(nodes, shape):
    model = parsed(f"g (float[{shape}] x, int64 k) => (y) <int64 two = {{2}}, int64[2] sizes = {{2, 3}}> {{ {nodes} }}")
    check_model(model, {"x": sample((2, 5)), "k": long(-2)})


@pytest.mark.parametrize("nodes", ["y = SequenceAt(s, k)", "t = SequenceErase(s, k)  y = SequenceLength(t)"])
def test_a_position_outside_a_sequence_fails(nodes, engine):
    graph = imported(parsed(f"g (float[2] x, int64 k) => (y) {{ s = SequenceConstruct(x, x)  {nodes} }}"))
    with pytest.raises(jg.InvalidArgumentError, match=r"ONNX Sequence.*outside the sequence"):
        jg.Session(graph, engine=engine).run("y", {"x": [1, 2], "k": -3})


def test_an_optional_may_lack_its_value(engine):
    model = parsed("""
        g (bool c, float[2] x) => (bool has, float[2] y) {
            o = If(c) <then_branch = a () => (optional(float[2]) t) { t = Optional(x) },
                       else_branch = b () => (optional(float[2]) e) { e = Optional<type = float[2]>() }>
            has = OptionalHasElement(o)
            y = OptionalGetElement(o)
        }""")
    session = jg.Session(check_model(model, {"c": np.array(True), "x": sample((2,))}), engine=engine)
    assert not session.run("has", {"c": False, "x": [1, 2]})
    with pytest.raises(jg.InvalidArgumentError, match="The optional has no value"):
        session.run("y", {"c": False, "x": [1, 2]})
