package dev.jgraph.engine;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.Limits;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.file.Content;
import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.file.ProgramFile;
import dev.jgraph.engine.runtime.Executable;
import dev.jgraph.engine.runtime.IdleBufferPools;
import dev.jgraph.engine.runtime.LoadedProgram;
import dev.jgraph.engine.runtime.Remotes;
import dev.jgraph.engine.runtime.State;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;

/** The state of one Session or Model: its named cells, and the weights that its programs share. */
public final class Workspace {
  private static final int LOCK_POLL_MILLIS = 50;

  public final Workers workers;
  public final Remotes remotes;
  public final IdleBufferPools idlePools = new IdleBufferPools();

  /** The code that the caller gave for function nodes, by name. It comes before any service. */
  public final Map<String, UnaryOperator<NdArray[]>> functions;

  private final ReentrantLock writing = new ReentrantLock();

  /** By their digests. A weight goes with the last program that has it. */
  private final Map<String, WeakReference<NdArray>> weights = new ConcurrentHashMap<>();

  /** Null once closed. A run in flight keeps the state that it started with. */
  private final AtomicReference<State> state = new AtomicReference<>(State.EMPTY);

  /** At most that many threads work on one run. Zero means one for each core. */
  public Workspace(int threads) {
    this(threads, Map.of());
  }

  public Workspace(int threads, Map<String, UnaryOperator<NdArray[]>> functions) {
    this.functions = functions;
    workers = new Workers(threads);
    remotes = new Remotes(workers.threads());
  }

  public Remotes remotes() {
    return remotes;
  }

  /** Verifies the whole of a .jgm file, and then runs those initializers that have not run here. */
  public LoadedProgram load(Content content) {
    return load(content, Map.of(), Limits.configured());
  }

  /** The file may leave out the weights that are {@code held}, as {@link #weights} gave them. */
  public LoadedProgram load(Content content, Map<String, NdArray> held, Limits limits) {
    // As a user of the executors, so that those which it prepares are closed with the rest.
    if (!remotes.enter()) {
      requireOpen();
    }
    try {
      return loadWithin(content, held, limits);
    } catch (OutOfMemoryError exhausted) {
      throw tooLargeToLoad();
    } finally {
      remotes.leave();
    }
  }

  static EngineException tooLargeToLoad() {
    return new EngineException(
        EngineException.RESOURCE_EXHAUSTED,
        "There is not enough memory to load the model. Use a larger -Xmx.");
  }

  private LoadedProgram loadWithin(Content content, Map<String, NdArray> held, Limits limits) {
    requireOpen();
    ProgramFile file = new ProgramFile(content, held, limits);
    List<Executable> entries = link(file.header.entries, file, limits);
    List<Executable> initializers = link(file.header.initializers, file, limits);
    Set<String> names = new HashSet<>();
    if (entries.isEmpty() || !entries.stream().allMatch(entry -> names.add(entry.name()))) {
      throw EngineException.damaged("it needs distinct entry points");
    }
    if (!initializers.stream().allMatch(initializer -> initializer.inputs().isEmpty())) {
      throw EngineException.damaged("an initializer has inputs");
    }
    for (int k = 0; k < file.weights.length; k++) {
      weights.put(file.header.weights.get(k).digest, new WeakReference<>(file.weights[k]));
    }
    for (Executable initializer : initializers) {
      exclusively(() -> {}, () -> initialize(initializer));
    }
    return new LoadedProgram(this, file, entries);
  }

  private List<Executable> link(List<Header.Entry> entries, ProgramFile file, Limits limits) {
    List<Executable> linked = new ArrayList<>();
    for (Header.Entry entry : entries) {
      linked.add(new Executable(this, entry, file, limits));
    }
    return linked;
  }

  private void initialize(Executable initializer) {
    if (!state().initialized().contains(initializer.name())) {
      initializer.run(new NdArray[0], -1, null);
      update(present -> present.withInitialized(initializer.name()));
    }
  }

  /**
   * In one step, gives cells these values, and empties the others.
   *
   * @param kept the variables and tables whose other cells stay as they are, or null for all
   */
  public void restore(Map<String, NdArray> values, Set<String> kept) {
    requireOpen();
    exclusively(() -> {}, () -> update(present -> present.restored(values, kept)));
  }

  /** Only for a caller that runs {@link #exclusively}. A closed workspace stays closed. */
  public void update(UnaryOperator<State> change) {
    State present = state.get();
    if (present != null) {
      state.compareAndSet(present, change.apply(present));
    }
  }

  /**
   * Runs that write state take turns, so that no update is lost. A waiting run can still be
   * stopped.
   */
  public void exclusively(Runnable whileWaiting, Runnable action) {
    try {
      while (!writing.tryLock(LOCK_POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        whileWaiting.run();
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new EngineException(EngineException.CANCELLED, "The run was interrupted.");
    }
    try {
      action.run();
    } finally {
      writing.unlock();
    }
  }

  public void requireOpen() {
    state();
  }

  /** The state as the last finished run left it. It never waits for a run. */
  public State state() {
    State open = state.get();
    if (open == null) {
      throw new EngineException(
          EngineException.FAILED_PRECONDITION,
          "close() has been called on the Session or Model. Open a new one.");
    }
    return open;
  }

  /** The weights that a further program may leave out, by their digests. */
  public Map<String, NdArray> weights() {
    weights.values().removeIf(weight -> weight.refersTo(null));
    Map<String, NdArray> held = new HashMap<>();
    weights.forEach((digest, weight) -> held.compute(digest, (key, none) -> weight.get()));
    return held;
  }

  public void close() {
    state.set(null);
    weights.clear();
    idlePools.close();
    remotes.close();
  }
}
