package dev.jgraph.engine.kernels.tokenizer;

import dev.jgraph.engine.core.Budget;
import java.util.Arrays;
import java.util.function.LongConsumer;

/** A growing list of ints. */
class IntList implements LongConsumer {
  int[] values = new int[32];
  int size;

  final void add(int value) {
    if (size == values.length) {
      values = Arrays.copyOf(values, Budget.admit(2L * size, Integer.BYTES));
    }
    values[size++] = value;
  }

  @Override
  public final void accept(long value) {
    add((int) value);
  }

  final int[] toArray() {
    return Arrays.copyOf(values, size);
  }
}
