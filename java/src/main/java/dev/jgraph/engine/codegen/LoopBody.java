package dev.jgraph.engine.codegen;

/** The generated code of a {@link Loop}. A class is quicker to call through than an interface. */
public abstract class LoopBody {
  /** How many numbers of a layout describe one access. */
  public static final int LAYOUT_FIELDS = 3;

  LoopBody() {}

  /**
   * Runs at least one row and one column. Vector code takes only whole vectors of columns.
   *
   * @param layout for each access its array's number, its row stride and its column stride; and
   *     after those, the arguments
   * @param bases where each access is at row zero and column zero
   * @return {@code endColumn} if all is done. Otherwise a carried loop gives the column at which it
   *     exited, and vector code has met a number that scalar code must do again.
   */
  abstract int run(
      Object[] arrays,
      int[] layout,
      int[] bases,
      int firstRow,
      int endRow,
      int firstColumn,
      int endColumn);
}
