import functools
import gc
import weakref

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.bridge import messages
from jgraph.bridge.host import Host
from jgraph.jvm.machine import java_class


@pytest.fixture
def g():
    return jg.Graph()


@pytest.fixture(scope="module")
def pipeline(classes):
    java_class("java.lang.String")  # So that the folder is added to a running JVM.
    jg.jvm.start(classpath=[classes])
    return java_class("Pipeline")


def collect():
    gc.collect()
    java_class("java.lang.System").gc()
    java_class("java.lang.Thread").sleep(10)


def test_objects_pass_straight_in(g, pipeline):
    x, session = g.placeholder("float32"), jg.Session(g, engine="jvm")
    assert jg.from_java(pipeline.negated(g, session, x, np.float32([1, 2]))).tolist() == [-1, -2]
    held = java_class("java.util.ArrayList")()
    originals = [g, x, x.op, session, jg.compile(g, feeds=[x], fetches=[x])]
    for value in originals:
        held.add(value)
    assert all(jg.from_java(theirs) is ours for theirs, ours in zip(held, originals, strict=True))


def test_one_loop_has_builders_of_both_languages(g, pipeline):
    start = g.constant(3)
    (from_python,) = g.while_loop([start], lambda _, v: v[0] < 100, pipeline.doubling())
    from_java = jg.from_java(pipeline.doubleWhile(g, [start], lambda _, v: v[0] < 10))
    assert jg.Session(g).run([from_python, from_java]) == [192, 12]
    with pytest.raises(ZeroDivisionError):
        pipeline.doubleWhile(g, [start], lambda _, v: 1 / 0)


class Tripler:
    def __call__(self, graph, inputs, factor=3):
        return inputs[0] * factor


@pytest.mark.parametrize(
    "body",
    [
        Tripler(),
        Tripler().__call__,
        functools.partial(Tripler(), factor=3),
        lambda _, v, factor=3: v[0] * factor,
        lambda _, v: [27],
    ],
)
def test_any_callable_builds_a_loop_for_java(g, body):
    (y,) = jg.to_java(g).whileLoop([g.constant(1)], lambda _, v: v[0] < 10, body, "loop")
    assert jg.Session(g).run(jg.from_java(y)) == 27


def test_python_builds_branches_for_java_and_feeds_a_scalar(g):
    x = g.placeholder("float32", [])
    (y,) = jg.to_java(g).cond(x > 0, lambda branch: [branch.constant(5.0) * x], lambda _: x, "choice")
    runner = jg.to_java(jg.Session(g, engine="jvm")).runner()
    assert runner.feed(x, np.float32(2)).fetch(y).run().get(0).floatValue() == 10


def test_a_reply_that_cannot_be_encoded_is_a_failure():
    host = Host(bytes)
    host._on_unencodable = lambda: 2**70
    assert messages.decode(host.call(messages.encode(["unencodable", []])))[0] == jg.InternalError.code


@pytest.mark.parametrize(("pure", "calls"), [(False, 2), (True, 1)])
def test_calls_are_merged_only_if_pure(g, pipeline, engine, pure, calls):
    x, seen = g.constant(1), []
    first = ops.java_function(pipeline.counting(), [x], "int32", pure=pure)
    second = ops.py_function(lambda x: seen.append(x) or len(seen), [x], "int32", pure=pure)
    copies = [g.op_builder(y.op.type, f"copy{k}").add_input_list([x]) for k, y in enumerate((first, second))]
    copies = [
        builder.set_attr("function", y.op.get_attr("function")).set_attr("Tout", ["int32"]).build().output()
        for builder, y in zip(copies, (first, second), strict=True)
    ]
    pipeline.CALLS.set(0)
    session = jg.Session(g, engine=engine)
    for runs in (1, 2):
        session.run([first, second, *copies])
        assert (pipeline.CALLS.get(), len(seen)) == (runs * calls, runs * calls)


def test_a_named_function_works_in_a_file(g, pipeline, engine, tmp_path):
    x = g.placeholder("float32", [], name="x")
    jg.compile(g, feeds=[x], fetches={"y": ops.java_function("negate", [x], "float32")}).save(tmp_path / "m.jgm")
    assert jg.Model.load(tmp_path / "m.jgm", engine=engine).run({"x": 2.0}) == {"y": -2}
    with pytest.raises(jg.NotFoundError, match="no Java function named 'absent'"):
        jg.Session(g, engine=engine).run(ops.java_function("absent", [x], "float32"), {x: 1.0})


def test_a_python_callable_in_a_loop_with_a_gradient(g, engine):
    def cube(x):
        return ops.py_function(lambda x: x**3, [x], "float64", shapes=[], gradient=lambda x, grad: 3 * x * x * grad)

    x = g.constant(1.1, dtype="float64")
    _, y = g.while_loop([0, x], lambda _, v: v[0] < 2, lambda _, v: [v[0] + 1, cube(v[1])])
    fetches, session = [y, *g.add_gradients([y], [x])], jg.Session(g, engine=engine)
    session.run(fetches)
    with pytest.raises(jg.UnimplementedError, match=r"'while/py_function'.*a Python callable"):
        jg.compile(g, fetches=[y])
    g.close()
    gc.collect()
    np.testing.assert_allclose(session.run(fetches), [1.1**9, 9 * 1.1**8])


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: [][0], jg.OutOfRangeError, r"(?s)'py_function'.*IndexError.*Traceback.*<lambda>"),
        (lambda x: None, jg.InvalidArgumentError, "returned None"),
        (lambda x: 0.5, jg.InvalidArgumentError, "exactly as int32"),
        (lambda x: [1, 2], jg.InvalidArgumentError, r"result 0 must be \[\]"),
    ],
)
def test_a_callables_faults_are_named(g, engine, function, error, message):
    with pytest.raises(error, match=message):
        jg.Session(g, engine=engine).run(ops.py_function(function, [g.constant(1)], "int32", shapes=[]))


def test_a_callable_may_run_a_session(g):
    session, x = jg.Session(g, engine="jvm"), g.placeholder("int32")
    y = x + 1
    assert session.run(ops.py_function(lambda value: session.run(y, {x: value * 10}), [y], "int32") + x, {x: 2}) == 33


def test_closing_a_graph_breaks_a_cycle_across_the_languages(pipeline):
    graph = jg.Graph()
    session = jg.Session(graph, engine="jvm")
    y = ops.py_function(
        lambda x, session=session: x, [ops.java_function(pipeline.counting(), [], "int32", graph=graph)], "int32"
    )
    jg.to_java(session).runner().fetch(y).run()
    session.close()
    graph.close()
    alive = weakref.ref(session)
    del graph, session, y
    gc.collect()
    assert alive() is None


def test_scopes_hold_across_callbacks_on_a_java_thread(g):
    def build():
        with g.name_scope("outer"):
            jg.to_java(g).whileLoop([g.constant(0)], lambda _, v: v[0] < 1, lambda _, v: [v[0] + 1], "loop")

    thread = java_class("java.lang.Thread")(jg.jvm.machine.proxy("java.lang.Runnable", run=build))
    thread.start()
    thread.join()
    assert [op.name for op in g.operations()] == ["outer/Const", "outer/loop"]


def test_an_array_reaches_java_without_a_copy(pipeline):
    array = np.arange(4, dtype="float32")
    pipeline.keepTail(array)
    array[1] = 7
    pipeline.kept.put(2, 9.0)
    assert (pipeline.kept.isDirect(), pipeline.kept.get(0), array[3]) == (True, 7, 9)
    with pytest.raises(jg.InvalidArgumentError, match="float64 cannot be a FloatBuffer"):
        pipeline.keepTail(np.zeros(2))


def test_a_read_only_array_lives_just_as_long_as_javas_view(pipeline):
    array = np.arange(100_000, dtype="float32")
    array.flags.writeable = False
    alive = weakref.ref(array)
    pipeline.keepTail(array)
    del array
    for _ in range(3):
        collect()
    assert (alive() is not None, pipeline.kept.isReadOnly(), pipeline.kept.get(41)) == (True, True, 42)
    pipeline.kept = None
    assert any(collect() or alive() is None for _ in range(200))


def test_pinned_arrays_do_not_pile_up():
    alive = []
    for _ in range(40):
        array = np.empty(100 << 20, "uint8")
        alive.append(weakref.ref(array))
        jg.jvm.as_buffer(array)
    assert sum(each() is not None for each in alive) < 20


def test_awkward_arrays():
    columns = jg.jvm.as_buffer(np.arange(6, dtype=">i4").reshape(2, 3).T)
    assert (columns.isReadOnly(), columns.getInt(4)) == (True, 3)
    assert jg.jvm.as_buffer(np.ones(1, "bfloat16")).getShort(0) == 0x3F80
    assert jg.jvm.as_buffer(np.zeros(0)).capacity() == 0
    with pytest.raises(jg.ResourceExhaustedError, match="2 GiB"):
        jg.jvm.as_buffer(np.broadcast_to(np.uint8(0), [2**32 + 8]))
