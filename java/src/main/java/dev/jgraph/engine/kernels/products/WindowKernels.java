package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.elementwise.Arithmetic;
import dev.jgraph.engine.kernels.shaping.ShapingKernels;
import dev.jgraph.engine.simd.WindowLoops;
import java.util.Arrays;

/** Pooling, and taking windows out of a tensor and adding them back. */
public final class WindowKernels {
  private WindowKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "pool" -> new Pooling(attributes);
      case "patches" -> {
        Sweep.Geometry geometry = Sweep.Geometry.of(attributes);
        yield call ->
            patches(
                call.tensor(0),
                call.tensor(1).requireRank("the padding value", 0, 0),
                new Sweep(call.tensor(0).shape, window(call), geometry));
      }
      case "overlap_add" -> {
        Sweep.Geometry geometry = Sweep.Geometry.of(attributes);
        yield call -> {
          int[] shape = ShapingKernels.sizes(call.tensor(1));
          return overlapAdd(call, shape, new Sweep(shape, window(call), geometry));
        };
      }
      default -> null;
    };
  }

  private static int[] window(Call call) {
    return call.tensor(2).requireRank("the window's sizes", 1, 1).toSizes();
  }

  private static NdArray patches(NdArray x, NdArray fill, Sweep sweep) {
    int channels = x.dim(-1);
    int[] taps = sweep.taps();
    NdArray padded = sweep.padded(x, fill);
    NdArray out = NdArray.zeros(x.dtype, Shapes.concat(sweep.positions, taps.length, channels));
    int at = 0;
    for (int corner : sweep.corners()) {
      for (int tap : taps) {
        Strided.copyRun(padded.data, corner + tap, out.data, at, channels);
        at += channels;
      }
    }
    return out;
  }

  private static NdArray overlapAdd(Call call, int[] shape, Sweep sweep) {
    NdArray parts = call.tensor(0);
    int channels = shape[shape.length - 1];
    int[] taps = sweep.taps();
    ShapingKernels.expectShape(
        parts.shape, Shapes.concat(sweep.positions, taps.length, channels), "the windows");
    if (parts.dtype == DType.FLOAT32) {
      NdArray sums = call.buffers().take(DType.FLOAT32, sweep.paddedShape);
      addWindows(parts.floats(), sweep.corners(), taps, channels, sums);
      return sweep.interior(sums, call.result(0, parts.dtype, shape));
    }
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
    return sweep.interior(
        Arithmetic.narrow(parts.dtype, sweep.paddedShape, sums), NdArray.zeros(parts.dtype, shape));
  }

  private static void addWindows(
      float[] parts, int[] corners, int[] taps, int channels, NdArray sums) {
    float[] out = sums.floats();
    Arrays.fill(out, 0, sums.size, 0);
    WindowLoops loops = WindowLoops.current(8L * corners.length * taps.length * channels);
    int at = 0;
    for (int corner : corners) {
      for (int tap : taps) {
        loops.add(parts, at, out, corner + tap, channels);
        at += channels;
      }
    }
  }
}
