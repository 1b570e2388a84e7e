package dev.jgraph.engine.kernels.tokenizer;

/** A step that rewrites a piece of text. Threads share it. */
interface Normalizer {
  /** The piece is not empty, but the result may be. The encoding is only for counting work. */
  Piece normalize(Piece piece, Encoding out);
}
