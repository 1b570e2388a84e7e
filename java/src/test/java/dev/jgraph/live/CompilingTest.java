package dev.jgraph.live;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.jgraph.Graph;
import dev.jgraph.Model;
import dev.jgraph.Operand;
import dev.jgraph.Operation;
import dev.jgraph.Session;
import dev.jgraph.Signature;
import dev.jgraph.Tensor;
import dev.jgraph.op.Ops;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CompilingTest {
  private static final Map<String, Tensor<?>> THREE = Map.of("x", Tensor.create(3f));

  private final Graph g = new Graph();
  private final Ops tf = Ops.create(g);
  private final Operand<Float> x = tf.placeholder(Float.class);

  @AfterEach
  void close() {
    g.close();
  }

  @Test
  void signaturesBecomeEntryPoints() {
    Signature square = Signature.builder().input("x", x).output("y", tf.math.square(x)).build();
    Signature negate =
        Signature.builder("negate").input("x", x).output("y", tf.math.neg(x)).build();
    Model model = g.compile(List.of(square, negate), Map.of("version", "7"));
    assertEquals(9, model.run(THREE).get("y").floatValue());
    assertEquals(-3, model.run("negate", THREE).get("y").floatValue());
    assertEquals(Map.of("version", "7"), model.metadata());
    assertThrows(IllegalArgumentException.class, () -> g.compile(square, square));
    assertThrows(IllegalArgumentException.class, () -> g.compile());
    assertThrows(
        IllegalArgumentException.class, () -> Signature.builder().input("x", x).input("x", x));
    try (Graph other = new Graph()) {
      Ops.create(other).placeholder(Float.class);
      assertThrows(
          IllegalArgumentException.class,
          () -> other.compile(Signature.builder().input("x", x).output("y", x).build()));
    }
  }

  @Test
  void targetsRunEachTime() {
    List<Operation> targets = List.of(tf.math.checkNumerics(x, "guard").op());
    try (Session session = new Session(g)) {
      Model model = session.compile(Map.of("x", x), Map.of("y", tf.math.neg(x)), targets, Map.of());
      assertEquals(-3, model.run(THREE).get("y").floatValue());
      Map<String, Tensor<?>> nan = Map.of("x", Tensor.create(Float.NaN));
      assertThrows(IllegalArgumentException.class, () -> model.run(nan));
    }
  }
}
