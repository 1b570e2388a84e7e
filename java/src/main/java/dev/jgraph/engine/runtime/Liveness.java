package dev.jgraph.engine.runtime;

import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.runtime.Block.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Works out when each value can be dropped, and which can lie in the arrays of a run's pool. */
final class Liveness {
  /**
   * For each slot, whether only kernels that merely borrow their operands see its value. A pooled
   * tensor that reaches any other slot is copied.
   */
  final boolean[] isLeasable;

  Liveness(Block body, int slots) {
    isLeasable = new boolean[slots];
    Arrays.fill(isLeasable, true);
    escape(body.results);
    analyze(body);
  }

  /** Returns the slots from outside the block that it uses. */
  private Set<Integer> analyze(Block block) {
    Set<Integer> local = new HashSet<>(), needed = new HashSet<>();
    addAll(local, block.parameters);
    for (Step step : block.steps) {
      addAll(local, step.results);
    }
    addAll(needed, block.results);
    for (int k = block.steps.length - 1; k >= 0; k--) {
      Step step = block.steps[k];
      Set<Integer> touched = step.kernel == null ? analyzeNested(step) : analyzeKernel(step);
      addAll(touched, step.operands);
      addAll(touched, step.results);
      List<Integer> released = new ArrayList<>();
      for (Integer slot : touched) {
        if (needed.add(slot) && local.remove(slot)) {
          released.add(slot);
        }
      }
      step.released = toArray(released);
    }
    block.leftOver = toArray(local);
    needed.removeAll(local);
    for (Step step : block.steps) {
      for (int slot : step.released) {
        needed.remove(slot);
      }
    }
    return needed;
  }

  private Set<Integer> analyzeKernel(Step step) {
    boolean viewEscapes =
        step.is(Fusible.Kind.VIEW) && (step.results.length != 1 || !isLeasable[step.results[0]]);
    if (!step.kernel.borrowsOperands() || viewEscapes) {
      escape(step.operands);
    }
    return step.unfused == null ? new HashSet<>() : analyze(step.unfused);
  }

  /** A value that is passed from slot to slot escapes from all of them, or it would be copied. */
  private Set<Integer> analyzeNested(Step step) {
    Set<Integer> used = new HashSet<>();
    for (Block nested : step.blocks) {
      if (!step.isLoop || nested == step.blocks[1]) {
        escapeWith(step.results, nested.results);
      }
      used.addAll(analyze(nested));
      escapeWith(nested.parameters, step.results);
    }
    if (step.isLoop) {
      escapeWith(step.results, step.blocks[1].results);
      escapeWith(step.results, step.operands);
    }
    return used;
  }

  private void escapeWith(int[] targets, int[] sources) {
    for (int k = 0; k < targets.length; k++) {
      isLeasable[sources[k]] &= isLeasable[targets[k]];
    }
  }

  private void escape(int[] slots) {
    for (int slot : slots) {
      isLeasable[slot] = false;
    }
  }

  private static void addAll(Set<Integer> set, int[] slots) {
    for (int slot : slots) {
      set.add(slot);
    }
  }

  static int[] toArray(Collection<Integer> slots) {
    int[] array = new int[slots.size()];
    int count = 0;
    for (int slot : slots) {
      array[count++] = slot;
    }
    return array;
  }
}
