package dev.jgraph.engine.kernels;

final class SpecialKernels {
  private SpecialKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return null;
  }
}
