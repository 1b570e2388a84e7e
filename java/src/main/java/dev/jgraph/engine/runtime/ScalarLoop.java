package dev.jgraph.engine.runtime;

import static dev.jgraph.engine.runtime.ScalarCode.*;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import java.lang.invoke.MethodHandle;

/** A loop over scalars, as {@link ScalarCode}, which allocates nothing on a trip. */
final class ScalarLoop {
  /** A slot of the run, and its register. */
  record Port(int slot, int register, DType dtype) {}

  private static final int TRIPS_BETWEEN_POLLS = 1 << 12;

  /** Interpreting this many takes about as long as making the method handles does. */
  private static final int HOT_TRIPS = 1 << 20;

  private final int[] code;
  private final Object[] functions;
  private final int registers;
  private final Port[] inputs;
  private final Port[] outputs;

  /** Threads may lose each other's counts. */
  private int interpreted;

  private volatile MethodHandle[] compiled;

  ScalarLoop(int[] code, Object[] functions, int registers, Port[] inputs, Port[] outputs) {
    this.code = code;
    this.functions = functions;
    this.registers = registers;
    this.inputs = inputs;
    this.outputs = outputs;
  }

  /**
   * Returns false, having changed nothing, if an operand is not as declared or an instruction
   * fails. The general loop then runs, and reports it.
   */
  boolean run(Object[] values, Run run, Block.Step step) {
    double[] reals = new double[registers];
    long[] integers = new long[registers];
    for (Port port : inputs) {
      if (!(values[port.slot] instanceof NdArray x && x.dtype == port.dtype && x.rank() == 0)) {
        return false;
      }
      if (x.dtype.isFloating()) {
        reals[port.register] = x.toDoubles()[0];
      } else {
        integers[port.register] = x.longAt(0);
      }
    }
    for (int at = 0; code[at] != END; ) {
      try {
        at = execute(at, reals, integers);
      } catch (EngineException failure) {
        return false;
      }
      run.poll(step, integers[0]);
    }
    for (Port port : outputs) {
      values[port.slot] =
          port.dtype.isFloating()
              ? NdArray.ofDoubles(port.dtype, Shapes.SCALAR, new double[] {reals[port.register]})
              : NdArray.ofLongs(port.dtype, Shapes.SCALAR, new long[] {integers[port.register]});
    }
    return true;
  }

  /** Runs for some trips, and returns where it stopped. */
  private int execute(int at, double[] x, long[] n) {
    int[] code = this.code;
    MethodHandle[] fast = compiled;
    int trips = 0;
    for (; code[at] != END && trips < TRIPS_BETWEEN_POLLS; at += 4) {
      int operation = code[at], a = code[at + 1], b = code[at + 2], c = code[at + 3];
      if (operation < ADD_INTS) {
        real(operation, a, b, c, x, n);
      } else if (operation < LESS) {
        integer(operation, a, b, c, x, n);
      } else if (operation < UNARY) {
        comparison(operation, a, b, c, x, n);
      } else if (operation < JUMP) {
        call(functions[at / 4], operation, a, b, c, x, n);
      } else if (operation == REPEAT) {
        int made = 1 + (fast == null ? 0 : repeat(fast[at / 4], a, x, n));
        n[a]++;
        trips += made;
        at = c - 4;
      } else if (operation == FAIL) {
        fail(x, n);
      } else if (operation == JUMP || !holds(a, b, x, n)) {
        at = c - 4;
      }
    }
    if (fast == null && (interpreted += trips) > HOT_TRIPS) {
      compiled = ScalarTrips.of(code, functions);
    }
    return at;
  }

  /** Returns how many trips it made. The condition has no effects, so it may be tested again. */
  private static int repeat(MethodHandle trip, int counter, double[] x, long[] n) {
    int made = 0;
    while (trip != null && made < TRIPS_BETWEEN_POLLS && ScalarTrips.made(trip, x, n)) {
      made++;
    }
    n[counter] += made;
    return made;
  }
}
