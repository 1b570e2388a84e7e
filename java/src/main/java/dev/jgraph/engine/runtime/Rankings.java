package dev.jgraph.engine.runtime;

import dev.jgraph.engine.kernels.reductions.Ranking;
import dev.jgraph.engine.runtime.Block.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Joins a sort with the slice that alone uses it, since the first few need no full sort. */
final class Rankings {
  private Rankings() {}

  static List<Step> joined(Step[] steps, int[] uses) {
    Map<Integer, Step> sorts = new HashMap<>();
    Set<Step> kept = new LinkedHashSet<>();
    for (Step step : steps) {
      boolean isSlice = step.primitive.equals("strided_slice") && step.operands.length == 4;
      Step sort = isSlice && step.results.length == 1 ? sorts.get(step.operands[0]) : null;
      if (sort != null) {
        kept.remove(sort);
        step = both(sort, step);
      } else if (step.kernel instanceof Ranking
          && step.operands.length == 1
          && step.results.length == 1
          && uses[step.results[0]] == 1) {
        sorts.put(step.results[0], step);
      }
      kept.add(step);
    }
    return new ArrayList<>(kept);
  }

  private static Step both(Step sort, Step slice) {
    int[] operands = slice.operands.clone();
    operands[0] = sort.operands[0];
    Step joined =
        new Step(
            sort.primitive,
            ((Ranking) sort.kernel).thenSliced(slice.kernel),
            operands,
            slice.results,
            slice.blocks,
            sort.origin);
    joined.parts = List.of(sort, slice);
    return joined;
  }
}
