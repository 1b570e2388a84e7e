package dev.jgraph.live;

import dev.jgraph.NamedFunction;
import dev.jgraph.Tensor;
import java.util.List;

/** A function that the tests provide as a service. */
public final class Doubler implements NamedFunction {
  @Override
  public String name() {
    return "double";
  }

  @Override
  public List<Tensor<?>> apply(List<Tensor<?>> inputs) {
    return List.of(Tensor.create(2 * inputs.get(inputs.size() - 1).floatValue()));
  }
}
