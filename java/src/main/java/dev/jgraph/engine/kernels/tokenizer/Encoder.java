package dev.jgraph.engine.kernels.tokenizer;

/** A step and all that follows it, or a model. Threads share it. */
interface Encoder {
  /** Adds the ids of a piece that is not empty. */
  void encode(Piece piece, Encoding out);

  /** Encodes a part of a piece, unless it is empty or no more ids are wanted. */
  default void encodePart(Piece piece, int from, int to, Encoding out) {
    if (from < to && !out.isFull()) {
      encode(piece.part(from, to), out);
    }
  }
}
