package dev.jgraph.engine.codegen;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jgraph.engine.core.DType;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.util.CheckClassAdapter;

class ClassWriterTest {
  /** What ASM finds wrong with a class's structure and data flow. */
  private static String faults(LoopEmitter emitter) {
    StringWriter report = new StringWriter();
    CheckClassAdapter.verify(new ClassReader(emitter.classFile()), false, new PrintWriter(report));
    return report.toString();
  }

  @Test
  void asmAcceptsTheCodeOfEveryOp() {
    int vectorLoops = 0;
    for (Op op : Op.values()) {
      boolean isOfPrimitive =
          op.isFunction() || op.opcode != 0 || op == Op.MAXIMUM || op == Op.SQRT;
      for (Type type : List.of(Type.INT, Type.LONG, Type.FLOAT, Type.DOUBLE)) {
        if (isOfPrimitive && op.takes(type)) {
          Loop loop = Loops.elementwise(op, type);
          assertEquals("", faults(new ScalarEmitter(loop, 1)), op + " " + type);
          if (loop.lanes() > 1) {
            assertEquals(
                "", faults(new VectorEmitter(loop, CompiledLoop.ANY_VECTORS)), op + " " + type);
            vectorLoops++;
          }
        }
      }
    }
    assertTrue(vectorLoops > 40);
  }

  @Test
  void asmNoticesCodeThatIsWrong() {
    Expression body = new Expression();
    List<Loop.Access> floats = List.of(new Loop.Access(DType.Storage.FLOAT, Loop.Stride.ONE));
    Loop storesAnInt = new Loop(body, floats, null, body.integer(Type.INT, 1));
    assertTrue(faults(new ScalarEmitter(storesAnInt, 1)).contains("AnalyzerException"));
  }

  @Test
  void aCarriedLoopWithMoreThan255LocalsStopsBeforeTheTripThatExits() {
    Expression body = new Expression();
    Value x = body.load(Type.LONG, 0, null), next = x;
    for (int k = 0; k < 200; k++) {
      next = next.apply(Op.ADD, 1);
    }
    body.exitUnless(next.apply(Op.LESS, 1000));
    Loop loop =
        new Loop(
            body, List.of(new Loop.Access(DType.Storage.LONG, Loop.Stride.CARRIED)), null, next);
    assertEquals("", faults(new ScalarEmitter(loop, 1)));
    long[] variable = {0};
    assertEquals(
        4, CompiledLoop.of(loop).runTrips(new Object[] {variable}, new int[3], new int[1], 99));
    assertEquals(800, variable[0]);
  }

  @Test
  void scalarCodeSumsInTheOrderOfVectorCode() {
    Loop loop = Loops.rowSums(Type.FLOAT);
    assertEquals(
        "",
        faults(new VectorEmitter(loop, CompiledLoop.ANY_VECTORS))
            + faults(new ScalarEmitter(loop, loop.lanes())));
    float[] terms = new float[512];
    Random random = new Random(0);
    for (int k = 0; k < terms.length; k++) {
      terms[k] = (float) Math.scalb(random.nextGaussian(), random.nextInt(20));
    }
    double[] scalar = {0}, vector = {0}, inOrder = {0};
    Loops.run(new ScalarEmitter(loop, loop.lanes()).instantiate(), 0, 512, scalar, terms);
    Loops.run(
        new VectorEmitter(loop, CompiledLoop.ANY_VECTORS).instantiate(), 0, 512, vector, terms);
    Loops.run(new ScalarEmitter(loop, 1).instantiate(), 0, 512, inOrder, terms);
    assertArrayEquals(scalar, vector);
    assertTrue(scalar[0] != inOrder[0]);
  }

  @Test
  void aGeneratedClassCanBeUnloaded() {
    WeakReference<Class<?>> type =
        new WeakReference<>(
            new ScalarEmitter(Loops.rowSums(Type.DOUBLE), 1).instantiate().getClass());
    for (int tries = 0; tries < 20 && !type.refersTo(null); tries++) {
      System.gc();
    }
    assertNull(type.get());
  }
}
