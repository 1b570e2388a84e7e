package dev.jgraph.engine.kernels;

final class TextKernels {
  private TextKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return null;
  }
}
