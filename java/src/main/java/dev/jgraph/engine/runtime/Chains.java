package dev.jgraph.engine.runtime;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.kernels.Kernels;
import dev.jgraph.engine.kernels.elementwise.Chain;
import dev.jgraph.engine.runtime.Block.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Joins element-wise steps that follow each other, on float32 tensors of one shape, into one. */
final class Chains {
  /** The blocks of a longer one's operands would not stay in cache. */
  private static final int MOST_LINKS = 48;

  private final List<Header.Value> values;
  private final Object[] constants;
  private final int[] uses;

  /** {@code uses} counts how often each slot is an operand or the result of a subgraph. */
  Chains(List<Header.Value> values, Object[] constants, int[] uses) {
    this.values = values;
    this.constants = constants;
    this.uses = uses;
  }

  /** Nested blocks are changed in place. */
  Block joined(Block block) {
    List<Step> steps = new ArrayList<>(), run = new ArrayList<>();
    for (Step step :
        Rankings.joined(new AttentionFusion(values, uses).applyTo(block.steps()), uses)) {
      for (int k = 0; k < step.blocks.length; k++) {
        step.blocks[k] = joined(step.blocks[k]);
      }
      if (!run.isEmpty() && !(isLink(step, true) && fits(step, run))) {
        steps.add(chain(run));
        run = new ArrayList<>();
      }
      (isLink(step, !run.isEmpty()) ? run : steps).add(step);
    }
    if (!run.isEmpty()) {
      steps.add(chain(run));
    }
    return new Block(block.parameters(), steps.toArray(new Step[0]), block.results());
  }

  /** An unused step stays apart, or its operands would have a say in the chain's shape. */
  private boolean isLink(Step step, boolean goesOn) {
    return Links.spells(step, values, constants, goesOn) && uses[step.results[0]] > 0;
  }

  private boolean fits(Step step, List<Step> run) {
    int[] shape = values.get(run.get(0).results[0]).shape;
    return run.size() < MOST_LINKS && Arrays.equals(values.get(step.results[0]).shape, shape);
  }

  private Step chain(List<Step> run) {
    Map<Integer, Integer> usesInside = new HashMap<>();
    for (Step step : run) {
      for (int slot : step.operands) {
        usesInside.put(slot, usesInside.getOrDefault(slot, 0) + 1);
      }
    }
    Links spelled = new Links(run, constants);
    int[] results = new int[run.size()], slots = new int[run.size()];
    boolean[] areFlags = new boolean[run.size()];
    int count = 0;
    for (Step step : run) {
      int slot = step.results[0];
      boolean isResult = uses[slot] > usesInside.getOrDefault(slot, 0);
      int value = spelled.add(step, isResult);
      if (isResult) {
        results[count] = value;
        areFlags[count] = values.get(slot).dtype == DType.BOOL;
        slots[count++] = slot;
      }
    }
    int[] operands = new int[spelled.operands.size()];
    for (int k = 0; k < operands.length; k++) {
      operands[k] = spelled.operands.get(k);
    }
    Chain kernel =
        new Chain(operands.length, spelled.links, Arrays.copyOf(results, count), areFlags);
    Step last = run.get(run.size() - 1);
    Step joined =
        new Step(
            Kernels.CHAIN, kernel, operands, Arrays.copyOf(slots, count), last.blocks, last.origin);
    joined.parts = run;
    return joined;
  }
}
