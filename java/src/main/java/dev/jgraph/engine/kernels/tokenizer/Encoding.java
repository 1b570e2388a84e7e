package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.Workers;

/** The ids of one text, as far as it has been read. */
final class Encoding extends IntList {
  private static final int WORK_BETWEEN_POLLS = 1 << 16;

  private final int wanted;
  private long work;

  Encoding(int wanted) {
    this.wanted = wanted;
  }

  /** Whether the rest of the text need not be read. */
  boolean isFull() {
    return size >= wanted;
  }

  /** Notes that about so many bytes were read, and now and then lets the run end. */
  void spend(int bytes) {
    if ((work += bytes) >= WORK_BETWEEN_POLLS) {
      work = 0;
      Workers.poll();
    }
  }

  static int requireUnknown(int unknownId) {
    require(
        unknownId >= 0,
        "The text has a word that the vocabulary cannot spell, and it has no unknown token.");
    return unknownId;
  }
}
