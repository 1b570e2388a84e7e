package dev.jgraph.engine.simd;

import static jdk.incubator.vector.FloatVector.broadcast;
import static jdk.incubator.vector.FloatVector.fromArray;
import static jdk.incubator.vector.VectorOperators.LE;
import static jdk.incubator.vector.VectorOperators.MAX;

import java.util.List;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/** Winograd's changes of basis on the Vector API. */
final class VectorWinogradLoops implements WinogradLoops {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();

  static JitGate.Candidate<WinogradLoops> candidate() {
    WinogradLoops loops = new VectorWinogradLoops();
    int count = 32 * LANES;
    float[] zeros = new float[8 * count];
    Finish finish = new Finish(zeros, 0, 0, 1);
    return new JitGate.Candidate<>(
        loops,
        List.of(
            () -> loops.spread(zeros, 0, 0, 1, 2 * count, zeros, 0, 0),
            () -> loops.gather(zeros, 0, 0, 1, count, zeros, 0, 0, finish),
            () -> loops.magnitude(zeros, 0, zeros)));
  }

  @Override
  public void spread(
      float[] x, int i, int j, float sign, int channels, float[] out, int at, int gap) {
    FloatVector signs = broadcast(SPECIES, sign);
    for (int c = 0; c < channels; c += LANES) {
      int p = i + c, q = j + c;
      FloatVector v0 = fromArray(SPECIES, x, q).fma(signs, fromArray(SPECIES, x, p));
      FloatVector v1 =
          fromArray(SPECIES, x, q += channels).fma(signs, fromArray(SPECIES, x, p += channels));
      FloatVector v2 =
          fromArray(SPECIES, x, q += channels).fma(signs, fromArray(SPECIES, x, p += channels));
      FloatVector v3 =
          fromArray(SPECIES, x, q + channels).fma(signs, fromArray(SPECIES, x, p + channels));
      v0.sub(v2).intoArray(out, at + c);
      v1.add(v2).intoArray(out, at + gap + c);
      v2.sub(v1).intoArray(out, at + 2 * gap + c);
      v1.sub(v3).intoArray(out, at + 3 * gap + c);
    }
  }

  @Override
  public int gather(
      float[] m,
      int at,
      int gap,
      float sign,
      int count,
      float[] out,
      int left,
      int right,
      Finish finish) {
    float[] bias = finish.bias();
    int column = finish.column();
    FloatVector signs = broadcast(SPECIES, sign), zeros = broadcast(SPECIES, 0f), spoiled = zeros;
    FloatVector lows = broadcast(SPECIES, finish.low()), highs = broadcast(SPECIES, finish.high());
    for (int c = 0; c < count; c += LANES) {
      int i = at + c, j = i + 4 * gap, k = j + 4 * gap;
      FloatVector v0 = fromArray(SPECIES, m, j).add(fromArray(SPECIES, m, k));
      v0 = v0.fma(signs, fromArray(SPECIES, m, i));
      FloatVector v1 = fromArray(SPECIES, m, j += gap).add(fromArray(SPECIES, m, k += gap));
      v1 = v1.fma(signs, fromArray(SPECIES, m, i += gap));
      FloatVector v2 = fromArray(SPECIES, m, j += gap).add(fromArray(SPECIES, m, k += gap));
      v2 = v2.fma(signs, fromArray(SPECIES, m, i += gap));
      FloatVector v3 = fromArray(SPECIES, m, j + gap).add(fromArray(SPECIES, m, k + gap));
      v3 = v3.fma(signs, fromArray(SPECIES, m, i + gap));
      FloatVector shift = fromArray(SPECIES, bias, column + c);
      FloatVector y = v0.add(v1).add(v2).add(shift), z = v1.sub(v2).sub(v3).add(shift);
      spoiled = y.add(z).fma(zeros, spoiled);
      y.blend(lows, y.compare(LE, lows)).blend(highs, highs.lt(y)).intoArray(out, left + c);
      z.blend(lows, z.compare(LE, lows)).blend(highs, highs.lt(z)).intoArray(out, right + c);
    }
    return spoiled.reinterpretAsInts().and(Integer.MAX_VALUE).reduceLanes(MAX);
  }

  /** Without their signs, floats are in the order of their bits, with NaN last. */
  @Override
  public float magnitude(float[] values, int at, float[] weights) {
    IntVector most = IntVector.broadcast(IntVector.SPECIES_PREFERRED, 0);
    for (int k = 0; k < weights.length; k += LANES) {
      FloatVector weighed = fromArray(SPECIES, values, at + k).mul(fromArray(SPECIES, weights, k));
      most = most.max(weighed.reinterpretAsInts().and(Integer.MAX_VALUE));
    }
    return Float.intBitsToFloat(most.reduceLanes(MAX));
  }
}
