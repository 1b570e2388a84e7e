package dev.jgraph.engine.simd;

/** Turns blocks of quantized bytes into floats. This class has the plain loop. */
public class Widener {
  /**
   * Element (i, j) of a block is at {@code start + i * stride + j}. It stands for {@code (byte)
   * (element ^ flip) - zeros[zerosStart + j]}.
   */
  public record Block(
      byte[] data, int start, int stride, byte flip, float[] zeros, int zerosStart) {}

  Widener() {}

  /** The fastest that is ready, for a product of about so many operations. */
  public static Widener of(long cost) {
    return Gate.ONLY.current(cost);
  }

  /** Writes so many rows and columns of the block side by side, from {@code to} on. */
  public void widen(Block block, int rows, int columns, float[] target, int to) {
    widenFrom(0, block, rows, columns, target, to);
  }

  static void widenFrom(int first, Block block, int rows, int columns, float[] target, int to) {
    for (int i = 0; i < rows; i++) {
      int from = block.start + i * block.stride, at = to + i * columns;
      for (int j = first; j < columns; j++) {
        target[at + j] = (block.data[from + j] ^ block.flip) - block.zeros[block.zerosStart + j];
      }
    }
  }

  /**
   * Widens up to so many rows of a {@link BytePanels} panel, from the word at {@code from} on, into
   * rows of {@code count} floats side by side. It returns how many it did, and leaves the rest to
   * the caller's plain loop.
   */
  int widenWords(
      int[] words,
      int from,
      int rows,
      int count,
      float[] scales,
      int first,
      float[] target,
      int to) {
    return 0;
  }

  private static final class Gate extends JitGate<Widener> {
    static final Gate ONLY = new Gate();

    @Override
    Widener plain() {
      return new Widener();
    }

    @Override
    Candidate<Widener> vectorized() {
      VectorWidener widener = new VectorWidener();
      return new Candidate<>(widener, widener.trials());
    }
  }
}
