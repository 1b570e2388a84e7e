package dev.jgraph.engine.simd;

import static dev.jgraph.engine.simd.VectorLoops.LANES;
import static dev.jgraph.engine.simd.VectorLoops.SPECIES;
import static jdk.incubator.vector.FloatVector.broadcast;
import static jdk.incubator.vector.FloatVector.fromArray;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.MAX;
import static jdk.incubator.vector.VectorOperators.XOR;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorShuffle;

/** Sums and maxima of runs of elements. */
final class VectorReductions {
  /** Each lane adds up this many floats before the sum joins a double. */
  private static final int TERMS = 16;

  private static final VectorShuffle<Float> ACROSS_1 = across(1), ACROSS_2 = across(2);
  private static final VectorShuffle<Float> ACROSS_4 = across(4), ACROSS_8 = across(8);

  private VectorReductions() {}

  /** Swaps the lanes that lie so far apart. */
  private static VectorShuffle<Float> across(int distance) {
    int[] sources = new int[LANES];
    for (int k = 0; k < LANES; k++) {
      sources[k] = (k ^ distance) % LANES;
    }
    return VectorShuffle.fromArray(SPECIES, sources, 0);
  }

  /** Of whole vectors. */
  static double sum(float[] values, int at, int count) {
    double total = 0;
    for (int done = 0; done < count; done += TERMS * LANES) {
      total += shortSum(values, at + done, Math.min(TERMS * LANES, count - done));
    }
    // A lane may overflow where a double does not.
    return Double.isFinite(total) ? total : PlainLoops.sumEach(values, at, count);
  }

  /** Not by reduceLanes, whose order of additions changes once it is compiled. */
  private static float shortSum(float[] values, int at, int count) {
    FloatVector sums = broadcast(SPECIES, 0f);
    for (int k = 0; k < count; k += LANES) {
      sums = sums.add(fromArray(SPECIES, values, at + k));
    }
    sums = sums.add(sums.rearrange(ACROSS_1));
    sums = sums.add(sums.rearrange(ACROSS_2));
    sums = LANES > 4 ? sums.add(sums.rearrange(ACROSS_4)) : sums;
    sums = LANES > 8 ? sums.add(sums.rearrange(ACROSS_8)) : sums;
    float total = sums.lane(0);
    for (int lane = 16; lane < LANES; lane += 16) {
      total += sums.lane(lane);
    }
    return total;
  }

  /** Of at least one vector, as {@link PlainLoops#greatestOf}. The last overlaps the one before. */
  static float greatest(float[] values, int at, int count) {
    IntVector most = IntVector.broadcast(IntVector.SPECIES_PREFERRED, Integer.MIN_VALUE);
    for (int k = 0; k < count; k += LANES) {
      IntVector bits =
          fromArray(SPECIES, values, at + Math.min(k, count - LANES)).reinterpretAsInts();
      most = most.max(bits.lanewise(XOR, bits.lanewise(ASHR, 31).lanewise(LSHR, 1)));
    }
    return Float.intBitsToFloat(PlainLoops.ordered(most.reduceLanes(MAX)));
  }
}
