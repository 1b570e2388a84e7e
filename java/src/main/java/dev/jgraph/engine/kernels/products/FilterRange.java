package dev.jgraph.engine.kernels.products;

import java.util.Arrays;

/**
 * How much each input channel counts in a 3x3 convolution, for {@link WinogradGuard}. A weight is
 * measured against the others of its output column, since each column has units of its own.
 */
final class FilterRange {
  /** Trained weights differ by so much anyway, which the many terms of a sum even out. */
  private static final float USUAL_RANGE = 64;

  private static final int TAPS = 9;

  /** Each channel's largest weight, by which it adds to the error. None is above one. */
  final float[] most;

  /**
   * What each channel is sure to add to the results: its middle tap by size, in the column where
   * that is least. It is the very array {@link #most} if no channel's weights differ unusually.
   */
  final float[] least;

  /** Whether there are many zeros, as in masked or pruned filters, which must let nothing by. */
  final boolean isSparse;

  FilterRange(float[] filters, int channels, int columns) {
    double[] units = new double[columns];
    int zeros = 0;
    for (int row = 0; row < filters.length; row += columns) {
      for (int column = 0; column < columns; column++) {
        units[column] += Math.abs(filters[row + column]);
        zeros += filters[row + column] == 0 ? 1 : 0;
      }
    }
    isSparse = zeros >= filters.length / TAPS;
    most = new float[channels];
    float[] middles = new float[channels];
    for (int channel = 0; channel < channels; channel++) {
      measure(filters, channel, units, middles);
    }
    least = Arrays.equals(middles, most) ? most : middles;
  }

  private void measure(float[] filters, int channel, double[] units, float[] middles) {
    int gap = filters.length / TAPS;
    double largest = 0, middle = 1;
    for (int column = 0, at = channel * units.length; column < units.length; column++, at++) {
      if (units[column] != 0) {
        largest = Math.max(largest, largestTap(filters, at, gap) / units[column]);
        middle = Math.min(middle, middleTap(filters, at, gap) / units[column]);
      }
    }
    most[channel] = (float) largest;
    middles[channel] = (float) Math.min(largest, USUAL_RANGE * middle);
  }

  private static float largestTap(float[] filters, int at, int gap) {
    float largest = 0;
    for (int tap = 0; tap < TAPS; tap++) {
      largest = Math.max(largest, Math.abs(filters[at + tap * gap]));
    }
    return largest;
  }

  /** The median of the rows' medians, which at least four taps reach. */
  private static float middleTap(float[] filters, int at, int gap) {
    return median(
        rowMedian(filters, at, gap),
        rowMedian(filters, at + 3 * gap, gap),
        rowMedian(filters, at + 6 * gap, gap));
  }

  private static float rowMedian(float[] filters, int at, int gap) {
    return median(
        Math.abs(filters[at]), Math.abs(filters[at + gap]), Math.abs(filters[at + 2 * gap]));
  }

  private static float median(float x, float y, float z) {
    return Math.max(Math.min(x, y), Math.min(Math.max(x, y), z));
  }
}
