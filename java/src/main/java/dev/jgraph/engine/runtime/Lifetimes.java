package dev.jgraph.engine.runtime;

import dev.jgraph.engine.kernels.Kernels;
import dev.jgraph.engine.runtime.Block.Step;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/** Works out when each value can be dropped, and which can lie in a run's own buffers. */
final class Lifetimes {
  /** For each slot, whether only kernels that merely borrow their operands see its value. */
  final boolean[] isLeasable;

  Lifetimes(Block body, int slots) {
    isLeasable = new boolean[slots];
    Arrays.fill(isLeasable, true);
    plan(body);
  }

  /** Returns the slots from outside the block that it uses. */
  private Set<Integer> plan(Block block) {
    Set<Integer> local = new HashSet<>(), needed = new HashSet<>();
    addAll(local, block.parameters());
    for (Step step : block.steps()) {
      addAll(local, step.results);
    }
    addAll(needed, block.results());
    escape(block.results());
    for (int k = block.steps().length - 1; k >= 0; k--) {
      Step step = block.steps()[k];
      Set<Integer> touched = new HashSet<>();
      addAll(touched, step.operands);
      addAll(touched, step.results);
      for (Block nested : step.blocks) {
        touched.addAll(plan(nested));
      }
      int[] released = new int[touched.size()];
      int count = 0;
      for (Integer slot : touched) {
        if (needed.add(slot) && local.contains(slot)) {
          released[count++] = slot;
        }
      }
      step.released = Arrays.copyOf(released, count);
      boolean borrows =
          step.kernel != null && step.kernel.borrowsOperands() || Kernels.borrows(step.primitive);
      if (!borrows || Kernels.isView(step.primitive) && escapes(step)) {
        escape(step.operands);
      }
    }
    needed.removeAll(local);
    return needed;
  }

  private boolean escapes(Step view) {
    return view.results.length != 1 || !isLeasable[view.results[0]];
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
}
