package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Allocator;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.simd.BytePanels;
import dev.jgraph.engine.simd.Matrix;
import dev.jgraph.engine.simd.Widener;
import java.util.Arrays;

/**
 * A float32 product or convolution by int8 weights. Its operands are the input, the weights, the
 * bias, and a scale for each column of the weights. The weights become floats only a block at a
 * time, in the cache.
 */
public abstract class QuantizedProduct implements Kernel {
  private final Epilogue epilogue;

  private QuantizedProduct(Attributes attributes) {
    epilogue = Epilogue.of(attributes);
  }

  static Kernel matmul(Attributes attributes) {
    MatMul layouts = new MatMul(attributes);
    return new QuantizedProduct(attributes) {
      @Override
      public NdArray run(Call call) {
        NdArray a = call.tensor(0).requireRank("the left matrix", 2);
        NdArray b = call.tensor(1).requireRank("the right matrix", 2);
        Gemm.Plan plan = layouts.planFor(a.shape, b.shape).direct();
        int[] batch = Arrays.copyOf(b.shape, b.rank() - 2);
        return multiply(call, plan, a, Shapes.concat(batch, plan.right().columns()));
      }
    };
  }

  static Kernel convolution(Attributes attributes) {
    Convolution layouts = new Convolution(attributes);
    int rank = attributes.ints("strides").length + 2;
    return new QuantizedProduct(attributes) {
      @Override
      public NdArray run(Call call) {
        NdArray x = call.tensor(0), filters = call.tensor(1).requireRank("the filter", rank, rank);
        Convolution.Plan plan = layouts.planFor(x.shape, filters.shape);
        NdArray padded = plan.sweep().padded(x, null, Allocator.temporary(call));
        return multiply(call, plan.products(), padded, new int[] {filters.dim(-1)});
      }
    };
  }

  @Override
  public final boolean borrowsOperands() {
    return true;
  }

  @Override
  public final boolean packsOperand(int index) {
    return index == 1;
  }

  /** {@code columns} is the shape that the scales must have. */
  final NdArray multiply(Call call, Gemm.Plan plan, NdArray x, int[] columns) {
    NdArray weights = call.tensor(1), scales = call.tensor(3);
    require(
        weights.dtype == DType.INT8
            && weights.size > 0
            && x.dtype == DType.FLOAT32
            && call.tensor(2).dtype == DType.FLOAT32
            && scales.dtype == DType.FLOAT32,
        "A quantized product takes some int8 weights, and float32 for the rest.");
    if (!Arrays.equals(scales.shape, columns)) {
      throw invalid("The shape of the scales must be %s, but is %s.", columns, scales.shape);
    }
    Epilogue finish = epilogue.forCall(call, columns[columns.length - 1]);
    BytePanels[] packed = QuantizedWeights.of(weights).matrices(plan.right());
    Widener widener = Widener.of(2L * weights.size * plan.left().starts().length);
    Matrix[] matrices = new Matrix[packed.length];
    for (int m = 0; m < matrices.length; m++) {
      matrices[m] = packed[m].scaled(scales.floats(), m * plan.right().columns(), widener);
    }
    return Gemm.multiply(call, plan, x, matrices, finish);
  }
}
