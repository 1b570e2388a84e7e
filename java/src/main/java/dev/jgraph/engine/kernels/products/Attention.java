package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.simd.Multiplier.TILE_ROWS;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Scratch;
import dev.jgraph.engine.core.Scratch.Use;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.simd.Matrix;
import dev.jgraph.engine.simd.Multiplier;
import dev.jgraph.engine.simd.Output;
import dev.jgraph.engine.simd.Panels;
import dev.jgraph.engine.simd.Rows;
import dev.jgraph.engine.simd.SoftmaxLoops;
import dev.jgraph.engine.simd.WindowLoops;
import java.util.Arrays;
import java.util.List;

/**
 * {@code softmax(adjusted(queries * keys)) * values} in float32, a block of queries at a time, so
 * that their scores stay in cache. Each query's row is treated as the separate steps treat it.
 *
 * <p>The operands are the queries, the keys, the values, those of each adjustment, and then the
 * number that replaces weights that are NaN, if there is one.
 */
public final class Attention implements Kernel {
  /** What is done to the scores before the softmax. */
  public enum Adjustment {
    /** By a single number. */
    MULTIPLY,
    DIVIDE,
    /** A mask that broadcasts to the scores. */
    ADD,
    /** By a condition that broadcasts to the scores, and a single number that replaces the rest. */
    KEEP_WHERE_TRUE,
    KEEP_WHERE_FALSE;

    private int operands() {
      return this == KEEP_WHERE_TRUE || this == KEEP_WHERE_FALSE ? 2 : 1;
    }
  }

  private static final int FIRST_ADJUSTMENT = 3;

  /** The scores of a block take about so many floats: a quarter of a small second-level cache. */
  private static final int BLOCK_SCORES = 32 * 1024;

  /** A block of fewer tiles would wait for the keys and values. */
  private static final int LEAST_TILES = 4;

  private final MatMul scoring;
  private final List<Adjustment> adjustments;
  private final boolean replacesNaN;
  private final MatMul mixing;

  public Attention(
      MatMul scoring, List<Adjustment> adjustments, boolean replacesNaN, MatMul mixing) {
    this.scoring = scoring;
    this.adjustments = List.copyOf(adjustments);
    this.replacesNaN = replacesNaN;
    this.mixing = mixing;
  }

  @Override
  public boolean borrowsOperands() {
    return true;
  }

  /** Null if the operands are not those of attention. The separate steps then run, or refuse. */
  @Override
  public NdArray run(Call call) {
    for (int k = 0; k < FIRST_ADJUSTMENT; k++) {
      if (!(call.value(k) instanceof NdArray x && x.dtype == DType.FLOAT32 && x.rank() >= 2)) {
        return null;
      }
    }
    int[] shape = scoring.resultShape(call.tensor(0).shape, call.tensor(1).shape);
    int[] result = shape == null ? null : mixing.resultShape(shape, call.tensor(2).shape);
    int rank = shape == null ? 0 : shape.length;
    boolean fits =
        result != null
            && Arrays.equals(shape, 0, rank - 1, result, 0, result.length - 1)
            && call.tensor(0).size > 0
            && call.tensor(1).size > 0
            && call.tensor(2).size > 0
            && adjustmentsFit(call, shape);
    return fits ? new Pass(call, shape, result).result() : null;
  }

  private boolean adjustmentsFit(Call call, int[] shape) {
    int operand = FIRST_ADJUSTMENT;
    for (Adjustment adjustment : adjustments) {
      boolean selects = adjustment.operands() == 2;
      if (selects && !spreads(call.value(operand++), DType.BOOL, shape)) {
        return false;
      }
      if (!spreads(call.value(operand), DType.FLOAT32, shape)
          || adjustment != Adjustment.ADD && call.tensor(operand).size != 1) {
        return false;
      }
      operand++;
    }
    return !replacesNaN
        || spreads(call.value(operand), DType.FLOAT32, shape) && call.tensor(operand).size == 1;
  }

  private static boolean spreads(Object value, DType dtype, int[] shape) {
    return value instanceof NdArray x
        && x.dtype == dtype
        && Arrays.equals(MatMul.broadcastOrNull(x.shape, shape), shape);
  }

  /** An operand that is broadcast to the scores. */
  private record Mask(Object data, int[] origins, int rowStep, int step) {
    static Mask of(NdArray x, int[] scores) {
      int rank = scores.length;
      int[] strides = Shapes.broadcastStrides(x.shape, scores);
      int[] origins = Strided.positions(Arrays.copyOf(scores, rank - 2), strides);
      return new Mask(x.data, origins, strides[rank - 2], strides[rank - 1]);
    }
  }

  /** An item is a block of the queries of one head. */
  private final class Pass implements Workers.Range {
    private final Call call;
    private final NdArray result;
    private final Gemm.Left queries;
    private final Gemm.Right keys, values;
    private final int[] keyMatrices, valueMatrices;
    private final Object queryData, keyData, valueData;
    private final Mask[] masks = new Mask[adjustments.size()];
    private final float[] numbers = new float[masks.length];
    private final float inPlaceOfNaN;
    private final int height, length, stride, blockRows, blocks;
    private final int[] scoreStarts, scoreOffsets;
    private final long cost;
    private final Multiplier multiplier;
    private final SoftmaxLoops softmax;
    private final WindowLoops sums;

    Pass(Call call, int[] scores, int[] shape) {
      this.call = call;
      result = call.result(0, DType.FLOAT32, shape);
      int[] batch = Arrays.copyOf(scores, scores.length - 2);
      NdArray q = call.tensor(0), k = call.tensor(1), v = call.tensor(2);
      queries = MatMul.left(q.shape, scoring.transposesA, batch);
      keys = MatMul.right(k.shape, scoring.transposesB);
      values = MatMul.right(v.shape, mixing.transposesB);
      keyMatrices = MatMul.matrices(k.shape, batch);
      valueMatrices = MatMul.matrices(v.shape, batch);
      queryData = q.data;
      keyData = Packings.elementsOf(k);
      valueData = Packings.elementsOf(v);
      int operand = FIRST_ADJUSTMENT;
      for (int a = 0; a < masks.length; a++) {
        masks[a] = Mask.of(call.tensor(operand), scores);
        operand += adjustments.get(a).operands();
        numbers[a] = call.tensor(operand - 1).floats()[0];
      }
      inPlaceOfNaN = replacesNaN ? call.tensor(operand).floats()[0] : Float.NaN;
      height = queries.starts().length;
      length = keys.columns();
      // An odd number of cache lines, so that the rows fall on different sets of the cache.
      stride =
          Shapes.checked(
              length + SoftmaxLoops.PARTS - 1L & -SoftmaxLoops.PARTS | SoftmaxLoops.PARTS);
      blockRows =
          Math.min(TILE_ROWS * Math.max(BLOCK_SCORES / TILE_ROWS / stride, LEAST_TILES), height);
      blocks = (height - 1) / blockRows + 1;
      scoreStarts = Gemm.multiples(blockRows, stride);
      scoreOffsets = Gemm.multiples(length, 1);
      cost = 2L * blockRows * length * (keys.depth() + values.columns() + 32L);
      long total = cost * blocks * keyMatrices.length;
      multiplier = Multiplier.of(queryData, total);
      softmax = SoftmaxLoops.current(total);
      sums = WindowLoops.current(adjustments.contains(Adjustment.ADD) ? total : 0);
    }

    NdArray result() {
      call.workers().forRange(Shapes.checked((long) blocks * keyMatrices.length), cost, this);
      return result;
    }

    @Override
    public void run(int worker, int from, int to) {
      Scratch scratch = call.buffers().scratch(worker);
      float[] scores = scratch.floats(Use.SCORES, (long) blockRows * stride);
      float[] parts = new float[SoftmaxLoops.PARTS];
      Rows weights = new Rows(scores, 0, scoreStarts, scoreOffsets, length);
      Panels keyPanels = null, valuePanels = null;
      for (int item = from; item < to; item++) {
        int head = item / blocks, first = item % blocks * blockRows;
        int count = Math.min(blockRows, height - first), width = values.columns();
        Matrix key = keys.matrix(keyData, keyMatrices[head]);
        boolean areDots = Gemm.areFewDots(queries, keys);
        if (item == from || first == 0) {
          Matrix value = values.matrix(valueData, valueMatrices[head]);
          keyPanels = areDots ? null : multiplier.pack(key, scratch, Use.KEYS);
          valuePanels =
              blocks == 1 ? multiplier.view(value) : multiplier.pack(value, scratch, Use.VALUES);
        }
        Rows rows = queries.rows(queryData, head);
        Output block = Output.plain(scores, -first * stride, stride);
        if (areDots) {
          multiplier.multiplyByDots(rows, first, first + count, key, 0, length, block, scratch);
        } else {
          keyPanels.multiply(rows, first, first + count, 0, length, block, scratch);
        }
        for (int row = 0; row < count; row++) {
          weigh(scores, row * stride, head, first + row, parts);
        }
        Output mixed = Output.plain(result.data, (head * height + first) * width, width);
        valuePanels.multiply(weights, 0, count, 0, width, mixed, scratch);
      }
    }

    /** Turns the scores of one query into weights. */
    private void weigh(float[] scores, int at, int head, int query, float[] parts) {
      int padded = length + SoftmaxLoops.PARTS - 1 & -SoftmaxLoops.PARTS;
      for (int a = 0; a < masks.length; a++) {
        Mask mask = masks[a];
        int from = mask.origins[head] + query * mask.rowStep;
        switch (adjustments.get(a)) {
          case MULTIPLY -> softmax.multiply(scores, at, padded, numbers[a]);
          case DIVIDE -> softmax.divide(scores, at, padded, numbers[a]);
          case ADD -> add(mask, from, scores, at);
          case KEEP_WHERE_TRUE -> replace(mask, from, 0, numbers[a], scores, at);
          case KEEP_WHERE_FALSE -> replace(mask, from, 1, numbers[a], scores, at);
        }
      }
      Arrays.fill(scores, at + length, at + padded, Float.NEGATIVE_INFINITY);
      softmax.softmax(scores, at, padded, parts);
      if (replacesNaN && Float.isNaN(scores[at])) { // Then so is the whole row.
        Arrays.fill(scores, at, at + length, inPlaceOfNaN);
      }
    }

    private void add(Mask mask, int from, float[] scores, int at) {
      float[] terms = (float[]) mask.data;
      if (mask.step == 1) {
        sums.add(terms, from, scores, at, length);
        return;
      }
      for (int k = at; k < at + length; k++) {
        scores[k] += terms[from];
      }
    }

    /** Masks have long stretches of one value, so this goes by those. */
    private void replace(Mask mask, int from, int flag, float number, float[] scores, int at) {
      byte[] flags = (byte[]) mask.data;
      for (int k = 0, end; k < length; k = end) {
        end = mask.step == 0 ? length : stretchEnd(flags, from + k, from + length) - from;
        if ((flags[from + k] != 0) == (flag != 0)) {
          Arrays.fill(scores, at + k, at + end, number);
        }
      }
    }
  }

  /** Where the flags first differ from the one before, by the JDK's vectorized comparison. */
  private static int stretchEnd(byte[] flags, int from, int to) {
    int same = Arrays.mismatch(flags, from, to - 1, flags, from + 1, to);
    return same < 0 ? to : from + same + 1;
  }
}
