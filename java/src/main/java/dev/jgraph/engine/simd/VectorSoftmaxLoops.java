package dev.jgraph.engine.simd;

import static jdk.incubator.vector.FloatVector.broadcast;
import static jdk.incubator.vector.FloatVector.fromArray;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.MAX;

import java.util.List;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorSpecies;

/** A softmax on the Vector API. */
final class VectorSoftmaxLoops extends SoftmaxLoops {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();

  static JitGate.Candidate<SoftmaxLoops> candidate() {
    SoftmaxLoops loops = new VectorSoftmaxLoops();
    float[] x = new float[256 * LANES], parts = new float[PARTS];
    return new JitGate.Candidate<>(
        loops,
        List.of(
            () -> loops.multiply(x, 0, x.length, 1),
            () -> loops.divide(x, 0, x.length, 1),
            () -> loops.greatest(x, 0, x.length),
            () -> loops.exponentiate(x, 0, x.length / 4, 1),
            () -> loops.addParts(x, 0, x.length, parts)));
  }

  @Override
  public void multiply(float[] x, int at, int count, float factor) {
    FloatVector factors = broadcast(SPECIES, factor);
    for (int k = 0; k < count; k += LANES) {
      fromArray(SPECIES, x, at + k).mul(factors).intoArray(x, at + k);
    }
  }

  @Override
  public void divide(float[] x, int at, int count, float divisor) {
    FloatVector divisors = broadcast(SPECIES, divisor);
    for (int k = 0; k < count; k += LANES) {
      fromArray(SPECIES, x, at + k).div(divisors).intoArray(x, at + k);
    }
  }

  /** Compares and blends, because max takes five instructions to handle NaN. */
  @Override
  float greatest(float[] x, int at, int count) {
    FloatVector most = broadcast(SPECIES, Float.NEGATIVE_INFINITY);
    for (int k = 0; k < count; k += LANES) {
      FloatVector y = fromArray(SPECIES, x, at + k);
      most = most.blend(y, most.lt(y));
    }
    return most.reduceLanes(MAX);
  }

  /** A masked score does not go through the arithmetic, whose underflow is slow on some cores. */
  @Override
  void exponentiate(float[] x, int at, int count, float greatest) {
    FloatVector most = broadcast(SPECIES, greatest), least = broadcast(SPECIES, LEAST);
    FloatVector zeros = broadcast(SPECIES, 0f);
    for (int k = 0; k < count; k += LANES) {
      FloatVector y = fromArray(SPECIES, x, at + k).sub(most);
      VectorMask<Float> vanishes = y.lt(least);
      y = y.blend(zeros, vanishes);
      FloatVector rounded = y.fma(LOG2_E, ROUNDER), n = rounded.sub(ROUNDER);
      FloatVector r = n.fma(broadcast(SPECIES, -LN2_HIGH), y);
      r = n.fma(broadcast(SPECIES, -LN2_LOW), r);
      FloatVector p = r.fma(E4, E3).fma(r, broadcast(SPECIES, E2)).fma(r, broadcast(SPECIES, E1));
      p = p.fma(r, broadcast(SPECIES, E0)).fma(r.mul(r), r).add(1f);
      IntVector power =
          rounded.reinterpretAsInts().add(EXPONENT_BIAS).lanewise(LSHL, MANTISSA_BITS);
      p.mul(power.reinterpretAsFloats()).mul(UNSCALE).blend(zeros, vanishes).intoArray(x, at + k);
    }
  }

  @Override
  void addParts(float[] x, int at, int count, float[] parts) {
    for (int part = 0; part < PARTS; part += LANES) {
      addLanes(x, at + part, count, parts, part);
    }
  }

  private static void addLanes(float[] x, int at, int count, float[] parts, int part) {
    FloatVector sums = broadcast(SPECIES, 0f);
    for (int k = 0; k < count; k += PARTS) {
      sums = sums.add(fromArray(SPECIES, x, at + k));
    }
    sums.intoArray(parts, part);
  }
}
