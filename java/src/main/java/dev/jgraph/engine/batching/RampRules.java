package dev.jgraph.engine.batching;

import static dev.jgraph.engine.batching.Unproven.require;

import dev.jgraph.engine.batching.Fact.Tensor;
import dev.jgraph.engine.batching.Ramp.Lane;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Follows {@link Ramp}s, from the range over the rows to the gather that uses them. */
final class RampRules {
  private final Operands in;

  /** For each operand, the ramp that was found for it, or null. */
  private final List<Ramp> found;

  RampRules(Operands in, List<Ramp> found) {
    this.in = in;
    this.found = found;
  }

  /** The primitive's result as a ramp, or null. */
  Ramp made(String primitive) {
    try {
      return switch (primitive) {
        case "iota" -> iota();
        case "broadcast_to" -> new Ramp(ShapingRules.broadcastTo(in), List.of(ramp(0).onlyLane()));
        case "expand_dims" -> expandDims();
        case "concat" -> concat();
        case "reduce" -> sum();
        default -> Rules.isElementwise(primitive) ? elementwise(primitive) : null;
      };
    } catch (Unproven noRamp) {
      return null;
    }
  }

  /** What holds of the result of a primitive that reads a ramp. */
  Fact read(String primitive) {
    try {
      return switch (primitive) {
        case "shape" -> Tensor.vector(ramp(0).tensor().sizes());
        case "gather" -> gather();
        default -> Fact.MIXED;
      };
    } catch (Unproven noRule) {
      return Fact.MIXED;
    }
  }

  private Ramp ramp(int position) {
    Fact fact = in.get(position);
    Ramp ramp = found.get(position) != null ? found.get(position) : Ramp.of(fact);
    require(ramp != null);
    return ramp;
  }

  private Ramp iota() {
    List<Size> shape = in.integers(0);
    require(shape.size() == 1);
    boolean isOverRows = shape.get(0).equals(Size.ROWS);
    require(isOverRows || !shape.get(0).hasRows());
    Lane lane =
        isOverRows ? new Lane(Size.of(0), Size.ONE, true) : new Lane(Size.ANY, Size.of(0), true);
    return new Ramp(Tensor.of(shape), List.of(lane));
  }

  private Ramp expandDims() {
    Operands plain = new Operands(List.of(ramp(0).tensor(), in.get(1)), in.attributes());
    return new Ramp(ShapingRules.expandDims(plain), List.of(ramp(0).onlyLane()));
  }

  /** Each part becomes a lane. */
  private Ramp concat() {
    Tensor first = ramp(1).tensor();
    int last = first.rank() - 1;
    require(in.axis(0, first.rank()) == last);
    List<Lane> lanes = new ArrayList<>();
    for (int k = 1; k < found.size(); k++) {
      Tensor part = ramp(k).tensor();
      require(part.rank() == first.rank() && part.rowAxis() == first.rowAxis());
      require(part.shape().get(last).is(1));
      lanes.add(ramp(k).onlyLane());
    }
    return new Ramp(ShapingRules.resized(first, last, Size.of(lanes.size())), lanes);
  }

  /** Over the lanes. */
  private Ramp sum() {
    Ramp x = ramp(0);
    int last = x.tensor().rank() - 1;
    require("add".equals(in.attributes().values().get("combine")) && !in.attributes().flag("keep"));
    require(in.axis(1, last + 1) == last && x.tensor().shape().get(last).is(x.lanes().size()));
    Lane total = x.lanes().stream().reduce(RampRules::add).orElseThrow();
    return new Ramp(Tensor.of(x.tensor().shape().subList(0, last)), List.of(total));
  }

  private Ramp elementwise(String primitive) {
    List<Ramp> ramps = IntStream.range(0, found.size()).mapToObj(this::ramp).toList();
    int count = ramps.stream().mapToInt(x -> x.lanes().size()).max().orElse(1);
    require(ramps.stream().allMatch(x -> x.lanes().size() == 1 || x.lanes().size() == count));
    return new Ramp(
        Rules.broadcast(ramps.stream().map(Ramp::tensor).toList()),
        IntStream.range(0, count)
            .mapToObj(k -> lane(primitive, ramps.stream().map(x -> x.lane(k)).toList()))
            .toList());
  }

  private static Lane lane(String primitive, List<Lane> operands) {
    Lane a = operands.get(0), b = operands.get(operands.size() - 1);
    Lane known =
        switch (primitive) {
          case "add" -> add(a, b);
          case "multiply" -> a.isLevel() ? scaled(b, a) : scaled(a, b);
          case "less" -> a.isNatural() && b.is(0) ? b : null;
          case "select" -> a.is(0) ? b : a.is(1) ? operands.get(1) : null;
          default -> null;
        };
    if (known != null) {
      return known;
    }
    return operands.stream().allMatch(Lane::isLevel) ? Lane.of(Size.ANY) : Lane.UNKNOWN;
  }

  /** A sum of two starts may wrap around, so it does not count as natural. */
  private static Lane add(Lane a, Lane b) {
    if (!a.isLevel() && !b.isLevel()) {
      return Lane.UNKNOWN;
    }
    Size step = a.isLevel() ? b.step() : a.step();
    if (a.start().is(0) || b.start().is(0)) {
      Size start = a.start().is(0) ? b.start() : a.start();
      return new Lane(start, step, a.isNatural() && b.isNatural());
    }
    return new Lane(Size.ANY, step, false);
  }

  /** Null unless the factor is one number, and the lane starts at 0. */
  private static Lane scaled(Lane lane, Lane factor) {
    if (!factor.isLevel() || factor.start().isNameless() || !lane.start().is(0)) {
      return null;
    }
    Size step = lane.step().times(factor.start());
    return new Lane(lane.start(), step, !step.isNameless() && step.factor() == 1);
  }

  /**
   * Along the axis of rows, by indices that step over one row's part of it. A start outside that
   * part takes the first or the last row out of range, so the batch fails as a row alone does.
   */
  private Tensor gather() {
    Tensor x = in.data(0), indices = ramp(1).tensor();
    int axis = in.axis(2, x.rank());
    require(axis == x.rowAxis() && in.attributes().integer("batch_dims") == 0);
    require(indices.rowAxis() >= 0 && indices.shape().get(indices.rowAxis()).equals(Size.ROWS));
    for (Lane lane : ramp(1).lanes()) {
      require(x.shape().get(axis).isSurely(Size.ROWS.times(lane.step())));
    }
    List<Size> shape = new ArrayList<>(x.shape());
    shape.remove(axis);
    shape.addAll(axis, indices.shape());
    return Tensor.of(shape);
  }
}
