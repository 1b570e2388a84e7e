package dev.jgraph.engine.file;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Works out which effects an output needs, for a file that does not record it. An output needs the
 * effects of the nodes that compute it, and the earlier writes to the cells that it reads. An
 * effect that no output needs by these rules was a control input or a target, so all need it.
 */
final class EffectInference {
  private static final Set<String> EFFECTS =
      Set.of("write_cell", "check", "call_function", "print");
  private static final Set<String> WRITES = Set.of("write_cell");

  private final Slicer body;
  private final BitSet effects = new BitSet();
  private final List<List<Integer>> needs = new ArrayList<>();

  EffectInference(Slicer body) {
    this.body = body;
    Map<Long, List<Integer>> effectsOfNode = new HashMap<>();
    Map<Integer, Integer> lastWriter = new HashMap<>();
    for (int k = 0; k < body.size(); k++) {
      List<Integer> needed = new ArrayList<>();
      for (int cell : body.reads(k).filter(body::isCell).distinct().toArray()) {
        needed.add(lastWriter.getOrDefault(cell, -1));
        if (body.uses(k, WRITES)) {
          lastWriter.put(cell, k);
        }
      }
      needs.add(needed);
      if (body.uses(k, EFFECTS)) {
        effects.set(k);
        effectsOfNode.computeIfAbsent(body.instruction(k).origin, node -> new ArrayList<>()).add(k);
      }
    }
    for (int k = 0; k < body.size(); k++) {
      needs.get(k).addAll(effectsOfNode.getOrDefault(body.instruction(k).origin, List.of()));
    }
  }

  /** The instructions that those outputs need. */
  BitSet neededBy(BitSet outputs) {
    BitSet all = new BitSet(), unclaimed = (BitSet) effects.clone();
    all.set(0, body.outputCount());
    unclaimed.andNot(body.closure(body.definersOf(all), new BitSet(), needs::get));
    return body.closure(body.definersOf(outputs), unclaimed, needs::get);
  }
}
