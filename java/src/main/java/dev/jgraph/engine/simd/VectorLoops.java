package dev.jgraph.engine.simd;

import static jdk.incubator.vector.FloatVector.broadcast;
import static jdk.incubator.vector.FloatVector.fromArray;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Loops on the Vector API. Each names its operator and the one species outright, because C2 boxes
 * the vectors of any that it cannot see as constants. Tails are scalar: masks are slow on JDK 17.
 */
final class VectorLoops implements FloatLoops {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();

  VectorLoops() {
    // Without the instruction, fma is computed in BigDecimal. Wider vectors than 128 bits imply it.
    if (LANES < 4 || (LANES == 4 && !hasFusedMultiplyAdd())) {
      throw new UnsupportedOperationException("this processor lacks vectors or fused multiply-add");
    }
  }

  private static boolean hasFusedMultiplyAdd() {
    HotSpotDiagnosticMXBean options =
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    return Boolean.parseBoolean(options.getVMOption("UseFMA").getValue());
  }

  @Override
  public String description() {
    return "Vector API kernels (" + SPECIES.vectorBitSize() + " bits)";
  }

  @Override
  public int panelWidth() {
    return 2 * LANES;
  }

  /**
   * Sums pass from segment to segment through memory: carried through two nested loops, C2 boxes
   * them.
   */
  @Override
  public void multiplyTile(Rows a, int row, float[] b, int p, float[] out, int at, int stride) {
    int[] segments = a.segments();
    addToTile(a, row, segments[0], b, p + 2 * LANES, b, p, 0, out, at, stride);
    for (int s = 1; s < segments.length; s++) {
      addToTile(
          a,
          row,
          segments[s],
          b,
          p + (s * a.length() + 1) * 2 * LANES,
          out,
          at,
          stride,
          out,
          at,
          stride);
    }
  }

  /** Twelve sums, two right vectors and one left fill all but one of AVX2's sixteen registers. */
  private static void addToTile(
      Rows a,
      int row,
      int segment,
      float[] b,
      int p,
      float[] sums,
      int from,
      int step,
      float[] out,
      int at,
      int stride) {
    float[] data = a.data();
    int[] rows = a.rows();
    int length = a.length();
    int r0 = rows[row] + segment;
    int r1 = rows[row + 1] + segment;
    int r2 = rows[row + 2] + segment;
    int r3 = rows[row + 3] + segment;
    int r4 = rows[row + 4] + segment;
    int r5 = rows[row + 5] + segment;
    FloatVector c00 = fromArray(SPECIES, sums, from);
    FloatVector c01 = fromArray(SPECIES, sums, from + LANES);
    FloatVector c10 = fromArray(SPECIES, sums, from + step);
    FloatVector c11 = fromArray(SPECIES, sums, from + step + LANES);
    FloatVector c20 = fromArray(SPECIES, sums, from + 2 * step);
    FloatVector c21 = fromArray(SPECIES, sums, from + 2 * step + LANES);
    FloatVector c30 = fromArray(SPECIES, sums, from + 3 * step);
    FloatVector c31 = fromArray(SPECIES, sums, from + 3 * step + LANES);
    FloatVector c40 = fromArray(SPECIES, sums, from + 4 * step);
    FloatVector c41 = fromArray(SPECIES, sums, from + 4 * step + LANES);
    FloatVector c50 = fromArray(SPECIES, sums, from + 5 * step);
    FloatVector c51 = fromArray(SPECIES, sums, from + 5 * step + LANES);
    for (int k = 0; k < length; k++, p += 2 * LANES) {
      FloatVector b0 = fromArray(SPECIES, b, p), b1 = fromArray(SPECIES, b, p + LANES);
      FloatVector x = broadcast(SPECIES, data[r0 + k]);
      c00 = x.fma(b0, c00);
      c01 = x.fma(b1, c01);
      x = broadcast(SPECIES, data[r1 + k]);
      c10 = x.fma(b0, c10);
      c11 = x.fma(b1, c11);
      x = broadcast(SPECIES, data[r2 + k]);
      c20 = x.fma(b0, c20);
      c21 = x.fma(b1, c21);
      x = broadcast(SPECIES, data[r3 + k]);
      c30 = x.fma(b0, c30);
      c31 = x.fma(b1, c31);
      x = broadcast(SPECIES, data[r4 + k]);
      c40 = x.fma(b0, c40);
      c41 = x.fma(b1, c41);
      x = broadcast(SPECIES, data[r5 + k]);
      c50 = x.fma(b0, c50);
      c51 = x.fma(b1, c51);
    }
    c00.intoArray(out, at);
    c01.intoArray(out, at + LANES);
    c10.intoArray(out, at + stride);
    c11.intoArray(out, at + stride + LANES);
    c20.intoArray(out, at + 2 * stride);
    c21.intoArray(out, at + 2 * stride + LANES);
    c30.intoArray(out, at + 3 * stride);
    c31.intoArray(out, at + 3 * stride + LANES);
    c40.intoArray(out, at + 4 * stride);
    c41.intoArray(out, at + 4 * stride + LANES);
    c50.intoArray(out, at + 5 * stride);
    c51.intoArray(out, at + 5 * stride + LANES);
  }

  @Override
  public void multiplyRow(Rows a, int row, float[] b, int p, float[] out, int at) {
    System.arraycopy(b, p, out, at, 2 * LANES);
    int[] segments = a.segments();
    for (int s = 0; s < segments.length; s++) {
      addToRow(
          a.data(),
          a.rows()[row] + segments[s],
          a.length(),
          b,
          p + (s * a.length() + 1) * 2 * LANES,
          out,
          at);
    }
  }

  private static void addToRow(
      float[] data, int start, int length, float[] b, int p, float[] out, int at) {
    FloatVector c0 = fromArray(SPECIES, out, at), c1 = fromArray(SPECIES, out, at + LANES);
    for (int k = 0; k < length; k++, p += 2 * LANES) {
      FloatVector x = broadcast(SPECIES, data[start + k]);
      c0 = x.fma(fromArray(SPECIES, b, p), c0);
      c1 = x.fma(fromArray(SPECIES, b, p + LANES), c1);
    }
    c0.intoArray(out, at);
    c1.intoArray(out, at + LANES);
  }

  @Override
  public void depthwise(Rows x, int from, int to, float[] filters, float[] bias, float[] out) {
    int whole = SPECIES.loopBound(x.length());
    for (int position = from; position < to; position += 4) {
      depthwiseFour(x, position, to - 1, whole, filters, bias, out);
    }
    PlainLoops.depthwiseFrom(whole, x, from, to, filters, bias, out);
  }

  /** Four positions share each filter load and hide the latency of fma. The last may repeat. */
  private static void depthwiseFour(
      Rows x, int p0, int last, int whole, float[] filters, float[] bias, float[] out) {
    float[] data = x.data();
    int[] taps = x.segments();
    int channels = x.length();
    int p1 = Math.min(p0 + 1, last), p2 = Math.min(p0 + 2, last), p3 = Math.min(p0 + 3, last);
    int r0 = x.rows()[p0], r1 = x.rows()[p1], r2 = x.rows()[p2], r3 = x.rows()[p3];
    for (int c = 0; c < whole; c += LANES) {
      FloatVector s0 = fromArray(SPECIES, bias, c), s1 = s0, s2 = s0, s3 = s0;
      for (int tap = 0; tap < taps.length; tap++) {
        FloatVector weight = fromArray(SPECIES, filters, tap * channels + c);
        int shift = taps[tap] + c;
        s0 = fromArray(SPECIES, data, r0 + shift).fma(weight, s0);
        s1 = fromArray(SPECIES, data, r1 + shift).fma(weight, s1);
        s2 = fromArray(SPECIES, data, r2 + shift).fma(weight, s2);
        s3 = fromArray(SPECIES, data, r3 + shift).fma(weight, s3);
      }
      s0.intoArray(out, p0 * channels + c);
      s1.intoArray(out, p1 * channels + c);
      s2.intoArray(out, p2 * channels + c);
      s3.intoArray(out, p3 * channels + c);
    }
  }

  /** Compares and blends, because max and min take five instructions each to handle NaN. */
  @Override
  public void clamp(float[] values, int at, int count, float low, float high) {
    int whole = SPECIES.loopBound(count);
    FloatVector lows = broadcast(SPECIES, low);
    FloatVector highs = broadcast(SPECIES, high);
    for (int k = at; k < at + whole; k += LANES) {
      FloatVector x = fromArray(SPECIES, values, k);
      x.blend(lows, x.lt(lows)).blend(highs, highs.lt(x)).intoArray(values, k);
    }
    PlainLoops.clampEach(values, at + whole, count - whole, low, high);
  }

  @Override
  public void binary(
      Operation operation,
      float[] a,
      int i,
      int aStep,
      float[] b,
      int j,
      int bStep,
      float[] out,
      int at,
      int count) {
    int whole = SPECIES.loopBound(count);
    if (whole > 0) {
      float[] left = aStep == 0 ? repeated(a[i]) : a;
      float[] right = bStep == 0 ? repeated(b[j]) : b;
      dispatch(operation, left, i * aStep, aStep, right, j * bStep, bStep, out, at, whole);
    }
    PlainLoops.binaryFrom(whole, operation, a, i, aStep, b, j, bStep, out, at, count);
  }

  private static float[] repeated(float value) {
    float[] lanes = new float[LANES];
    Arrays.fill(lanes, value);
    return lanes;
  }

  private static void dispatch(
      Operation operation,
      float[] a,
      int i,
      int aStep,
      float[] b,
      int j,
      int bStep,
      float[] out,
      int at,
      int whole) {
    switch (operation) {
      case ADD -> add(a, i, aStep, b, j, bStep, out, at, whole);
      case SUBTRACT -> sub(a, i, aStep, b, j, bStep, out, at, whole);
      case MULTIPLY -> mul(a, i, aStep, b, j, bStep, out, at, whole);
      case DIVIDE -> div(a, i, aStep, b, j, bStep, out, at, whole);
      case MAXIMUM -> max(a, i, aStep, b, j, bStep, out, at, whole);
      case MINIMUM -> min(a, i, aStep, b, j, bStep, out, at, whole);
    }
  }

  private static void add(
      float[] a, int i, int s, float[] b, int j, int t, float[] out, int at, int n) {
    for (int k = 0; k < n; k += LANES) {
      fromArray(SPECIES, a, i + k * s).add(fromArray(SPECIES, b, j + k * t)).intoArray(out, at + k);
    }
  }

  private static void sub(
      float[] a, int i, int s, float[] b, int j, int t, float[] out, int at, int n) {
    for (int k = 0; k < n; k += LANES) {
      fromArray(SPECIES, a, i + k * s).sub(fromArray(SPECIES, b, j + k * t)).intoArray(out, at + k);
    }
  }

  private static void mul(
      float[] a, int i, int s, float[] b, int j, int t, float[] out, int at, int n) {
    for (int k = 0; k < n; k += LANES) {
      fromArray(SPECIES, a, i + k * s).mul(fromArray(SPECIES, b, j + k * t)).intoArray(out, at + k);
    }
  }

  private static void div(
      float[] a, int i, int s, float[] b, int j, int t, float[] out, int at, int n) {
    for (int k = 0; k < n; k += LANES) {
      fromArray(SPECIES, a, i + k * s).div(fromArray(SPECIES, b, j + k * t)).intoArray(out, at + k);
    }
  }

  private static void max(
      float[] a, int i, int s, float[] b, int j, int t, float[] out, int at, int n) {
    for (int k = 0; k < n; k += LANES) {
      fromArray(SPECIES, a, i + k * s).max(fromArray(SPECIES, b, j + k * t)).intoArray(out, at + k);
    }
  }

  private static void min(
      float[] a, int i, int s, float[] b, int j, int t, float[] out, int at, int n) {
    for (int k = 0; k < n; k += LANES) {
      fromArray(SPECIES, a, i + k * s).min(fromArray(SPECIES, b, j + k * t)).intoArray(out, at + k);
    }
  }
}
