package dev.jgraph.op;

import dev.jgraph.Operand;
import dev.jgraph.Output;
import java.util.ArrayList;
import java.util.List;

/** Helps to pass operands to an operation builder. */
public final class Operands {
  private Operands() {}

  /**
   * The output that each operand stands for.
   *
   * @param inputs the operands
   * @return the outputs, in the same order
   */
  public static Output<?>[] asOutputs(Iterable<? extends Operand<?>> inputs) {
    List<Output<?>> outputs = new ArrayList<>();
    inputs.forEach(input -> outputs.add(input.asOutput()));
    return outputs.toArray(new Output<?>[0]);
  }
}
