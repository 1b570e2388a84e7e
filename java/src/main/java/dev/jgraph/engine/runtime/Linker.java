package dev.jgraph.engine.runtime;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.Limits;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.file.ProgramFile;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.Kernels;
import dev.jgraph.engine.runtime.Block.Step;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Verifies an entry point, and finds its kernels. */
final class Linker {
  /** A run's values before it starts: the constants. */
  final Object[] constants;

  final Block body;

  /** See {@link Liveness}. */
  final boolean[] isLeasable;

  /** Whether it may write a cell that other runs can see. */
  final boolean writesState;

  /**
   * Whether it calls code that is not the engine's, which may keep the tensors that it is given.
   */
  boolean callsOut;

  /** Whether it has fused nodes. */
  boolean usesRemotes;

  /** The slots whose values follow from constants and shapes alone, which a plan may assume. */
  final BitSet followsFromShapes = new BitSet();

  final Limits limits;

  private final int[] uses;
  private final Remotes remotes;
  private final Header.Entry entry;
  private final List<Header.Origin> origins;
  private final BitSet defined = new BitSet();
  private final BitSet visible = new BitSet();
  private final BitSet usedSubgraphs = new BitSet();
  private final BitSet runLocalCells = new BitSet();
  private boolean namesCells;
  private boolean writesOtherCells;

  Linker(Header.Entry entry, ProgramFile file, Remotes remotes, Limits limits) {
    this.limits = limits;
    this.remotes = remotes;
    this.entry = entry;
    this.origins = file.header.origins;
    constants = new Object[entry.values.size()];
    for (int slot = 0; slot < constants.length; slot++) {
      Header.Value value = entry.values.get(slot);
      limits.requireRank(value.shape == null ? 0 : value.shape.length);
      if (value.weight != null) {
        NdArray weight = file.weights[index(value.weight, file.weights.length, "weight")];
        verify(
            weight.dtype == value.dtype && Arrays.equals(weight.shape, value.shape),
            "a constant differs from its weight");
        constants[slot] = weight;
        define(new int[] {slot});
      }
    }
    uses = new int[constants.length];
    body = fused(block(0, 0));
    verify(
        body.parameters.length == entry.inputs.size()
            && body.results.length == entry.outputs.size(),
        "an entry's names do not match its values");
    writesState = namesCells && writesOtherCells;
    isLeasable = new Liveness(body, constants.length).isLeasable;
  }

  private static void verify(boolean condition, String fault) {
    if (!condition) {
      throw EngineException.damaged(fault);
    }
  }

  private static int index(long index, int count, String what) {
    if (index < 0 || index >= count) {
      throw EngineException.damaged("there is no " + what + " " + index);
    }
    return (int) index;
  }

  private int[] define(int[] slots) {
    for (int slot : slots) {
      verify(!defined.get(index(slot, constants.length, "value")), "a value is defined twice");
      defined.set(slot);
      visible.set(slot);
    }
    return slots;
  }

  private int[] use(int[] slots) {
    for (int slot : slots) {
      verify(visible.get(slot), "a value is used where it is not defined");
      uses[slot]++;
    }
    return slots;
  }

  private Block block(int number, int depth) {
    Header.Subgraph subgraph =
        entry.subgraphs.get(index(number, entry.subgraphs.size(), "subgraph"));
    verify(!usedSubgraphs.get(number), "a subgraph is used twice");
    Limits.require(depth, limits.nesting(), "nesting", "The depth of loops and branches");
    usedSubgraphs.set(number);
    int[] parameters = define(subgraph.parameters.indices());
    Step[] steps = new Step[subgraph.instructions.size()];
    for (int k = 0; k < steps.length; k++) {
      steps[k] = step(subgraph.instructions.get(k), depth);
    }
    Block block = new Block(parameters, steps, use(subgraph.results.indices()));
    hide(parameters);
    for (Step step : steps) {
      hide(step.results);
    }
    return block;
  }

  private Step step(Header.Instruction instruction, int depth) {
    int[] operands = use(instruction.operands.indices());
    int[] nested = instruction.subgraphs.indices();
    Block[] blocks = new Block[nested.length];
    for (int k = 0; k < blocks.length; k++) {
      blocks[k] = block(nested[k], depth + 1);
    }
    int[] results = define(instruction.results.indices());
    instruction.neededBy.indices(); // Refuses a number that is out of range.
    int count = results.length;
    String primitive = instruction.primitive;
    Header.Origin origin = origins.get(index(instruction.origin, origins.size(), "origin"));
    Kernel kernel = null;
    if (primitive.equals("while")) {
      verify(
          operands.length == count
              && blocks.length == 2
              && has(blocks[0], count, 1)
              && has(blocks[1], count, count),
          "a loop is malformed");
    } else if (primitive.equals("case")) {
      verify(operands.length == 1 && blocks.length > 0, "a branch is malformed");
      for (Block branch : blocks) {
        verify(has(branch, 0, count), "a branch is malformed");
      }
    } else {
      verify(blocks.length == 0, "an ordinary instruction has a subgraph");
      Attributes attributes = new Attributes(instruction.attributes);
      kernel =
          primitive.equals("remote")
              ? remote(attributes, operands, origin)
              : withConstants(Kernels.create(primitive, attributes), operands, origin);
      noteCells(primitive, operands, results);
      callsOut |= kernel.keepsOperands();
    }
    Step step = new Step(primitive, kernel, operands, results, blocks, origin);
    boolean follows = kernel instanceof Fusible;
    for (int slot : operands) {
      follows &= constants[slot] != null || followsFromShapes.get(slot);
    }
    for (int slot : results) {
      followsFromShapes.set(slot, follows || step.is(Fusible.Kind.SHAPE));
    }
    return step;
  }

  /**
   * The block with hand-written kernels in place of their patterns. Nested ones change in place.
   */
  private Block fused(Block block) {
    Step[] steps = new AttentionFusion(entry.values, uses).applyTo(block.steps);
    steps = new TopKFusion(entry.values, uses).applyTo(steps);
    for (Step step : steps) {
      for (int k = 0; k < step.blocks.length; k++) {
        step.blocks[k] = fused(step.blocks[k]);
      }
    }
    return new Block(block.parameters, steps, block.results);
  }

  private Kernel withConstants(Kernel kernel, int[] operands, Header.Origin origin) {
    Object[] known = new Object[operands.length];
    for (int k = 0; k < known.length; k++) {
      known[k] = constants[operands[k]];
    }
    try {
      return kernel.withConstants(known);
    } catch (EngineException failure) {
      throw failure.within(origin.toString());
    }
  }

  private Kernel remote(Attributes attributes, int[] operands, Header.Origin origin) {
    int inputCount = operands.length - Remotes.BLOBS;
    verify(inputCount >= 0, "a fused node is malformed");
    Object[] blobs = new Object[Remotes.BLOBS];
    Arrays.setAll(blobs, k -> constants[operands[inputCount + k]]);
    usesRemotes = true;
    try {
      return remotes.kernel(attributes, blobs, inputCount);
    } catch (EngineException failure) {
      throw failure.within(origin.toString());
    }
  }

  private static boolean has(Block block, int parameters, int results) {
    return block.parameters.length == parameters && block.results.length == results;
  }

  private void noteCells(String primitive, int[] operands, int[] results) {
    boolean onLocalCell = operands.length > 0 && runLocalCells.get(operands[0]);
    if (results.length == 1
        && (primitive.equals("new_cell") || (primitive.equals("cell_member") && onLocalCell))) {
      runLocalCells.set(results[0]);
    }
    namesCells |= primitive.equals("named_cell");
    writesOtherCells |= primitive.equals("write_cell") && !onLocalCell;
  }

  private void hide(int[] slots) {
    for (int slot : slots) {
      visible.clear(slot);
    }
  }
}
