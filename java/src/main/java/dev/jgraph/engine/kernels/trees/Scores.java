package dev.jgraph.engine.kernels.trees;

import dev.jgraph.engine.core.NdArray;
import java.util.Arrays;

/** A result that is being made from the values of leaves. Threads write different rows of it. */
final class Scores {
  enum Combiner {
    ADD(0),
    MINIMUM(Double.POSITIVE_INFINITY),
    MAXIMUM(Double.NEGATIVE_INFINITY);

    private final double start;

    Combiner(double start) {
      this.start = start;
    }

    double apply(double a, double b) {
      return this == ADD ? a + b : this == MINIMUM ? Math.min(a, b) : Math.max(a, b);
    }
  }

  private final Combiner combiner;
  private final Object result;
  private final Object leaves;
  private final int[] leafColumns;
  private final int columns;
  private final int width;

  Scores(NdArray result, Forest forest, Combiner combiner) {
    this.combiner = combiner;
    this.result = result.data;
    leaves = forest.leafValues.data;
    leafColumns = forest.leafColumns;
    columns = result.shape[1];
    width = forest.leafValues.shape[1];
    if (result.data instanceof float[] floats) {
      Arrays.fill(floats, 0, result.size, (float) combiner.start);
    } else {
      Arrays.fill((double[]) result.data, 0, result.size, combiner.start);
    }
  }

  /** Combines so many leaves into a row, in order. Boosted trees take the first two ways. */
  void combine(int row, long[] reached, int count) {
    if (leaves instanceof float[] terms && width == 1 && combiner == Combiner.ADD) {
      float[] sums = (float[]) result;
      if (columns == 1) {
        float sum = sums[row];
        for (int k = 0; k < count; k++) {
          sum += terms[(int) reached[k]];
        }
        sums[row] = sum;
      } else {
        for (int k = 0; k < count; k++) {
          sums[row * columns + leafColumns[(int) reached[k]]] += terms[(int) reached[k]];
        }
      }
    } else {
      for (int k = 0; k < count; k++) {
        combineRun(row * columns + leafColumns[(int) reached[k]], (int) reached[k] * width);
      }
    }
  }

  /** Rounding a sum of two floats to a double first does not change the float that it gives. */
  private void combineRun(int to, int from) {
    if (result instanceof float[] floats) {
      float[] values = (float[]) leaves;
      for (int k = 0; k < width; k++) {
        floats[to + k] = (float) combiner.apply(floats[to + k], values[from + k]);
      }
    } else {
      double[] doubles = (double[]) result, values = (double[]) leaves;
      for (int k = 0; k < width; k++) {
        doubles[to + k] = combiner.apply(doubles[to + k], values[from + k]);
      }
    }
  }
}
