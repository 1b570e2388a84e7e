package dev.jgraph.engine.codegen;

import dev.jgraph.engine.core.DType;
import java.util.ArrayList;
import java.util.List;

/** Small loops for tests, whose access k is to array k. */
final class Loops {
  private Loops() {}

  static DType.Storage storage(Type type) {
    return DType.Storage.valueOf(type.name());
  }

  /** Array 0 gets the op of the following arrays. */
  static Loop elementwise(Op op, Type type) {
    Expression body = new Expression();
    Value x = body.load(type, 1, null);
    Value result = op.operandCount() == 1 ? x.apply(op) : x.apply(op, body.load(type, 2, null));
    List<Loop.Access> accesses = new ArrayList<>();
    for (int k = 0; k <= op.operandCount(); k++) {
      accesses.add(new Loop.Access(storage(type), Loop.Stride.ONE));
    }
    return new Loop(body, accesses, null, result);
  }

  /** The doubles of array 0 get the sums of the rows of array 1. */
  static Loop rowSums(Type type) {
    Expression body = new Expression();
    List<Loop.Access> accesses =
        List.of(
            new Loop.Access(DType.Storage.DOUBLE, Loop.Stride.ZERO),
            new Loop.Access(storage(type), Loop.Stride.ONE));
    return new Loop(body, accesses, Op.ADD, body.load(type, 1, null));
  }

  /** Runs one row, and returns whether it was all done. */
  static boolean run(LoopBody body, int from, int to, Object... arrays) {
    int[] layout = new int[LoopBody.LAYOUT_FIELDS * arrays.length];
    for (int k = 0; k < arrays.length; k++) {
      layout[LoopBody.LAYOUT_FIELDS * k] = k;
    }
    return body.run(arrays, layout, new int[arrays.length], 0, 1, from, to) == to;
  }
}
