package dev.jgraph.engine.plan;

import dev.jgraph.engine.codegen.CompiledLoop;
import dev.jgraph.engine.codegen.Loop;
import dev.jgraph.engine.codegen.LoopBody;
import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.codegen.Type;
import dev.jgraph.engine.codegen.Value;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.plan.NestBuilder.Access;
import java.util.ArrayList;
import java.util.List;

/**
 * A loop nest with its sizes and strides. Its two innermost loops are generated code, and this
 * class runs the others. Its work can be cut along one axis, the tiled one, into independent parts.
 */
final class Nest {
  /** Generated code does about so many elements in a call. */
  private static final int BLOCK = 1 << 14;

  /** A lane sums so many floats before its sum joins a double, which keeps long sums accurate. */
  private static final int TERMS_PER_LANE = 32;

  /** Columns that each lie in a cache line of their own are done so many at a time. */
  private static final int STRIP = 16, FAR_STRIDE = 64;

  /**
   * So few columns would spend their time on entering the loop, and change places with the rows.
   */
  private static final int FEW_COLUMNS = 4;

  private static final int ELEMENTS_PER_POLL = 1 << 20;

  /** One loop of the nest, with its stride for each access. */
  private record Axis(int size, int[] strides) {}

  /** Null once it is linked, since a model keeps many plans. */
  List<Access> accesses;

  List<Object> origins;
  private NestBuilder source;

  /** The size of the tiled axis, and each access's stride along it. */
  final int units;

  final int[] unitStrides;

  /** How many elements and how many operations it does for each step along the tiled axis. */
  final long elementsPerUnit, workPerUnit;

  private final int tiledCounter;
  private final CompiledLoop code;
  private final Axis[] outer;
  private final Axis rows, columns;

  /** The loop that the tiled axis has become part of, and how many of its trips make one unit. */
  private Axis tiled;

  private int tripsPerUnit = 1;
  private final int rowsAtOnce, columnsAtOnce;
  private final int[] layout, starts;

  /** With a combiner, the result is combined with what its target holds. */
  Nest(NestBuilder source, Value result, Op combiner) {
    this.source = source;
    accesses = source.accesses;
    origins = source.origins;
    tiledCounter = firstIndependentCounter();
    units = tiledCounter < 0 ? 1 : source.space[tiledCounter];
    unitStrides = tiledCounter < 0 ? new int[accesses.size()] : stridesOf(tiledCounter);
    elementsPerUnit = Shapes.count(source.space) / units;

    List<Axis> axes = mergedAxes();
    columns = axes.remove(columnAxis(axes, combiner != null, result.type.lanes()));
    rows = axes.remove(rowAxis(axes));
    outer = axes.toArray(new Axis[0]);

    List<Loop.Access> kinds = new ArrayList<>();
    layout = new int[LoopBody.LAYOUT_FIELDS * accesses.size() + source.arguments.size()];
    starts = new int[accesses.size()];
    boolean isFar = false;
    for (int k = 0; k < starts.length; k++) {
      int stride = columns.strides[k];
      Loop.Stride kind =
          stride == 0 ? Loop.Stride.ZERO : stride == 1 ? Loop.Stride.ONE : Loop.Stride.ANY;
      kinds.add(new Loop.Access(accesses.get(k).buffer().dtype.storage, kind));
      layout[LoopBody.LAYOUT_FIELDS * k + 1] = rows.strides[k];
      layout[LoopBody.LAYOUT_FIELDS * k + 2] = stride;
      starts[k] = accesses.get(k).start();
      isFar |= Math.abs(stride) >= FAR_STRIDE && rows.strides[k] == 1;
    }
    for (int k = 0; k < source.arguments.size(); k++) {
      layout[LoopBody.LAYOUT_FIELDS * starts.length + k] = source.arguments.get(k);
    }
    Loop loop = new Loop(source.body, kinds, combiner, source.targetOffset, new Value[] {result});
    code = CompiledLoop.of(loop);
    workPerUnit = elementsPerUnit * code.cost;
    boolean sumsFloats = loop.reducesColumns() && result.type == Type.FLOAT && code.lanes > 1;
    int most = sumsFloats ? TERMS_PER_LANE * code.lanes : isFar && combiner == null ? STRIP : BLOCK;
    columnsAtOnce = Math.min(most, columns.size);
    rowsAtOnce = BLOCK / columnsAtOnce;
  }

  /** The first counter whose trips write to different elements, or -1. */
  private int firstIndependentCounter() {
    for (int counter = 0; counter < source.space.length; counter++) {
      if (source.space[counter] > 1 && accesses.get(0).strides()[counter] != 0) {
        return counter;
      }
    }
    return -1;
  }

  private int[] stridesOf(int counter) {
    int[] strides = new int[accesses.size()];
    for (int k = 0; k < strides.length; k++) {
      strides[k] = accesses.get(k).strides()[counter];
    }
    return strides;
  }

  /** At least two loops, outermost first. Axes that every access crosses evenly become one. */
  private List<Axis> mergedAxes() {
    List<Axis> axes = new ArrayList<>();
    for (int counter = source.space.length - 1; counter >= 0; counter--) {
      if (source.space[counter] == 1) {
        continue;
      }
      Axis axis = new Axis(source.space[counter], stridesOf(counter));
      int inner = 1;
      if (!axes.isEmpty() && axes.get(0) != tiled && continues(axes.get(0), axis)) {
        inner = axes.get(0).size;
        axis = new Axis(axis.size * inner, axes.remove(0).strides);
      }
      axes.add(0, axis);
      if (counter == tiledCounter) {
        tiled = axis;
        tripsPerUnit = inner;
      }
    }
    while (axes.size() < 2) {
      axes.add(0, new Axis(1, new int[accesses.size()]));
    }
    return axes;
  }

  private static boolean continues(Axis inner, Axis outer) {
    boolean continues = true;
    for (int k = 0; k < inner.strides.length; k++) {
      continues &= outer.strides[k] == inner.strides[k] * inner.size;
    }
    return continues;
  }

  /**
   * The innermost axis, unless that is short and a long one lies near it. A reduction keeps a whole
   * vector of columns, so that its order is the same for any rows.
   */
  private static int columnAxis(List<Axis> axes, boolean combines, int lanes) {
    int last = axes.size() - 1, size = axes.get(last).size;
    if (size > FEW_COLUMNS || combines && size >= lanes) {
      return last;
    }
    int axis = last - 1;
    if (!combines && axis > 0 && axes.get(axis).size <= FEW_COLUMNS) {
      axis--;
    }
    return axes.get(axis).size > 2 * size ? axis : last;
  }

  /** In a transpose, the axis along which the source is consecutive. Otherwise a long inner one. */
  private int rowAxis(List<Axis> axes) {
    int best = axes.size() - 1;
    for (int axis = best; axis >= 0; axis--) {
      for (int k = 0; k < accesses.size(); k++) {
        if (axes.get(axis).strides[k] == 1 && Math.abs(columns.strides[k]) > 1) {
          return axis;
        }
      }
      boolean isSmall = (long) axes.get(best).size * columns.size < BLOCK / 32;
      best = isSmall && axes.get(axis).size > axes.get(best).size ? axis : best;
    }
    return best;
  }

  /** Whether, for each unit, the access stays within that unit's own equal share of its buffer. */
  boolean staysInUnit(int access) {
    Access at = accesses.get(access);
    long least = at.start(), most = least;
    for (int counter = 0; counter < source.space.length; counter++) {
      long span =
          counter == tiledCounter ? 0 : (long) at.strides()[counter] * (source.space[counter] - 1);
      least += Math.min(span, 0);
      most += Math.max(span, 0);
    }
    return (long) unitStrides[access] * units == at.buffer().size
        && least >= 0
        && most < unitStrides[access]
        && !source.gatheredFrom.contains(at.buffer());
  }

  /** Whether its units are rows, as opposed to columns, which a small tile would cut too short. */
  boolean tilesOutermost() {
    return tiledCounter < 0 || Shapes.size(source.space, 0, tiledCounter) == 1;
  }

  /** Takes note of its buffers' arrays, once they have been given out. */
  void link() {
    for (int k = 0; k < starts.length; k++) {
      layout[LoopBody.LAYOUT_FIELDS * k] = accesses.get(k).buffer().array;
    }
    accesses = null;
    origins = null;
    source = null;
  }

  /** Runs all of it, on buffers that are whole. */
  void run(Object[] arrays) {
    if (outer.length == 0 && rows.size <= rowsAtOnce && columns.size <= columnsAtOnce) {
      code.run(arrays, layout, starts, 0, rows.size, 0, columns.size);
    } else {
      walk(arrays, starts.clone(), 0, 0, units, 0);
    }
  }

  /**
   * Runs some units. The accesses that are {@code shrunk} are to buffers that hold only a tile for
   * each worker, and in them the first of these units lies at the unit {@code place}.
   */
  void run(Object[] arrays, int from, int to, boolean[] shrunk, int place) {
    int[] bases = starts.clone();
    for (int k = 0; k < bases.length; k++) {
      bases[k] += shrunk[k] ? (place - from) * unitStrides[k] : 0;
    }
    walk(arrays, bases, 0, from, to, 0);
  }

  private int first(Axis axis, int from) {
    return axis == tiled ? from * tripsPerUnit : 0;
  }

  private int end(Axis axis, int to) {
    return axis == tiled ? to * tripsPerUnit : axis.size;
  }

  /** It is given, and returns, how many elements have been done since the run was last polled. */
  private int walk(Object[] arrays, int[] bases, int depth, int from, int to, int unpolled) {
    if (depth == outer.length) {
      return plane(arrays, bases, from, to, unpolled);
    }
    Axis axis = outer[depth];
    int first = first(axis, from), end = end(axis, to);
    advance(bases, axis, first);
    for (int trip = first; trip < end; trip++) {
      unpolled = walk(arrays, bases, depth + 1, from, to, unpolled);
      advance(bases, axis, 1);
    }
    advance(bases, axis, -end);
    return unpolled;
  }

  private static void advance(int[] bases, Axis axis, int trips) {
    for (int k = 0; k < bases.length; k++) {
      bases[k] += trips * axis.strides[k];
    }
  }

  private int plane(Object[] arrays, int[] bases, int from, int to, int unpolled) {
    int endRow = end(rows, to), endColumn = end(columns, to);
    for (int row = first(rows, from), height; row < endRow; row += height) {
      height = Math.min(rowsAtOnce, endRow - row);
      for (int column = first(columns, from), width; column < endColumn; column += width) {
        width = Math.min(columnsAtOnce, endColumn - column);
        code.run(arrays, layout, bases, row, row + height, column, column + width);
        if ((unpolled += height * width) > ELEMENTS_PER_POLL) {
          unpolled = 0;
          Workers.poll();
        }
      }
    }
    return unpolled;
  }
}
