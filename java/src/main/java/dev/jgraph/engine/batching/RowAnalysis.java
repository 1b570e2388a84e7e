package dev.jgraph.engine.batching;

import static dev.jgraph.engine.batching.Fact.MIXED;
import static dev.jgraph.engine.batching.Fact.SHARED;
import static dev.jgraph.engine.batching.Unproven.require;

import dev.jgraph.engine.Pieces;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.batching.Fact.Blocks;
import dev.jgraph.engine.batching.Fact.LocalCell;
import dev.jgraph.engine.batching.Fact.Tensor;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.file.Header.Instruction;
import dev.jgraph.engine.file.ProgramFile;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.runtime.Executable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Runs a verified entry point on {@link Fact}s in place of values, to prove that each row of a
 * batch gets the outputs that it gets alone. The first axis of each input is for the rows.
 */
public final class RowAnalysis {
  private static final Set<DType> FOLLOWED = Set.of(DType.INT32, DType.INT64, DType.BOOL);

  /** Nested loops multiply the work, so the analysis gives up after so many instructions. */
  private static final int MOST_STEPS = 5_000_000;

  /** A fused node's last operands describe it, and the first of those is its subgraph. */
  private static final int BLOBS = 3;

  private final Executable executable;
  private final Header.Entry entry;
  private final ProgramFile file;
  private final Fact[] facts;

  /** Beside each value's fact, the ramp that it is, or null. */
  private final Ramp[] ramps;

  /** For each local cell, what holds of everything that is ever written to it. */
  private final Map<LocalCell, Fact> cells = new HashMap<>();

  private int symbols, steps;
  private boolean writesUnknownCell, usesEntropy;

  /** Whether the batch may decide if the present instruction runs. */
  private boolean isControlMixed;

  public RowAnalysis(Executable executable) {
    this.executable = executable;
    entry = executable.entry();
    file = executable.file();
    facts = new Fact[entry.values.size()];
    ramps = new Ramp[facts.length];
    Arrays.setAll(facts, slot -> constant(entry.values.get(slot)));
  }

  /**
   * Whether the rows are sure not to affect each other. Call it before {@link #isStateful}.
   *
   * @param ranks of the inputs, each -1 if it is unknown
   */
  public boolean provesIndependence(int[] ranks) {
    List<Fact> inputs = new ArrayList<>();
    for (int rank : ranks) {
      inputs.add(
          rank < 1
              ? MIXED
              : Tensor.of(
                  IntStream.range(0, rank)
                      .mapToObj(k -> k == 0 ? Size.ROWS : Size.symbol(symbols++))
                      .toList()));
    }
    return outputs(inputs).stream()
        .allMatch(output -> output instanceof Tensor x && x.rowAxis() == 0);
  }

  /** Whether a run may write to a cell that outlasts it, or draw random numbers with no seed. */
  public boolean isStateful() {
    return usesEntropy || writesUnknownCell && executable.writesState();
  }

  private List<Fact> outputs(List<Fact> inputs) {
    List<Fact> outputs;
    Map<LocalCell, Fact> before;
    do {
      before = Map.copyOf(cells);
      outputs = run(0, inputs);
    } while (!before.equals(cells));
    return writesUnknownCell || steps > MOST_STEPS ? mixed(outputs.size()) : outputs;
  }

  private Fact constant(Header.Value value) {
    if (value.weight == null) {
      return MIXED;
    }
    NdArray array = file.weights[value.weight.intValue()];
    boolean isFollowed = FOLLOWED.contains(array.dtype) && array.size <= Operands.MOST_ELEMENTS;
    return new Tensor(
        Arrays.stream(array.shape).mapToObj(Size::of).toList(),
        isFollowed ? Arrays.stream(array.toLongs()).mapToObj(Size::of).toList() : null);
  }

  private List<Fact> run(int number, List<Fact> arguments) {
    Header.Subgraph subgraph = entry.subgraphs.get(number);
    define(subgraph.parameters, arguments);
    for (Instruction instruction : subgraph.instructions) {
      steps++;
      define(instruction.results, results(instruction, factsOf(instruction.operands)));
      followRamps(instruction);
    }
    return factsOf(subgraph.results);
  }

  /** A ramp is not followed into a loop's variables, or out of a subgraph. */
  private void followRamps(Instruction instruction) {
    int[] results = instruction.results.indices();
    if (results.length != 1) {
      return;
    }
    int slot = results[0];
    Header.Value declared = entry.values.get(slot);
    RampRules rules =
        new RampRules(
            new Operands(factsOf(instruction.operands), new Attributes(instruction.attributes)),
            Arrays.stream(instruction.operands.indices()).mapToObj(k -> ramps[k]).toList());
    if (facts[slot] == MIXED) {
      facts[slot] = refined(rules.read(instruction.primitive), declared);
    }
    // A narrower integer may wrap around, and the elements of a shape tell more than a ramp does.
    boolean mayBeRamp =
        (declared.dtype == DType.INT64 || declared.dtype == DType.BOOL)
            && !(facts[slot] instanceof Tensor x && x.elements() != null);
    Ramp ramp = mayBeRamp ? rules.made(instruction.primitive) : null;
    ramps[slot] =
        ramp != null && refined(ramp.tensor(), declared) instanceof Tensor named
            ? new Ramp(named, ramp.lanes())
            : null;
  }

  private List<Fact> factsOf(Header.Numbers slots) {
    return Arrays.stream(slots.indices()).mapToObj(slot -> facts[slot]).toList();
  }

  private void define(Header.Numbers numbers, List<Fact> values) {
    int[] slots = numbers.indices();
    for (int k = 0; k < slots.length; k++) {
      facts[slots[k]] = refined(values.get(k), entry.values.get(slots[k]));
    }
  }

  /** Adds what the file declares of a value, and names the sizes that remain unknown. */
  private Fact refined(Fact fact, Header.Value declared) {
    if (fact instanceof Blocks blocks) {
      return refined(blocks.tensor(), declared) instanceof Tensor x
          ? new Blocks(x, blocks.count())
          : MIXED;
    }
    if (!(fact instanceof Tensor x)) {
      return fact;
    }
    List<Size> elements = FOLLOWED.contains(declared.dtype) ? x.elements() : null;
    if (elements != null && !elements.stream().allMatch(size -> fits(size, declared.dtype))) {
      elements = null;
    }
    int[] pattern = declared.shape;
    boolean isAtOdds = pattern != null && x.shape() != null && pattern.length != x.rank();
    if (isAtOdds || elements == null && x.countsRows()) {
      return MIXED;
    }
    if (pattern == null && x.shape() == null) {
      return SHARED;
    }
    List<Size> shape = new ArrayList<>();
    for (int k = 0; k < (pattern == null ? x.rank() : pattern.length); k++) {
      Size size = x.shape() == null ? Size.ANY : x.shape().get(k);
      if (!size.hasRows() && pattern != null && pattern[k] >= 0) {
        size = Size.of(pattern[k]);
      } else if (size.isNameless()) {
        size = Size.symbol(symbols++).times(size.hasRows() ? Size.ROWS : Size.ONE);
      }
      shape.add(size);
    }
    return new Tensor(shape, elements);
  }

  /** Whether a cast or a product has left an integer as it is, and not wrapped it around. */
  private static boolean fits(Size size, DType dtype) {
    return dtype == DType.BOOL
        ? size.is(0) || size.is(1) || size.equals(Size.ANY) || size.isZeroTest()
        : dtype.wrap(size.factor()) == size.factor();
  }

  private List<Fact> results(Instruction instruction, List<Fact> operands) {
    int count = instruction.results.indices().length;
    Operands in = new Operands(operands, new Attributes(instruction.attributes));
    try {
      return switch (instruction.primitive) {
        case "while" -> loop(instruction.subgraphs.indices(), operands);
        case "case" -> branch(instruction.subgraphs.indices(), in.get(0), count);
        case "split" -> ShapingRules.split(in, count);
        case "remote" -> fused(instruction, operands, count);
        default -> Collections.nCopies(count, result(instruction, in));
      };
    } catch (Unproven noRule) {
      return Collections.nCopies(
          count, operands.stream().allMatch(Fact::isShared) ? SHARED : MIXED);
    }
  }

  private Fact result(Instruction instruction, Operands in) {
    LocalCell cell = !in.facts().isEmpty() && in.get(0) instanceof LocalCell local ? local : null;
    return switch (instruction.primitive) {
      case "call_function" -> MIXED;
      case "entropy" -> {
        usesEntropy = true;
        yield MIXED;
      }
      case "new_cell" -> new LocalCell(Arrays.toString(instruction.results.indices()));
      case "cell_member" -> {
        require(cell != null);
        yield new LocalCell(cell.place() + "#" + in.attributes().text("key"));
      }
      case "write_cell" -> {
        writesUnknownCell |= cell == null;
        if (cell != null) {
          cells.merge(cell, isControlMixed ? MIXED : in.get(1), Fact::join);
        }
        yield MIXED;
      }
      case "read_cell" -> {
        require(cell != null);
        yield cells.getOrDefault(cell, MIXED);
      }
      case "cell_is_set" -> {
        require(cell != null && cells.get(cell) != MIXED);
        yield SHARED;
      }
      default -> Rules.apply(instruction.primitive, in);
    };
  }

  private List<Fact> loop(int[] subgraphs, List<Fact> initial) {
    boolean outer = isControlMixed, tripsVary = false;
    List<Fact> variables = initial, before;
    do {
      before = variables;
      if (!run(subgraphs[0], variables).get(0).isShared()) {
        isControlMixed = tripsVary = true;
        // How often the condition runs now varies too, which matters if it writes to a cell.
        run(subgraphs[0], variables);
      }
      variables = joined(variables, run(subgraphs[1], variables));
    } while (!variables.equals(before) && steps <= MOST_STEPS);
    isControlMixed = outer;
    return tripsVary ? mixed(initial.size()) : variables;
  }

  private List<Fact> branch(int[] subgraphs, Fact index, int count) {
    boolean outer = isControlMixed;
    isControlMixed |= !index.isShared();
    List<Fact> results = index.isShared() ? Collections.nCopies(count, null) : mixed(count);
    for (int subgraph : subgraphs) {
      results = joined(results, run(subgraph, List.of()));
    }
    isControlMixed = outer;
    return results;
  }

  /** Whichever executor runs a fused node, it computes what the node's own subgraph does. */
  private List<Fact> fused(Instruction instruction, List<Fact> operands, int count) {
    int arguments = operands.size() - BLOBS;
    Header.Value blob = entry.values.get(instruction.operands.indices()[arguments]);
    byte[] content = file.weights[blob.weight.intValue()].stringAt(0);
    require(content.length > 0);
    Workspace workspace = new Workspace(1);
    try {
      workspace.remotes().forbid();
      List<Executable> entries = workspace.load(Pieces.of(content)).entries();
      require(entries.size() == 1);
      RowAnalysis inner = new RowAnalysis(entries.get(0));
      require(String.join(",", inner.entry.inputs).equals(instruction.attributes.get("inputs")));
      require(String.join(",", inner.entry.outputs).equals(instruction.attributes.get("outputs")));
      require(inner.entry.inputs.size() == arguments && inner.entry.outputs.size() == count);
      inner.symbols = symbols;
      List<Fact> results = inner.outputs(operands.subList(0, arguments));
      symbols = inner.symbols;
      return results;
    } catch (EngineException onlyItsExecutorCanRunIt) {
      throw new Unproven();
    } finally {
      workspace.close();
    }
  }

  private static List<Fact> joined(List<Fact> a, List<Fact> b) {
    return IntStream.range(0, a.size()).mapToObj(k -> Fact.join(a.get(k), b.get(k))).toList();
  }

  private static List<Fact> mixed(int count) {
    return Collections.nCopies(count, MIXED);
  }
}
