package dev.jgraph.engine.kernels;

final class SearchKernels {
  private SearchKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return null;
  }
}
