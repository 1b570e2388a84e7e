package dev.jgraph.engine.kernels;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.simd.FloatLoops;
import dev.jgraph.engine.simd.FloatLoops.Operation;
import java.util.Arrays;

/** Pooling, and taking windows out of a tensor and adding them back. */
final class WindowKernels {
  private WindowKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "pool" -> {
        Sweep.Geometry geometry = Sweep.Geometry.of(attributes);
        int[] window = attributes.ints("window");
        boolean mean = attributes.text("combine").equals("mean");
        yield call ->
            mean
                ? meanPool(call.tensor(0), window, geometry)
                : maxPool(call.tensor(0), window, geometry);
      }
      case "patches" -> {
        Sweep.Geometry geometry = Sweep.Geometry.of(attributes);
        yield call ->
            patches(
                call.tensor(0),
                call.tensor(1),
                new Sweep(call.tensor(0).shape, call.tensor(2).toSizes(), geometry));
      }
      case "overlap_add" -> {
        Sweep.Geometry geometry = Sweep.Geometry.of(attributes);
        yield call -> {
          int[] shape = call.tensor(1).toSizes();
          return overlapAdd(
              call.tensor(0), shape, new Sweep(shape, call.tensor(2).toSizes(), geometry));
        };
      }
      default -> null;
    };
  }

  private static NdArray maxPool(NdArray x, int[] window, Sweep.Geometry geometry) {
    Sweep sweep = new Sweep(x.shape, window, geometry);
    NdArray lowest =
        Arithmetic.narrow(x.dtype, Shapes.SCALAR, Arithmetic.neutral("maximum", x.dtype, 1));
    NdArray result = combine(sweep.padded(x, lowest), sweep, Operation.MAXIMUM, "maximum");
    // The fast loops let NaN win, whereas a pool passes over it. It is rare, so go again without.
    return hasNaN(result) ? maxPool(withoutNaN(x), window, geometry) : result;
  }

  private static boolean hasNaN(NdArray x) {
    if (x.data instanceof float[] values) {
      for (float value : values) {
        if (Float.isNaN(value)) {
          return true;
        }
      }
    }
    return x.data instanceof double[] values && Arrays.stream(values).anyMatch(Double::isNaN);
  }

  private static NdArray withoutNaN(NdArray x) {
    double[] values =
        Arrays.stream(x.toDoubles())
            .map(value -> Double.isNaN(value) ? Double.NEGATIVE_INFINITY : value)
            .toArray();
    return NdArray.ofDoubles(x.dtype, x.shape, values);
  }

  private static NdArray meanPool(NdArray x, int[] window, Sweep.Geometry geometry) {
    DType wide = x.dtype.storage == DType.Storage.FLOAT ? DType.FLOAT32 : DType.FLOAT64;
    int[] oneChannel = Shapes.replace(x.shape, x.rank() - 1, 1);
    NdArray ones =
        Strided.broadcast(NdArray.ofDoubles(wide, Shapes.SCALAR, new double[] {1}), oneChannel);
    NdArray sums = sum(ConversionKernels.cast(x, wide), window, geometry);
    return ConversionKernels.cast(
        Arithmetic.apply(Arithmetic.loop("divide", wide), sums, sum(ones, window, geometry)),
        x.dtype);
  }

  private static NdArray sum(NdArray x, int[] window, Sweep.Geometry geometry) {
    Sweep sweep = new Sweep(x.shape, window, geometry);
    return combine(sweep.padded(x, null), sweep, Operation.ADD, "add");
  }

  private static NdArray combine(NdArray padded, Sweep sweep, Operation operation, String name) {
    int channels = padded.dim(-1);
    int[] shape = Shapes.concat(sweep.positions, channels);
    int[] corners = sweep.corners(), taps = sweep.taps();
    boolean single = padded.dtype.storage == DType.Storage.FLOAT;
    Object values = single ? padded.data : Arithmetic.widen(padded);
    Object out =
        single ? new float[Shapes.size(shape)] : Arithmetic.zeros(padded.dtype, Shapes.size(shape));
    Arithmetic.Loop loop =
        single
            ? (a, i, aStep, b, j, bStep, target, at, step, count) ->
                FloatLoops.ACTIVE.binary(
                    operation,
                    (float[]) a,
                    i,
                    aStep,
                    (float[]) b,
                    j,
                    bStep,
                    (float[]) target,
                    at,
                    count)
            : Arithmetic.loop(name, padded.dtype);
    for (int position = 0, at = 0; position < corners.length; position++, at += channels) {
      System.arraycopy(values, corners[position], out, at, channels);
      for (int tap = 1; tap < taps.length; tap++) {
        loop.run(out, at, 1, values, corners[position] + taps[tap], 1, out, at, 1, channels);
      }
    }
    return single
        ? new NdArray(padded.dtype, shape, out)
        : Arithmetic.narrow(padded.dtype, shape, out);
  }

  private static NdArray patches(NdArray x, NdArray fill, Sweep sweep) {
    int channels = x.dim(-1);
    int[] taps = sweep.taps();
    NdArray padded = sweep.padded(x, fill);
    NdArray out = NdArray.zeros(x.dtype, Shapes.concat(sweep.positions, taps.length, channels));
    int at = 0;
    for (int corner : sweep.corners()) {
      for (int tap : taps) {
        System.arraycopy(padded.data, corner + tap, out.data, at, channels);
        at += channels;
      }
    }
    return out;
  }

  private static NdArray overlapAdd(NdArray parts, int[] shape, Sweep sweep) {
    int channels = shape[shape.length - 1];
    int[] taps = sweep.taps();
    ShapingKernels.expectShape(
        parts, Shapes.concat(sweep.positions, taps.length, channels), "the windows");
    Arithmetic.Loop add = Arithmetic.loop("add", parts.dtype);
    Object values = Arithmetic.widen(parts);
    Object sums = Arithmetic.zeros(parts.dtype, Shapes.size(sweep.paddedShape));
    int at = 0;
    for (int corner : sweep.corners()) {
      for (int tap : taps) {
        add.run(sums, corner + tap, 1, values, at, 1, sums, corner + tap, 1, channels);
        at += channels;
      }
    }
    return sweep.interior(Arithmetic.narrow(parts.dtype, sweep.paddedShape, sums), shape);
  }
}
