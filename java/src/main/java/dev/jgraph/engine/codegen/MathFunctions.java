package dev.jgraph.engine.codegen;

import dev.jgraph.engine.simd.Platform;

/**
 * The functions of floats, written once in simpler ops, so that vector and scalar code give the
 * same bits. The JDK's vector functions would not do: their results change once they are compiled.
 * A NaN fails every comparison, and so passes through the clamps.
 */
final class MathFunctions {
  /** Without the hardware, {@code Math.fma} takes microseconds. */
  private static final boolean HAS_FMA = Platform.HAS_FMA;

  private static final int MOST_IN_ONE_CHAIN = 7;

  private static final double INFINITY = Double.POSITIVE_INFINITY;

  /** For float32, tanh and erf are x p(x²) / q(x²) up to a limit, where they reach 1. */
  private static final double[]
      TANH_P =
          {
            1,
            0.130831569,
            0.00310300151,
            1.11442578e-05,
            -2.01839772e-08,
            5.25778449e-11,
            -8.43606191e-14
          },
      TANH_Q = {1, 0.464164853, 0.0244913809, 0.000254475133},
      ERF_P =
          {
            1.12837923,
            0.185135275,
            0.0542440005,
            0.00383862434,
            0.000376759679,
            4.60925321e-06,
            -1.27998954e-08
          },
      ERF_Q = {1, 0.497405291, 0.113873772, 0.0154300537, 0.00130152621, 6.23993546e-05};

  /** For float32: erfc(x) exp(x²) / t in powers of t - 1/2, where t = 2 / (2 + x). */
  private static final double[] ERFC = {
    0.510791361,
    0.687160969,
    0.558939219,
    0.145741045,
    -0.17186752,
    -0.10300377,
    0.0953272283,
    0.0483460426,
    -0.059108
  };

  /** For float64: -4 log(erfc(x)) / (x (x + 4)) in powers of x / (x + 4) - 1/4, for x up to 6. */
  private static final double[] LOG_ERFC = {
    1.5887042793184083,
    2.2627273097393408,
    1.6278451958544438,
    -0.4030928644026508,
    -0.5245653273843955,
    0.7333565250947455,
    0.09486705429245698,
    -0.9257320898784888,
    0.5395419916205952,
    0.9157101235195207,
    -1.3775299385374842,
    -0.36827788020203955,
    2.301954244108624,
    -1.0031388697602395,
    -2.7626784581541854,
    3.4224869490516254,
    1.8162153538892647,
    -6.254311760419616,
    1.9686431338187298,
    6.266773681569162,
    -7.004273433248474,
    2.115816957855258
  };

  private MathFunctions() {}

  /** Null where the op is left to {@link ScalarOps}. */
  static Value expand(Op op, Value[] operands, boolean forVectors) {
    Value x = operands[0];
    boolean single = x.type == Type.FLOAT;
    return switch (op) {
      case RINT -> forVectors ? rint(x) : null;
      case FLOOR -> forVectors ? floor(x) : null;
      case CEIL -> forVectors ? floor(x.apply(Op.NEGATE)).apply(Op.NEGATE) : null;
      case EXP ->
          exp(atMost(atLeast(x, FloatFormat.of(x).expLeast()), FloatFormat.of(x).expMost()), null);
      case EXPM1 -> expm1(x);
      case LOG -> log(x, null);
      case LOG1P -> log1p(x);
      case SIN, COS -> sine(x, op == Op.COS);
      case SIGMOID -> sigmoid(x);
      case TANH -> single ? oddRational(x, 9.02, TANH_P, TANH_Q) : wideTanh(x);
      case ERF -> single ? oddRational(x, 3.92, ERF_P, ERF_Q) : wideErf(x);
      case ERFC -> single ? erfc(x) : null;
      case POWER -> x.type.isFloating() && HAS_FMA ? power(x, operands[1]) : null;
      default -> null;
    };
  }

  private static Value fma(Value x, Value y, Value z) {
    return HAS_FMA ? x.apply(Op.FMA, y, z) : x.times(y).plus(z);
  }

  private static Value fma(Value x, double y, Value z) {
    return fma(x, x.number(y), z);
  }

  /** In one long chain each step waits for the last, so a long one has an even and an odd part. */
  private static Value polynomial(Value x, double[] coefficients) {
    if (coefficients.length <= MOST_IN_ONE_CHAIN) {
      return horner(x, coefficients, 0, 1);
    }
    Value square = x.times(x);
    return fma(horner(square, coefficients, 1, 2), x, horner(square, coefficients, 0, 2));
  }

  /** Of the coefficients from the first on that are a step apart. */
  private static Value horner(Value x, double[] coefficients, int first, int step) {
    int last = coefficients.length - 1 - (coefficients.length - 1 - first) % step;
    Value sum = x.number(coefficients[last]);
    for (int k = last - step; k >= 0; k -= step) {
      sum = fma(sum, x, x.number(coefficients[k]));
    }
    return sum;
  }

  private static Value atLeast(Value x, double least) {
    return x.below(least).select(x.number(least), x);
  }

  private static Value atMost(Value x, double most) {
    return x.number(most).below(x).select(x.number(most), x);
  }

  /** A number that is not negative, with the sign of another. */
  private static Value signedAs(Value magnitude, Value x) {
    Value sign = x.reinterpret().apply(Op.AND, FloatFormat.of(x).bits(-0.0));
    return magnitude.reinterpret().apply(Op.OR, sign).reinterpret();
  }

  private static Value rint(Value x) {
    double whole = FloatFormat.of(x).whole();
    return x.abs().below(whole).select(signedAs(x.abs().plus(whole).plus(-whole), x), x);
  }

  private static Value floor(Value x) {
    Value nearest = rint(x);
    return x.below(nearest).select(nearest.plus(-1), nearest);
  }

  /** The integer n for which x - n ln 2 is least, plus the rounder. */
  private static Value roundedExponent(Value x) {
    return fma(x, 1 / Math.log(2), x.number(FloatFormat.of(x).rounder()));
  }

  /** exp(r) - 1, where r is x + low - n ln 2. A null low part is zero. */
  private static Value reducedExpm1(Value x, Value low, Value rounded) {
    FloatFormat format = FloatFormat.of(x);
    Value n = rounded.plus(-format.rounder()), r = fma(n, -format.ln2()[0], x);
    r = fma(n, -format.ln2()[1], low == null ? r : r.plus(low));
    return fma(polynomial(r, format.exp()), r.times(r), r);
  }

  /** Two to the power of the low bits of an integer, plus a number. */
  private static Value powerOfTwo(Value exponent, int more, FloatFormat format) {
    Value biased = exponent.apply(Op.ADD, format.bias() + more);
    return biased.apply(Op.SHIFT_LEFT, format.mantissaBits()).reinterpret();
  }

  /** Of x + low, which must be within the format's range for exp. */
  private static Value exp(Value x, Value low) {
    FloatFormat format = FloatFormat.of(x);
    Value rounded = roundedExponent(low == null ? x : x.plus(low));
    // Two powers of two, so that the result can be subnormal or infinite.
    Value n = rounded.reinterpret(), half = n.apply(Op.SHIFT_RIGHT_UNSIGNED, 1);
    Value scale = powerOfTwo(half, 0, format);
    Value scaled = fma(reducedExpm1(x, low, rounded), scale, scale);
    return scaled.times(powerOfTwo(n.minus(half), 0, format));
  }

  /** Half of exp(x) - 1, for x from -40 to the format's most. Whole, 2ⁿ might overflow. */
  private static Value halfExpm1(Value x) {
    Value rounded = roundedExponent(x);
    Value scale = powerOfTwo(rounded.reinterpret(), -1, FloatFormat.of(x));
    return fma(scale, reducedExpm1(x, null, rounded), scale.plus(-0.5));
  }

  /** Near zero the result is x itself, with its sign and all of its bits. */
  private static Value unlessTiny(Value x, Value result) {
    return x.abs().below(0x1p-60).select(x, result);
  }

  private static Value expm1(Value x) {
    Value half = halfExpm1(atMost(atLeast(x, -40), FloatFormat.of(x).expMost()));
    return unlessTiny(x, half.plus(half));
  }

  /** From exp(-|x|), which neither overflows nor loses the small results. */
  private static Value sigmoid(Value x) {
    Value decay = exp(atLeast(x.abs().apply(Op.NEGATE), FloatFormat.of(x).expLeast()), null);
    return x.below(0).select(decay, x.number(1)).over(decay.plus(1));
  }

  /** Past the limit the quotient grows with x, and is clamped. */
  private static Value oddRational(Value x, double limit, double[] p, double[] q) {
    // Squares are ordered as their bits, which are quicker to compare.
    long most = FloatFormat.of(x).bits(limit * limit);
    Value square = x.times(x).reinterpret().apply(Op.MINIMUM, most).reinterpret();
    return atMost(atLeast(x.times(polynomial(square, p)).over(polynomial(square, q)), -1), 1);
  }

  private static Value wideTanh(Value x) {
    Value half = halfExpm1(atMost(x.abs(), 20).times(2));
    return signedAs(half.over(half.plus(1)), x);
  }

  private static Value wideErf(Value x) {
    Value a = atMost(x.abs(), 6), sum = a.plus(4);
    Value rate = polynomial(a.over(sum).plus(-0.25), LOG_ERFC).times(sum.times(-0.25));
    return signedAs(halfExpm1(a.times(rate)).abs().times(2), x);
  }

  private static Value erfc(Value x) {
    Value a = atMost(x.abs(), 10.2), t = x.number(2).over(a.plus(2));
    // Squaring in two parts keeps the exponent's rounding error from growing with x.
    Value head = a.reinterpret().apply(Op.AND, -1 << 12).reinterpret();
    Value decay = exp(head.times(head).apply(Op.NEGATE), head.minus(a).times(head.plus(a)));
    Value y = t.times(polynomial(t.plus(-0.5), ERFC)).times(decay);
    return x.below(0).select(x.number(2).minus(y), y);
  }

  /** A positive normal number as 2ⁿ (1 + f), where 1 + f is within a factor of √2 from 1. */
  private record Factors(Value n, Value f) {
    static Factors of(Value x) {
      FloatFormat format = FloatFormat.of(x);
      long rootHalf = format.bits(Math.sqrt(0.5));
      Value bits = x.reinterpret().apply(Op.ADD, format.bits(1) - rootHalf);
      Value exponent = bits.apply(Op.SHIFT_RIGHT_UNSIGNED, format.mantissaBits());
      Value n = exponent.apply(Op.OR, format.bits(format.whole())).reinterpret();
      Value mantissa =
          bits.apply(Op.AND, (1L << format.mantissaBits()) - 1).apply(Op.ADD, rootHalf);
      return new Factors(n.plus(-format.whole() - format.bias()), mantissa.reinterpret().plus(-1));
    }
  }

  /** The logarithm, plus a small correction unless that is null. */
  private static Value log(Value x, Value correction) {
    FloatFormat format = FloatFormat.of(x);
    Value isTiny = x.below(format.leastNormal());
    Factors factors = Factors.of(isTiny.select(x.times(format.whole()), x));
    Value n = isTiny.select(factors.n.plus(-format.mantissaBits()), factors.n), f = factors.f;
    // With s = f / (2 + f), log(1 + f) = 2 atanh(s), and 2s = f - sf.
    Value s = f.over(f.plus(2)), square = s.times(s);
    Value low = n.times(format.ln2()[1]);
    low = correction == null ? low : low.plus(correction);
    Value rest = fma(s, square.times(polynomial(square, format.log())).minus(f), low);
    Value y = x.below(INFINITY).select(fma(n, format.ln2()[0], f.plus(rest)), x);
    y = x.apply(Op.LESS_EQUAL, x.number(0)).select(x.number(-INFINITY), y);
    return x.below(0).select(x.number(Double.NaN), y);
  }

  /** The correction puts back what rounding 1 + x has lost. */
  private static Value log1p(Value x) {
    Value sum = x.plus(1);
    return unlessTiny(x, log(sum, x.minus(sum.plus(-1)).over(sum)));
  }

  /** With x = nπ + r, the sine is ±sin(r). For the cosine, n is an integer plus a half. */
  private static Value sine(Value x, boolean isCosine) {
    FloatFormat format = FloatFormat.of(x);
    Value turns = x.abs().times(1 / Math.PI);
    Value rounded = (isCosine ? turns.plus(0.5) : turns).plus(format.rounder());
    Value n = rounded.plus(-format.rounder()), r = x.abs();
    n = isCosine ? n.plus(-0.5) : n;
    for (double part : format.pi()) {
      r = fma(n, -part, r);
    }
    Value square = r.times(r), y = fma(polynomial(square, format.sine()).times(square), r, r);
    Value flip = rounded.reinterpret().apply(Op.SHIFT_LEFT, x.type.isWide() ? 63 : 31);
    if (!isCosine) {
      flip = flip.apply(Op.XOR, x.reinterpret().apply(Op.AND, format.bits(-0.0)));
    }
    y = y.reinterpret().apply(Op.XOR, flip).reinterpret();
    Op fallback = isCosine ? Op.COS_UNLESS : Op.SIN_UNLESS;
    return x.expression.add(fallback, x.type, 0, x.abs().below(format.sineLimit()), y, x);
  }

  /** exp(y log x), with the logarithm and the product each kept as a sum of two floats. */
  private static Value power(Value base, Value y) {
    FloatFormat format = FloatFormat.of(base);
    Value zero = base.number(0), isZero = base.apply(Op.EQUAL, zero);
    Value x = isZero.select(base.number(1), base.abs());
    Factors factors = Factors.of(x);
    Value f = factors.f, sum = f.plus(2), s = f.over(sum), twice = s.plus(s), square = s.times(s);
    // What 2s lacks is 2 (f - 2s - sf) / (2 + f), and 2 / (2 + f) = 1 - s.
    Value residue = fma(s.apply(Op.NEGATE), f, f.minus(twice));
    Value series = fma(square, polynomial(square, format.log()), residue.apply(Op.NEGATE));
    Value whole = factors.n.times(format.ln2()[0]), high = whole.plus(twice);
    Value low = fma(factors.n, format.ln2()[1], whole.minus(high).plus(twice).plus(residue));
    Value product = y.times(high), rest = y.times(fma(s, series, low));
    Value near = exp(product, fma(y, high, product.apply(Op.NEGATE)).plus(rest));
    Value isUsual =
        x.number(format.leastNormal())
            .below(x)
            .apply(Op.AND, x.below(INFINITY))
            .apply(Op.AND, product.abs().below(format.expMost() - 3))
            .apply(Op.AND, rest.abs().below(0.25))
            .apply(Op.AND, y.abs().below(format.whole() / 2));
    // A base with a minus sign needs a whole exponent, and keeps its sign if that is odd.
    Value rounded = y.plus(format.rounder());
    Value isWhole = rounded.plus(-format.rounder()).apply(Op.EQUAL, y);
    Value odd = rounded.reinterpret().apply(Op.SHIFT_LEFT, x.type.isWide() ? 63 : 31);
    Value sign = isWhole.select(base, zero).reinterpret().apply(Op.AND, odd);
    near = isZero.select(zero, near).reinterpret().apply(Op.OR, sign).reinterpret();
    Value isFinite =
        zero.below(isZero.select(y, base)).apply(Op.OR, isWhole.apply(Op.AND, base.below(zero)));
    isUsual = isUsual.apply(Op.AND, isFinite);
    return x.expression.add(Op.POWER_UNLESS, x.type, 0, isUsual, near, base, y);
  }
}
