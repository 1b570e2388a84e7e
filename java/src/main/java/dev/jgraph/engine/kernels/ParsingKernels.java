package dev.jgraph.engine.kernels;

final class ParsingKernels {
  private ParsingKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return null;
  }
}
