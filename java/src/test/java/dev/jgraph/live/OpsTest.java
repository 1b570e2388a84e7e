package dev.jgraph.live;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jgraph.Graph;
import dev.jgraph.Model;
import dev.jgraph.Operand;
import dev.jgraph.Output;
import dev.jgraph.Session;
import dev.jgraph.Shape;
import dev.jgraph.Tensor;
import dev.jgraph.TensorFlow;
import dev.jgraph.TensorFlowException;
import dev.jgraph.Tensors;
import dev.jgraph.op.Ops;
import dev.jgraph.op.core.Gradients;
import dev.jgraph.op.core.Placeholder;
import dev.jgraph.op.core.Split;
import dev.jgraph.op.core.Variable;
import dev.jgraph.op.linalg.MatMul;
import dev.jgraph.op.math.ArgMax;
import dev.jgraph.op.nn.TopK;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Programs as they are written for TensorFlow Java 1.15, and what jgraph adds to them. */
class OpsTest {
  private final Graph g = new Graph();
  private final Ops tf = Ops.create(g);
  private final Session session = new Session(g);

  @AfterEach
  void close() {
    g.close();
  }

  private Tensor<?> value(Operand<?> operand) {
    return session.runner().fetch(operand).run().get(0);
  }

  @Test
  void typedOpsWithOptionsListsAndDefaults() {
    Operand<Float> rows = tf.constant(new float[][] {{1, 5}, {3, 2}});
    assertArrayEquals(
        new float[] {10, 11, 11, 29},
        value(tf.linalg.matMul(rows, rows, MatMul.transposeA(true))).toFloatArray());
    ArgMax<Long> best = tf.math.argMax(rows, tf.constant(1));
    assertArrayEquals(new long[] {1, 0}, value(best).toLongArray());
    Split<Float> columns = tf.split(tf.constant(1), rows, 2L);
    assertArrayEquals(
        new float[] {1, 3, 5, 2}, value(tf.concat(columns, tf.constant(0))).toFloatArray());
    TopK<Float> top = tf.nn.topK(rows, tf.constant(1));
    assertArrayEquals(new int[] {1, 0}, value(top.indices()).toIntArray());
    Operand<Float> image = tf.reshape(rows, tf.constant(new int[] {1, 2, 2, 1}));
    List<Long> ones = Arrays.asList(1L, 1L, 1L, 1L);
    assertArrayEquals(
        new float[] {39},
        value(
                tf.nn.conv2d(
                    image, tf.reshape(rows, tf.constant(new int[] {2, 2, 1, 1})), ones, "VALID"))
            .toFloatArray());
    assertArrayEquals(
        new double[2], value(tf.zeros(tf.constant(new long[] {2}), Double.class)).toDoubleArray());
    assertEquals(3, value(tf.dtypes.cast(tf.constant(3.7), Integer.class)).intValue());
  }

  @Test
  void opsOnRecordsSequencesSetsAndTables() {
    var fields =
        tf.io.decodeCsv(tf.constant("1.5,"), List.of(tf.constant(new float[0]), tf.constant(7)));
    assertEquals(7, value(fields.output().get(1)).intValue());
    var logits = tf.constant(new float[][][] {{{0, 9, 0}}, {{0, 0, 9}}, {{9, 0, 0}}});
    var paths = tf.nn.ctcBeamSearchDecoder(logits, tf.constant(new int[] {3}), 4L, 1L);
    assertArrayEquals(new long[] {1, 0}, value(paths.decodedValues().get(0)).toLongArray());
    var common =
        tf.sparse.denseToDenseSetOperation(
            tf.constant(new int[][] {{1, 2}}), tf.constant(new int[][] {{2, 3}}), "intersection");
    assertArrayEquals(new int[] {2}, value(common.resultValues()).toIntArray());
    var table = tf.mutableDenseHashTable(tf.constant(-1L), tf.constant(-2L), Float.class);
    var key = tf.constant(new long[] {5});
    session
        .runner()
        .addTarget(tf.lookupTableInsert(table, key, tf.constant(new float[] {2})).op())
        .run();
    assertArrayEquals(
        new float[] {2}, value(tf.lookupTableFind(table, key, tf.constant(0f))).toFloatArray());
  }

  @Test
  void scopesName() {
    Ops inner = tf.withSubScope("layer");
    List<Operand<?>> ops =
        List.of(
            inner.constant(1),
            inner.constant(1),
            tf.withSubScope("layer").withName("c").constant(1),
            Ops.create(g).withSubScope("layer").constant(1));
    assertEquals(
        List.of("layer/Const", "layer/Const_1", "layer_1/c", "layer/Const_2"),
        ops.stream().map(op -> op.asOutput().op().name()).toList());
    assertThrows(IllegalArgumentException.class, () -> tf.withName("a b"));
  }

  @Test
  void trainsAndShipsTheResult() {
    Placeholder<Float> x = tf.placeholder(Float.class, Placeholder.shape(Shape.scalar()));
    Variable<Float> w = tf.variable(Shape.scalar(), Float.class);
    Operand<Float> y = tf.math.mul(x, w);
    Gradients gradients =
        tf.gradients(tf.math.square(tf.math.sub(y, tf.constant(6f))), Arrays.asList(w));
    Operand<Float> step =
        tf.train.applyGradientDescent(w, tf.constant(0.1f), gradients.<Float>dy(0));
    session.runner().addTarget(tf.assign(w, tf.constant(0f))).run();
    for (int k = 0; k < 30; k++) {
      session.runner().feed(x, Tensors.create(2f)).addTarget(step).run();
    }
    try (Model model = session.compile(Map.of("x", x), Map.of("y", y))) {
      assertEquals(30, model.run(Map.of("x", Tensors.create(10f))).get("y").floatValue(), 1e-4);
    }
    assertThrows(IllegalStateException.class, () -> g.compile(Map.of("x", x), Map.of("y", y)));
    Operand<Float> after =
        tf.withControlDependencies(List.of(tf.assign(w, tf.constant(5f)))).identity(w);
    assertEquals(5, value(after).floatValue());
  }

  @Test
  void condRunsOneBranch() {
    Placeholder<Integer> x = tf.placeholder(Integer.class, Placeholder.shape(Shape.scalar()));
    Output<?> y =
        g.cond(
                tf.math.equal(x, tf.constant(0)),
                branch -> Nodes.all(x.output()),
                branch -> Nodes.all(Ops.create(branch).math.div(tf.constant(12), x).z()),
                "safe")[0];
    Model model = g.compile(Map.of("x", x), Map.of("y", y));
    assertEquals(0, model.run(Map.of("x", Tensors.create(0))).get("y").intValue());
    assertEquals(4, model.run(Map.of("x", Tensors.create(3))).get("y").intValue());
  }

  @Test
  void serializedOptionsSetATimeout() {
    Graph.WhileSubgraphBuilder same = (b, in, out) -> out[0] = in[0];
    Output<?> endless =
        g.whileLoop(
                Nodes.all(tf.constant(true).asOutput()),
                same,
                (b, in, out) -> out[0] = Nodes.apply(b, "LogicalOr", in[0], in[0]),
                "endless")[0];
    byte[] twentyMillis = {2 << 3, 20}, oneThreadAndTwentyMillis = {2 << 3, 1, 11 << 3, 20};
    assertThrows(
        TensorFlowException.class,
        () -> session.runner().setOptions(twentyMillis).fetch(endless).runAndFetchMetadata());
    assertThrows(
        TensorFlowException.class,
        () -> new Session(g, oneThreadAndTwentyMillis).runner().fetch(endless).run());
    assertThrows(IllegalArgumentException.class, () -> new Session(g, new byte[] {10, 5}));
  }

  @Test
  void theRuntimeDescribesItself() {
    assertTrue(TensorFlow.version().matches("\\d+\\.\\d+\\.\\d+"));
    assertTrue(
        new String(TensorFlow.registeredOpList(), StandardCharsets.ISO_8859_1)
            .contains("transpose_a"));
  }
}
