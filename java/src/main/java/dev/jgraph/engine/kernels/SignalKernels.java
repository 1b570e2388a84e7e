package dev.jgraph.engine.kernels;

final class SignalKernels {
  private SignalKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return null;
  }
}
