package dev.jgraph.engine.kernels;

final class LinalgKernels {
  private LinalgKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return null;
  }
}
