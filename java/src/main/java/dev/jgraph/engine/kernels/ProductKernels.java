package dev.jgraph.engine.kernels;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.simd.FloatLoops;
import java.util.Arrays;

/** Matrix products and convolutions. */
final class ProductKernels {
  private static final int[] ONE_SEGMENT = {0};

  /** Output elements of a depthwise convolution that are clamped while still in cache. */
  private static final int CLAMPED_TOGETHER = 4096;

  private ProductKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "matmul" -> {
        boolean flipA = attributes.flag("transpose_a");
        boolean flipB = attributes.flag("transpose_b");
        Epilogue epilogue = Epilogue.of(attributes);
        yield call -> matmul(call, flipA, flipB, epilogue);
      }
      case "convolve", "convolve_depthwise" -> {
        Sweep.Geometry geometry = Sweep.Geometry.of(attributes);
        Epilogue epilogue = Epilogue.of(attributes);
        yield name.equals("convolve")
            ? call -> convolve(call, geometry, epilogue)
            : call -> depthwise(call, geometry, epilogue);
      }
      default -> null;
    };
  }

  private static NdArray matmul(Call call, boolean flipA, boolean flipB, Epilogue epilogue) {
    NdArray a = call.tensor(0).requireRank("the left matrix", 2);
    NdArray b = call.tensor(1).requireRank("the right matrix", 2);
    int rows = a.dim(flipA ? -1 : -2),
        depth = a.dim(flipA ? -2 : -1),
        columns = b.dim(flipB ? -2 : -1);
    if (depth != b.dim(flipB ? -1 : -2)) {
      throw invalid(
          "Cannot multiply shapes %s and %s: the inner sizes are %s and %s.",
          a.shape, b.shape, depth, b.dim(flipB ? -1 : -2));
    }
    int[] aBatch = Arrays.copyOf(a.shape, a.rank() - 2),
        bBatch = Arrays.copyOf(b.shape, b.rank() - 2);
    int[] batch = Shapes.broadcast(aBatch, bBatch);
    int matrices = Shapes.size(bBatch);
    Gemm.Right right =
        new Gemm.Right(
            matrices, depth * columns, depth, flipB ? 1 : columns, columns, flipB ? depth : 1, 0);
    Gemm gemm =
        new Gemm(
            flipA ? flipped(a) : a,
            b,
            right,
            epilogue.forCall(call, columns),
            Shapes.concat(batch, rows, columns));
    if (matrices == 1) {
      gemm.multiply(
          contiguous(0, Shapes.checked((long) Shapes.size(batch) * rows), depth),
          0,
          0,
          columns,
          call.workers());
      return gemm.result();
    }
    int[] lefts = Strided.positions(batch, Shapes.broadcastStrides(aBatch, batch));
    int[] rights = Strided.positions(batch, Shapes.broadcastStrides(bBatch, batch));
    for (int k = 0; k < lefts.length; k++) {
      gemm.multiply(
          contiguous(lefts[k] * rows, rows, depth),
          rights[k],
          k * rows * columns,
          columns,
          call.workers());
    }
    return gemm.result();
  }

  private static NdArray flipped(NdArray x) {
    int[] order = new int[x.rank()];
    Arrays.setAll(order, k -> k < order.length - 2 ? k : 2 * order.length - 3 - k);
    return ShapingKernels.transpose(x, order);
  }

  private static Gemm.Left contiguous(int firstRow, int count, int depth) {
    int[] rows = new int[count];
    for (int k = 0; k < count; k++) {
      rows[k] = (firstRow + k) * depth;
    }
    return new Gemm.Left(rows, ONE_SEGMENT, depth);
  }

  private static Sweep sweep(NdArray x, NdArray filters, Sweep.Geometry geometry) {
    int rank = geometry.strides().length + 2;
    return new Sweep(
        x.shape,
        Arrays.copyOf(filters.requireRank("the filter", rank, rank).shape, rank - 2),
        geometry);
  }

  private static NdArray convolve(Call call, Sweep.Geometry geometry, Epilogue epilogue) {
    NdArray x = call.tensor(0), filters = call.tensor(1);
    Sweep sweep = sweep(x, filters, geometry);
    int channels = x.dim(-1), depth = filters.dim(-2), count = filters.dim(-1);
    if (depth == 0 || channels == 0 || channels % depth != 0 || count % (channels / depth) != 0) {
      throw invalid(
          "A filter of shape %s does not fit an input of %s channels.", filters.shape, channels);
    }
    int groups = channels / depth, columns = count / groups;
    int[] taps = sweep.taps();
    Gemm.Right right =
        new Gemm.Right(groups, columns, taps.length * depth, count, columns, 1, columns);
    Gemm gemm =
        new Gemm(
            sweep.padded(x, null),
            filters,
            right,
            epilogue.forCall(call, count),
            Shapes.concat(sweep.positions, count));
    int[] corners = sweep.corners();
    // Taps that lie side by side in memory make one longer segment.
    int[] dilations = geometry.dilations();
    int joined = groups == 1 && dilations[dilations.length - 1] == 1 ? filters.dim(-3) : 1;
    for (int group = 0; group < groups; group++) {
      int[] segments = new int[taps.length / joined];
      for (int k = 0; k < segments.length; k++) {
        segments[k] = taps[k * joined] + group * depth;
      }
      gemm.multiply(
          new Gemm.Left(corners, segments, joined * depth),
          group,
          group * columns,
          count,
          call.workers());
    }
    return gemm.result();
  }

  private static NdArray depthwise(Call call, Sweep.Geometry geometry, Epilogue unbiased) {
    NdArray filters = call.tensor(1).requireRank("the filter", 2);
    NdArray x = repeatedChannels(call.tensor(0).requireRank("the input", 2), filters);
    Sweep sweep = sweep(x, filters, geometry);
    int channels = x.dim(-1);
    int[] shape = Shapes.concat(sweep.positions, channels);
    int[] corners = sweep.corners(), taps = sweep.taps();
    Epilogue epilogue = unbiased.forCall(call, channels);
    NdArray padded = sweep.padded(x, null);
    if (x.dtype.storage != DType.Storage.FLOAT) {
      return depthwiseWide(padded, filters, corners, taps, shape);
    }
    FloatLoops.Rows rows = new FloatLoops.Rows(padded.floats(), corners, taps, channels);
    float[] bias = epilogue.bias() == null ? new float[channels] : epilogue.bias().floats();
    float[] out = new float[Shapes.size(shape)];
    int block = Math.max(4, CLAMPED_TOGETHER / Math.max(channels, 1) & -4);
    call.workers()
        .forRange(
            corners.length,
            8L * taps.length * channels,
            (from, to) -> {
              for (int first = from; first < to; first += block) {
                int end = Math.min(first + block, to);
                FloatLoops.ACTIVE.depthwise(rows, first, end, filters.floats(), bias, out);
                epilogue.clamp(out, first * channels, (end - first) * channels);
              }
            });
    return NdArray.ofFloats(x.dtype, shape, out);
  }

  /** The input with each channel once for each of its filters. */
  private static NdArray repeatedChannels(NdArray x, NdArray filters) {
    if (x.dim(-1) != filters.dim(-2)) {
      throw invalid(
          "A filter of shape %s does not fit an input of %s channels.", filters.shape, x.dim(-1));
    }
    NdArray repeated =
        Strided.broadcast(x.reshaped(x.size, 1), new int[] {x.size, filters.dim(-1)});
    return repeated.reshaped(Shapes.replace(x.shape, x.rank() - 1, x.dim(-1) * filters.dim(-1)));
  }

  private static NdArray depthwiseWide(
      NdArray padded, NdArray filters, int[] corners, int[] taps, int[] shape) {
    DType dtype = padded.dtype;
    int channels = padded.dim(-1);
    Arithmetic.Loop multiply = Arithmetic.loop("multiply", dtype),
        add = Arithmetic.loop("add", dtype);
    Object values = Arithmetic.widen(padded), weights = Arithmetic.widen(filters);
    Object terms = Arithmetic.zeros(dtype, channels),
        out = Arithmetic.zeros(dtype, Shapes.size(shape));
    for (int position = 0; position < corners.length; position++) {
      for (int tap = 0; tap < taps.length; tap++) {
        multiply.run(
            values,
            corners[position] + taps[tap],
            1,
            weights,
            tap * channels,
            1,
            terms,
            0,
            1,
            channels);
        add.run(out, position * channels, 1, terms, 0, 1, out, position * channels, 1, channels);
      }
    }
    return Arithmetic.narrow(dtype, shape, out);
  }
}
