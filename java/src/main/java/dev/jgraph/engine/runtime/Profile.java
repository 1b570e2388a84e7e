package dev.jgraph.engine.runtime;

import dev.jgraph.engine.plan.Schedule;
import dev.jgraph.engine.runtime.Block.Step;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/** The time that one run spends on each node, or on each set of nodes that were fused. */
final class Profile implements Schedule.Profile {
  /** Of a larger set, only the last node is named. */
  private static final int MOST_NAMED = 3;

  /** By name and op type. Those of fused nodes are joined by plus signs. */
  final Map<List<String>, Long> nanos = new HashMap<>();

  void record(Step step, long spent) {
    record(List.copyOf(step.parts.isEmpty() ? List.of(step) : step.parts), spent);
  }

  @Override
  public void record(List<Object> steps, long spent) {
    Map<String, String> types = new LinkedHashMap<>();
    String last = "";
    for (Object each : steps) {
      if (each instanceof Step step) {
        last = step.origin.node();
        types.put(last, step.origin.opType());
      }
    }
    String names =
        types.size() > MOST_NAMED
            ? last + " + " + (types.size() - 1) + " more"
            : String.join(" + ", types.keySet());
    nanos.merge(
        List.of(names, String.join("+", new LinkedHashSet<>(types.values()))), spent, Long::sum);
  }
}
