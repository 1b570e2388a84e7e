package dev.jgraph.engine.runtime;

import static dev.jgraph.engine.runtime.ScalarCode.*;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.kernels.elementwise.ScalarFunctions;
import dev.jgraph.engine.runtime.Block.Step;
import dev.jgraph.engine.runtime.ScalarLoop.Port;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Translates a loop, with the loops and branches in it, to a {@link ScalarLoop}. */
final class ScalarCompiler {
  private static final Set<DType> TYPES =
      Set.of(DType.FLOAT32, DType.FLOAT64, DType.INT32, DType.INT64, DType.BOOL);
  private static final List<String> ARITHMETIC = List.of("add", "subtract", "multiply", "divide");
  private static final List<String> COMPARISONS = List.of("less", "less_equal", "equal");

  private static final class Unsuited extends Exception {
    private static final long serialVersionUID = 1;

    Unsuited() {
      super(null, null, false, false);
    }
  }

  private final List<Header.Value> values;
  private final Map<Integer, Integer> registers = new HashMap<>();
  private final List<Port> inputs = new ArrayList<>();
  private final List<int[]> code = new ArrayList<>();
  private final List<Object> functions = new ArrayList<>();

  /** Register 0 counts the outermost loop's trips, and register 1 stays zero. */
  private int count = 2;

  private ScalarCompiler(List<Header.Value> values) {
    this.values = values;
  }

  /** Null unless every value in the loop is a scalar, and every primitive one of numbers. */
  static ScalarLoop compile(Step loop, List<Header.Value> values) {
    ScalarCompiler compiler = new ScalarCompiler(values);
    try {
      compiler.loop(loop, 0);
    } catch (Unsuited | EngineException other) {
      return null;
    }
    return compiler.finished(loop.results);
  }

  private ScalarLoop finished(int[] results) {
    emit(END, 0, 0, 0);
    int[] flat = new int[4 * code.size()];
    for (int k = 0; k < code.size(); k++) {
      System.arraycopy(code.get(k), 0, flat, 4 * k, 4);
    }
    Port[] outputs = new Port[results.length];
    for (int k = 0; k < outputs.length; k++) {
      outputs[k] = new Port(results[k], registers.get(results[k]), values.get(results[k]).dtype);
    }
    return new ScalarLoop(flat, functions.toArray(), count, inputs.toArray(new Port[0]), outputs);
  }

  private static void require(boolean condition) throws Unsuited {
    if (!condition) {
      throw new Unsuited();
    }
  }

  private DType type(int slot) throws Unsuited {
    Header.Value value = values.get(slot);
    require(value.shape != null && value.shape.length == 0 && TYPES.contains(value.dtype));
    return value.dtype;
  }

  private int read(int slot) throws Unsuited {
    if (!registers.containsKey(slot)) {
      inputs.add(new Port(slot, write(slot), type(slot)));
    }
    return registers.get(slot);
  }

  private int write(int slot) throws Unsuited {
    type(slot);
    if (!registers.containsKey(slot)) {
      registers.put(slot, count++);
    }
    return registers.get(slot);
  }

  private int[] emit(int operation, int a, int b, int c) {
    code.add(new int[] {operation, a, b, c});
    functions.add(null);
    return code.get(code.size() - 1);
  }

  private void call(int operation, Object function, int a, int b, int c) throws Unsuited {
    require(function != null);
    emit(operation, a, b, c);
    functions.set(code.size() - 1, function);
  }

  private void landHere(int[] jump) {
    jump[3] = 4 * code.size();
  }

  /** All at once: through spare registers, if a target is also a later source. */
  private void move(int[] sources, int[] targets) throws Unsuited {
    int[] from = new int[sources.length];
    for (int k = 0; k < from.length; k++) {
      require(type(sources[k]) == type(targets[k]));
      from[k] = read(sources[k]);
      for (int earlier = 0; earlier < k; earlier++) {
        if (write(targets[earlier]) == from[k]) {
          emit(type(sources[k]).isFloating() ? MOVE : MOVE_LONG, from[k], 0, from[k] = count++);
        }
      }
    }
    for (int k = 0; k < from.length; k++) {
      emit(type(sources[k]).isFloating() ? MOVE : MOVE_LONG, from[k], 0, write(targets[k]));
    }
  }

  /** The variables stay in the registers of the loop's results. */
  private void loop(Step step, int counter) throws Unsuited {
    move(step.operands, step.results);
    for (Block block : step.blocks) {
      for (int k = 0; k < step.results.length; k++) {
        require(type(block.parameters()[k]) == type(step.results[k]));
        registers.put(block.parameters()[k], write(step.results[k]));
      }
    }
    int start = 4 * code.size(), condition = step.blocks[0].results()[0];
    block(step.blocks[0]);
    require(type(condition) == DType.BOOL);
    int[] exit = emit(UNLESS, read(condition), 1, 0);
    block(step.blocks[1]);
    move(step.blocks[1].results(), step.results);
    emit(REPEAT, counter, 0, start);
    landHere(exit);
  }

  private void branches(Step step) throws Unsuited {
    require(!type(step.operands[0]).isFloating());
    List<int[]> exits = new ArrayList<>();
    for (int k = 0; k < step.blocks.length; k++) {
      int[] next = k + 1 < step.blocks.length ? emit(UNLESS, read(step.operands[0]), k, 0) : null;
      block(step.blocks[k]);
      move(step.blocks[k].results(), step.results);
      if (next != null) {
        exits.add(emit(JUMP, 0, 0, 0));
        landHere(next);
      }
    }
    for (int[] exit : exits) {
      landHere(exit);
    }
  }

  private void block(Block block) throws Unsuited {
    for (Step step : block.steps()) {
      int[] in = step.operands;
      if (step.isLoop) {
        loop(step, count++);
      } else if (step.kernel == null) {
        branches(step);
      } else if (step.primitive.equals("check") && in.length > 0 && step.results.length == 0) {
        int[] holds = emit(UNLESS, read(in[0]), 0, 0);
        emit(FAIL, 0, 0, 0);
        landHere(holds);
      } else if (step.primitive.equals("select") && in.length == 3 && step.results.length == 1) {
        move(new int[] {in[2]}, step.results);
        int[] skip = emit(UNLESS, read(in[0]), 1, 0);
        move(new int[] {in[1]}, step.results);
        landHere(skip);
      } else {
        require(step.results.length == 1 && (in.length == 1 || in.length == 2));
        require(type(in[0]) == type(in[in.length - 1]));
        compute(step.primitive, in, type(in[0]), step.results[0]);
      }
    }
  }

  private void compute(String name, int[] in, DType from, int result) throws Unsuited {
    DType to = type(result);
    int a = read(in[0]), b = read(in[in.length - 1]), c = write(result);
    if (name.equals("cast") && in.length == 1) {
      cast(from, to, a, c);
      return;
    }
    if (COMPARISONS.contains(name) && in.length == 2 && to == DType.BOOL) {
      emit((from.isFloating() ? LESS : LESS_LONGS) + COMPARISONS.indexOf(name), a, b, c);
      return;
    }
    require(from == to);
    if (to == DType.INT32 && name.equals("add") && in.length == 2) {
      emit(ADD_INTS, a, b, c);
      return;
    }
    if (to.isFloating()) {
      onFloats(name, in.length, a, b, c);
    } else {
      onIntegers(name, to, in.length, a, b, c);
    }
    if (to == DType.FLOAT32 || to == DType.INT32) {
      emit(to == DType.FLOAT32 ? TO_FLOAT : TO_INT, c, 0, c);
    }
  }

  private void onFloats(String name, int arity, int a, int b, int c) throws Unsuited {
    if (arity == 2 && ARITHMETIC.contains(name)) {
      emit(ADD + ARITHMETIC.indexOf(name), a, b, c);
    } else if (arity == 2) {
      call(BINARY, ScalarFunctions.ofDoubles(name), a, b, c);
    } else if (name.equals("negate")) {
      emit(NEGATE, a, 0, c);
    } else {
      call(UNARY, ScalarFunctions.named(name), a, 0, c);
    }
  }

  private void onIntegers(String name, DType type, int arity, int a, int b, int c) throws Unsuited {
    require(type != DType.BOOL || name.startsWith("bit_"));
    if (arity == 2 && ARITHMETIC.contains(name) && !name.equals("divide")) {
      emit(ADD_LONGS + ARITHMETIC.indexOf(name), a, b, c);
    } else if (arity == 2) {
      call(BINARY_LONGS, ScalarFunctions.ofLongs(name, type), a, b, c);
    } else if (name.equals("negate")) {
      emit(SUBTRACT_LONGS, 1, a, c);
    } else {
      require(name.equals("bit_not") && type == DType.BOOL);
      emit(NOT, a, 0, c);
    }
  }

  private void cast(DType from, DType to, int a, int c) throws Unsuited {
    if (to == DType.BOOL) {
      emit(from.isFloating() ? EQUAL : EQUAL_LONGS, a, 1, c);
      emit(NOT, c, 0, c);
    } else if (from.isFloating()) {
      require(to.isFloating());
      emit(to == DType.FLOAT32 ? TO_FLOAT : MOVE, a, 0, c);
    } else if (to.isFloating()) {
      emit(to == DType.FLOAT32 ? LONG_TO_FLOAT : LONG_TO_DOUBLE, a, 0, c);
    } else {
      emit(to == DType.INT32 ? TO_INT : MOVE_LONG, a, 0, c);
    }
  }
}
