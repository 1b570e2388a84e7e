package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Kernel;

/** Matrix products and convolutions. */
public final class ProductKernels {
  private ProductKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "matmul" -> new MatMul(attributes);
      case "integer_matmul" -> new IntegerMatMul(attributes);
      case "quantized_matmul" -> QuantizedProduct.matmul(attributes);
      case "quantized_convolve" -> QuantizedProduct.convolution(attributes);
      case "convolve" -> new Convolution(attributes);
      case "convolve_depthwise" -> new Depthwise(attributes);
      default -> null;
    };
  }
}
