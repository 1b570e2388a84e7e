package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.simd.WindowLoops;
import java.util.Arrays;

/** A convolution of each channel by filters of its own. */
final class Depthwise extends PlanCache<Lines> implements Kernel {
  private final Sweep.Geometry geometry;
  private final Epilogue unbiased;

  Depthwise(Attributes attributes) {
    geometry = Sweep.Geometry.of(attributes);
    unbiased = Epilogue.of(attributes);
  }

  @Override
  Lines plan(int[] input, int[] filters) {
    return new Lines(new Sweep(input, Arrays.copyOf(filters, filters.length - 2), geometry));
  }

  @Override
  public boolean borrowsOperands() {
    return true;
  }

  @Override
  public NdArray run(Call call) {
    int rank = geometry.strides().length + 2;
    NdArray filters = call.tensor(1).requireRank("the filter", rank, rank);
    NdArray x = repeatedChannels(call.tensor(0).requireRank("the input", 2), filters);
    Lines lines = planFor(x.shape, filters.shape);
    int channels = x.dim(-1);
    Epilogue epilogue = unbiased.forCall(call, channels);
    if (x.dtype.storage != DType.Storage.FLOAT) {
      return GenericProducts.depthwise(x, filters, lines.sweep);
    }
    float[] bias = epilogue.bias() == null ? new float[channels] : epilogue.bias().floats();
    WindowLoops.Filter filter =
        new WindowLoops.Filter(filters.floats(), bias, epilogue.low(), epilogue.high());
    return lines
        .sweep(call, x, 0, (loops, line, scratch) -> loops.depthwise(line, filter, scratch))
        .rounded();
  }

  /** The input with each channel once for each of its filters. */
  private static NdArray repeatedChannels(NdArray x, NdArray filters) {
    if (x.dim(-1) != filters.dim(-2)) {
      throw invalid(
          "A filter of shape %s does not fit an input of %s channels.", filters.shape, x.dim(-1));
    }
    if (filters.dim(-1) == 1) {
      return x;
    }
    NdArray repeated =
        Strided.broadcast(x.reshaped(x.size, 1), new int[] {x.size, filters.dim(-1)});
    return repeated.reshaped(Shapes.replace(x.shape, x.rank() - 1, x.dim(-1) * filters.dim(-1)));
  }
}
