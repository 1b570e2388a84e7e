package dev.jgraph.engine.kernels.media;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.util.Arrays;

/** The discrete Fourier transform, and reading sound. */
public final class SignalKernels {
  private SignalKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "fourier" -> new Transform(attributes.flag("inverse"));
      case "decode_wav" -> call -> WavReader.decode(call.tensor(0));
      default -> null;
    };
  }

  /** Along the last axis. Of n real numbers it gives only the first n / 2 + 1 terms. */
  private static final class Transform implements Kernel {
    private static final int COST_PER_ELEMENT = 200;

    private final boolean inverse;
    private volatile FourierPlan lastPlan;

    Transform(boolean inverse) {
      this.inverse = inverse;
    }

    @Override
    public Object run(Call call) {
      NdArray x = call.tensor(0).requireRank("the signal", 1);
      DType dtype =
          switch (x.dtype) {
            case FLOAT32, COMPLEX64 -> DType.COMPLEX64;
            case FLOAT64, COMPLEX128 -> DType.COMPLEX128;
            default -> throw invalid("Cannot take the Fourier transform of %s.", x.dtype);
          };
      int length = x.dim(-1);
      boolean complex = x.dtype.isComplex();
      int terms = complex ? length : Math.min(length / 2 + 1, length);
      int[] shape = Shapes.replace(x.shape, x.rank() - 1, terms);
      double[] out = new double[Budget.admit(2 * Shapes.count(shape), Double.BYTES)];
      if (x.size > 0) {
        FourierPlan plan = planFor(length);
        double[] in = x.toDoubles();
        call.workers()
            .forRange(
                x.size / length,
                (long) length * COST_PER_ELEMENT,
                (worker, from, to) -> transformRows(plan, in, complex, out, terms, from, to));
      }
      return NdArray.ofDoubles(dtype, shape, out);
    }

    private FourierPlan planFor(int length) {
      FourierPlan plan = lastPlan;
      if (plan == null || plan.length != length) {
        plan = new FourierPlan(length);
        lastPlan = plan;
      }
      return plan;
    }

    private void transformRows(
        FourierPlan plan, double[] in, boolean complex, double[] out, int terms, int from, int to) {
      int length = plan.length;
      double[] real = new double[plan.room];
      double[] imaginary = new double[plan.room];
      double divisor = inverse ? length : 1;
      for (int row = from; row < to; row++) {
        if (complex) {
          for (int k = 0, at = 2 * row * length; k < length; k++, at += 2) {
            real[k] = in[at];
            imaginary[k] = in[at + 1];
          }
        } else {
          System.arraycopy(in, row * length, real, 0, length);
          Arrays.fill(imaginary, 0, length, 0);
        }
        // With the parts exchanged, a transform runs backward.
        plan.transform(inverse ? imaginary : real, inverse ? real : imaginary);
        if (!complex) {
          // These terms are real, and the sign of rounding noise would choose their phase.
          imaginary[0] = 0;
          imaginary[length % 2 == 0 ? length / 2 : 0] = 0;
        }
        for (int k = 0, at = 2 * row * terms; k < terms; k++, at += 2) {
          out[at] = real[k] / divisor;
          out[at + 1] = imaginary[k] / divisor;
        }
      }
    }
  }
}
