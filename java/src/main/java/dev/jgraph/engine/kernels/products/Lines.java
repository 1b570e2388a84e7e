package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.simd.FloatLoops.Rows;
import java.util.Arrays;

/**
 * Slides a window over floats, one line of results at a time. A line runs along the last spatial
 * axis. The lines of the input that it needs are copied, with their padding, to a small ring that
 * stays in cache, so the whole input is never padded.
 */
final class Lines {
  /** Computes the results of one line, which has as many channels as the input. */
  interface Visitor {
    void visit(Rows line, float[] out, int at);
  }

  private static final int PADDING = -1, NOTHING = -2;

  final Sweep sweep;
  private final int channels;
  private final int lineSize;
  private final int paddedSize;
  private final int before;
  private final int[] corners;
  private final int[] along;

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
    corners = multiples(sweep.positions[last + 1], sweep.geometry.strides()[last] * channels);
    along = multiples(sweep.window[last], sweep.geometry.dilations()[last] * channels);
    height = Shapes.size(sweep.window, 0, last);
    int lines = corners.length * channels == 0 ? 0 : Shapes.size(sweep.positions, 0, last + 1);
    sources = new int[Budget.admit((long) lines * height, Integer.BYTES)];
    for (int k = 0; k < sources.length; k++) {
      sources[k] = source(k / height, k % height);
    }
  }

  private static int[] multiples(int count, int step) {
    int[] multiples = new int[Budget.admit(count, Integer.BYTES)];
    for (int k = 0; k < count; k++) {
      multiples[k] = k * step;
    }
    return multiples;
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
  NdArray sweep(Call call, NdArray x, float fill, Visitor visitor) {
    NdArray result = call.result(0, x.dtype, Shapes.concat(sweep.positions, channels));
    int resultSize = corners.length * channels;
    call.workers()
        .forRange(
            sources.length / height,
            8L * height * along.length * resultSize,
            (worker, from, to) -> {
              float[] ring =
                  call.buffers().scratch(worker, Shapes.checked((long) height * paddedSize));
              int[] held = new int[height];
              Arrays.fill(held, NOTHING);
              Rows line = new Rows(ring, corners, new int[height * along.length], channels);
              for (int k = from; k < to; k++) {
                load(x.floats(), k * height, fill, line, held);
                visitor.visit(line, result.floats(), k * resultSize);
              }
            });
    return result;
  }

  /** Points the taps at the ring's copies of the lines, first copying those that it lacks. */
  private void load(float[] x, int first, float fill, Rows line, int[] held) {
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
        line.segments()[k * along.length + tap] = slot * paddedSize + along[tap];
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
