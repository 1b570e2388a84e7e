package dev.jgraph.engine.simd;

/** The vector loops of products, for one type of element. An Object is an array of that type. */
interface Tiles {
  int lanes();

  void multiply(Tile.Kind kind, Tile tile);

  /** Copies {@code depth} rows of one whole panel, which start {@code step} apart. */
  void packPanel(Object source, int from, int step, int depth, Object target, int to);

  /** As {@link RowLoops#addParts}, for a length that is a multiple of the number of parts. */
  void addParts(Object x, int[] starts, Object y, int at, int length, Object parts);

  /** As {@link RowLoops#finish}, for at least one vector, and bounds that are not -0. */
  void finish(Object values, int at, int count, Object bias, int from, float low, float high);

  /** As {@link RowLoops#clamp}, for at least one vector, and bounds that are not -0. */
  void clamp(Object values, int at, int count, float low, float high);
}
