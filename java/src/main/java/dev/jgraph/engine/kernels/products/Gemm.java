package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.simd.Multiplier.TILE_ROWS;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Scratch;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.simd.Matrix;
import dev.jgraph.engine.simd.Multiplier;
import dev.jgraph.engine.simd.Output;
import dev.jgraph.engine.simd.Panels;
import dev.jgraph.engine.simd.Rows;
import dev.jgraph.engine.simd.Storage;

/**
 * A batch of matrix products, of which convolutions are made too. It chooses how to read the right
 * side, and divides the work among threads.
 */
final class Gemm implements Workers.Range {
  /** Left matrices that lie alike, as in {@link Rows}. Product k has the one at origins[k]. */
  record Left(int[] origins, int[] starts, int[] offsets, int run) {
    Rows rows(Object data, int product) {
      return new Rows(data, origins[product], starts, offsets, run);
    }

    /** All of them as one tall matrix, for when they share a right one. */
    Left stacked() {
      int[] all = new int[Budget.admit((long) origins.length * starts.length, Integer.BYTES)];
      for (int product = 0, k = 0; product < origins.length; product++) {
        for (int start : starts) {
          all[k++] = origins[product] + start;
        }
      }
      return new Left(new int[1], all, offsets, run);
    }
  }

  /**
   * A stack of {@code count} right matrices in one tensor: element (k, column) of matrix m is at
   * {@code m * matrixStep + k * depthStep + column * columnStep}.
   */
  record Right(int count, int matrixStep, int depth, int depthStep, int columns, int columnStep) {
    Matrix matrix(Object data, int m) {
      return new Matrix(data, m * matrixStep, depth, depthStep, columns, columnStep);
    }

    /** A record's own equals costs tens of milliseconds to link, on the first run. */
    boolean isSame(Right other) {
      return this == other
          || other != null
              && count == other.count
              && matrixStep == other.matrixStep
              && depth == other.depth
              && depthStep == other.depthStep
              && columns == other.columns
              && columnStep == other.columnStep;
    }
  }

  /**
   * All that follows from the shapes of the operands. Product k has the right matrix {@code
   * matrices[k]}, and its row i goes to {@code k * step + i * stride} of a tensor of that shape.
   * Products that lie side by side, as groups do, each have their own part of the bias.
   */
  record Plan(Left left, Right right, int[] matrices, int step, int stride, int[] shape) {}

  private enum Method {
    TINY,
    DOT_PRODUCTS,
    PANELS
  }

  /** What threads divide. */
  private enum Axis {
    PRODUCTS,
    ROWS,
    COLUMNS
  }

  /** Up to so many rows, transposing a right side takes longer than multiplying by it. */
  private static final int FEW_ROWS = 3;

  /** A shorter dot product would spend its time on adding up its lanes. */
  private static final int LEAST_DOT = 32;

  private final BufferPool pool;
  private final Plan plan;
  private final Epilogue epilogue;
  private final Multiplier multiplier;
  private final Method method;
  private final int height;
  private final int columns;
  private final Object a;
  private final Object out;

  /** The right side: its elements, or else its packed matrices. */
  private Object b;

  private Panels[] packed;
  private Axis axis;

  private Gemm(
      BufferPool pool, Plan plan, NdArray x, NdArray weights, Epilogue epilogue, Object out) {
    this.pool = pool;
    this.plan = plan;
    this.epilogue = epilogue;
    this.out = out;
    a = x.data;
    height = plan.left.starts.length;
    columns = plan.right.columns;
    multiplier = Multiplier.of(out, cost() * plan.matrices.length);
    method = weights == null ? Method.PANELS : methodFor(weights.data == null);
    if (weights != null) {
      read(weights);
    }
  }

  /**
   * The float32 products by right matrices that are read only as panels, such as quantized ones.
   */
  static NdArray multiply(Call call, Plan plan, NdArray x, Matrix[] right, Epilogue epilogue) {
    NdArray result = call.result(0, x.dtype, plan.shape);
    if (result.size > 0) {
      Gemm gemm = new Gemm(call.buffers(), plan, x, null, epilogue, result.data);
      gemm.packed = new Panels[right.length];
      for (int m = 0; m < right.length; m++) {
        gemm.packed[m] = gemm.multiplier.view(right[m]);
      }
      gemm.share(call.workers());
    }
    return result;
  }

  /** The products, as the call's first result. */
  static NdArray multiply(Call call, Plan plan, NdArray x, NdArray weights, Epilogue epilogue) {
    if (x.dtype.storage != DType.Storage.FLOAT && x.dtype != DType.FLOAT64) {
      return GenericProducts.multiply(plan, x, weights, call.workers());
    }
    NdArray result = call.result(0, x.dtype, plan.shape);
    if (result.size > 0) {
      multiply(plan, x, weights, epilogue, result.data, call.buffers(), call.workers());
    }
    return x.dtype == DType.FLOAT64 ? result : result.rounded();
  }

  /** Writes products that are not empty to an array of floats or of doubles. */
  static void multiply(
      Plan plan,
      NdArray x,
      NdArray weights,
      Epilogue epilogue,
      Object out,
      BufferPool pool,
      Workers workers) {
    new Gemm(pool, plan, x, weights, epilogue, out).share(workers);
  }

  /** Of one product. A few rows take as long as reading the right side does. */
  private long cost() {
    return 2L * (plan.right.depth + TILE_ROWS) * columns * Math.max(height, 3);
  }

  /** Dot products round differently, so nothing that changes from run to run has a say. */
  private Method methodFor(boolean isPackedOnly) {
    Right right = plan.right;
    if (allowsDots(plan.left, right) && columns == 1
        || areFewDots(plan.left, right) && !isPackedOnly) {
      return Method.DOT_PRODUCTS;
    }
    return Multiplier.isTiny(height, right.depth, columns) ? Method.TINY : Method.PANELS;
  }

  private static boolean allowsDots(Left left, Right right) {
    return right.depth >= LEAST_DOT && left.run == right.depth && right.depthStep == 1;
  }

  /** Whether a right side that is not packed yet is best left so, and read by dot products. */
  static boolean areFewDots(Left left, Right right) {
    return allowsDots(left, right) && left.starts.length <= FEW_ROWS;
  }

  /** Constants are packed once, and so is any other tensor that comes a second time. */
  private void read(NdArray weights) {
    b = weights.data;
    if (b != null && (method != Method.PANELS || weights.lease != null)) {
      return;
    }
    Packings packings = Packings.of(weights);
    if (method != Method.PANELS) {
      b = packings.elements();
      return;
    }
    packed = packings.find(plan.right, multiplier);
    if (packed == null && multiplier.isFinal() && (b == null || packings.comesAgain(plan.right))) {
      packed = packings.add(plan.right, multiplier, this::pack);
    } else if (packed == null) {
      b = packings.borrowElements();
    }
  }

  private Panels.Copy[] pack(Object elements, Storage storage) {
    Panels.Copy[] matrices = new Panels.Copy[plan.right.count];
    for (int m = 0; m < matrices.length; m++) {
      matrices[m] = multiplier.pack(plan.right.matrix(elements, m), storage);
    }
    return matrices;
  }

  /** Threads divide the larger side, so that each reads only its part of that one. */
  private void share(Workers workers) {
    int products = plan.matrices.length;
    if (products > 1 || method == Method.TINY || workers.threads() == 1) {
      axis = Axis.PRODUCTS;
      workers.forRange(products, cost(), this);
      return;
    }
    int panels = (columns - 1) / multiplier.panelWidth() + 1;
    if (height >= columns || panels == 1) {
      axis = Axis.ROWS;
      int tiles = Math.max(height / TILE_ROWS, 1);
      workers.forPollingRange(tiles, cost() / tiles, this);
    } else {
      axis = Axis.COLUMNS;
      workers.forPollingRange(panels, cost() / panels, this);
    }
  }

  @Override
  public void run(int worker, int from, int to) {
    Scratch scratch = pool.scratch(worker);
    if (axis == Axis.PRODUCTS) {
      for (int product = from; product < to; product++) {
        multiplyPart(product, 0, height, 0, columns, scratch);
      }
    } else if (axis == Axis.ROWS) {
      int end = to >= height / TILE_ROWS ? height : to * TILE_ROWS;
      multiplyPart(0, from * TILE_ROWS, end, 0, columns, scratch);
    } else {
      long width = multiplier.panelWidth();
      multiplyPart(
          0, 0, height, (int) (from * width), (int) Math.min(to * width, columns), scratch);
    }
  }

  private void multiplyPart(int product, int from, int to, int first, int end, Scratch scratch) {
    int m = plan.matrices[product], start = product * plan.step;
    Rows rows = plan.left.rows(a, product);
    Output c = epilogue.output(out, start, plan.stride, plan.step < plan.stride ? start : 0);
    if (packed != null) {
      packed[m].multiply(rows, from, to, first, end, c, scratch);
    } else if (method == Method.PANELS) {
      multiplier.view(plan.right.matrix(b, m)).multiply(rows, from, to, first, end, c, scratch);
    } else if (method == Method.DOT_PRODUCTS) {
      multiplier.multiplyByDots(rows, from, to, plan.right.matrix(b, m), first, end, c, scratch);
    } else {
      multiplier.multiplyTiny(rows, height, plan.right.matrix(b, m), c);
    }
  }

  /** {@code count} numbers from zero, {@code step} apart. */
  static int[] multiples(int count, int step) {
    int[] multiples = new int[Budget.admit(count, Integer.BYTES)];
    for (int k = 0; k < count; k++) {
      multiples[k] = k * step;
    }
    return multiples;
  }
}
