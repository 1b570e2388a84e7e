package dev.jgraph.engine.kernels.elementwise;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Kernel;
import java.util.function.DoubleUnaryOperator;

/** Special functions of floats. Polynomials list their highest coefficient first. */
public final class SpecialKernels {
  /** What a call costs, in multiplications. */
  private static final int FUNCTION_COST = 200;

  private static final double LOG_ROOT_TWO_PI = 0.5 * Math.log(2 * Math.PI);

  /** From here on, Stirling's series is exact in double precision. */
  private static final double STIRLING_START = 10;

  private static final double[] STIRLING = {
    1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12
  };

  // The numerators and denominators of Wichura's algorithm AS 241.
  private static final double[][] CENTRE = {
    {
      2.5090809287301226727e+3,
      3.3430575583588128105e+4,
      6.7265770927008700853e+4,
      4.5921953931549871457e+4,
      1.3731693765509461125e+4,
      1.9715909503065514427e+3,
      1.3314166789178437745e+2,
      3.3871328727963666080
    },
    {
      5.2264952788528545610e+3,
      2.8729085735721942674e+4,
      3.9307895800092710610e+4,
      2.1213794301586595867e+4,
      5.3941960214247511077e+3,
      6.8718700749205790830e+2,
      4.2313330701600911252e+1,
      1
    }
  };
  private static final double[][] NEAR_TAIL = {
    {
      7.74545014278341407640e-4,
      2.27238449892691845833e-2,
      2.41780725177450611770e-1,
      1.27045825245236838258,
      3.64784832476320460504,
      5.76949722146069140550,
      4.63033784615654529590,
      1.42343711074968357734
    },
    {
      1.05075007164441684324e-9,
      5.47593808499534494600e-4,
      1.51986665636164571966e-2,
      1.48103976427480074590e-1,
      6.89767334985100004550e-1,
      1.67638483018380384940,
      2.05319162663775882187,
      1
    }
  };
  private static final double[][] FAR_TAIL = {
    {
      2.01033439929228813265e-7,
      2.71155556874348757815e-5,
      1.24266094738807843860e-3,
      2.65321895265761230930e-2,
      2.96560571828504891230e-1,
      1.78482653991729133580,
      5.46378491116411436990,
      6.65790464350110377720
    },
    {
      2.04426310338993978564e-15,
      1.42151175831644588870e-7,
      1.84631831751005468180e-5,
      7.86869131145613259100e-4,
      1.48753612908506148525e-2,
      1.36929880922735805310e-1,
      5.99832206555887937690e-1,
      1
    }
  };

  private SpecialKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "log_gamma" -> ofFloats(name, SpecialKernels::logGamma);
      case "normal_quantile" -> ofFloats(name, SpecialKernels::normalQuantile);
      default -> null;
    };
  }

  private static Kernel ofFloats(String name, DoubleUnaryOperator function) {
    return call -> {
      DType dtype = call.tensor(0).dtype;
      if (!dtype.isFloating()) {
        throw EngineException.invalid("The primitive %s does not take %s.", name, dtype);
      }
      double[] values = (double[]) Arithmetic.widenedCopy(call.tensor(0));
      call.workers()
          .forRange(
              values.length,
              FUNCTION_COST,
              (worker, from, to) -> {
                for (int k = from; k < to; k++) {
                  values[k] = function.applyAsDouble(values[k]);
                }
              });
      return NdArray.ofDoubles(dtype, call.tensor(0).shape, values);
    };
  }

  private static double logGamma(double x) {
    if (Double.isInfinite(x) || (x <= 0 && x == Math.rint(x))) {
      return Double.POSITIVE_INFINITY;
    }
    if (x == 1 || x == 2) {
      return 0;
    }
    if (x < -1) {
      return Math.log(Math.PI / Math.abs(Math.sin(Math.PI * (x - Math.rint(x))))) - logGamma(1 - x);
    }
    double skipped = 1;
    for (; x < STIRLING_START; x++) {
      skipped *= x;
    }
    double correction = polynomial(STIRLING, 1 / (x * x)) / x;
    double stirling = (x - 0.5) * (Math.log(x) - 1) + (LOG_ROOT_TWO_PI - 0.5 + correction);
    return stirling - Math.log(Math.abs(skipped));
  }

  private static double normalQuantile(double probability) {
    double offset = probability - 0.5;
    if (Math.abs(offset) <= 0.425) {
      return offset * ratio(CENTRE, 0.180625 - offset * offset);
    }
    double depth = Math.sqrt(-Math.log(Math.min(probability, 1 - probability)));
    if (!Double.isFinite(depth)) {
      return Math.copySign(depth, offset);
    }
    return Math.copySign(
        depth <= 5 ? ratio(NEAR_TAIL, depth - 1.6) : ratio(FAR_TAIL, depth - 5), offset);
  }

  private static double ratio(double[][] polynomials, double x) {
    return polynomial(polynomials[0], x) / polynomial(polynomials[1], x);
  }

  private static double polynomial(double[] coefficients, double x) {
    double sum = 0;
    for (double coefficient : coefficients) {
      sum = sum * x + coefficient;
    }
    return sum;
  }
}
