package dev.jgraph.engine.plan;

import dev.jgraph.engine.core.DType;

/** An array that a schedule reads or writes, as the scheduler sees it. */
final class Buffer {
  final DType dtype;
  final int size;

  /** Whether it outlasts the schedule or came before it, and so cannot be shrunk or reused. */
  boolean isKept;

  /** Whether it is an input or a constant. */
  boolean isGiven;

  /** Its array's number among those of a run. Temporary buffers take turns with one. */
  int array = -1;

  /** The groups of nests that use it first and last. */
  int firstGroup = -1, lastGroup = -1;

  /** The last groups that have written it, and that have used it across their units. */
  NestGroup writtenIn, crossedIn;

  Buffer(DType dtype, int size) {
    this.dtype = dtype;
    this.size = size;
  }
}
