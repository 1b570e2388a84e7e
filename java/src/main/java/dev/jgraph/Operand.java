package dev.jgraph;

/** Anything that stands for one tensor of a graph. */
public interface Operand<T> {
  Output<T> asOutput();
}
