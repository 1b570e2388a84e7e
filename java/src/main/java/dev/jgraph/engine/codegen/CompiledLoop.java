package dev.jgraph.engine.codegen;

import dev.jgraph.engine.core.BoundedCache;

/**
 * The code of one {@link Loop}, which every model in the process shares. It starts as scalar code.
 * Once it has done enough work, {@link VectorWarmer} prepares vector code, which then takes over.
 * All of its versions give the same bits.
 */
public final class CompiledLoop {
  /** The version of the vector code that takes any number of vectors in a row. */
  static final int ANY_VECTORS = 0;

  /**
   * The cache forgets its oldest loops, whose classes go when the last plan that uses them does.
   */
  private static final BoundedCache<Loop, CompiledLoop> CACHE = new BoundedCache<>(1024);

  /** In scalar operations, and about a millisecond's worth. Less would not repay the JIT. */
  private static final long WORK_BEFORE_VECTORS = 2_000_000;

  /**
   * Entering the loop over columns costs as much as a few vectors do. So many short rows get a
   * version without that loop, if it stays small enough for C2.
   */
  private static final int MOST_UNROLLED = 8, MOST_UNROLLED_COST = 40, MANY_ROWS = 8;

  /** For tests: vector code runs from the first call on, however slowly. */
  private static final boolean VECTORS_AT_ONCE = Boolean.getBoolean("jgraph.vectors_at_once");

  /** How many columns its vector code does at once, or one if it has no such code. */
  public final int lanes;

  /** About how many operations it does for each element. */
  public final int cost;

  final Loop loop;

  /** Does any number of columns, in order. */
  private final LoopBody scalar;

  /** Scalar code that does whole vectors of columns, and combines them as vector code would. */
  private final LoopBody byLanes;

  /**
   * The vector code that is ready, by the vectors in its rows. It has no state, so needs no lock.
   */
  private final LoopBody[] versions;

  /** The work that each version could have done. Threads may lose each other's counts. */
  private final long[] work;

  private final boolean copiesRows;

  private CompiledLoop(Loop loop) {
    this.loop = loop;
    lanes = loop.lanes();
    copiesRows = loop.copiesRows();
    int sum = 1;
    for (Value value : loop.values) {
      sum += value.op.cost;
    }
    cost = sum;
    scalar = new ScalarEmitter(loop, 1).instantiate();
    boolean orderMatters =
        lanes > 1
            && loop.reducesColumns()
            && loop.storedType().isFloating()
            && (loop.combiner == Op.ADD || loop.combiner == Op.MULTIPLY);
    byLanes = orderMatters ? new ScalarEmitter(loop, lanes).instantiate() : scalar;
    work = new long[1 + Math.min(MOST_UNROLLED, MOST_UNROLLED_COST / cost)];
    versions = new LoopBody[work.length];
  }

  public static CompiledLoop of(Loop loop) {
    CompiledLoop compiled = CACHE.get(loop);
    if (compiled == null) {
      compiled = new CompiledLoop(loop);
      CACHE.put(loop, compiled);
    }
    return compiled;
  }

  void use(int vectors, LoopBody vectorCode) {
    versions[vectors] = vectorCode;
  }

  /** Runs at most so many trips of a carried loop, and returns how many it has run. */
  public int runTrips(Object[] arrays, int[] layout, int[] bases, int most) {
    return scalar.run(arrays, layout, bases, 0, 1, 0, most);
  }

  /** As {@link LoopBody#run}, for any number of columns. */
  public void run(
      Object[] arrays, int[] layout, int[] bases, int row, int endRow, int column, int endColumn) {
    int split = column + (endColumn - column & -lanes);
    LoopBody body = lanes == 1 || split == column ? scalar : best(endRow - row, split - column);
    if (body == scalar || copiesRows && split < endColumn) {
      scalar.run(arrays, layout, bases, row, endRow, column, endColumn);
      return;
    }
    boolean isDone = body.run(arrays, layout, bases, row, endRow, column, split) == split;
    if (isDone && split < endColumn && loop.combiner == null) {
      // A last vector that overlaps the one before it only stores some elements again.
      body = best(endRow - row, lanes);
      isDone =
          body.run(arrays, layout, bases, row, endRow, endColumn - lanes, endColumn) == endColumn;
      split = endColumn;
    }
    if (!isDone || split < endColumn) {
      scalar.run(arrays, layout, bases, row, endRow, isDone ? split : column, endColumn);
    }
  }

  /** The fastest code that is ready for rows of so many columns, which are whole vectors. */
  private LoopBody best(int rows, int columns) {
    int vectors = columns >> Integer.numberOfTrailingZeros(lanes);
    LoopBody body =
        rows >= MANY_ROWS && vectors < work.length ? version(vectors, rows * columns) : null;
    // For long rows, System.arraycopy is as fast.
    body = body == null && !copiesRows ? version(ANY_VECTORS, rows * columns) : body;
    return body == null ? byLanes : body;
  }

  /** Null if it is not ready. It is asked for once it has been wanted for enough work. */
  private LoopBody version(int vectors, int elements) {
    if (versions[vectors] == null && work[vectors] < WORK_BEFORE_VECTORS) {
      work[vectors] += VECTORS_AT_ONCE ? WORK_BEFORE_VECTORS : (long) elements * cost;
      if (VECTORS_AT_ONCE) {
        use(vectors, new VectorEmitter(loop, vectors).instantiate());
      } else if (work[vectors] >= WORK_BEFORE_VECTORS) {
        VectorWarmer.request(this, vectors);
      }
    }
    return versions[vectors];
  }
}
