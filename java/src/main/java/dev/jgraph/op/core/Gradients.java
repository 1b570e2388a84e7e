package dev.jgraph.op.core;

import dev.jgraph.Graph;
import dev.jgraph.Operand;
import dev.jgraph.Output;
import dev.jgraph.op.Op;
import dev.jgraph.op.Operands;
import dev.jgraph.op.Scope;
import java.util.Iterator;
import java.util.List;

/** The derivatives of the sum of some tensors by each of some others. */
public final class Gradients implements Op, Iterable<Operand<?>> {
  /** Optional attributes. */
  public static final class Options {
    private Iterable<? extends Operand<?>> dx;

    private Options() {}

    /**
     * A weight for each y.
     *
     * @param weights tensors of the same shapes as y
     * @return the options
     */
    public Options dx(Iterable<? extends Operand<?>> weights) {
      dx = weights;
      return this;
    }
  }

  private final List<Output<?>> dy;

  private Gradients(List<Output<?>> dy) {
    this.dy = dy;
  }

  /**
   * Adds the derivatives of the sum of all {@code y} by each of {@code x}.
   *
   * @param scope where to add the operations
   * @param y what to differentiate
   * @param x the tensors to differentiate by
   * @param options the optional weights
   * @return the new op
   */
  public static Gradients create(
      Scope scope,
      Iterable<? extends Operand<?>> y,
      Iterable<? extends Operand<?>> x,
      Options... options) {
    Output<?>[] dx = null;
    for (Options each : options) {
      dx = each.dx == null ? dx : Operands.asOutputs(each.dx);
    }
    Graph graph = (Graph) scope.env();
    return new Gradients(
        List.of(
            graph.addGradients(
                scope.makeOpName("Gradients"), Operands.asOutputs(y), Operands.asOutputs(x), dx)));
  }

  /**
   * Adds the derivatives of the sum of {@code y} by each of {@code x}.
   *
   * @param scope where to add the operations
   * @param y what to differentiate
   * @param x the tensors to differentiate by
   * @param options the optional weights
   * @return the new op
   */
  public static Gradients create(
      Scope scope, Operand<?> y, Iterable<? extends Operand<?>> x, Options... options) {
    return create(scope, List.<Operand<?>>of(y), x, options);
  }

  /**
   * A weight for each y.
   *
   * @param dx tensors of the same shapes as y
   * @return the options
   */
  public static Options dx(Iterable<? extends Operand<?>> dx) {
    return new Options().dx(dx);
  }

  /** {@return the derivatives, in the order of x} */
  public List<Output<?>> dy() {
    return dy;
  }

  /**
   * The derivative by one x.
   *
   * @param <T> the type of the elements, which is not checked
   * @param index the position of that x
   * @return the derivative
   */
  @SuppressWarnings("unchecked")
  public <T> Output<T> dy(int index) {
    return (Output<T>) dy.get(index);
  }

  @Override
  public Iterator<Operand<?>> iterator() {
    return List.<Operand<?>>copyOf(dy).iterator();
  }
}
