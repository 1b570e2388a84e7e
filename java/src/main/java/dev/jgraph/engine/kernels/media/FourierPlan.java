package dev.jgraph.engine.kernels.media;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.Shapes;
import java.util.Arrays;

/**
 * The tables for Fourier transforms of one length, in O(n log n). A power of two is transformed by
 * halving. Any other length becomes a convolution with a chirp, padded to a power of two, which is
 * Bluestein's method.
 */
final class FourierPlan {
  /** Complex numbers, with their parts in separate arrays. */
  private record Table(double[] real, double[] imaginary) {
    Table(int size) {
      this(new double[Budget.admit(size, Double.BYTES)], new double[size]);
    }

    /** Sets an element to exp(-pi i numerator / denominator). */
    void setTurn(int index, long numerator, int denominator) {
      double angle = Math.PI * numerator / denominator;
      real[index] = 2 * numerator == denominator ? 0 : Math.cos(angle);
      imaginary[index] = -Math.sin(angle);
    }

    void multiplyInto(double[] re, double[] im) {
      for (int k = 0; k < real.length; k++) {
        double product = re[k] * real[k] - im[k] * imaginary[k];
        im[k] = re[k] * imaginary[k] + im[k] * real[k];
        re[k] = product;
      }
    }
  }

  final int length;

  /** The size of the arrays that {@link #transform} works in: a power of two. */
  final int room;

  /** The factors for joining two transforms of size h start at index h. */
  private final Table twiddles;

  private final Table chirp;
  private final Table filter;

  FourierPlan(int length) {
    this.length = length;
    boolean direct = Integer.bitCount(length) == 1;
    room = direct ? length : Shapes.checked(4L * Integer.highestOneBit(length));
    twiddles = new Table(room);
    for (int half = 1; half < room; half *= 2) {
      for (int k = 0; k < half; k++) {
        twiddles.setTurn(half + k, k, half);
      }
    }
    chirp = direct ? null : chirp();
    filter = direct ? null : filter();
  }

  private Table chirp() {
    Table table = new Table(length);
    for (int k = 0; k < length; k++) {
      table.setTurn(k, (long) k * k % (2L * length), length);
    }
    return table;
  }

  /** The spectrum of the conjugate chirp, scaled for the transform back. */
  private Table filter() {
    Table table = new Table(room);
    for (int k = 0; k < length; k++) {
      int mirror = (room - k) % room;
      table.real[k] = table.real[mirror] = chirp.real[k] / room;
      table.imaginary[k] = table.imaginary[mirror] = -chirp.imaginary[k] / room;
    }
    transformRoom(table.real, table.imaginary);
    return table;
  }

  /** Transforms the first {@code length} elements in place, and overwrites the others. */
  void transform(double[] re, double[] im) {
    if (chirp == null) {
      transformRoom(re, im);
      return;
    }
    chirp.multiplyInto(re, im);
    Arrays.fill(re, length, room, 0);
    Arrays.fill(im, length, room, 0);
    transformRoom(re, im);
    filter.multiplyInto(re, im);
    transformRoom(im, re);
    chirp.multiplyInto(re, im);
  }

  private void transformRoom(double[] re, double[] im) {
    reverseBits(re);
    reverseBits(im);
    double[] cosines = twiddles.real;
    double[] sines = twiddles.imaginary;
    for (int half = 1; half < room; half *= 2) {
      for (int start = 0; start < room; start += 2 * half) {
        for (int k = 0; k < half; k++) {
          int even = start + k;
          int odd = even + half;
          double turnedRe = re[odd] * cosines[half + k] - im[odd] * sines[half + k];
          double turnedIm = re[odd] * sines[half + k] + im[odd] * cosines[half + k];
          re[odd] = re[even] - turnedRe;
          im[odd] = im[even] - turnedIm;
          re[even] += turnedRe;
          im[even] += turnedIm;
        }
      }
    }
  }

  /** Moves each element to the index that has its own index's bits in reverse. */
  private void reverseBits(double[] values) {
    int shift = Integer.numberOfLeadingZeros(room) + 1;
    for (int k = 1; k < room; k++) {
      int other = Integer.reverse(k) >>> shift;
      if (k < other) {
        double held = values[k];
        values[k] = values[other];
        values[other] = held;
      }
    }
  }
}
