package dev.jgraph.engine.codegen;

import dev.jgraph.engine.core.BoundedCache;

/**
 * The code of one {@link Loop}, which every model in the process shares. It starts as scalar code.
 * Once it has done enough work, {@link VectorWarmer} prepares vector code, which then takes over.
 * Both give the same bits.
 */
public final class CompiledLoop {
  /**
   * The cache forgets its oldest loops, whose classes go when the last plan that uses them does.
   */
  private static final BoundedCache<Loop, CompiledLoop> CACHE = new BoundedCache<>(1024);

  /** In scalar operations, and about a millisecond's worth. Less would not repay the JIT. */
  private static final long WORK_BEFORE_VECTORS = 2_000_000;

  /** For tests: vector code runs from the first call on, however slowly. */
  private static final boolean VECTORS_AT_ONCE = Boolean.getBoolean("jgraph.vectors_at_once");

  /** How many columns its vector code does at once, or one if it has no such code. */
  public final int lanes;

  /** About how many operations it does for each element. */
  public final int cost;

  final Loop loop;

  /** Does any number of columns, in order. */
  private final LoopBody scalar;

  /** Does whole vectors of columns. It is scalar code until the warmer replaces it. */
  private volatile LoopBody wide;

  /** Threads may lose each other's counts. */
  private long work;

  private CompiledLoop(Loop loop) {
    this.loop = loop;
    lanes = loop.lanes();
    int sum = 1;
    for (Value value : loop.values) {
      sum += value.op.cost;
    }
    cost = sum;
    scalar = new ScalarEmitter(loop, 1).instantiate();
    if (lanes > 1 && VECTORS_AT_ONCE) {
      wide = new VectorEmitter(loop).instantiate();
      work = WORK_BEFORE_VECTORS;
    } else {
      boolean orderMatters = lanes > 1 && loop.reducesColumns() && loop.storedType().isFloating();
      wide = orderMatters ? new ScalarEmitter(loop, lanes).instantiate() : scalar;
    }
  }

  public static CompiledLoop of(Loop loop) {
    CompiledLoop compiled = CACHE.get(loop);
    if (compiled == null) {
      compiled = new CompiledLoop(loop);
      CACHE.put(loop, compiled);
    }
    return compiled;
  }

  void useVectors(LoopBody vectorCode) {
    wide = vectorCode;
  }

  /** Runs at most so many trips of a carried loop, and returns how many it has run. */
  public int runTrips(Object[] arrays, int[] layout, int[] bases, int most) {
    return scalar.run(arrays, layout, bases, 0, 1, 0, most);
  }

  /** As {@link LoopBody#run}, for any number of columns. */
  public void run(
      Object[] arrays, int[] layout, int[] bases, int row, int endRow, int column, int endColumn) {
    int split = column + (endColumn - column & -lanes);
    if (lanes == 1 || split == column) {
      scalar.run(arrays, layout, bases, row, endRow, column, endColumn);
      return;
    }
    if (work < WORK_BEFORE_VECTORS) {
      work += (long) (endRow - row) * (split - column) * cost;
      if (work >= WORK_BEFORE_VECTORS) {
        VectorWarmer.request(this);
      }
    }
    LoopBody body = wide;
    boolean isDone = body.run(arrays, layout, bases, row, endRow, column, split) == split;
    if (isDone && split < endColumn && loop.combiner == null && body != scalar) {
      // A last vector that overlaps the one before it only stores some elements again.
      isDone =
          body.run(arrays, layout, bases, row, endRow, endColumn - lanes, endColumn) == endColumn;
      split = endColumn;
    }
    if (!isDone || split < endColumn) {
      scalar.run(arrays, layout, bases, row, endRow, isDone ? split : column, endColumn);
    }
  }
}
