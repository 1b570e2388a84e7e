package dev.jgraph.engine.simd;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Loops on the Vector API. Each names its operator and the one species outright, and passes no
 * vector to a method, because C2 would box them. None uses a masked load: they are slow on JDK 17.
 */
final class VectorLoops implements FloatLoops {
  static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  static final int LANES = SPECIES.length();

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
  public int lanes() {
    return LANES;
  }

  @Override
  public void clamp(float[] values, int at, int count, float low, float high) {
    int whole = count & -LANES;
    VectorArithmetic.clamp(values, at, whole, low, high);
    PlainLoops.clampEach(values, at + whole, count - whole, low, high);
  }

  @Override
  public double sum(float[] values, int at, int count) {
    int whole = count < 2 * LANES ? 0 : count & -LANES;
    return VectorReductions.sum(values, at, whole)
        + PlainLoops.sumEach(values, at + whole, count - whole);
  }

  @Override
  public float greatest(float[] values, int at, int count) {
    return count < 2 * LANES
        ? PlainLoops.greatestOf(values, at, count)
        : VectorReductions.greatest(values, at, count);
  }

  @Override
  public void unary(Operation operation, Input a, float[] out, int at, int count) {
    switch (operation) {
      case NEGATE -> VectorArithmetic.affine(a, -1, Input.NO_TERM, out, at, count);
      case ABSOLUTE -> VectorArithmetic.absolute(a, out, at, count);
      case SQRT -> VectorArithmetic.sqrt(a, out, at, count);
      case EXP -> VectorFunctions.exp(a, out, at, count);
      case LOG -> VectorFunctions.log(a, out, at, count);
      case TANH -> VectorFunctions.oddRational(Approximations.TANH, a, out, at, count);
      case ERF -> VectorFunctions.oddRational(Approximations.ERF, a, out, at, count);
      case ERFC -> VectorTails.erfc(a, out, at, count);
      case EXPM1 -> VectorTails.expm1(a, out, at, count);
      case LOG1P -> VectorTails.log1p(a, out, at, count);
      default -> VectorFunctions.sigmoid(a, out, at, count);
    }
  }

  @Override
  public void binary(Operation operation, Input a, Input b, float[] out, int at, int count) {
    switch (operation) {
      case ADD -> VectorArithmetic.add(a, b, out, at, count);
      case SUBTRACT -> VectorArithmetic.subtract(a, b, out, at, count);
      case MULTIPLY -> VectorArithmetic.multiply(a, b, out, at, count);
      case DIVIDE -> VectorArithmetic.divide(a, b, out, at, count);
      case MAXIMUM -> VectorArithmetic.maximum(a, b, out, at, count);
      case LESS -> VectorMasks.less(a, b, out, at, count);
      case LESS_EQUAL -> VectorMasks.lessOrEqual(a, b, out, at, count);
      case EQUAL -> VectorMasks.equal(a, b, out, at, count);
      case KEEP -> VectorMasks.keep(a, b, out, at, count);
      default -> VectorArithmetic.minimum(a, b, out, at, count);
    }
  }

  @Override
  public void withNumber(
      Operation operation,
      Input a,
      float number,
      boolean reversed,
      float[] out,
      int at,
      int count) {
    // With a factor of 1 or -1, or with -0 as the term, a fused multiply-add rounds as one
    // operation.
    switch (operation) {
      case ADD -> VectorArithmetic.affine(a, 1, number, out, at, count);
      case SUBTRACT ->
          VectorArithmetic.affine(
              a, reversed ? -1 : 1, reversed ? number : -number, out, at, count);
      case MULTIPLY -> VectorArithmetic.affine(a, number, Input.NO_TERM, out, at, count);
      case DIVIDE -> {
        if (reversed) {
          VectorArithmetic.numberOver(a, number, out, at, count);
        } else {
          VectorArithmetic.overNumber(a, number, out, at, count);
        }
      }
      default -> {
        VectorArithmetic.affine(a, 1, number == number ? Input.NO_TERM : number, out, at, count);
        boolean isFloor = operation == Operation.MAXIMUM;
        float low = isFloor ? number : Float.NEGATIVE_INFINITY;
        VectorArithmetic.clamp(out, at, count, low, isFloor ? Float.POSITIVE_INFINITY : number);
      }
    }
  }
}
