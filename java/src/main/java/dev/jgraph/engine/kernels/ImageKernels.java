package dev.jgraph.engine.kernels;

final class ImageKernels {
  private ImageKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return null;
  }
}
