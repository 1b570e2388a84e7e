package dev.jgraph.engine.kernels.reductions;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.simd.FloatLoops;
import dev.jgraph.engine.simd.FloatLoops.Operation;
import dev.jgraph.engine.simd.Input;

/** The softmax of each row of a float32 tensor. A NaN anywhere in a row reaches all of it. */
final class Softmax implements Workers.Range {
  private static final FloatLoops LOOPS = FloatLoops.ACTIVE;
  private static final int LANES = LOOPS.lanes();

  /** Rows of up to so many elements in all share one call of exp. */
  private static final int BLOCK = 2048;

  /** A shorter row would spend its time on entering loops. */
  private static final int LONG_ROW = Math.max(2 * LANES, 16);

  private final Call call;
  private final float[] x;
  private final float[] out;
  private final int length;

  private Softmax(Call call, float[] x, float[] out, int length) {
    this.call = call;
    this.x = x;
    this.out = out;
    this.length = length;
  }

  static NdArray of(Call call, NdArray x) {
    NdArray result = call.result(0, DType.FLOAT32, x.shape);
    int length = Math.max(x.dim(-1), 1);
    Softmax softmax = new Softmax(call, x.floats(), result.floats(), length);
    call.workers().forRange(x.size / length, 64L * length, softmax);
    return result;
  }

  private static int padded(int count) {
    return count + LANES - 1 & -LANES;
  }

  @Override
  public void run(int worker, int from, int to) {
    int together = Math.max(BLOCK / length, 1);
    int room = Shapes.checked((length + 1L) * (together + LANES));
    float[] scratch = call.buffers().scratch(worker, Shapes.checked(2L * room));
    Input a = new Input(), b = new Input();
    for (int row = from; row < to; row += together) {
      int rows = Math.min(together, to - row);
      if (length >= LONG_ROW) {
        longRows(row * length, rows * length, scratch, room, a);
      } else if (rows < LANES) {
        fewShortRows(row * length, rows * length, scratch, room, a);
      } else {
        manyShortRows(row * length, rows, scratch, room, a, b);
      }
    }
  }

  private void longRows(int at, int count, float[] scratch, int room, Input a) {
    for (int start = 0; start < count; start += length) {
      affine(x, at + start, 1, -LOOPS.greatest(x, at + start, length), scratch, start, a);
    }
    LOOPS.unary(Operation.EXP, a.set(scratch, 0), scratch, room, padded(count));
    for (int start = 0; start < count; start += length) {
      scratch[start] = (float) (1 / LOOPS.sum(scratch, room + start, length));
    }
    for (int start = 0; start < count; start += length) {
      affine(scratch, room + start, scratch[start], Input.NO_TERM, out, at + start, a);
    }
  }

  /** Of one row. The last vector overlaps the one before. */
  private void affine(float[] row, int i, float factor, float term, float[] to, int at, Input a) {
    a.set(row, i, factor, term);
    LOOPS.withNumber(Operation.MULTIPLY, a, 1, false, to, at, length & -LANES);
    if (length % LANES != 0) {
      a.set(row, i + length - LANES, factor, term);
      LOOPS.withNumber(Operation.MULTIPLY, a, 1, false, to, at + length - LANES, LANES);
    }
  }

  /** It rounds just as {@link #manyShortRows} does. */
  private void fewShortRows(int at, int count, float[] scratch, int room, Input a) {
    for (int start = 0; start < count; start += length) {
      float greatest = LOOPS.greatest(x, at + start, length);
      for (int k = start; k < start + length; k++) {
        scratch[k] = x[at + k] - greatest;
      }
    }
    LOOPS.unary(Operation.EXP, a.set(scratch, 0), scratch, room, padded(count));
    for (int start = 0; start < count; start += length) {
      float sum = 0;
      for (int k = start; k < start + length; k++) {
        sum += scratch[room + k];
      }
      for (int k = start; k < start + length; k++) {
        out[at + k] = scratch[room + k] / sum;
      }
    }
  }

  /** Turned on their side, so that each lane has a row of its own. */
  private void manyShortRows(int at, int rows, float[] scratch, int room, Input a, Input b) {
    int height = padded(rows), size = length * height;
    for (int k = 0; k < length; k++) {
      for (int row = 0; row < rows; row++) {
        scratch[k * height + row] = x[at + row * length + k];
      }
    }
    int greatest = folded(Operation.MAXIMUM, scratch, size, room + size, height, a, b);
    for (int k = 0; k < size; k += height) {
      a.set(scratch, k);
      LOOPS.binary(Operation.SUBTRACT, a, b.set(scratch, greatest), scratch, room + k, height);
    }
    LOOPS.unary(Operation.EXP, a.set(scratch, room), scratch, 0, size);
    int sums = folded(Operation.ADD, scratch, size, room + size, height, a, b);
    for (int k = 0; k < length; k++) {
      a.set(scratch, k * height);
      LOOPS.binary(Operation.DIVIDE, a, b.set(scratch, sums), scratch, room, height);
      for (int row = 0; row < rows; row++) {
        out[at + row * length + k] = scratch[room + row];
      }
    }
  }

  /** Combines the columns that start the scratch array, and returns where the result lies. */
  private static int folded(
      Operation operation, float[] scratch, int size, int spare, int height, Input a, Input b) {
    int result = 0;
    for (int k = height; k < size; k += height) {
      int next = result == size ? spare : size;
      LOOPS.binary(operation, a.set(scratch, result), b.set(scratch, k), scratch, next, height);
      result = next;
    }
    return result;
  }
}
