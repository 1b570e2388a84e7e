package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Scratch;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.simd.Line;
import dev.jgraph.engine.simd.WindowLoops;
import java.util.Arrays;

/**
 * Slides a window over floats, one line of results at a time. A line runs along the last spatial
 * axis. The lines of the input that it needs are copied, with their padding, to a small ring that
 * stays in cache, so the whole input is never padded.
 */
final class Lines {
  /** Makes one thread's loop. A line of results has as many channels as the input. */
  interface Operation {
    WindowLoops.LineLoop loop(WindowLoops loops, Line line, Scratch scratch);
  }

  private static final int PADDING = -1, NOTHING = -2;

  /** Under a millisecond once the loops are compiled. */
  private static final long COST_BETWEEN_POLLS = 1 << 24;

  final Sweep sweep;
  private final int channels;
  private final int lineSize;
  private final int paddedSize;
  private final int before;
  private final int count;
  private final int step;
  private final int[] along;
  private final int[] filterRows;

  /** For each line of results, where each input line under its window starts, or PADDING. */
  private final int[] sources;

  private final int height;

  Lines(Sweep sweep) {
    this.sweep = sweep;
    int last = sweep.window.length - 1;
    channels = sweep.shape[last + 2];
    lineSize = Shapes.size(sweep.shape, last + 1, last + 3);
    paddedSize = Shapes.size(sweep.paddedShape, last + 1, last + 3);
    before = sweep.before(last) * channels;
    count = sweep.positions[last + 1];
    step = sweep.geometry.strides()[last] * channels;
    along = Gemm.multiples(sweep.window[last], sweep.geometry.dilations()[last] * channels);
    height = Shapes.size(sweep.window, 0, last);
    filterRows = Strided.positions(new int[] {along.length, height}, new int[] {1, along.length});
    int lines = count * channels == 0 ? 0 : Shapes.size(sweep.positions, 0, last + 1);
    sources = new int[Budget.admit((long) lines * height, Integer.BYTES)];
    for (int k = 0; k < sources.length; k++) {
      sources[k] = source(k / height, k % height);
    }
  }

  private int source(int line, int tap) {
    int start = 0, stride = lineSize;
    for (int k = sweep.window.length - 2; k >= 0; k--) {
      int index =
          line % sweep.positions[k + 1] * sweep.geometry.strides()[k]
              + tap % sweep.window[k] * sweep.geometry.dilations()[k]
              - sweep.before(k);
      if (index < 0 || index >= sweep.shape[k + 1]) {
        return PADDING;
      }
      start += index * stride;
      stride *= sweep.shape[k + 1];
      line /= sweep.positions[k + 1];
      tap /= sweep.window[k];
    }
    return start + line * stride;
  }

  /** The call's result, with {@code fill} as the padding. */
  NdArray sweep(Call call, NdArray x, float fill, Operation operation) {
    NdArray result = call.result(0, x.dtype, Shapes.concat(sweep.positions, channels));
    int resultSize = count * channels, lines = sources.length / height;
    if (lines == 0) {
      return result;
    }
    long cost = 8L * filterRows.length * resultSize;
    int linesBetweenPolls = (int) Math.max(1, COST_BETWEEN_POLLS / cost);
    boolean is3x3 = height == 3 && along.length == 3 && along[1] == channels;
    WindowLoops loops = WindowLoops.current(lines * cost);
    call.workers()
        .forRange(
            lines,
            cost,
            (worker, from, to) -> {
              Scratch scratch = call.buffers().scratch(worker);
              float[] ring = scratch.floats(Scratch.Use.WINDOWS, (long) height * paddedSize);
              int[] held = new int[height], taps = new int[filterRows.length];
              Arrays.fill(held, NOTHING);
              Line line = new Line(ring, count, step, taps, filterRows, channels, is3x3);
              WindowLoops.LineLoop loop = operation.loop(loops, line, scratch);
              for (int k = from; k < to; k++) {
                if (k % linesBetweenPolls == 0) {
                  Workers.poll();
                }
                load(x.floats(), k * height, fill, line, held);
                loop.run(result.floats(), k * resultSize);
              }
            });
    return result;
  }

  /** Points the taps at the ring's copies of the lines, first copying those that it lacks. */
  private void load(float[] x, int first, float fill, Line line, int[] held) {
    for (int k = 0; k < height; k++) {
      int source = sources[first + k], slot = slotOf(source, held);
      if (slot < 0) {
        slot = freeSlot(held, first);
        held[slot] = source;
        int at = slot * paddedSize, length = source == PADDING ? 0 : lineSize;
        Arrays.fill(line.data(), at, at + before, fill);
        System.arraycopy(x, Math.max(source, 0), line.data(), at + before, length);
        Arrays.fill(line.data(), at + before + length, at + paddedSize, fill);
      }
      for (int tap = 0; tap < along.length; tap++) {
        line.taps()[tap * height + k] = slot * paddedSize + along[tap];
      }
    }
  }

  private static int slotOf(int source, int[] held) {
    int slot = held.length - 1;
    while (slot >= 0 && held[slot] != source) {
      slot--;
    }
    return slot;
  }

  private int freeSlot(int[] held, int first) {
    for (int slot = 0; ; slot++) {
      int k = 0;
      while (k < height && sources[first + k] != held[slot]) {
        k++;
      }
      if (k == height) {
        return slot;
      }
    }
  }
}
