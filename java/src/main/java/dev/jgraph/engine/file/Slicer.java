package dev.jgraph.engine.file;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.file.Header.Entry;
import dev.jgraph.engine.file.Header.Instruction;
import dev.jgraph.engine.file.Header.Subgraph;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Cuts a verified entry point down to a part of it. A loop or a branch is kept or left out whole.
 * Instructions are known by their positions in the entry point's body.
 */
public final class Slicer {
  /** What these do is seen outside the engine, so dropping a run's writes does not undo it. */
  private static final Set<String> EXTERNAL = Set.of("call_function", "print");

  private final Entry entry;
  private final Subgraph body;

  /** For each slot, the instruction that defines it, or -1. */
  private final int[] definers;

  public Slicer(Entry entry) {
    this.entry = entry;
    body = entry.subgraphs.get(0);
    definers = new int[entry.values.size()];
    Arrays.fill(definers, -1);
    for (int k = 0; k < body.instructions.size(); k++) {
      for (int slot : body.instructions.get(k).results.indices()) {
        definers[slot] = k;
      }
    }
  }

  /** The entry point with only those outputs, and the inputs, work and effects that they need. */
  public Entry forOutputs(BitSet outputs) {
    BitSet effects = new BitSet();
    if (entry.recordsEffects) {
      for (int k = 0; k < body.instructions.size(); k++) {
        effects.set(k, Arrays.stream(instruction(k).neededBy.indices()).anyMatch(outputs::get));
      }
    } else {
      effects = new EffectInference(this).neededBy(outputs);
    }
    BitSet kept = closure(definersOf(outputs), effects, k -> List.of());
    BitSet used = new BitSet(), inputs = new BitSet();
    kept.stream().forEach(k -> reads(k).forEach(used::set));
    int[] parameters = body.parameters.indices(), results = body.results.indices();
    outputs.stream().forEach(k -> used.set(results[k]));
    for (int k = 0; k < parameters.length; k++) {
      inputs.set(k, used.get(parameters[k]));
    }
    return entry.part(inputs, kept, outputs);
  }

  /**
   * The entry point without outputs, printing and impure functions, or anything that depends on
   * those. Null if it neither prints nor calls such a function.
   */
  public Entry withoutExternalEffects() {
    BitSet kept = new BitSet(), lost = new BitSet(), inputs = new BitSet();
    for (int k = 0; k < size(); k++) {
      if (uses(k, EXTERNAL) || reads(k).anyMatch(lost::get)) {
        Arrays.stream(instruction(k).results.indices()).forEach(lost::set);
        // It may have been the one to fill a cell.
        reads(k).filter(this::isCell).forEach(lost::set);
      } else {
        kept.set(k);
      }
    }
    inputs.set(0, entry.inputs.size());
    return kept.cardinality() == size() ? null : entry.part(inputs, kept, new BitSet());
  }

  int size() {
    return body.instructions.size();
  }

  int outputCount() {
    return entry.outputs.size();
  }

  Instruction instruction(int position) {
    return body.instructions.get(position);
  }

  boolean isCell(int slot) {
    return entry.values.get(slot).dtype == DType.RESOURCE;
  }

  /** The instructions that give those outputs. */
  BitSet definersOf(BitSet outputs) {
    int[] results = body.results.indices();
    BitSet found = new BitSet();
    outputs.stream().map(k -> definers[results[k]]).filter(k -> k >= 0).forEach(found::set);
    return found;
  }

  /** Both sets of instructions, and all that they need: their operands, and {@code alsoNeeds}. */
  BitSet closure(BitSet some, BitSet others, IntFunction<List<Integer>> alsoNeeds) {
    BitSet found = new BitSet();
    ArrayDeque<Integer> pending = new ArrayDeque<>();
    IntStream.concat(some.stream(), others.stream()).forEach(pending::add);
    for (Integer next; (next = pending.poll()) != null; ) {
      if (next >= 0 && !found.get(next)) {
        found.set(next);
        reads(next).forEach(slot -> pending.add(definers[slot]));
        pending.addAll(alsoNeeds.apply(next));
      }
    }
    return found;
  }

  /** The slots that an instruction reads, in its subgraphs too. */
  IntStream reads(int position) {
    IntStream.Builder slots = IntStream.builder();
    for (Instruction each : withNested(position)) {
      Arrays.stream(each.operands.indices()).forEach(slots);
      for (int nested : each.subgraphs.indices()) {
        Arrays.stream(entry.subgraphs.get(nested).results.indices()).forEach(slots);
      }
    }
    return slots.build();
  }

  /** Whether an instruction, or one in its subgraphs, is of one of those primitives. */
  boolean uses(int position, Set<String> primitives) {
    return withNested(position).stream().anyMatch(each -> primitives.contains(each.primitive));
  }

  private List<Instruction> withNested(int position) {
    List<Instruction> all = new ArrayList<>(List.of(instruction(position)));
    for (int k = 0; k < all.size(); k++) {
      for (int nested : all.get(k).subgraphs.indices()) {
        all.addAll(entry.subgraphs.get(nested).instructions);
      }
    }
    return all;
  }
}
