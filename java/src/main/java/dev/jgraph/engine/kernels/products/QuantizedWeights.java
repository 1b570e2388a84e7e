package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.products.Gemm.Right;
import dev.jgraph.engine.simd.BytePanels;

/**
 * The panels that have been made of one int8 tensor. As in {@link Packings}, a weight that only
 * products read drops its elements once they are packed.
 */
public final class QuantizedWeights {
  private record Packed(Right layout, BytePanels[] matrices) {}

  private final int size;
  private byte[] elements;

  /** A weight may be read both as it lies and transposed. The first packing stays for good. */
  private volatile Packed first, latest;

  private QuantizedWeights(NdArray tensor) {
    size = tensor.size;
    elements = tensor.bytes();
  }

  static QuantizedWeights of(NdArray tensor) {
    if (tensor.derived instanceof QuantizedWeights present) {
      return present;
    }
    QuantizedWeights made = new QuantizedWeights(tensor);
    if (tensor.lease == null) {
      tensor.derived = made;
    }
    return made;
  }

  /** The tensor without data, which only a quantized product can read, as its second operand. */
  public static NdArray packedOnly(NdArray tensor) {
    NdArray packed = new NdArray(tensor.dtype, tensor.shape, null);
    packed.derived = new QuantizedWeights(tensor);
    return packed;
  }

  /** The elements, or a copy if they have been dropped. */
  synchronized byte[] borrowElements() {
    if (elements != null) {
      return elements;
    }
    byte[] unpacked = new byte[size];
    for (int m = 0; m < first.matrices.length; m++) {
      first.matrices[m].unpack(first.layout.matrix(unpacked, m));
    }
    return unpacked;
  }

  BytePanels[] matrices(Right layout) {
    BytePanels[] found = find(layout);
    return found != null ? found : add(layout);
  }

  private BytePanels[] find(Right layout) {
    Packed one = first, other = latest;
    if (one != null && one.layout.isSame(layout)) {
      return one.matrices;
    }
    return other != null && other.layout.isSame(layout) ? other.matrices : null;
  }

  private synchronized BytePanels[] add(Right layout) {
    BytePanels[] matrices = find(layout);
    if (matrices == null) {
      byte[] bytes = borrowElements();
      matrices = new BytePanels[layout.count()];
      for (int m = 0; m < matrices.length; m++) {
        matrices[m] = new BytePanels(layout.matrix(bytes, m));
      }
      latest = new Packed(layout, matrices);
      first = first == null ? latest : first;
      elements = null;
    }
    return matrices;
  }
}
