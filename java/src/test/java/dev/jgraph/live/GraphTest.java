package dev.jgraph.live;

import static dev.jgraph.live.Nodes.all;
import static dev.jgraph.live.Nodes.apply;
import static dev.jgraph.live.Nodes.builder;
import static dev.jgraph.live.Nodes.constant;
import static dev.jgraph.live.Nodes.names;
import static dev.jgraph.live.Nodes.placeholder;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jgraph.DataType;
import dev.jgraph.Graph;
import dev.jgraph.Operation;
import dev.jgraph.OperationBuilder;
import dev.jgraph.Output;
import dev.jgraph.Session;
import dev.jgraph.Shape;
import dev.jgraph.Tensor;
import dev.jgraph.TensorFlowException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class GraphTest {
  private final Graph g = new Graph();
  private final Session session = new Session(g);

  @AfterEach
  void close() {
    session.close();
    g.close();
  }

  private Tensor<?> value(Output<?> output) {
    return session.runner().fetch(output).run().get(0);
  }

  private Output<?>[] repeat(
      Graph graph, Output<?> count, Output<?> start, Graph.WhileSubgraphBuilder step) {
    return graph.whileLoop(
        all(start, constant(graph, 0)),
        (c, in, out) -> out[0] = apply(c, "Less", in[1], count),
        (b, in, out) -> {
          step.buildSubgraph(b, in, out);
          out[1] = apply(b, "Add", in[1], constant(b, 1));
        },
        "loop");
  }

  @Test
  void optimizingAndTransformingGiveNewGraphs() {
    Output<?> x = placeholder(g, "x", DataType.FLOAT);
    Output<?> sum = apply(g, "Add", constant(g, 1f), constant(g, 2f));
    g.opBuilder("Mul", "y").addInput(x).addInput(sum).build();
    List<String> before = names(g);
    List<String> feeds = List.of("x");
    List<String> fetches = List.of("y");
    for (Graph small :
        List.of(g.optimize(feeds, fetches), g.transform("fold_constants", feeds, fetches))) {
      try (small;
          Session other = new Session(small)) {
        assertEquals(3, names(small).size());
        assertEquals(
            6f, other.runner().feed("x", Tensor.create(2f)).fetch("y").run().get(0).floatValue());
      }
    }
    assertEquals(
        before, names(g.optimize(feeds, fetches, "constant_folding: OFF".getBytes(UTF_8))));
    assertEquals(before, names(g));
    Executable misspelt = () -> g.transform("fold_constant", feeds, fetches);
    assertTrue(
        assertThrows(RuntimeException.class, misspelt).getMessage().contains("'fold_constants'"));
  }

  @Test
  void operationsDescribeThemselves() {
    Output<?> x =
        g.opBuilder("Placeholder", "x")
            .setAttr("dtype", DataType.FLOAT)
            .setAttr("shape", Shape.make(-1, 6))
            .build()
            .output(0);
    Operation split =
        g.opBuilder("Split", "split")
            .addInput(constant(g, 1))
            .addInput(x)
            .setAttr("num_split", 3)
            .build();
    assertEquals(split, g.operation("split"));
    assertNull(g.operation("absent"));
    assertEquals("<Split 'split'>", split.toString());
    assertEquals(
        "<Split 'split:2' shape=[?, 2] dtype=FLOAT>", split.outputList(1, 2)[1].toString());
    assertEquals(
        List.of(3, 3, 1),
        List.of(
            split.numOutputs(), split.outputListLength("output"), split.inputListLength("value")));
    assertThrows(IllegalArgumentException.class, () -> split.outputListLength("other"));
    assertThrows(IndexOutOfBoundsException.class, () -> split.output(3).dataType());
  }

  @Test
  void everyKindOfAttribute() {
    Output<?> image = constant(g, new float[][][][] {{{{1}, {-4}}}});
    Output<?> pooled =
        builder(g, "AvgPool")
            .addInput(image)
            .setAttr("ksize", new long[] {1, 1, 2, 1})
            .setAttr("strides", new long[] {1, 1, 1, 1})
            .setAttr("padding", "VALID")
            .setDevice("/cpu:0")
            .build()
            .output(0);
    Output<?> leaky =
        builder(g, "LeakyRelu").addInput(pooled).setAttr("alpha", 0.5f).build().output(0);
    Output<?> total =
        builder(g, "Sum")
            .addInput(leaky)
            .addInput(constant(g, new int[] {0, 1, 2, 3}))
            .setAttr("keep_dims", false)
            .build()
            .output(0);
    assertEquals(-0.75f, value(total).floatValue());
  }

  @Test
  void badOperationsAreRefused() {
    Output<?> x = placeholder(g, "x", DataType.FLOAT), count = constant(g, 1);
    assertTrue(
        assertThrows(IllegalArgumentException.class, () -> apply(g, "Add", x, count))
            .getMessage()
            .contains("must be float32"));
    assertThrows(IllegalArgumentException.class, () -> placeholder(g, "x", DataType.FLOAT));
    OperationBuilder builder = builder(g, "NoOp");
    builder.build();
    assertThrows(IllegalStateException.class, () -> builder.setDevice(""));
    try (Graph other = new Graph()) {
      assertThrows(IllegalArgumentException.class, () -> apply(other, "Neg", x));
    }
    assertEquals(3, names(g).size());
  }

  @Test
  void importAndExport() {
    g.opBuilder("Neg", "y").addInput(placeholder(g, "x", DataType.INT32)).build();
    byte[] graphDef = g.toGraphDef();
    g.importGraphDef(graphDef, "copy");
    assertThrows(IllegalArgumentException.class, () -> g.importGraphDef(graphDef));
    assertThrows(IllegalArgumentException.class, () -> g.importGraphDef(new byte[] {10, 99, 1}));
    assertEquals(List.of("x", "y", "copy/x", "copy/y"), names(g));
    assertEquals(
        -3,
        session
            .runner()
            .feed("copy/x", Tensor.create(3))
            .fetch("copy/y", 0)
            .run()
            .get(0)
            .intValue());
    assertThrows(IllegalArgumentException.class, () -> session.runner().fetch("absent").run());
    assertThrows(
        IllegalArgumentException.class,
        () -> session.runner().feed("x", Tensor.create(3f)).fetch("y").run());
  }

  @Test
  void theGradientOfAConcat() {
    Output<?> a = constant(g, new float[2]), b = constant(g, new float[1]);
    Output<?> joined =
        builder(g, "ConcatV2").addInputList(all(a, b)).addInput(constant(g, 0)).build().output(0);
    Output<?> y =
        apply(
            g, "Sum", apply(g, "Mul", joined, constant(g, new float[] {1, 2, 3})), constant(g, 0));
    Output<?>[] gradients = g.addGradients(y, all(a, b));
    assertArrayEquals(new float[] {1, 2}, value(gradients[0]).copyTo(new float[2]));
    assertArrayEquals(new float[] {3}, value(gradients[1]).copyTo(new float[1]));
  }

  @Test
  void gradientPrefixesAndWeights() {
    Output<?> x = constant(g, 3f), y = apply(g, "Square", x);
    assertTrue(g.addGradients(y, all(x))[0].op().name().startsWith("gradients/"));
    assertTrue(g.addGradients(y, all(x))[0].op().name().startsWith("gradients_1/"));
    assertEquals(
        60f, value(g.addGradients("mine", all(y), all(x), all(constant(g, 10f)))[0]).floatValue());
    assertThrows(
        IllegalArgumentException.class, () -> g.addGradients("mine", all(y), all(x), null));
    assertThrows(
        IllegalArgumentException.class, () -> g.addGradients(null, all(y), all(x), all(x, x)));
  }

  @Test
  void nestedLoopsUseOuterTensorsAndDifferentiate() {
    Output<?> x = constant(g, 2.0), two = constant(g, 2);
    Output<?> y =
        repeat(
            g,
            two,
            x,
            (outer, in, out) ->
                out[0] =
                    repeat(
                        outer,
                        two,
                        in[0],
                        (inner, values, next) -> next[0] = apply(inner, "Mul", values[0], x))[0])[
            0];
    assertEquals(32, value(y).doubleValue());
    assertEquals(80, value(g.addGradients(y, all(x))[0]).doubleValue());
  }

  @Test
  void aBuildersExceptionArrivesAsItselfAndAddsNothing() {
    Output<?>[] start = all(constant(g, true));
    List<String> before = names(g);
    RuntimeException mine = new ArithmeticException();
    Graph.WhileSubgraphBuilder failing =
        (b, in, out) -> {
          constant(g, 1);
          throw mine;
        };
    assertSame(
        mine,
        assertThrows(
            ArithmeticException.class,
            () -> g.whileLoop(start, (c, in, out) -> out[0] = in[0], failing, "loop")));
    assertThrows(
        NullPointerException.class, () -> g.whileLoop(start, (c, in, out) -> {}, failing, "loop"));
    assertEquals(before, names(g));
  }

  @Test
  void aTimeoutAndANaNAreReported() {
    Graph.WhileSubgraphBuilder same = (b, in, out) -> out[0] = in[0];
    Output<?> endless = g.whileLoop(all(constant(g, true)), same, same, "endless")[0];
    Output<?> count = repeat(g, constant(g, Integer.MAX_VALUE), endless, same)[1];
    assertThrows(
        TensorFlowException.class,
        () -> session.runner().fetch(count).timeout(Duration.ofMillis(20)).run());
    g.opBuilder("Log", "culprit").addInput(constant(g, -1f)).build();
    Executable checked = () -> session.runner().fetch("culprit").checkNumerics(true).run();
    assertTrue(
        assertThrows(IllegalArgumentException.class, checked)
            .getMessage()
            .startsWith("Node 'culprit' (Log"));
  }

  @Test
  void anyStringsCrossUnchanged() {
    byte[][] strings = {new byte[200], {-1, 0, -2}, {}};
    Output<?> stored = constant(g, strings);
    assertArrayEquals(strings, value(stored).copyTo(new byte[3][]));
  }

  @Test
  void threadsBuildAndRunTogether() {
    Output<?> three = constant(g, 3);
    IntStream.range(0, 16)
        .parallel()
        .forEach(
            k ->
                assertEquals(
                    8 * k,
                    value(
                            repeat(
                                g,
                                three,
                                constant(g, k),
                                (b, in, out) -> out[0] = apply(b, "Add", in[0], in[0]))[0])
                        .intValue()));
  }

  @Test
  void closing() {
    Output<?> one = constant(g, 1);
    value(one);
    g.close();
    assertEquals(1, value(one).intValue());
    for (Executable use :
        List.<Executable>of(
            one.op()::name, g::toGraphDef, () -> g.opBuilder("NoOp", "x"), () -> new Session(g))) {
      assertTrue(
          assertThrows(IllegalStateException.class, use)
              .getMessage()
              .startsWith("close() has been called on the Graph"));
    }
    session.close();
    assertThrows(IllegalStateException.class, () -> value(one));
  }
}
