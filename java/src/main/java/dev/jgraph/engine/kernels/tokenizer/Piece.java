package dev.jgraph.engine.kernels.tokenizer;

import dev.jgraph.engine.core.EngineException;

/**
 * A stretch of valid UTF-8, which nothing changes.
 *
 * @param isFirst whether the whole text starts with it
 */
record Piece(byte[] bytes, int start, int stop, boolean isFirst) {
  /**
   * BPE and Unigram need many times a word's size in memory, and BPE's time is not quite linear.
   */
  private static final int MOST_WORD_BYTES = 1 << 20;

  int length() {
    return stop - start;
  }

  Piece part(int from, int to) {
    return new Piece(bytes, from, to, isFirst && from == start);
  }

  void requireShortWord() {
    if (length() > MOST_WORD_BYTES) {
      throw new EngineException(
          EngineException.RESOURCE_EXHAUSTED,
          "The text has a word of %s bytes, and the most is %s. Shorten or divide the word."
              .formatted(length(), MOST_WORD_BYTES));
    }
  }
}
