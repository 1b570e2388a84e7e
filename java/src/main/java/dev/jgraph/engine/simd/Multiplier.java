package dev.jgraph.engine.simd;

import dev.jgraph.engine.core.Scratch;

/**
 * Matrix products of floats or of doubles. Every multiplier adds the terms of a sum one by one, in
 * order, with a fused multiply-add where the processor has it. So a result depends neither on which
 * multiplier is used, nor on packing, blocking or threads.
 */
public abstract class Multiplier {
  /** Blocks of a multiple of so many rows multiply fastest. */
  public static final int TILE_ROWS = 6;

  /** A millisecond of multiply-adds, or less. */
  static final int TERMS_PER_POLL = 1 << 23;

  /** Up to so many multiply-adds, choosing blocks and tiles takes longer than the product. */
  private static final int TINY = 100;

  /** The loops for single elements of this multiplier's type. */
  final RowLoops loops;

  Multiplier(RowLoops loops) {
    this.loops = loops;
  }

  /** The fastest that is ready, for arrays like that one and about so many operations. */
  public static Multiplier of(Object array, long cost) {
    return (array instanceof float[] ? Gate.FLOATS : Gate.DOUBLES).current(cost);
  }

  /** Whether no faster one will take over, so that it pays to pack weights for this one. */
  public abstract boolean isFinal();

  public abstract int panelWidth();

  /** A copy that is laid out for speed. */
  public abstract Panels.Copy pack(Matrix matrix, Storage storage);

  /** The same, in one of the scratch's arrays where that is possible. */
  public abstract Panels pack(Matrix matrix, Scratch scratch, Scratch.Use use);

  /** The matrix where it lies. Each product packs as much of it as pays, a block at a time. */
  public abstract Panels view(Matrix matrix);

  /** As {@link RowLoops#addParts}. */
  abstract void addParts(Object x, int[] starts, Object y, int at, int length, Object parts);

  /** Panels are only for products that are not tiny, and so have some terms. */
  public static boolean isTiny(int rows, int depth, int columns) {
    return (double) rows * depth * columns <= TINY;
  }

  /** The first rows of a product, element by element. */
  public final void multiplyTiny(Rows a, int rows, Matrix b, Output c) {
    loops.multiplyDirectly(a, rows, b, c);
  }

  /**
   * As {@link Panels#multiply}, by dot products, for operands whose depth is consecutive. It needs
   * no packing, and suits a single row or column. It adds the terms in an order of its own.
   */
  public final void multiplyByDots(
      Rows a, int from, int to, Matrix b, int first, int end, Output c, Scratch scratch) {
    new DotProducts(this, a, b, c, scratch).multiply(from, to, first, end);
  }

  private static final class Gate extends JitGate<Multiplier> {
    static final Gate FLOATS = new Gate(true), DOUBLES = new Gate(false);

    private final boolean isFloat;

    Gate(boolean isFloat) {
      this.isFloat = isFloat;
    }

    private RowLoops loops() {
      return isFloat ? new FloatRowLoops() : new DoubleRowLoops();
    }

    @Override
    Multiplier plain() {
      return RowMultiplier.of(loops());
    }

    @Override
    Candidate<Multiplier> vectorized() {
      Tiles tiles = isFloat ? new FloatTiles() : new DoubleTiles();
      TiledMultiplier tiled = new TiledMultiplier(loops(), tiles, Platform.hasWideVectors());
      return new Candidate<>(tiled, tiled.trials());
    }
  }
}
