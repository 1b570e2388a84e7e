package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Allocator;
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
      case "patches", "overlap_add" ->
          new Windows(Sweep.Geometry.of(attributes), name.equals("patches"));
      default -> null;
    };
  }

  /** Takes the windows out of a tensor, or else adds them back. */
  private record Windows(Sweep.Geometry geometry, boolean takesOut) implements Kernel {
    @Override
    public boolean borrowsOperands() {
      return true;
    }

    @Override
    public NdArray run(Call call) {
      if (takesOut) {
        NdArray x = call.tensor(0), fill = call.tensor(1).requireRank("the padding value", 0, 0);
        return patches(call, x, fill, new Sweep(x.shape, window(call), geometry));
      }
      int[] shape = ShapingKernels.sizes(call.tensor(1));
      return overlapAdd(call, shape, new Sweep(shape, window(call), geometry));
    }
  }

  private static int[] window(Call call) {
    return call.tensor(2).requireRank("the window's sizes", 1, 1).toSizes();
  }

  /** Polls once in about a million elements, given the number of a window and its size. */
  private static void pollNowAndThen(int window, int size) {
    if (((long) window * size & (1 << 20) - 1) < size) {
      Workers.poll();
    }
  }

  private static NdArray patches(Call call, NdArray x, NdArray fill, Sweep sweep) {
    int channels = x.dim(-1);
    int[] taps = sweep.taps(), corners = sweep.corners();
    NdArray padded = sweep.padded(x, fill, Allocator.temporary(call));
    NdArray out = call.result(0, x.dtype, Shapes.concat(sweep.positions, taps.length, channels));
    int run = sweep.run(channels), size = taps.length * channels;
    call.workers()
        .forRange(
            out.size == 0 ? 0 : corners.length,
            16L * size,
            (worker, from, to) -> {
              for (int k = from; k < to; k++) {
                pollNowAndThen(k, size);
                for (int tap = 0, at = k * size;
                    tap < taps.length;
                    tap += run / channels, at += run) {
                  Strided.copyRun(padded.data, corners[k] + taps[tap], out.data, at, run);
                }
              }
            });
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
      addWindows(call, parts.floats(), sweep, sums);
      return sweep.interior(sums, call.result(0, parts.dtype, shape));
    }
    Arithmetic.Loop add = Arithmetic.loop("add", parts.dtype);
    Object values = Arithmetic.widen(parts);
    Object sums = Arithmetic.zeros(parts.dtype, Shapes.size(sweep.paddedShape));
    int at = 0;
    for (int corner : sweep.corners()) {
      pollNowAndThen(at / Math.max(taps.length * channels, 1), taps.length * channels);
      for (int tap : taps) {
        add.run(sums, corner + tap, 1, values, at, 1, sums, corner + tap, 1, channels);
        at += channels;
      }
    }
    return sweep.interior(
        Arithmetic.narrow(parts.dtype, sweep.paddedShape, sums), NdArray.zeros(parts.dtype, shape));
  }

  /** Threads take whole images, whose windows overlap no others. */
  private static void addWindows(Call call, float[] parts, Sweep sweep, NdArray sums) {
    if (sums.size == 0) {
      return;
    }
    float[] out = sums.floats();
    int[] corners = sweep.corners(), taps = sweep.taps();
    int images = sums.shape[0], channels = sums.dim(-1), run = sweep.run(channels);
    int windows = corners.length / images, size = taps.length * channels;
    long cost = 16L * windows * size;
    WindowLoops loops = WindowLoops.current(images * cost);
    call.workers()
        .forRange(
            images,
            cost,
            (worker, from, to) -> {
              Arrays.fill(out, from * (sums.size / images), to * (sums.size / images), 0);
              for (int k = from * windows; k < to * windows; k++) {
                pollNowAndThen(k, size);
                for (int tap = 0, at = k * size;
                    tap < taps.length;
                    tap += run / channels, at += run) {
                  loops.add(parts, at, out, corners[k] + taps[tap], run);
                }
              }
            });
  }
}
