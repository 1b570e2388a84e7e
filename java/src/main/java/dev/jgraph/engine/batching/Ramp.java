package dev.jgraph.engine.batching;

import dev.jgraph.engine.batching.Fact.Tensor;
import java.util.List;

/**
 * Integers that follow from the position of their row, and from no row's data. PyTorch makes them
 * for {@code mask[arange(rows), columns]}. They differ between a batch and a row alone, but a
 * gather by them can still give each row its own elements.
 *
 * @param tensor gives only the shape
 * @param lanes one for all the elements, or one for each place on the last axis
 */
record Ramp(Tensor tensor, List<Lane> lanes) {
  /**
   * In row r of a batch, an element is {@code start + r * step}. In a row alone, it is the start.
   *
   * @param start if nameless, it may differ between the elements of a row
   * @param isNatural whether no element is negative
   */
  record Lane(Size start, Size step, boolean isNatural) {
    static final Lane UNKNOWN = new Lane(Size.ANY, Size.ANY, false);

    static Lane of(Size size) {
      boolean isNatural = size.isConstant() && size.factor() >= 0;
      return size.hasRows() ? UNKNOWN : new Lane(size, Size.of(0), isNatural);
    }

    boolean isLevel() {
      return step.is(0);
    }

    boolean is(long constant) {
      return isLevel() && start.is(constant);
    }
  }

  /** A value that has no axis of rows as a ramp, or null. */
  static Ramp of(Fact fact) {
    if (!(fact instanceof Tensor x) || x.shape() == null || x.rowAxis() >= 0) {
      return null;
    }
    List<Size> elements = x.elements();
    boolean hasLanes =
        elements != null && (elements.size() == 1 || x.rank() == 1 && !elements.isEmpty());
    List<Lane> lanes =
        hasLanes
            ? elements.stream().map(Lane::of).toList()
            : List.of(x.countsRows() ? Lane.UNKNOWN : Lane.of(Size.ANY));
    return new Ramp(Tensor.of(x.shape()), lanes);
  }

  Lane lane(int place) {
    return lanes.get(lanes.size() == 1 ? 0 : place);
  }

  Lane onlyLane() {
    Unproven.require(lanes.size() == 1);
    return lanes.get(0);
  }
}
