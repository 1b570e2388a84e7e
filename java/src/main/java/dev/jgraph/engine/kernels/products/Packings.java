package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.products.Gemm.Right;
import dev.jgraph.engine.simd.Multiplier;
import dev.jgraph.engine.simd.Panels;
import dev.jgraph.engine.simd.Storage;
import java.util.Arrays;
import java.util.function.BiFunction;

/**
 * The panels that have been made of one tensor, so that weights and unchanged variables are packed
 * once. If only products read a weight, its elements are dropped once they are packed, and are read
 * back from the panels if they are needed again.
 */
public final class Packings {
  /** A weight may serve a product and its gradient, which lie differently. */
  private static final int KEPT = 3;

  private record Packed(Right layout, Multiplier multiplier, Panels[] matrices) {}

  private final int size;
  private volatile Packed[] kept = {};
  private volatile Object elements;
  private volatile boolean mayDrop;

  /** While the elements are dropped, the panels that hold them, laid out as the first of kept. */
  private Panels.Copy[] copies;

  private Right lastLayout;
  private volatile FilterRange range;

  /** For the first lasting panels only: those that are made again must not use it up. */
  private Storage storage;

  private Packings(NdArray tensor, boolean mayDrop, Storage storage) {
    this.storage = storage;
    size = tensor.size;
    elements = tensor.data;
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
    NdArray packed = new NdArray(tensor.dtype, tensor.shape, null);
    packed.derived = new Packings(tensor, true, storage);
    return packed;
  }

  /** The tensor with its data, whether or not it is packed only. */
  public static NdArray withElements(NdArray tensor) {
    if (tensor.data != null) {
      return tensor;
    }
    Object elements =
        tensor.derived instanceof QuantizedWeights quantized
            ? quantized.borrowElements()
            : of(tensor).borrowElements();
    return new NdArray(tensor.dtype, tensor.shape, elements);
  }

  /** The array of a tensor that may be packed only. It is kept from now on. */
  static Object elementsOf(NdArray tensor) {
    return tensor.data != null ? tensor.data : of(tensor).elements();
  }

  /** The elements, or a copy if they have been dropped. */
  Object borrowElements() {
    Object present = elements;
    return present != null ? present : unpacked();
  }

  private synchronized Object unpacked() {
    if (elements != null) {
      return elements;
    }
    float[] unpacked = new float[size];
    for (int m = 0; m < copies.length; m++) {
      copies[m].unpack(kept[0].layout.matrix(unpacked, m));
    }
    return unpacked;
  }

  /** The elements, which are kept from now on. */
  Object elements() {
    if (mayDrop) {
      synchronized (this) {
        elements = unpacked();
        copies = null;
        mayDrop = false;
      }
    }
    return elements;
  }

  /** For a tensor of 3x3 filters. Threads that come at once may each work it out. */
  FilterRange range(int channels, int columns) {
    if (range == null) {
      range = new FilterRange((float[]) borrowElements(), channels, columns);
    }
    return range;
  }

  /** Whether the last product that asked read the tensor in this layout too. */
  boolean comesAgain(Right layout) {
    Right last = lastLayout;
    lastLayout = layout;
    return layout.isSame(last);
  }

  Panels[] find(Right layout, Multiplier multiplier) {
    for (Packed each : kept) {
      if (each.multiplier == multiplier && each.layout.isSame(layout)) {
        return each.matrices;
      }
    }
    return null;
  }

  /** Packs the elements, and keeps the result. Only a packed-only tensor's first callers wait. */
  Panels[] add(
      Right layout, Multiplier multiplier, BiFunction<Object, Storage, Panels.Copy[]> packer) {
    if (mayDrop) {
      synchronized (this) {
        if (mayDrop && kept.length == 0) {
          copies = packer.apply(elements, takeStorage());
          kept = new Packed[] {new Packed(layout, multiplier, copies)};
          elements = null;
        }
      }
    }
    Panels[] found = find(layout, multiplier);
    return found != null
        ? found
        : keep(layout, multiplier, packer.apply(elements(), Storage.APART));
  }

  /** The same for panels from which the elements cannot be read back, so that those stay. */
  synchronized Panels[] addDerived(
      Right layout, Multiplier multiplier, BiFunction<Object, Storage, Panels[]> packer) {
    Panels[] found = find(layout, multiplier);
    if (found != null) {
      return found;
    }
    Storage place = multiplier.isFinal() ? takeStorage() : Storage.APART;
    return keep(layout, multiplier, packer.apply(elements(), place));
  }

  private Storage takeStorage() {
    Storage taken = storage;
    storage = Storage.APART;
    return taken;
  }

  /** They take the place of another multiplier's, or of the latest if there is no room. */
  private Panels[] keep(Right layout, Multiplier multiplier, Panels[] matrices) {
    Packed[] before = kept;
    int place = 0;
    while (place < Math.min(before.length, KEPT - 1) && !before[place].layout.isSame(layout)) {
      place++;
    }
    Packed[] after = Arrays.copyOf(before, Math.max(before.length, place + 1));
    after[place] = new Packed(layout, multiplier, matrices);
    kept = after;
    return matrices;
  }
}
