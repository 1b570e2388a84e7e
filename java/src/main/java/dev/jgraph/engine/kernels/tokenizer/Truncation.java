package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.Budget;
import java.util.Arrays;

/**
 * Encodes a text or a pair of texts, and cuts the ids to fit.
 *
 * @param room the most ids that the texts may have together
 */
record Truncation(int room, String strategy, boolean cutsLeft) {
  /** More than any array holds. */
  static final int UNLIMITED = Integer.MAX_VALUE - 1;

  private static final String LONGEST_FIRST = "longest_first";
  private static final String ONLY_FIRST = "only_first";
  private static final String ONLY_SECOND = "only_second";

  Truncation {
    if (!Arrays.asList(LONGEST_FIRST, ONLY_FIRST, ONLY_SECOND).contains(strategy)) {
      throw invalid("Texts cannot be truncated by '%s'.", strategy);
    }
  }

  int[][] ids(Pipeline pipeline, byte[][] texts) {
    Encoding[] parts = new Encoding[texts.length];
    int[] lengths = new int[2];
    for (int k = 0; k < texts.length; k++) {
      parts[k] = pipeline.encode(texts[k], cutsLeft ? UNLIMITED : room + 1);
      lengths[k] = parts[k].size;
    }
    if (!cutsLeft && Math.min(lengths[0], lengths[1]) > room && room % 2 == 1) {
      // The longer text keeps the odd id.
      lengths[0] = pipeline.encode(texts[0], UNLIMITED).size;
      lengths[1] = pipeline.encode(texts[1], lengths[0]).size;
    }
    int[] kept = (long) lengths[0] + lengths[1] <= room ? lengths : kept(lengths, texts.length);
    int[][] ids = new int[texts.length][];
    for (int k = 0; k < texts.length; k++) {
      int from = cutsLeft ? parts[k].size - kept[k] : 0;
      ids[k] =
          Arrays.copyOfRange(parts[k].values, from, from + Budget.admit(kept[k], Integer.BYTES));
    }
    return ids;
  }

  /**
   * How many ids of each text stay, if they are too many. A text with no pair has one of length 0.
   */
  private int[] kept(int[] lengths, int texts) {
    if (room == 0 || strategy.equals(LONGEST_FIRST)) {
      int shorter = Math.min(Math.min(lengths[0], lengths[1]), room / 2);
      return lengths[0] > lengths[1]
          ? new int[] {room - shorter, shorter}
          : new int[] {shorter, room - shorter};
    }
    int cut = strategy.equals(ONLY_FIRST) ? 0 : 1;
    int[] kept = lengths.clone();
    kept[cut] = room - lengths[1 - cut];
    if (cut >= texts || kept[cut] <= 0) {
      throw invalid("Truncating by '%s' cannot reach the maximum length.", strategy);
    }
    return kept;
  }
}
