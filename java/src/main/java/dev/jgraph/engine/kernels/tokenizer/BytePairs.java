package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

import dev.jgraph.engine.core.Budget;

/**
 * Byte-pair encoding: it starts with a word's bytes, and applies the earliest merge until none is
 * left.
 */
final class BytePairs implements Encoder {
  private static final int GONE = -1;

  private final int[] byteIds;
  private final PairTable merges;
  private final Vocabulary wholeWords;

  BytePairs(Message message) {
    byteIds = message.integers(1);
    check(byteIds.length == 256 && Message.isWithin(byteIds, GONE, Integer.MAX_VALUE));
    merges = new PairTable(message.integers(2));
    wholeWords = new Vocabulary(message.message(3), false);
  }

  @Override
  public void encode(Piece word, Encoding out) {
    word.requireShortWord();
    int whole = wholeWords.idOf(word.bytes(), word.start(), word.stop());
    if (whole != Vocabulary.NONE) {
      out.add(whole);
    } else {
      new Tokens(word).mergeInto(out);
    }
  }

  /** A word's tokens as a linked list, with one that never merges at each end. */
  private final class Tokens {
    private final int[] ids;
    private final int[] before;
    private final int[] after;
    private final int last;

    /** A binary heap of merges to try: each is a rank above the place of its left token. */
    private final long[] queue;

    private int queued;

    Tokens(Piece word) {
      int size = word.length() + 2, count = 1;
      Budget.admitTogether((long) size * (3 * Integer.BYTES + 2 * Long.BYTES));
      ids = new int[size];
      before = new int[size];
      after = new int[size];
      // A merge takes one from the queue, and adds at most two.
      queue = new long[2 * size];
      for (int at = word.start(); at < word.stop(); at++) {
        ids[count] = byteIds[word.bytes()[at] & 0xFF];
        count += ids[count] == GONE ? 0 : 1;
      }
      last = count;
      ids[0] = ids[last] = GONE;
      for (int place = 0; place < last; place++) {
        link(place, place + 1);
      }
    }

    void mergeInto(Encoding out) {
      while (queued > 0) {
        long first = take();
        int rank = (int) (first >> 32), left = (int) first, right = after[left];
        if (merges.joins(rank, ids[left], ids[right])) {
          ids[left] = merges.result(rank);
          ids[right] = GONE;
          link(before[left], left);
          link(left, after[right]);
        }
        out.spend(1);
      }
      for (int place = after[0]; place != last; place = after[place]) {
        out.add(ids[place]);
      }
    }

    /** Makes two tokens neighbours, and queues their merge if they have one. */
    private void link(int left, int right) {
      after[left] = right;
      before[right] = left;
      int rank = merges.rankOf(ids[left], ids[right]);
      if (rank != PairTable.NONE) {
        long entry = (long) rank << 32 | left;
        int at = queued++;
        for (; at > 0 && queue[(at - 1) / 2] > entry; at = (at - 1) / 2) {
          queue[at] = queue[(at - 1) / 2];
        }
        queue[at] = entry;
      }
    }

    private long take() {
      long first = queue[0], entry = queue[--queued];
      int at = 0;
      for (int child; (child = 2 * at + 1) < queued; at = child) {
        child += child + 1 < queued && queue[child + 1] < queue[child] ? 1 : 0;
        if (queue[child] >= entry) {
          break;
        }
        queue[at] = queue[child];
      }
      queue[at] = entry;
      return first;
    }
  }
}
