package dev.jgraph.engine.kernels.tokenizer;

import dev.jgraph.engine.core.Budget;
import java.util.Arrays;

/** Changes to a piece, from left to right. The piece is copied only if there are any. */
final class Rewrite {
  private static final int SPARE_BYTES = 16;

  private final Piece piece;
  private byte[] bytes;
  private int size;
  private int done;

  Rewrite(Piece piece) {
    this.piece = piece;
    done = piece.start();
  }

  /** Drops that stretch of the piece. What is appended next takes its place. */
  Rewrite remove(int from, int to) {
    if (bytes == null) {
      bytes = new byte[Budget.admit((long) piece.length() + SPARE_BYTES, 1)];
    }
    append(piece.bytes(), done, from);
    done = to;
    return this;
  }

  Rewrite append(byte[] source, int from, int to) {
    long needed = (long) size + to - from;
    if (needed > bytes.length) {
      bytes = Arrays.copyOf(bytes, Budget.admit(needed + needed / 2, 1));
    }
    System.arraycopy(source, from, bytes, size, to - from);
    size = (int) needed;
    return this;
  }

  Rewrite append(byte[] source) {
    return append(source, 0, source.length);
  }

  Rewrite append(Strings strings, int index) {
    return append(strings.data, strings.bounds[index], strings.bounds[index + 1]);
  }

  Piece result() {
    if (bytes == null) {
      return piece;
    }
    append(piece.bytes(), done, piece.stop());
    return new Piece(bytes, 0, size, piece.isFirst());
  }
}
