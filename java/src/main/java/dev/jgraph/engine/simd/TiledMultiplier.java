package dev.jgraph.engine.simd;

import dev.jgraph.engine.core.Scratch;
import dev.jgraph.engine.core.Scratch.Use;
import dev.jgraph.engine.core.Shapes;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Products on the Vector API: how the right side is packed for a {@link TiledProduct}. */
final class TiledMultiplier extends Multiplier {
  /**
   * Panels lie together in groups. One array for a whole matrix could waste much of a region of
   * G1's.
   */
  static final int GROUP = 4;

  private static final int TRIAL_DEPTH = 128;

  final Tiles tiles;

  /** The columns of a panel. */
  final int width;

  /** Whether to use {@link Tile.Kind#WIDE}. */
  final boolean isWide;

  /** The first sums of a product. */
  final Object zeros;

  TiledMultiplier(RowLoops loops, Tiles tiles, boolean isWide) {
    super(loops);
    this.tiles = tiles;
    this.isWide = isWide;
    width = 2 * tiles.lanes();
    zeros = loops.array(GROUP * width);
  }

  @Override
  public boolean isFinal() {
    return true;
  }

  @Override
  public int panelWidth() {
    return isWide ? 2 * width : width;
  }

  @Override
  public Panels.Copy pack(Matrix matrix, Storage storage) {
    int count = (matrix.columns() + width - 1) / width;
    Packed packed = new Packed(matrix.depth(), count);
    for (int group = 0; group < packed.arrays.length; group++) {
      int size = Shapes.checked((long) Math.min(GROUP, count - group * GROUP) * packed.panelSize);
      Storage.Place place =
          zeros instanceof float[] ? storage.take(size) : new Storage.Place(loops.array(size), 0);
      packed.arrays[group] = place.array();
      packed.starts[group] = place.at();
    }
    return packed.filled(matrix);
  }

  @Override
  public Panels pack(Matrix matrix, Scratch scratch, Use use) {
    int count = (matrix.columns() + width - 1) / width;
    Packed packed = new Packed(matrix.depth(), count);
    Arrays.fill(packed.arrays, scratch.array(use, zeros, (long) count * packed.panelSize));
    for (int group = 0; group < packed.starts.length; group++) {
      packed.starts[group] = group * GROUP * packed.panelSize;
    }
    return packed.filled(matrix);
  }

  /** Packs the rows from k on of the panel that starts at that column, and pads it with zeros. */
  void packPanel(Matrix b, int k, int depth, int column, Object target, int to) {
    int count = Math.min(width, b.columns() - column);
    if (count == width && b.columnStep() == 1) {
      tiles.packPanel(b.data(), b.index(k, column), b.depthStep(), depth, target, to);
      return;
    }
    if (count < width) {
      tiles.packPanel(zeros, 0, 0, depth, target, to);
    }
    if (b.data() instanceof BytePanels.Scaled quantized) {
      quantized.widenPanel(k, depth, column, count, (float[]) target, to, width);
    } else {
      loops.pack(b, k, depth, column, count, target, to, width);
    }
  }

  /** Whether tiles can read it unpacked. They read a last panel whole, and ignore the excess. */
  boolean canReadInPlace(Matrix b) {
    long end = b.start() + (b.depth() - 1L) * b.depthStep() + (b.columns() + width - 1 & -width);
    return b.columnStep() == 1 && end <= Array.getLength(b.data());
  }

  @Override
  public Panels view(Matrix matrix) {
    return new Unpacked(matrix);
  }

  @Override
  void addParts(Object x, int[] starts, Object y, int at, int length, Object parts) {
    tiles.addParts(x, starts, y, at, length, parts);
  }

  /** For the {@link JitGate}. */
  List<Runnable> trials() {
    int[] offsets = new int[TRIAL_DEPTH], starts = new int[2 * TILE_ROWS];
    int length = TRIAL_DEPTH * width;
    Object sample = loops.array(2 * length);
    Tile tile = new Tile(new Rows(sample, 0, starts, offsets, TRIAL_DEPTH));
    tile.height = starts.length;
    tile.depth = TRIAL_DEPTH;
    tile.b = tile.sums = tile.out = sample;
    List<Runnable> trials = new ArrayList<>();
    for (Tile.Kind kind : Tile.Kind.values()) {
      if (kind != Tile.Kind.WIDE || isWide) {
        trials.add(() -> tiles.multiply(kind, tile));
      }
    }
    trials.add(() -> tiles.packPanel(sample, 0, 0, 2 * TRIAL_DEPTH, sample, 0));
    trials.add(() -> tiles.addParts(sample, starts, sample, 0, length / 2, sample));
    trials.add(() -> tiles.clamp(sample, 0, length, 0, 1));
    trials.add(() -> tiles.finish(sample, 0, length, sample, 0, 0, 1));
    return trials;
  }

  /** Each panel has its rows side by side. */
  final class Packed implements Panels.Copy {
    final int panelSize;
    private final Object[] arrays;
    private final int[] starts;

    Packed(int depth, int count) {
      panelSize = Shapes.checked((long) depth * width);
      arrays = new Object[(count + GROUP - 1) / GROUP];
      starts = new int[arrays.length];
    }

    Object array(int panel) {
      return arrays[panel / GROUP];
    }

    int start(int panel) {
      return starts[panel / GROUP] + panel % GROUP * panelSize;
    }

    private Packed filled(Matrix matrix) {
      for (int panel = 0; panel * width < matrix.columns(); panel++) {
        packPanel(matrix, 0, matrix.depth(), panel * width, array(panel), start(panel));
      }
      return this;
    }

    @Override
    public void multiply(Rows a, int from, int to, int first, int end, Output c, Scratch scratch) {
      new TiledProduct(TiledMultiplier.this, a, this, null, c, scratch).run(from, to, first, end);
    }

    @Override
    public void unpack(Matrix matrix) {
      for (int j = 0; j < matrix.columns(); j++) {
        int from = start(j / width) + j % width, to = matrix.index(0, j);
        loops.copy(
            array(j / width),
            from,
            width,
            matrix.data(),
            to,
            matrix.depthStep(),
            matrix.depth(),
            1);
      }
    }
  }

  private final class Unpacked implements Panels {
    private final Matrix matrix;

    Unpacked(Matrix matrix) {
      this.matrix = matrix;
    }

    @Override
    public void multiply(Rows a, int from, int to, int first, int end, Output c, Scratch scratch) {
      new TiledProduct(TiledMultiplier.this, a, null, matrix, c, scratch).run(from, to, first, end);
    }
  }
}
