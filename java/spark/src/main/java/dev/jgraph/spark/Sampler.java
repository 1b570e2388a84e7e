package dev.jgraph.spark;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Chooses which rows of a partition's batches to check. It takes all of the first rows. From each
 * later batch it takes two at random, since an unusual row may spoil all the others, and the rows
 * with extreme values, since a model may treat only those in a special way.
 */
final class Sampler {
  /** The first rows end at whichever of these comes sooner. */
  private static final int FIRST_ROWS = 1 << 10, FIRST_ELEMENTS = 1 << 16;

  private final SplittableRandom random = new SplittableRandom(0);
  private final List<Range> ranges = new ArrayList<>();
  private long rows, elements;

  /** The batch has two rows or more. */
  BitSet choose(List<Rows> inputs, List<Rows> results) {
    int count = inputs.get(0).count();
    BitSet chosen = new BitSet(count);
    if (rows < FIRST_ROWS && elements < FIRST_ELEMENTS) {
      chosen.set(0, count);
    }
    rows += count;
    inputs.forEach(input -> elements += (long) count * input.width());
    int first = random.nextInt(count);
    chosen.set(first);
    chosen.set((first + 1 + random.nextInt(count - 1)) % count);
    List<Rows> tensors = Stream.concat(inputs.stream(), results.stream()).toList();
    for (int k = 0; k < tensors.size(); k++) {
      if (k == ranges.size()) {
        ranges.add(new Range());
      }
      ranges.get(k).widen(tensors.get(k), chosen);
    }
    return chosen;
  }

  /** The values that one input or output has had so far. */
  private static final class Range {
    private double least = Double.POSITIVE_INFINITY, greatest = Double.NEGATIVE_INFINITY;

    /** Chooses the rows with the new least and greatest values, and one with a NaN. */
    void widen(Rows tensor, BitSet chosen) {
      int lowest = -1, highest = -1, missing = -1;
      for (int k = -1; (k = tensor.nextOutside(k + 1, least, greatest)) >= 0; ) {
        double value = tensor.number(k);
        if (value < least) {
          least = value;
          lowest = k;
        }
        if (value > greatest) {
          greatest = value;
          highest = k;
        }
        if (Double.isNaN(value)) {
          missing = k;
        }
      }
      for (int index : new int[] {lowest, highest, missing}) {
        if (index >= 0) {
          chosen.set(index / tensor.width());
        }
      }
    }
  }
}
