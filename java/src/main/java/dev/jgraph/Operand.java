package dev.jgraph;

/** Anything that stands for one tensor of a graph. */
public interface Operand<T> {
  /** The tensor that it stands for. */
  Output<T> asOutput();
}
