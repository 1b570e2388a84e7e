package dev.jgraph.engine.simd;

/**
 * The operands of one tile: {@code out = sums + a * b}, for a few rows and a few vectors of
 * columns. A product moves one of these over its blocks.
 */
final class Tile {
  /** The shapes of tile. A panel is two vectors wide. */
  enum Kind {
    /** Rows of consecutive elements, six at a time, by a packed panel. */
    SIX_ROWS,
    /** Up to four such rows. */
    FOUR_ROWS,
    /** Six such rows by two packed panels, for processors with 32 vector registers. */
    WIDE,
    /** Up to six rows of any layout, by a panel that need not be packed. */
    INDIRECT,
    /** The same, by the first half of the panel. */
    NARROW,
    /** One row by one panel. */
    ROW,
    /** One row by four panels. */
    LONG_ROW,
    /** One row of consecutive elements by four packed panels. */
    LONG_RUN
  }

  /** The left side: {@code height} rows from {@code row} on, and {@code depth} terms from k on. */
  Rows a;

  int row, height, k, depth;

  /** The right side. Its rows are {@code bStep} apart, and its panels {@code bGap}. */
  Object b;

  int bAt, bStep, bGap;

  /** The sums so far, which may be the output itself. */
  Object sums;

  int sumsAt, sumsStep;

  Object out;
  int outAt, outStep;

  Tile(Rows a) {
    this.a = a;
  }

  void readSums(Object array, int at, int step) {
    sums = array;
    sumsAt = at;
    sumsStep = step;
  }

  void writeTo(Object array, int at, int step) {
    out = array;
    outAt = at;
    outStep = step;
  }
}
