package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.simd.FloatLoops;
import java.util.Arrays;

/** A convolution of each channel by filters of its own. */
final class Depthwise extends PlanCache<Lines> implements Kernel {
  private static final FloatLoops LOOPS = FloatLoops.ACTIVE;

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
      return WideProducts.depthwise(x, filters, lines.sweep);
    }
    float[] weights = filters.floats();
    float[] bias = epilogue.bias() == null ? new float[channels] : epilogue.bias().floats();
    boolean is3x3 =
        rank == 4 && filters.shape[0] == 3 && filters.shape[1] == 3 && geometry.dilations()[1] == 1;
    NdArray result =
        lines.sweep(
            call,
            x,
            0,
            (line, out, at) -> {
              if (is3x3) {
                LOOPS.depthwise3x3(line, geometry.strides()[1], weights, bias, out, at);
              } else {
                LOOPS.depthwise(line, weights, bias, out, at);
              }
              epilogue.clamp(out, at, line.rows().length, channels, channels);
            });
    return result.rounded();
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
