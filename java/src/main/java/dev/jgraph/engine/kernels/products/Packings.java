package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.products.Gemm.Right;
import dev.jgraph.engine.simd.FloatLoops.Panels;
import dev.jgraph.engine.simd.Storage;
import java.util.Arrays;
import java.util.function.BiFunction;

/**
 * The panels that have been made of one tensor, so that weights and unchanged variables are packed
 * once. A weight that only products read is packed-only: its elements are dropped once they are
 * packed, and are read back from the panels if they are needed again.
 */
public final class Packings {
  /** A weight may serve a product and its gradient, which lie differently. */
  private static final int KEPT = 3;

  private record Packed(Right layout, NdArray bias, Panels[] matrices) {}

  private final int size;
  private volatile Packed[] kept = {};
  private volatile float[] elements;
  private volatile boolean mayDrop;

  /** For the first panels only: those that are made again must not use it up. */
  private final Storage storage;

  private Packings(NdArray tensor, boolean mayDrop, Storage storage) {
    this.storage = storage;
    size = tensor.size;
    elements = tensor.floats();
    this.mayDrop = mayDrop;
  }

  static Packings of(NdArray tensor) {
    if (tensor.derived instanceof Packings present) {
      return present;
    }
    Packings made = new Packings(tensor, false, Storage.APART);
    tensor.derived = made;
    return made;
  }

  /** The float32 tensor without data, which only a product can read, as its second operand. */
  public static NdArray packedOnly(NdArray tensor, Storage storage) {
    NdArray result = new NdArray(tensor.dtype, tensor.shape, null);
    result.derived = new Packings(tensor, true, storage);
    return result;
  }

  /** The tensor with its data, whether or not it is packed-only. */
  public static NdArray withElements(NdArray tensor) {
    return tensor.data != null
        ? tensor
        : new NdArray(tensor.dtype, tensor.shape, of(tensor).copy());
  }

  private synchronized float[] copy() {
    if (elements != null) {
      return elements;
    }
    float[] unpacked = new float[size];
    Packed only = kept[0];
    for (int m = 0; m < only.matrices.length; m++) {
      only.matrices[m].unpack(only.layout.matrix(unpacked, null, m));
    }
    return unpacked;
  }

  /** The elements, which are kept from now on. */
  float[] elements() {
    if (mayDrop) {
      synchronized (this) {
        elements = copy();
        mayDrop = false;
      }
    }
    return elements;
  }

  Panels[] find(Right layout, NdArray bias) {
    for (Packed each : kept) {
      if (each.bias == bias && each.layout.isSame(layout)) {
        return each.matrices;
      }
    }
    return null;
  }

  /**
   * Packs the elements, and keeps the result. Only a packed-only tensor's first callers take turns.
   * If the panels are lossy, the elements cannot be read back from them, and so stay.
   */
  Panels[] add(
      Right layout, NdArray bias, boolean areLossy, BiFunction<float[], Storage, Panels[]> packer) {
    if (mayDrop) {
      synchronized (this) {
        if (mayDrop && kept.length == 0) {
          kept = new Packed[] {new Packed(layout, bias, packer.apply(elements, storage))};
          elements = areLossy ? elements : null;
          mayDrop = !areLossy;
        }
      }
    }
    Panels[] found = find(layout, bias);
    if (found != null) {
      return found;
    }
    Packed made = new Packed(layout, bias, packer.apply(elements(), Storage.APART));
    Packed[] before = kept, after = Arrays.copyOf(before, Math.min(before.length + 1, KEPT));
    after[after.length - 1] = made;
    kept = after;
    return made.matrices;
  }
}
