package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.elementwise.Arithmetic;
import dev.jgraph.engine.kernels.elementwise.ConversionKernels;
import dev.jgraph.engine.simd.WindowLoops;
import java.util.Arrays;

/** The maximum or the mean of each window, leaving out the padding. A maximum passes over NaN. */
final class Pooling extends PlanCache<Pooling.Plan> implements Kernel {
  /** For a mean, {@code counts} has the number of elements in each window of one image. */
  record Plan(Lines lines, NdArray counts, WindowLoops.Filter ones) {}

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
      return new Plan(lines, null, null);
    }
    int channels = shape[shape.length - 1];
    int[] image = shape.clone();
    image[0] = image[image.length - 1] = 1;
    NdArray one = NdArray.ofDoubles(DType.FLOAT64, Shapes.SCALAR, new double[] {1});
    NdArray counts =
        combine(Strided.broadcast(one, image), new Sweep(image, window, geometry), "add", null);
    float[] ones = new float[Budget.admit(DType.FLOAT32, Shapes.concat(window, channels))];
    Arrays.fill(ones, 1);
    float most = Float.POSITIVE_INFINITY;
    return new Plan(lines, counts, new WindowLoops.Filter(ones, new float[channels], -most, most));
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
      return plan.lines.sweep(
          call,
          x,
          Float.NEGATIVE_INFINITY,
          (loops, line, scratch) -> (out, at) -> loops.maximum(line, out, at));
    }
    double[] counts = plan.counts.toDoubles();
    Lines.Operation mean =
        (loops, line, scratch) -> {
          WindowLoops.LineLoop sums = loops.depthwise(line, plan.ones, scratch);
          int channels = line.channels();
          return (out, at) -> {
            sums.run(out, at);
            for (int k = 0; k < line.count(); k++, at += channels) {
              divide(out, at, at + channels, (float) counts[at / channels % counts.length]);
            }
          };
        };
    return plan.lines.sweep(call, x, 0, mean).rounded();
  }

  private static void divide(float[] values, int from, int to, float count) {
    for (int k = from; k < to; k++) {
      values[k] /= count;
    }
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
      Workers.poll();
      System.arraycopy(values, corner, out, at, channels);
      for (int tap = 1; tap < taps.length; tap++) {
        loop.run(out, at, 1, values, corner + taps[tap], 1, out, at, 1, channels);
      }
      at += channels;
    }
    return Arithmetic.narrow(x.dtype, shape, out);
  }
}
