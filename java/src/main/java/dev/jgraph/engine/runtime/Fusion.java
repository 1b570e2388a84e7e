package dev.jgraph.engine.runtime;

import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.runtime.Block.Step;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A pass that replaces a step, and some that only it needs, with one hand-written kernel. */
abstract class Fusion {
  final List<Header.Value> values;
  private final int[] uses;
  private final Map<Integer, Step> producers = new HashMap<>();

  /** {@code uses} counts how often each slot is an operand or the result of a subgraph. */
  Fusion(List<Header.Value> values, int[] uses) {
    this.values = values;
    this.uses = uses;
  }

  /** The step that takes the place of this one, which has one result, and of its parts; or null. */
  abstract Step fuse(Step last);

  /** The steps of one block, without looking into nested ones. */
  final Step[] applyTo(Step[] steps) {
    producers.clear();
    Set<Step> kept = new LinkedHashSet<>();
    for (Step step : steps) {
      boolean isSimple = step.kernel != null && step.results.length == 1 && step.parts.isEmpty();
      Step fused = isSimple ? fuse(step) : null;
      if (fused != null) {
        for (Step part : fused.parts) {
          kept.remove(part);
        }
      } else if (isSimple) {
        producers.put(step.results[0], step);
      }
      kept.add(fused == null ? step : fused);
    }
    return kept.toArray(new Step[0]);
  }

  /** The step of this block that makes a value which is used just once, or null. */
  final Step onlyFor(int slot) {
    return usedExactly(slot, 1);
  }

  /** The step of this block that makes a value which is used so many times, or null. */
  final Step usedExactly(int slot, int times) {
    return uses[slot] == times ? producers.get(slot) : null;
  }

  /** The same, if it is that primitive on so many operands. */
  final Step onlyFor(int slot, String primitive, int operands) {
    Step step = onlyFor(slot);
    return step != null && is(step, primitive, operands) ? step : null;
  }

  static boolean is(Step step, String primitive, int operands) {
    return step.primitive.equals(primitive) && step.operands.length == operands;
  }

  /** The parts run one by one whenever the kernel gives null. The last gives the result. */
  static Step fused(String name, Kernel kernel, int[] operands, List<Step> parts) {
    Step last = parts.get(parts.size() - 1);
    Step step = new Step(name, kernel, operands, last.results, last.blocks, last.origin);
    step.parts = parts;
    step.unfused = new Block(new int[0], parts.toArray(new Step[0]), last.results);
    return step;
  }
}
