package dev.jgraph.engine.kernels.trees;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.NdArray;
import java.util.Arrays;

/**
 * Turns a row's features into small integers, so that a split is a subtraction of integers whatever
 * the type of the row. A value's bin is the number of its feature's thresholds that are below it.
 *
 * <p>Each feature that the trees use has three slots in a binned row. The first two hold its bin,
 * and differ only for NaN, which the first sends left and the second sends right. The third is for
 * categorical splits. Categories count as thresholds, and it holds the bin if the value equals one.
 */
final class FeatureBins {
  /** In the third slot: a value that equals no threshold, and NaN. */
  static final int OTHER = -1, MISSING = -2;

  private static final int SLOTS = 3;

  /** The columns that some split reads, in order. */
  private final int[] used;

  /** For each of those, its distinct thresholds in order, and then infinity. */
  private final double[][] edges;

  private final int lastBin;

  FeatureBins(TreeTables tables) {
    used = distinct(tables.features);
    int[] counts = new int[used.length];
    for (int split = 0; split < tables.features.length; split++) {
      int categories = tables.categoryBounds[split + 1] - tables.categoryBounds[split];
      counts[place(tables.features[split])] += Math.max(categories, 1);
    }
    edges = new double[used.length][];
    for (int k = 0; k < used.length; k++) {
      edges[k] = new double[Budget.admit(counts[k] + 1L, Double.BYTES)];
      edges[k][counts[k]] = Double.POSITIVE_INFINITY;
    }
    for (int split = 0; split < tables.features.length; split++) {
      int k = place(tables.features[split]);
      for (int c = tables.categoryBounds[split]; c < tables.categoryBounds[split + 1]; c++) {
        edges[k][--counts[k]] = tables.categories[c];
      }
      if (!tables.isCategorical(split)) {
        edges[k][--counts[k]] = tables.thresholds[split];
      }
    }
    int longest = 0;
    for (int k = 0; k < used.length; k++) {
      edges[k] = distinct(edges[k]);
      longest = Math.max(longest, edges[k].length);
    }
    lastBin = longest;
  }

  private static int[] distinct(int[] values) {
    int[] sorted = values.clone();
    Arrays.sort(sorted);
    int count = 0;
    for (int value : sorted) {
      if (count == 0 || value != sorted[count - 1]) {
        sorted[count++] = value;
      }
    }
    return Arrays.copyOf(sorted, count);
  }

  private static double[] distinct(double[] values) {
    Arrays.sort(values);
    int count = 0;
    for (double value : values) {
      if (count == 0 || value != values[count - 1]) {
        values[count++] = value;
      }
    }
    return Arrays.copyOf(values, count);
  }

  private int place(int feature) {
    return Arrays.binarySearch(used, feature);
  }

  long neededFeatures() {
    return used.length == 0 ? 0 : used[used.length - 1] + 1L;
  }

  /** The length of a binned row. A leaf reads the first slot too. */
  int slots() {
    return Math.max(SLOTS * used.length, 1);
  }

  int orderedSlot(int feature, boolean sendsMissingLeft) {
    return SLOTS * place(feature) + (sendsMissingLeft ? 0 : 1);
  }

  int categoricalSlot(int feature) {
    return SLOTS * place(feature) + 2;
  }

  /** The bin of one of the feature's thresholds or categories. */
  int binOf(int feature, double threshold) {
    return Arrays.binarySearch(edges[place(feature)], threshold);
  }

  /** No bin is greater. It is the one that sends NaN right. */
  int lastBin() {
    return lastBin;
  }

  /** Writes the bins of the first two slots shifted left by so many bits. */
  void binRow(NdArray x, int row, long[] bins, int shift) {
    int start = row * x.shape[1];
    for (int k = 0, at = 0; k < used.length; k++, at += SLOTS) {
      int index = start + used[k];
      double value = x.data instanceof float[] floats ? floats[index] : ((double[]) x.data)[index];
      if (Double.isNaN(value)) {
        bins[at] = 0;
        bins[at + 1] = (long) lastBin << shift;
        bins[at + 2] = MISSING;
      } else {
        int bin = countBelow(edges[k], value);
        bins[at] = bins[at + 1] = (long) bin << shift;
        bins[at + 2] = edges[k][bin] == value ? bin : OTHER;
      }
    }
  }

  /** Bisects without branches, which would be mispredicted half of the time. */
  private static int countBelow(double[] sorted, double value) {
    if (Double.isInfinite(value)) {
      return value < 0 ? 0 : sorted.length - 1;
    }
    int low = 0;
    for (int length = sorted.length; length > 1; ) {
      int half = length >>> 1;
      // The sign of a difference is exact. No threshold is negative zero, so neither is this.
      low += half & (int) (Double.doubleToRawLongBits(sorted[low + half - 1] - value) >> 63);
      length -= half;
    }
    return low;
  }
}
