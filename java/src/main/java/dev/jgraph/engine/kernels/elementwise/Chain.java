package dev.jgraph.engine.kernels.elementwise;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.simd.FloatLoops;
import dev.jgraph.engine.simd.FloatLoops.Operation;
import dev.jgraph.engine.simd.Input;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;

/**
 * Element-wise operations on floats, done one block at a time, so that only their results leave the
 * cache. Values are numbered: first the operands, then what each link gives.
 */
public final class Chain implements Kernel {
  /** A value times a factor plus a term, as in {@link Input}. */
  public record Side(int value, float factor, float term) {
    public static Side of(int value) {
      return new Side(value, 1, Input.NO_TERM);
    }
  }

  /** One operation. A side is null if it is the number, or if a unary operation lacks it. */
  public record Link(Operation operation, Side left, Side right, float number) {
    Side first() {
      return left == null ? right : left;
    }

    Side last() {
      return right == null ? left : right;
    }
  }

  private static final FloatLoops LOOPS = FloatLoops.ACTIVE;
  private static final int LANES = LOOPS.lanes();
  private static final int BLOCK = 1024;
  private static final int BITS_OF_ONE = Float.floatToRawIntBits(1), LOWEST_BIT_OF_ONE = 23;

  /** In multiplications of a product, which work at twice the rate and without a store. */
  private static final int LINK_COST = 8;

  private final int operands;
  private final Link[] links;
  private final int[] results;

  /** For each value, the result that it is or else -1, and its block of the scratch array. */
  private final int[] resultOf;

  private final int[] places;
  private final int placeCount;

  /** Whether it is a primitive's own kernel, which has no parts to fall back on. */
  private final boolean isAlone;

  /** For each result, whether it is of booleans. Within the chain they are the floats 1 and 0. */
  private final boolean[] areFlags;

  public Chain(int operands, List<Link> links, int[] results, boolean[] areFlags) {
    this(operands, links, results, areFlags, false);
  }

  private Chain(
      int operands, List<Link> links, int[] results, boolean[] areFlags, boolean isAlone) {
    this.areFlags = areFlags;
    this.isAlone = isAlone;
    this.operands = operands;
    this.links = links.toArray(new Link[0]);
    this.results = results;
    resultOf = new int[operands + links.size()];
    Arrays.fill(resultOf, -1);
    for (int k = 0; k < results.length; k++) {
      resultOf[results[k]] = k;
    }
    places = new int[resultOf.length];
    placeCount = assignPlaces();
  }

  /** One operation on all of its operands. */
  static Chain of(Operation operation) {
    int operands = operation.isBinary() ? 2 : 1;
    Link link = new Link(operation, Side.of(0), operands == 2 ? Side.of(1) : null, 0);
    return new Chain(operands, List.of(link), new int[] {operands}, new boolean[1], true);
  }

  /** A place is used again once its value is dead, but never by a link that reads it. */
  private int assignPlaces() {
    int[] lastUse = new int[places.length];
    for (int k = 0; k < links.length; k++) {
      lastUse[links[k].first().value] = lastUse[links[k].last().value] = k;
    }
    int count = 0;
    for (; count < operands; count++) {
      places[count] = count;
    }
    ArrayDeque<Integer> free = new ArrayDeque<>();
    for (int k = 0; k < links.length; k++) {
      places[operands + k] = free.isEmpty() ? count++ : free.pop();
      int left = links[k].first().value, right = links[k].last().value;
      for (int value : new int[] {left, right == left ? -1 : right}) {
        if (value >= operands && lastUse[value] == k) {
          free.push(places[value]);
        }
      }
    }
    return count;
  }

  /**
   * Null if the operands' types differ, if they do not all broadcast together, or if a result would
   * be smaller than they make. A primitive's own never gives null.
   */
  @Override
  public Object run(Call call) {
    NdArray[] inputs = new NdArray[operands];
    int[] shape = null;
    boolean areAlike = true;
    for (int k = 0; k < operands; k++) {
      NdArray x = call.tensor(k);
      x = inputs[k] = x.dtype == DType.BOOL && !isAlone ? asFloats(x, call) : x;
      boolean isSame = k == 0 || Arrays.equals(shape, x.shape);
      if (!isAlone && (x.dtype != DType.FLOAT32 || !isSame && !Shapes.broadcasts(x.shape, shape))) {
        return null;
      }
      shape = isSame ? x.shape : Shapes.broadcast(shape, x.shape);
      areAlike &= isSame;
    }
    Repeated[] repeated = null;
    for (int k = 0; !areAlike && k < operands; k++) {
      if (!Arrays.equals(inputs[k].shape, shape)) {
        repeated = repeated == null ? new Repeated[operands] : repeated;
        repeated[k] = new Repeated(inputs[k], shape);
      }
    }
    if (repeated != null && links.length > 1 && !resultsFill(shape, inputs)) {
      return null;
    }
    NdArray[] outputs = new NdArray[results.length];
    for (int k = 0; k < outputs.length; k++) {
      outputs[k] =
          areFlags[k] ? call.buffers().take(shape) : call.result(k, inputs[0].dtype, shape);
    }
    Pass pass = new Pass(call, inputs, repeated, outputs);
    call.workers()
        .forRange(
            (int) ((outputs[0].size + BLOCK - 1L) / BLOCK),
            (long) BLOCK * LINK_COST * links.length,
            pass);
    for (int k = 0; k < outputs.length; k++) {
      outputs[k] = areFlags[k] ? asFlags(outputs[k]) : outputs[k].rounded();
    }
    return outputs.length == 1 ? outputs[0] : outputs;
  }

  private static NdArray asFloats(NdArray x, Call call) {
    NdArray result = call.buffers().take(x.shape);
    byte[] flags = x.bytes();
    float[] floats = result.floats();
    for (int k = 0; k < x.size; k++) {
      floats[k] = Float.intBitsToFloat(-flags[k] & BITS_OF_ONE);
    }
    return result;
  }

  private static NdArray asFlags(NdArray x) {
    NdArray result = NdArray.zeros(DType.BOOL, x.shape);
    byte[] flags = result.bytes();
    float[] floats = x.floats();
    for (int k = 0; k < x.size; k++) {
      flags[k] = (byte) (Float.floatToRawIntBits(floats[k]) >> LOWEST_BIT_OF_ONE & 1);
    }
    return result;
  }

  /** Each value has a bit for every axis along which it has the full size. */
  private boolean resultsFill(int[] shape, NdArray[] inputs) {
    long[] axes = new long[places.length];
    for (int k = 0; k < operands; k++) {
      int[] own = inputs[k].shape;
      for (int back = 1; back <= own.length; back++) {
        axes[k] |= own[own.length - back] == shape[shape.length - back] ? 1L << back - 1 : 0;
      }
    }
    for (int k = 0; k < links.length; k++) {
      axes[operands + k] = axes[links[k].first().value] | axes[links[k].last().value];
    }
    boolean fills = shape.length < Long.SIZE;
    for (int result : results) {
      fills &= Long.bitCount(axes[result]) == shape.length;
    }
    return fills;
  }

  private final class Pass implements Workers.Range {
    private final Call call;
    private final NdArray[] inputs;
    private final Repeated[] repeated;
    private final NdArray[] outputs;

    Pass(Call call, NdArray[] inputs, Repeated[] repeated, NdArray[] outputs) {
      this.call = call;
      this.inputs = inputs;
      this.repeated = repeated;
      this.outputs = outputs;
    }

    @Override
    public void run(int worker, int from, int to) {
      int size = outputs[0].size, length = Math.min(BLOCK, size + LANES - 1 & -LANES);
      // A gap keeps the places from falling on the same sets of the cache.
      int stride = length + 2 * LANES;
      float[] scratch = call.buffers().scratch(worker, Shapes.checked((long) placeCount * stride));
      float[][] arrays = new float[places.length][];
      int[] starts = new int[places.length];
      Input a = new Input(), b = new Input();
      for (int block = from; block < to; block++) {
        int at = block * BLOCK, count = Math.min(BLOCK, size - at);
        compute(at, count, scratch, stride, arrays, starts, a, b);
      }
    }

    /** A block that ends within a vector is done wholly in the scratch array. */
    private void compute(
        int at,
        int count,
        float[] scratch,
        int stride,
        float[][] arrays,
        int[] starts,
        Input a,
        Input b) {
      int padded = count + LANES - 1 & -LANES;
      boolean isWhole = padded == count;
      for (int k = 0; k < operands; k++) {
        boolean isRepeated = repeated != null && repeated[k] != null;
        arrays[k] = isWhole && !isRepeated ? inputs[k].floats() : scratch;
        starts[k] = arrays[k] == scratch ? k * stride : at;
        if (isRepeated) {
          repeated[k].copy(at, count, scratch, starts[k]);
        } else if (!isWhole) {
          System.arraycopy(inputs[k].floats(), at, scratch, starts[k], count);
        }
      }
      for (int k = 0, value = operands; k < links.length; k++, value++) {
        int result = resultOf[value];
        float[] out = arrays[value] = result >= 0 && isWhole ? outputs[result].floats() : scratch;
        int start = starts[value] = out == scratch ? places[value] * stride : at;
        Side first = links[k].first(), last = links[k].last();
        a.set(arrays[first.value], starts[first.value], first.factor, first.term);
        b.set(arrays[last.value], starts[last.value], last.factor, last.term);
        apply(links[k], a, b, out, start, padded);
        if (result >= 0 && !isWhole) {
          System.arraycopy(scratch, start, outputs[result].floats(), at, count);
        }
      }
    }
  }

  private static void apply(Link link, Input a, Input b, float[] out, int at, int count) {
    if (!link.operation.isBinary()) {
      LOOPS.unary(link.operation, a, out, at, count);
    } else if (link.operation.isOfFlags() && (link.left == null || link.right == null)) {
      Arrays.fill(out, at, at + count, link.number);
      b.set(out, at);
      LOOPS.binary(
          link.operation, link.left == null ? b : a, link.left == null ? a : b, out, at, count);
    } else if (link.left == null || link.right == null) {
      LOOPS.withNumber(link.operation, a, link.number, link.left == null, out, at, count);
    } else {
      LOOPS.binary(link.operation, a, b, out, at, count);
    }
  }
}
