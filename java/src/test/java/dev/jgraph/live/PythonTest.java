package dev.jgraph.live;

import static dev.jgraph.live.Nodes.all;
import static dev.jgraph.live.Nodes.apply;
import static dev.jgraph.live.Nodes.constant;
import static dev.jgraph.live.Nodes.placeholder;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jgraph.DataType;
import dev.jgraph.FunctionBuilder;
import dev.jgraph.Graph;
import dev.jgraph.Model;
import dev.jgraph.Output;
import dev.jgraph.Python;
import dev.jgraph.Session;
import dev.jgraph.Shape;
import dev.jgraph.Tensor;
import dev.jgraph.TensorFlowException;
import dev.jgraph.TensorFunction;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Calls the functions of java/src/test/python/parts.py. */
class PythonTest {
  private final Graph g = new Graph();
  private final Session session = new Session(g);

  @BeforeAll
  static void findTheModule() {
    Python.addModulePath(Path.of("java/src/test/python"));
  }

  @AfterEach
  void close() {
    g.close();
  }

  private Tensor<?> value(Output<?> output) {
    return session.runner().fetch(output).run().get(0);
  }

  @Test
  void pythonBuildsWithKeywordOptions() {
    Map<String, ?> options =
        Map.of(
            "factor",
            2.5,
            "names",
            List.of("a", "b"),
            "negate",
            true,
            "offset",
            Tensor.create(1f),
            "extra",
            Map.of("more", constant(g, 10f)));
    Output<?>[] ys = Python.build(g, "parts:scaled", all(constant(g, 2f)), options);
    assertEquals(g.operation("b").output(0), ys[1]);
    assertEquals(6, value(ys[1]).floatValue());
  }

  @Test
  void aPythonFailureArrivesMappedWithItsTracebackAndAddsNothing() {
    Map.of(
            "value",
            IllegalArgumentException.class,
            "index",
            IndexOutOfBoundsException.class,
            "missing",
            UnsupportedOperationException.class,
            "other",
            TensorFlowException.class)
        .forEach(
            (kind, type) -> {
              String message =
                  assertThrows(
                          type, () -> Python.build(g, "parts:failing", all(), Map.of("kind", kind)))
                      .getMessage();
              assertTrue(
                  message.matches(
                      "(?s)\\w+Error: on purpose\nTraceback.*parts.py\", line \\d+, in failing.*"),
                  message);
            });
    assertNull(g.operation("left_behind"));
    assertTrue(
        assertThrows(TensorFlowException.class, () -> Python.build(g, "absent.module:f"))
            .getMessage()
            .contains("addModulePath"));
    assertTrue(
        assertThrows(TensorFlowException.class, () -> Python.build(g, "parts:scale"))
            .getMessage()
            .contains("Did you mean 'scaled'"));
  }

  @Test
  void whatCannotReachPythonWholeIsRefused() {
    for (Number number : List.of(new BigDecimal("0.05"), BigInteger.TWO.pow(64))) {
      assertThrows(
          IllegalArgumentException.class,
          () -> Python.build(g, "absent:f", all(), Map.of("rate", number)));
    }
    assertThrows(NullPointerException.class, () -> Python.build(g, null));
    assertThrows(NullPointerException.class, () -> g.opBuilder("NoOp", "n").setAttr(null, 1));
    assertThrows(NullPointerException.class, () -> g.opBuilder("NoOp", "n").setDevice(null));
  }

  @Test
  void aFunctionsExceptionKeepsItsKind() {
    for (RuntimeException thrown :
        List.of(new IndexOutOfBoundsException(), new SecurityException())) {
      Output<?> y =
          node(
                  in -> {
                    throw thrown;
                  },
                  constant(g, 1f))
              .build("throwing")[0];
      assertSame(thrown, assertThrows(thrown.getClass(), () -> value(y)).getCause());
    }
  }

  @Test
  void oneLoopHasAPythonAndAJavaBuilder() {
    Output<?> y =
        g.whileLoop(
                all(constant(g, 3)),
                Python.builder("parts:below_100"),
                (b, in, out) -> out[0] = apply(b, "Add", in[0], in[0]),
                "mixed")[0];
    assertEquals(192, value(y).intValue());
  }

  @Test
  void aPythonCallableIsANodeThatCannotBeCompiled() {
    Output<?> x = placeholder(g, "x", DataType.FLOAT),
        y = Python.build(g, "parts:python_square", List.of(x))[0];
    List<Tensor<?>> results =
        session
            .runner()
            .feed(x, Tensor.create(3f))
            .fetch(y)
            .fetch(g.addGradients(y, all(x))[0])
            .run();
    assertEquals(List.of(9f, 6f), results.stream().map(Tensor::floatValue).toList());
    String message =
        assertThrows(
                IllegalArgumentException.class,
                () -> session.runner().feed(x, Tensor.create(-3f)).fetch(y).run())
            .getMessage();
    assertTrue(
        message.matches("(?s)Node 'py_function'.*ValueError: negative.*in square.*"), message);
    assertTrue(
        assertThrows(
                UnsupportedOperationException.class,
                () -> g.compile(Map.of("x", x), Map.of("y", y)))
            .getMessage()
            .contains("a Python callable"));
  }

  private FunctionBuilder node(TensorFunction function, Output<?> input) {
    return g.functionBuilder(function).addInput(input).addOutput(DataType.FLOAT, Shape.scalar());
  }

  @Test
  void aLambdaRunsEveryTimeAndCannotBeCompiled() {
    AtomicInteger calls = new AtomicInteger();
    Output<?> x = constant(g, 1f);
    Output<?> counted =
        node(in -> List.of(Tensor.create((float) calls.incrementAndGet())), x).build("count")[0];
    assertEquals(
        List.of(1f, 2f), List.of(value(counted).floatValue(), value(counted).floatValue()));
    assertThrows(
        UnsupportedOperationException.class, () -> g.compile(Map.of(), Map.of("y", counted)));
    assertThrows(UnsupportedOperationException.class, () -> g.addGradients(counted, all(x)));
  }

  @Test
  void aFunctionsFaultsAreNamed() {
    Output<?> x = constant(g, 1f);
    RuntimeException mine = new IllegalStateException("mine");
    Output<?> throwing =
        node(
                in -> {
                  throw mine;
                },
                x)
            .build("throwing")[0];
    assertSame(mine, assertThrows(IllegalStateException.class, () -> value(throwing)).getCause());
    for (Object wrong : List.of(1.0, new float[2])) {
      Output<?> misfit = node(in -> List.of(Tensor.create(wrong)), x).build("misfit")[0];
      assertTrue(
          assertThrows(IllegalArgumentException.class, () -> value(misfit))
              .getMessage()
              .startsWith("Node 'misfit"));
    }
  }

  @Test
  void aNamedFunctionWorksInAModel() {
    Output<?> x = placeholder(g, "x", DataType.FLOAT);
    Output<?> y = node(new Doubler(), x).gradient(new Doubler()).pure().build("twice")[0];
    Map<String, Output<?>> outputs =
        Map.of(
            "y",
            Python.build(g, "parts:named_doubler", y)[0],
            "slope",
            g.addGradients(y, all(x))[0]);
    Map<String, Tensor<?>> results =
        g.compile(Map.of("x", x), outputs).run(Map.of("x", Tensor.create(3f)));
    assertEquals(
        List.of(12f, 2f),
        List.of(results.get("y").floatValue(), results.get("slope").floatValue()));
  }

  @Test
  void aCompiledSessionKeepsItsState() {
    Output<?> count = Python.build(g, "parts:counter")[0];
    value(count);
    Model model = session.compile(Map.of(), Map.of("count", count));
    assertEquals(2, model.run(Map.of()).get("count").intValue());
    assertEquals(
        1, g.compile(Map.of(), Map.of("count", count)).run(Map.of()).get("count").intValue());
  }

  @Test
  void eightThreadsRunWithoutPythonWhileItIsBusy() throws Exception {
    Output<?> x = placeholder(g, "x", DataType.INT32), y = apply(g, "Mul", x, x);
    session.runner().feed(x, Tensor.create(0)).fetch(y).run();
    Python.build(g, "parts:count_calls");
    CompletableFuture<?> busy =
        CompletableFuture.runAsync(
            () -> Python.build(g, "parts:hold_the_gil", all(), Map.of("seconds", 0.5)));
    ExecutorService threads = Executors.newFixedThreadPool(8);
    List<Future<?>> runs = new ArrayList<>();
    for (int thread = 0; thread < 8; thread++) {
      runs.add(
          threads.submit(
              () -> {
                for (int k = 0; k < 1000 || !busy.isDone(); k++) {
                  assertEquals(
                      k * k,
                      session.runner().feed(x, Tensor.create(k)).fetch(y).run().get(0).intValue());
                }
              }));
    }
    for (Future<?> run : runs) {
      run.get();
    }
    threads.shutdown();
    busy.get();
    assertEquals(
        2,
        value(Python.build(g, "parts:calls_counted")[0]).intValue(),
        "only count_calls and hold_the_gil");
  }

  /**
   * Java's heap in kilobytes, the graphs that Python holds for Java, and Python's allocated blocks.
   */
  private long[] memory() throws InterruptedException {
    System.gc();
    Thread.sleep(50);
    new Graph().close();
    int[] python = value(Python.build(g, "parts:memory")[0]).toIntArray();
    System.gc();
    return new long[] {
      (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) / 1024,
      python[0],
      python[1]
    };
  }

  @Test
  void aHundredThousandGraphsLeaveNothing() throws InterruptedException {
    long[] before = null;
    for (int k = 0; k < 101_000; k++) {
      before = k == 1000 ? memory() : before;
      Graph graph = new Graph();
      if (k % 100 == 0) {
        constant(graph, new float[1000]);
      }
      if (k % 1000 != 0) {
        graph.close();
      }
    }
    long[] after = memory();
    assertEquals(1, after[1], "only this test's own graph");
    assertTrue(
        after[0] - before[0] < 3000, "Java's heap grew by " + (after[0] - before[0]) + " kB");
    assertTrue(
        after[2] - before[2] < 3000, "Python's heap grew by " + (after[2] - before[2]) + " blocks");
  }
}
