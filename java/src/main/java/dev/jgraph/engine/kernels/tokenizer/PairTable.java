package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

import java.util.SplittableRandom;

/**
 * Rules that each join two numbers into a third, in a hash table. A rule's rank is its position.
 */
final class PairTable {
  static final int NONE = -1;

  /** The multiplier of the hash. It is random, so that no file can make all its pairs collide. */
  private final long multiplier = new SplittableRandom().nextLong() | 1;

  private final int[] triples;

  /** A rank plus 1, or 0 for an empty slot. */
  private final int[] slots;

  PairTable(int[] triples) {
    check(triples.length % 3 == 0 && Message.isWithin(triples, 0, Integer.MAX_VALUE));
    this.triples = triples;
    slots = new int[Integer.highestOneBit(triples.length / 3 + 1) * 4];
    for (int rank = 0; rank < triples.length / 3; rank++) {
      slots[slotOf(triples[3 * rank], triples[3 * rank + 1])] = rank + 1;
    }
  }

  private int slotOf(int left, int right) {
    long hash = ((long) left << 32 | right & 0xFFFFFFFFL) * multiplier;
    int slot = (int) ((hash ^ hash >>> 32) * 0x9E3779B97F4A7C15L >>> 33) & slots.length - 1;
    while (slots[slot] != 0 && !joins(slots[slot] - 1, left, right)) {
      slot = slot + 1 & slots.length - 1;
    }
    return slot;
  }

  /** The rank of the last rule for that pair, or NONE. */
  int rankOf(int left, int right) {
    return slots[slotOf(left, right)] - 1;
  }

  boolean joins(int rank, int left, int right) {
    return triples[3 * rank] == left && triples[3 * rank + 1] == right;
  }

  int result(int rank) {
    return triples[3 * rank + 2];
  }
}
