package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.elementwise.Arithmetic;
import dev.jgraph.engine.kernels.elementwise.ConversionKernels;
import dev.jgraph.engine.simd.FloatLoops;
import dev.jgraph.engine.simd.Input;
import java.util.Arrays;

/** The maximum or the mean of each window, leaving out the padding. A maximum passes over NaN. */
final class Pooling extends PlanCache<Pooling.Plan> implements Kernel {
  /** For a mean, {@code counts} has the number of elements in each window of one image. */
  record Plan(Lines lines, NdArray counts, float[] ones, float[] zeros) {}

  private final Sweep.Geometry geometry;
  private final int[] window;
  private final boolean isMean;

  Pooling(Attributes attributes) {
    geometry = Sweep.Geometry.of(attributes);
    window = attributes.ints("window");
    isMean = attributes.text("combine").equals("mean");
  }

  @Override
  Plan plan(int[] shape, int[] unused) {
    Lines lines = new Lines(new Sweep(shape, window, geometry));
    if (!isMean) {
      return new Plan(lines, null, null, null);
    }
    int channels = shape[shape.length - 1];
    int[] image = shape.clone();
    image[0] = image[image.length - 1] = 1;
    NdArray one = NdArray.ofDoubles(DType.FLOAT64, Shapes.SCALAR, new double[] {1});
    NdArray counts =
        combine(Strided.broadcast(one, image), new Sweep(image, window, geometry), "add", null);
    float[] ones = new float[Budget.admit(DType.FLOAT32, Shapes.concat(window, channels))];
    Arrays.fill(ones, 1);
    return new Plan(lines, counts, ones, new float[channels]);
  }

  @Override
  public boolean borrowsOperands() {
    return true;
  }

  @Override
  public NdArray run(Call call) {
    NdArray x = call.tensor(0);
    Plan plan = planFor(x.shape, window);
    if (x.dtype.storage != DType.Storage.FLOAT) {
      return isMean ? wideMean(x, plan) : wideMaximum(x, plan.lines.sweep);
    }
    if (!isMean) {
      return plan.lines.sweep(call, x, Float.NEGATIVE_INFINITY, FloatLoops.ACTIVE::maximum);
    }
    double[] counts = plan.counts.toDoubles();
    Lines.Visitor mean =
        (line, out, at) -> {
          FloatLoops.ACTIVE.depthwise(line, plan.ones, plan.zeros, out, at);
          Input sums = new Input();
          for (int k = 0; k < line.rows().length; k++, at += line.length()) {
            float count = (float) counts[at / line.length() % counts.length];
            int whole = line.length() & -FloatLoops.ACTIVE.lanes();
            FloatLoops.ACTIVE.withNumber(
                FloatLoops.Operation.DIVIDE, sums.set(out, at), count, false, out, at, whole);
            for (int c = at + whole; c < at + line.length(); c++) {
              out[c] /= count;
            }
          }
        };
    return plan.lines.sweep(call, x, 0, mean).rounded();
  }

  private static NdArray wideMean(NdArray x, Plan plan) {
    NdArray sums = combine(ConversionKernels.cast(x, DType.FLOAT64), plan.lines.sweep, "add", null);
    return ConversionKernels.cast(
        Arithmetic.apply(Arithmetic.loop("divide", DType.FLOAT64), sums, plan.counts), x.dtype);
  }

  private static NdArray wideMaximum(NdArray x, Sweep sweep) {
    if (x.data instanceof double[] values) {
      double[] numbers = values.clone();
      Arrays.setAll(numbers, k -> Double.isNaN(values[k]) ? Double.NEGATIVE_INFINITY : values[k]);
      x = new NdArray(x.dtype, x.shape, numbers);
    }
    Object lowest = Arithmetic.neutral("maximum", x.dtype, 1);
    return combine(x, sweep, "maximum", Arithmetic.narrow(x.dtype, Shapes.SCALAR, lowest));
  }

  private static NdArray combine(NdArray x, Sweep sweep, String operation, NdArray fill) {
    int channels = x.dim(-1), at = 0;
    int[] shape = Shapes.concat(sweep.positions, channels), taps = sweep.taps();
    Object values = Arithmetic.widen(sweep.padded(x, fill));
    Object out = Arithmetic.zeros(x.dtype, Shapes.size(shape));
    Arithmetic.Loop loop = Arithmetic.loop(operation, x.dtype);
    for (int corner : sweep.corners()) {
      System.arraycopy(values, corner, out, at, channels);
      for (int tap = 1; tap < taps.length; tap++) {
        loop.run(out, at, 1, values, corner + taps[tap], 1, out, at, 1, channels);
      }
      at += channels;
    }
    return Arithmetic.narrow(x.dtype, shape, out);
  }
}
