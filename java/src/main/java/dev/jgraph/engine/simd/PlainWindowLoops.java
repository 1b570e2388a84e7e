package dev.jgraph.engine.simd;

import static dev.jgraph.engine.simd.FloatRowLoops.multiplyAdd;

import dev.jgraph.engine.core.Scratch;
import dev.jgraph.engine.core.Scratch.Use;
import java.util.Arrays;

/** Windows in plain Java. The vector loops use these where a vector does not fit. */
final class PlainWindowLoops implements WindowLoops {
  static final PlainWindowLoops INSTANCE = new PlainWindowLoops();

  /** Adding a product to it gives that very product, even a negative zero. */
  static final float EMPTY_SUM = -0f;

  static final JitGate<WindowLoops> GATE =
      new JitGate<>() {
        @Override
        WindowLoops plain() {
          return INSTANCE;
        }

        @Override
        Candidate<WindowLoops> vectorized() {
          return VectorWindowLoops.candidate();
        }
      };

  private PlainWindowLoops() {}

  @Override
  public LineLoop depthwise(Line line, Filter filter, Scratch scratch) {
    return new Depthwise(line, filter, scratch);
  }

  @Override
  public void maximum(Line line, float[] out, int at) {
    float[] data = line.data();
    int channels = line.channels();
    for (int i = 0; i < line.count(); i++, at += channels) {
      Arrays.fill(out, at, at + channels, Float.NEGATIVE_INFINITY);
      for (int tap : line.taps()) {
        for (int c = 0, from = i * line.step() + tap; c < channels; c++) {
          float value = data[from + c];
          out[at + c] = value > out[at + c] ? value : out[at + c];
        }
      }
    }
  }

  @Override
  public void add(float[] x, int from, float[] sums, int at, int count) {
    for (int k = 0; k < count; k++) {
      sums[at + k] += x[from + k];
    }
  }

  /**
   * C2 vectorizes only loops that have a single index. So each tap of several windows is copied to
   * a row of its own, beside a row that repeats the tap's weights as often.
   */
  private static final class Depthwise implements LineLoop {
    private static final int STEP = 3;

    /** The repeated weights of a large filter take no more floats than this, or than it does. */
    private static final int MOST_WEIGHTS = 1 << 14;

    private static final RowLoops LOOPS = new FloatRowLoops();

    private final Line line;
    private final Filter filter;
    private final int together;

    /** A row for each tap, and then the bias. */
    private final float[][] weights;

    /** Three taps, and then the sums. */
    private final float[][] rows;

    Depthwise(Line line, Filter filter, Scratch scratch) {
      this.line = line;
      this.filter = filter;
      int channels = Math.max(line.channels(), 1), taps = line.taps().length;
      int most = Math.max(Math.min(RowLoops.ROW_LENGTH, MOST_WEIGHTS / taps) / channels, 1);
      int pieces = Math.max((line.count() + most - 1) / most, 1);
      together = (line.count() + pieces - 1) / pieces;
      weights = (float[][]) scratch.rows(Use.FILTERS, line.data(), taps + 1, together * channels);
      rows = (float[][]) scratch.rows(Use.TAPS, line.data(), STEP + 1, together * channels);
      for (int tap = 0; tap < taps; tap++) {
        repeat(filter.weights(), line.filterRows()[tap] * channels, weights[tap]);
      }
      repeat(filter.bias(), 0, weights[taps]);
    }

    private void repeat(float[] source, int from, float[] row) {
      LOOPS.copy(source, from, 0, row, 0, line.channels(), together, line.channels());
    }

    @Override
    public void run(float[] out, int at) {
      int channels = line.channels(), taps = line.taps().length;
      float[] sums = rows[STEP];
      for (int first = 0; first < line.count(); first += together) {
        int count = Math.min(together, line.count() - first), length = count * channels, tap = 0;
        Arrays.fill(sums, 0, length, EMPTY_SUM);
        for (; tap + STEP <= taps; tap += STEP) {
          for (int k = 0; k < STEP; k++) {
            load(tap + k, first, count, rows[k]);
          }
          addThree(rows, weights[tap], weights[tap + 1], weights[tap + 2], length);
        }
        for (; tap < taps; tap++) {
          load(tap, first, count, rows[0]);
          addOne(rows[0], weights[tap], sums, length);
        }
        LOOPS.addRow(weights[taps], sums, length);
        if (filter.clamps()) {
          LOOPS.clamp(sums, 0, length, filter.low(), filter.high());
        }
        System.arraycopy(sums, 0, out, at + first * channels, length);
      }
    }

    private void load(int tap, int first, int count, float[] row) {
      int from = first * line.step() + line.taps()[tap], channels = line.channels();
      if (line.step() == channels) {
        System.arraycopy(line.data(), from, row, 0, count * channels);
      } else {
        LOOPS.copy(line.data(), from, line.step(), row, 0, channels, count, channels);
      }
    }

    private static void addThree(float[][] rows, float[] u, float[] v, float[] w, int length) {
      float[] x = rows[0], y = rows[1], z = rows[2], sums = rows[STEP];
      for (int j = 0; j < length; j++) {
        sums[j] =
            multiplyAdd(z[j], w[j], multiplyAdd(y[j], v[j], multiplyAdd(x[j], u[j], sums[j])));
      }
    }

    private static void addOne(float[] x, float[] u, float[] sums, int length) {
      for (int j = 0; j < length; j++) {
        sums[j] = multiplyAdd(x[j], u[j], sums[j]);
      }
    }
  }
}
