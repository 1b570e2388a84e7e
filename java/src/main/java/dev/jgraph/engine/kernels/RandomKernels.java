package dev.jgraph.engine.kernels;

final class RandomKernels {
  private RandomKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return null;
  }
}
