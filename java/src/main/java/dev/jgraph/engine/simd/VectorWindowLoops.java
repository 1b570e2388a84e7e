package dev.jgraph.engine.simd;

import static jdk.incubator.vector.FloatVector.broadcast;
import static jdk.incubator.vector.FloatVector.fromArray;

import dev.jgraph.engine.core.Scratch;
import java.util.List;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Windows over at least one vector of channels. Where they are not a whole number of vectors, the
 * last overlaps the one before.
 */
final class VectorWindowLoops implements WindowLoops {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();
  private static final Tiles TILES = new FloatTiles();
  private static final WindowLoops PLAIN = PlainWindowLoops.INSTANCE;

  static JitGate.Candidate<WindowLoops> candidate() {
    float[] zeros = new float[256 * LANES];
    int[] taps = new int[128];
    Line line = new Line(zeros, 56, LANES, taps, taps, LANES, true);
    return new JitGate.Candidate<>(
        new VectorWindowLoops(),
        List.of(
            () -> depthwiseFour(line, 0, 0, zeros, zeros, zeros, 0),
            () -> slideByOne(line, 0, zeros, zeros, zeros, 0),
            () -> slideByTwo(line, 0, zeros, zeros, zeros, 0),
            () -> maximumOf(zeros, 0, taps, zeros, 0),
            () -> addVectors(zeros, 0, zeros, 0, zeros.length),
            () -> TILES.clamp(zeros, 0, zeros.length, 0, 1)));
  }

  @Override
  public LineLoop depthwise(Line line, Filter filter, Scratch scratch) {
    return line.channels() < LANES
        ? PLAIN.depthwise(line, filter, scratch)
        : (out, at) -> depthwise(line, filter, out, at);
  }

  private static void depthwise(Line x, Filter filter, float[] out, int at) {
    int channels = x.channels();
    float[] weights = filter.weights(), bias = filter.bias();
    for (int next = 0; next < channels; next += LANES) {
      int c = Math.min(next, channels - LANES);
      if (x.is3x3() && x.step() == channels) {
        slideByOne(x, c, weights, bias, out, at + c);
      } else if (x.is3x3() && x.step() == 2 * channels) {
        slideByTwo(x, c, weights, bias, out, at + c);
      } else {
        for (int position = 0; position < x.count(); position += 4) {
          depthwiseFour(x, position, c, weights, bias, out, at);
        }
      }
    }
    if (filter.clamps()) {
      TILES.clamp(out, at, x.count() * channels, filter.low(), filter.high());
    }
  }

  /** Four positions share each filter load and hide the latency of fma. The last may repeat. */
  private static void depthwiseFour(
      Line x, int p0, int c, float[] filters, float[] bias, float[] out, int at) {
    float[] data = x.data();
    int[] taps = x.taps(), filterRows = x.filterRows();
    int channels = x.channels(), last = x.count() - 1, step = x.step();
    int p1 = Math.min(p0 + 1, last), p2 = Math.min(p0 + 2, last), p3 = Math.min(p0 + 3, last);
    int r0 = p0 * step + c, r1 = p1 * step + c, r2 = p2 * step + c, r3 = p3 * step + c;
    FloatVector s0 = broadcast(SPECIES, PlainWindowLoops.EMPTY_SUM), s1 = s0, s2 = s0, s3 = s0;
    for (int tap = 0; tap < taps.length; tap++) {
      FloatVector weight = fromArray(SPECIES, filters, filterRows[tap] * channels + c);
      s0 = fromArray(SPECIES, data, r0 + taps[tap]).fma(weight, s0);
      s1 = fromArray(SPECIES, data, r1 + taps[tap]).fma(weight, s1);
      s2 = fromArray(SPECIES, data, r2 + taps[tap]).fma(weight, s2);
      s3 = fromArray(SPECIES, data, r3 + taps[tap]).fma(weight, s3);
    }
    FloatVector shift = fromArray(SPECIES, bias, c);
    s0.add(shift).intoArray(out, at + p0 * channels + c);
    s1.add(shift).intoArray(out, at + p1 * channels + c);
    s2.add(shift).intoArray(out, at + p2 * channels + c);
    s3.add(shift).intoArray(out, at + p3 * channels + c);
  }

  /**
   * The filter stays in registers, and each column of the input is loaded once for the three
   * windows that it is in. The first two results are of no window, and the third overwrites them.
   */
  private static void slideByOne(
      Line x, int c, float[] filters, float[] bias, float[] out, int at) {
    float[] data = x.data();
    int channels = x.channels(), columns = x.count() + 2;
    int top = c + x.taps()[0], middle = c + x.taps()[1], bottom = c + x.taps()[2];
    FloatVector w00 = fromArray(SPECIES, filters, c);
    FloatVector w01 = fromArray(SPECIES, filters, channels + c);
    FloatVector w02 = fromArray(SPECIES, filters, 2 * channels + c);
    FloatVector w10 = fromArray(SPECIES, filters, 3 * channels + c);
    FloatVector w11 = fromArray(SPECIES, filters, 4 * channels + c);
    FloatVector w12 = fromArray(SPECIES, filters, 5 * channels + c);
    FloatVector w20 = fromArray(SPECIES, filters, 6 * channels + c);
    FloatVector w21 = fromArray(SPECIES, filters, 7 * channels + c);
    FloatVector w22 = fromArray(SPECIES, filters, 8 * channels + c);
    FloatVector shift = fromArray(SPECIES, bias, c), second = shift, third = shift;
    for (int column = 0, i = 0; column < columns; column++, i += channels) {
      FloatVector v0 = fromArray(SPECIES, data, top + i);
      FloatVector v1 = fromArray(SPECIES, data, middle + i);
      FloatVector v2 = fromArray(SPECIES, data, bottom + i);
      v2.fma(w22, v1.fma(w12, v0.fma(w02, third)))
          .add(shift)
          .intoArray(out, at + Math.max(i - 2 * channels, 0));
      third = v2.fma(w21, v1.fma(w11, v0.fma(w01, second)));
      second = v2.fma(w20, v1.fma(w10, v0.mul(w00)));
    }
  }

  /** Likewise, where a window's last column is the next one's first. */
  private static void slideByTwo(
      Line x, int c, float[] filters, float[] bias, float[] out, int at) {
    float[] data = x.data();
    int channels = x.channels(), steps = x.count() + 1;
    int top = c + x.taps()[0], middle = c + x.taps()[1], bottom = c + x.taps()[2];
    FloatVector w00 = fromArray(SPECIES, filters, c);
    FloatVector w01 = fromArray(SPECIES, filters, channels + c);
    FloatVector w02 = fromArray(SPECIES, filters, 2 * channels + c);
    FloatVector w10 = fromArray(SPECIES, filters, 3 * channels + c);
    FloatVector w11 = fromArray(SPECIES, filters, 4 * channels + c);
    FloatVector w12 = fromArray(SPECIES, filters, 5 * channels + c);
    FloatVector w20 = fromArray(SPECIES, filters, 6 * channels + c);
    FloatVector w21 = fromArray(SPECIES, filters, 7 * channels + c);
    FloatVector w22 = fromArray(SPECIES, filters, 8 * channels + c);
    FloatVector shift = fromArray(SPECIES, bias, c), sum = shift;
    for (int step = 0, o = 0; step < steps; step++, o += channels) {
      int between = Math.max(2 * o - channels, 0);
      sum = fromArray(SPECIES, data, top + between).fma(w01, sum);
      sum = fromArray(SPECIES, data, middle + between).fma(w11, sum);
      sum = fromArray(SPECIES, data, bottom + between).fma(w21, sum);
      FloatVector v0 = fromArray(SPECIES, data, top + 2 * o);
      FloatVector v1 = fromArray(SPECIES, data, middle + 2 * o);
      FloatVector v2 = fromArray(SPECIES, data, bottom + 2 * o);
      v2.fma(w22, v1.fma(w12, v0.fma(w02, sum)))
          .add(shift)
          .intoArray(out, at + Math.max(o - channels, 0));
      sum = v2.fma(w20, v1.fma(w10, v0.mul(w00)));
    }
  }

  @Override
  public void maximum(Line x, float[] out, int at) {
    int channels = x.channels();
    if (channels < LANES) {
      PLAIN.maximum(x, out, at);
      return;
    }
    for (int position = 0; position < x.count(); position++) {
      for (int next = 0; next < channels; next += LANES) {
        int c = Math.min(next, channels - LANES);
        maximumOf(x.data(), position * x.step() + c, x.taps(), out, at + position * channels + c);
      }
    }
  }

  private static void maximumOf(float[] data, int start, int[] taps, float[] out, int at) {
    FloatVector most = broadcast(SPECIES, Float.NEGATIVE_INFINITY);
    for (int tap : taps) {
      FloatVector x = fromArray(SPECIES, data, start + tap);
      most = most.blend(x, most.lt(x));
    }
    most.intoArray(out, at);
  }

  @Override
  public void add(float[] x, int from, float[] sums, int at, int count) {
    int whole = count & -LANES;
    addVectors(x, from, sums, at, whole);
    PLAIN.add(x, from + whole, sums, at + whole, count - whole);
  }

  private static void addVectors(float[] x, int from, float[] sums, int at, int count) {
    for (int k = 0; k < count; k += LANES) {
      fromArray(SPECIES, sums, at + k).add(fromArray(SPECIES, x, from + k)).intoArray(sums, at + k);
    }
  }
}
