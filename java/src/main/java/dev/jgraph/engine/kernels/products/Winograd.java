package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.simd.Multiplier.TILE_ROWS;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Scratch;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.simd.Multiplier;
import dev.jgraph.engine.simd.Output;
import dev.jgraph.engine.simd.Panels;
import dev.jgraph.engine.simd.Rows;
import dev.jgraph.engine.simd.Storage;
import dev.jgraph.engine.simd.WinogradLoops;
import dev.jgraph.engine.simd.WinogradLoops.Finish;
import java.util.Arrays;

/**
 * A 3x3 convolution by Winograd's F(2x2, 3x3): each square of four results costs 16 products in
 * place of 36. Its error follows the largest input of a window, even where the weight for that
 * input is small. So the squares that {@link WinogradGuard} refuses are left to the direct sum.
 */
final class Winograd {
  private static final int PRODUCTS = 16;

  /** Fewer channels do not repay the changes of basis, nor fewer squares the larger weights. */
  private static final int LEAST_CHANNELS = 32, LEAST_SQUARES = 36;

  /** Fewer columns at once would spend their time on starting loops. */
  private static final int LEAST_COLUMNS = 64;

  /** It keeps the sixteen matrices of a block from falling on the same sets of the cache. */
  private static final int SKEW = 16;

  /** The two lines under a square whose sum or difference is each row of the new basis. */
  private static final int[] FIRST_LINE = {0, 1, 2, 1}, SECOND_LINE = {2, 2, 1, 3};

  /** How each row, and each column, of the new basis weighs a filter's three. */
  private static final float[][] BASIS = {
    {1, 0, 0}, {0.5f, 0.5f, 0.5f}, {0.5f, -0.5f, 0.5f}, {0, 0, 1}
  };

  private final int channels, columns, height, width;
  private final int squaresHigh, squaresWide, squares, blocks, mostRows;
  private final int[] shape, rows, offsets;
  private final Gemm.Right layout;

  private Winograd(Sweep sweep, int columns) {
    this.columns = columns;
    channels = sweep.shape[3];
    height = sweep.positions[1];
    width = sweep.positions[2];
    squaresHigh = (height + 1) / 2;
    squaresWide = (width + 1) / 2;
    squares = Shapes.checked((long) sweep.shape[0] * squaresHigh * squaresWide);
    shape = Shapes.concat(sweep.positions, columns);
    layout = new Gemm.Right(PRODUCTS, channels * columns, channels, columns, columns, 1);
    // A block should stay in cache, but large weights should come from memory seldom.
    blocks = Math.max(squares / TILE_ROWS / (channels > 128 ? 8 : 4), 1);
    mostRows = squares / blocks + TILE_ROWS;
    rows = Gemm.multiples(mostRows, channels);
    offsets = Gemm.multiples(channels, 1);
  }

  /** Null where the direct sum is as good. The batch size has no say, so it changes no result. */
  static Winograd of(Sweep sweep, int[] filters) {
    int[] ones = {1, 1};
    boolean suits =
        Arrays.equals(sweep.window, new int[] {3, 3})
            && Arrays.equals(sweep.geometry.strides(), ones)
            && Arrays.equals(sweep.geometry.dilations(), ones)
            && filters[2] == sweep.shape[3]
            && Math.min(filters[2], filters[3]) >= LEAST_CHANNELS
            && (filters[2] | filters[3]) % WinogradLoops.CHANNEL_STEP == 0
            && (long) (sweep.positions[1] / 2) * (sweep.positions[2] / 2) >= LEAST_SQUARES;
    return suits && sweep.shape[0] > 0 ? new Winograd(sweep, filters[3]) : null;
  }

  /** Marks the squares of a padded input that need a direct sum, or gives null if all do. */
  boolean[] unsuitedSquares(Call call, NdArray padded) {
    FilterRange range = Packings.of(call.tensor(1)).range(channels, columns);
    if (range.isSparse) {
      return null;
    }
    WinogradGuard guard = new WinogradGuard(padded, range, call.workers());
    boolean[] areUnsuited = new boolean[squares];
    boolean anySuits = false;
    int each = squaresHigh * squaresWide;
    for (int image = 0; image < shape[0]; image++) {
      float contrast = guard.contrast(image);
      int count = 0;
      for (int top = 0, square = image * each; top < height; top += 2) {
        for (int left = 0; left < width; left += 2, square++) {
          areUnsuited[square] =
              !guard.allows(image, Math.min(top, height - 2), Math.min(left, width - 2), contrast);
          count += areUnsuited[square] ? 1 : 0;
        }
      }
      // Doing most of an image twice would cost more than summing all of it directly.
      if (count > each / 2) {
        Arrays.fill(areUnsuited, image * each, (image + 1) * each, true);
      } else {
        anySuits = true;
      }
    }
    return anySuits ? areUnsuited : null;
  }

  /**
   * The convolution of a padded input with the call's second operand. It also marks the squares
   * that have a result which is not finite: its sums may overflow where direct ones do not.
   */
  NdArray convolve(Call call, NdArray padded, Epilogue epilogue, boolean[] areSpoiled) {
    NdArray result = call.result(0, DType.FLOAT32, shape);
    Pass pass = new Pass(call, padded.floats(), result.floats(), epilogue, areSpoiled);
    long cost = 2L * PRODUCTS * mostRows * channels * columns / pass.shares;
    call.workers().forRange(blocks * pass.shares, cost, pass);
    return result;
  }

  /** The positions in the result, counted in pixels, that the marked squares cover. */
  int[] positions(boolean[] areMarked) {
    int marked = 0, count = 0;
    for (boolean isMarked : areMarked) {
      marked += isMarked ? 1 : 0;
    }
    int[] positions = new int[4 * marked];
    for (int square = 0; marked > 0 && square < squares; square++) {
      int image = square / squaresWide / squaresHigh;
      int top = square / squaresWide % squaresHigh * 2, left = square % squaresWide * 2;
      for (int row = top; areMarked[square] && row < Math.min(top + 2, height); row++) {
        for (int column = left; column < Math.min(left + 2, width); column++) {
          positions[count++] = (image * height + row) * width + column;
        }
      }
    }
    return Arrays.copyOf(positions, count);
  }

  private Multiplier multiplier() {
    return Multiplier.of(BASIS[0], (long) PRODUCTS * squares * channels * columns);
  }

  /** The filters in the new basis. */
  private Panels[] packed(NdArray filters, Multiplier multiplier) {
    Packings packings = Packings.of(filters);
    Panels[] found = packings.find(layout, multiplier);
    return found != null
        ? found
        : packings.addDerived(
            layout, multiplier, (data, storage) -> pack((float[]) data, multiplier, storage));
  }

  private Panels[] pack(float[] filters, Multiplier multiplier, Storage storage) {
    int size = channels * columns;
    Panels[] matrices = new Panels[PRODUCTS];
    float[] matrix = new float[size], weights = new float[size];
    for (int m = 0; m < PRODUCTS; m++) {
      Arrays.fill(matrix, 0);
      for (int tap = 0; tap < 9; tap++) {
        float factor = BASIS[m / 4][tap / 3] * BASIS[m % 4][tap % 3];
        if (factor != 0) {
          System.arraycopy(filters, tap * size, weights, 0, size);
          addMultiple(factor, weights, matrix);
        }
      }
      matrices[m] = multiplier.pack(layout.matrix(matrix, 0), storage);
    }
    return matrices;
  }

  /** With a single index, so that C2 vectorizes it. */
  private static void addMultiple(float factor, float[] terms, float[] sums) {
    for (int k = 0; k < sums.length; k++) {
      sums[k] += factor * terms[k];
    }
  }

  /**
   * An item is a block of squares, times a share of the panels. Blocks are cut into shares only
   * where there are fewer than threads, since each share changes the basis of the input again.
   */
  private final class Pass implements Workers.Range {
    private final Call call;
    private final float[] x;
    private final float[] out;
    private final float[] bias;
    private final Epilogue epilogue;
    private final boolean[] areSpoiled;
    private final Panels[] weights;
    private final Multiplier multiplier = multiplier();
    private final WinogradLoops loops = WinogradLoops.current((long) PRODUCTS * squares * channels);

    /** The columns that are multiplied, and then changed back, at once. */
    private final int stride = Math.min(Math.max(multiplier.panelWidth(), LEAST_COLUMNS), columns);

    private final int panels = (columns + stride - 1) / stride, shares;

    /** The scratch has sixteen matrices of inputs, and then sixteen of products. */
    private final int inputGap = Shapes.checked((long) mostRows * channels + SKEW);

    private final int productGap = mostRows * stride + SKEW;
    private final int size = Shapes.checked(PRODUCTS * ((long) inputGap + productGap));
    private final int products = PRODUCTS * inputGap;

    Pass(Call call, float[] x, float[] out, Epilogue epilogue, boolean[] areSpoiled) {
      this.call = call;
      this.x = x;
      this.out = out;
      this.epilogue = epilogue;
      this.areSpoiled = areSpoiled;
      weights = packed(call.tensor(1), multiplier);
      bias = epilogue.bias() == null ? new float[columns] : epilogue.bias().floats();
      shares = Math.min((call.workers().threads() + blocks - 1) / blocks, panels);
    }

    @Override
    public void run(int worker, int from, int to) {
      Scratch arrays = call.buffers().scratch(worker);
      float[] scratch = arrays.floats(Scratch.Use.WINDOWS, size);
      for (int item = from; item < to; item++) {
        int first = start(item / shares), count = start(item / shares + 1) - first;
        for (int k = 0; k < count; k++) {
          spread(first + k, scratch, k * channels);
        }
        int share = item % shares;
        for (int panel = share * panels / shares; panel < (share + 1) * panels / shares; panel++) {
          int column = panel * stride, end = Math.min(column + stride, columns);
          for (int m = 0; m < PRODUCTS; m++) {
            Rows left = new Rows(scratch, m * inputGap, rows, offsets, channels);
            Output product = Output.plain(scratch, products + m * productGap - column, stride);
            weights[m].multiply(left, 0, count, column, end, product, arrays);
          }
          Finish finish = new Finish(bias, column, epilogue.low(), epilogue.high());
          for (int k = 0; k < count; k++) {
            gather(scratch, products + k * stride, first + k, finish);
          }
        }
      }
    }

    private int start(int block) {
      int even = (int) ((long) block * squares / blocks);
      return block == blocks ? squares : even - even % TILE_ROWS;
    }

    /** Where a size is odd, the last square overlaps the one before. */
    private void spread(int square, float[] scratch, int at) {
      int image = square / squaresWide / squaresHigh, line = (width + 2) * channels;
      int top = Math.min(square / squaresWide % squaresHigh * 2, height - 2);
      int left = Math.min(square % squaresWide * 2, width - 2);
      int corner = (image * (height + 2) + top) * line + left * channels;
      for (int row = 0; row < 4; row++, at += 4 * inputGap) {
        int i = corner + FIRST_LINE[row] * line, j = corner + SECOND_LINE[row] * line;
        loops.spread(x, i, j, row == 1 ? 1 : -1, channels, scratch, at, inputGap);
      }
    }

    /** A square that overlaps gives only its own results: its first column is written over. */
    private void gather(float[] scratch, int at, int square, Finish finish) {
      int column = finish.column();
      int image = square / squaresWide / squaresHigh, count = Math.min(stride, columns - column);
      int top = square / squaresWide % squaresHigh * 2, left = square % squaresWide * 2;
      int corner = ((image * height + top) * width + left) * columns + column;
      int across = left + 1 < width ? columns : 0, down = top + 1 < height ? width * columns : 0;
      for (int row = down == 0 ? 1 : 0; row < 2; row++) {
        int from = at + 4 * row * productGap, to = corner + row * down, sign = 1 - 2 * row;
        if (loops.gather(scratch, from, productGap, sign, count, out, to, to + across, finish)
            != 0) {
          areSpoiled[square] = true;
        }
      }
    }
  }
}
