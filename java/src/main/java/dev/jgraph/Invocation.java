package dev.jgraph;

import dev.jgraph.Model.NodeTime;
import dev.jgraph.engine.batching.RowAnalysis;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.Executable;
import java.time.Duration;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A call of an entry point on named tensors, which can be run, timed or examined. */
final class Invocation {
  private final String model;
  private final Executable entry;
  private final Map<String, ? extends Tensor<?>> inputs;

  /** The positions of the chosen outputs, or null to run everything. */
  private BitSet wanted;

  private double timeout = -1;

  Invocation(String model, Executable entry, Map<String, ? extends Tensor<?>> inputs) {
    this.model = model;
    this.entry = entry;
    this.inputs = Objects.requireNonNull(inputs, "inputs");
  }

  Invocation within(Duration limit) {
    timeout = Failures.seconds(limit);
    return this;
  }

  /** Returns the model's own spelling of the output's name. */
  String choose(String output) {
    int position = ByName.position(entry.outputs(), output, "output");
    wanted = wanted == null ? new BitSet() : wanted;
    wanted.set(position);
    return entry.outputs().get(position).name();
  }

  private Executable part() {
    return wanted == null ? entry : entry.only(wanted);
  }

  Map<String, Tensor<?>> run() {
    try {
      Executable part = part();
      return named(part, Events.run(model, part, ByName.arguments(entry, part, inputs), timeout));
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  private static Map<String, Tensor<?>> named(Executable part, NdArray[] results) {
    Map<String, Tensor<?>> outputs = new LinkedHashMap<>();
    for (int k = 0; k < results.length; k++) {
      outputs.put(part.outputs().get(k).name(), new Tensor<>(results[k]));
    }
    return outputs;
  }

  boolean warmUp(Duration limit) {
    return new WarmUp(limit)
        .repeat(
            entry, dryRun -> named(entry, dryRun.apply(ByName.arguments(entry, entry, inputs))));
  }

  List<NodeTime> profile() {
    try {
      Executable part = part();
      return part.profile(ByName.arguments(entry, part, inputs), timeout, null).entrySet().stream()
          .map(
              line ->
                  new NodeTime(
                      line.getKey().get(0),
                      line.getKey().get(1),
                      Duration.ofNanos(line.getValue())))
          .sorted(Comparator.comparing(NodeTime::time).reversed())
          .toList();
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  RowDependence rowDependence() {
    try {
      Executable part = part().withDefaults(this::isFed);
      RowAnalysis analysis = new RowAnalysis(part);
      boolean isProved =
          analysis.provesIndependence(part.inputs().stream().mapToInt(this::rank).toArray());
      if (analysis.isStateful()) {
        return RowDependence.STATE;
      }
      return isProved ? RowDependence.NONE : RowDependence.BATCH;
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  private boolean isFed(String input) {
    int position = ByName.position(entry.inputs(), input, "input");
    return inputs.keySet().stream()
        .anyMatch(name -> ByName.position(entry.inputs(), name, "input") == position);
  }

  private int rank(Executable.Port input) {
    for (Map.Entry<String, ? extends Tensor<?>> fed : inputs.entrySet()) {
      int position = ByName.position(entry.inputs(), fed.getKey(), "input");
      if (input.shape() == null && entry.inputs().get(position).name().equals(input.name())) {
        return fed.getValue().numDimensions();
      }
    }
    return input.shape() == null ? -1 : input.shape().length;
  }
}
