package dev.jgraph.engine.runtime;

import dev.jgraph.bridge.HostFunctions;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.BoundedCache;
import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.Limits;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.file.ProgramFile;
import dev.jgraph.engine.file.Slicer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** An entry point, bound to the state of a workspace. Threads may share one. */
public final class Executable {
  /** An input or an output. In its shape -1 is any size, and null is any shape. */
  public record Port(String name, DType dtype, int[] shape) {}

  /** How many choices of outputs stay linked. */
  private static final int KEPT_PARTS = 64;

  private final Workspace workspace;
  private final Header.Entry entry;
  private final ProgramFile file;
  private final BoundedCache<BitSet, Executable> parts = new BoundedCache<>(KEPT_PARTS);
  private final Limits limits;
  private final List<Port> inputs;
  private final List<Port> outputs;
  private final Linker linked;

  /** For each input, its value if it is left out, or null if it must be given. */
  private final NdArray[] defaults;

  public Executable(Workspace workspace, Header.Entry entry, ProgramFile file, Limits limits) {
    linked =
        workspace.functions.isEmpty()
            ? new Linker(entry, file, workspace.remotes, limits)
            : HostFunctions.preferring(
                workspace.functions, () -> new Linker(entry, file, workspace.remotes, limits));
    this.limits = limits;
    this.workspace = workspace;
    this.entry = entry;
    this.file = file;
    inputs = ports(entry, entry.inputs, linked.body.parameters);
    outputs = ports(entry, entry.outputs, linked.body.results);
    defaults = new NdArray[inputs.size()];
    Arrays.setAll(defaults, k -> verifiedDefault(entry.values.get(linked.body.parameters[k])));
  }

  private NdArray verifiedDefault(Header.Value input) {
    Long number = input.defaultValue;
    if (number == null) {
      return null;
    }
    if (number < 0 || number >= entry.values.size()) {
      throw EngineException.damaged("there is no value " + number);
    }
    Long weight = entry.values.get(number.intValue()).weight;
    NdArray value = weight == null ? null : file.weights[weight.intValue()];
    if (value == null || value.dtype != input.dtype || !Shapes.matches(input.shape, value.shape)) {
      throw EngineException.damaged("a default does not fit its input");
    }
    return value;
  }

  private static List<Port> ports(Header.Entry entry, List<String> names, int[] slots) {
    List<Port> ports = new ArrayList<>();
    for (int k = 0; k < slots.length; k++) {
      Header.Value value = entry.values.get(slots[k]);
      if (value.dtype.storage == null) {
        throw EngineException.damaged("an entry has a non-tensor");
      }
      ports.add(new Port(names.get(k), value.dtype, value.shape));
    }
    return List.copyOf(ports);
  }

  public String name() {
    return entry.name;
  }

  /** Whether it may change the workspace's variables or tables. */
  public boolean writesState() {
    return linked.writesState;
  }

  public Header.Entry entry() {
    return entry;
  }

  public ProgramFile file() {
    return file;
  }

  public List<Port> inputs() {
    return inputs;
  }

  public List<Port> outputs() {
    return outputs;
  }

  /** The value that the input at that position has if it is left out, or null if it has none. */
  public NdArray defaultOf(int input) {
    return defaults[input];
  }

  /** The same with no inputs for the optional ones that are not given, which become constants. */
  public Executable withDefaults(Predicate<String> isGiven) {
    BitSet omitted = new BitSet();
    for (int k = 0; k < defaults.length; k++) {
      omitted.set(k, defaults[k] != null && !isGiven.test(inputs.get(k).name()));
    }
    return omitted.isEmpty() ? this : linked(entry.withDefaults(omitted));
  }

  /** The part that gives the outputs at those positions, with only the inputs that it needs. */
  public Executable only(BitSet wanted) {
    Executable part = parts.get(wanted);
    if (part == null) {
      Header.Entry slice = new Slicer(entry).forOutputs(wanted);
      part = slice.isAsLargeAs(entry) ? this : linked(slice);
      parts.put((BitSet) wanted.clone(), part);
    }
    return part;
  }

  /** The part that prints nothing and calls no impure function, for {@link #dryRun}. */
  public Executable withoutEffects() {
    Header.Entry quiet = new Slicer(entry).withoutExternalEffects();
    return quiet == null ? this : linked(quiet);
  }

  /** A run whose writes are dropped, for warming the JIT. */
  public NdArray[] dryRun(NdArray[] arguments, double timeout) {
    return run(arguments, timeout, null, null, false);
  }

  private Executable linked(Header.Entry part) {
    workspace.requireOpen();
    return new Executable(workspace, part, file, limits);
  }

  /**
   * The outputs, in order. A run that fails leaves the state as it was.
   *
   * @param timeout in seconds, or negative for none
   * @param watch null, or something to run about ten times a second during loops
   */
  public NdArray[] run(NdArray[] arguments, double timeout, Runnable watch) {
    return run(arguments, timeout, watch, null, linked.writesState);
  }

  /**
   * Runs once, and gives the nanoseconds spent on each node, by its name and its op type. Nodes
   * that were fused make one entry, in which plus signs join their names and their types.
   */
  public Map<List<String>, Long> profile(NdArray[] arguments, Runnable watch) {
    return profile(arguments, -1, watch);
  }

  public Map<List<String>, Long> profile(NdArray[] arguments, double timeout, Runnable watch) {
    Profile profile = new Profile();
    run(arguments, timeout, watch, profile, linked.writesState);
    return profile.nanos;
  }

  /**
   * Buffers for a caller that copies its arguments in and its results out. It makes the arguments
   * with {@link #newArgument}, runs, and gives the buffers back once it has read the results.
   */
  public BufferPool takeBuffers() {
    BufferPool buffers = workspace.idlePools.take(workspace.workers.threads());
    buffers.arena.begin(!linked.writesState && !linked.callsOut);
    return buffers;
  }

  /** Not after a failure, when some are still lent out. */
  public void giveBack(BufferPool buffers) {
    workspace.idlePools.give(buffers);
  }

  /** A tensor for that input, every element of which the caller must set. */
  public NdArray newArgument(BufferPool buffers, int input, DType dtype, int[] shape) {
    boolean isLeasable = linked.isLeasable[linked.body.parameters[input]];
    return isLeasable ? buffers.take(dtype, shape) : buffers.arena.take(dtype, shape);
  }

  /** The outputs, which last only until the buffers are given back. */
  public NdArray[] runIn(BufferPool buffers, NdArray[] arguments, double timeout, Runnable watch) {
    return runIn(buffers, arguments, timeout, watch, null, linked.writesState);
  }

  private NdArray[] run(
      NdArray[] arguments, double timeout, Runnable watch, Profile profile, boolean commits) {
    BufferPool buffers = takeBuffers();
    NdArray[] results = runIn(buffers, arguments, timeout, watch, profile, commits);
    for (NdArray result : results) {
      buffers.arena.giveAway(result);
    }
    giveBack(buffers);
    return results;
  }

  private NdArray[] runIn(
      BufferPool buffers,
      NdArray[] arguments,
      double timeout,
      Runnable watch,
      Profile profile,
      boolean commits) {
    for (int k = 0; k < inputs.size(); k++) {
      Port port = inputs.get(k);
      if (arguments[k].dtype != port.dtype || !Shapes.matches(port.shape, arguments[k].shape)) {
        throw EngineException.invalid(
            "The value fed to '%s' is %s, but must be %s%s.",
            port.name, arguments[k], port.dtype, Shapes.show(port.shape));
      }
    }
    Object[] values = linked.constants.clone();
    Budget budget = new Budget(limits, values, linked.constants);
    Run run = new Run(values, linked, workspace, buffers, budget, timeout, watch);
    run.profile = profile;
    NdArray[] results = new NdArray[outputs.size()];
    if (linked.usesRemotes && !workspace.remotes.enter()) {
      workspace.requireOpen();
    }
    budget.enter(run::poll);
    try {
      if (commits) {
        workspace.exclusively(
            run::poll,
            () -> {
              execute(run, arguments, results);
              run.pollBeforeCommit();
              workspace.update(run.transaction::appliedTo);
            });
      } else {
        execute(run, arguments, results);
      }
    } catch (OutOfMemoryError exhausted) {
      throw Run.outOfMemory();
    } finally {
      budget.leave();
      if (linked.usesRemotes) {
        workspace.remotes.leave();
      }
    }
    return results;
  }

  private void execute(Run run, NdArray[] arguments, NdArray[] tensors) {
    run.transaction = new Transaction(workspace.state());
    Object[] results = run.execute(arguments);
    for (int k = 0; k < results.length; k++) {
      if (!(results[k] instanceof NdArray tensor && tensor.dtype == outputs.get(k).dtype)) {
        throw EngineException.damaged("an output is not of its declared type");
      }
      tensors[k] = tensor;
    }
  }
}
