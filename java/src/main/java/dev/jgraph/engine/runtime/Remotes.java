package dev.jgraph.engine.runtime;

import dev.jgraph.bridge.Bridge;
import dev.jgraph.bridge.HostFunctions;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.effects.FunctionKernels;
import java.lang.ref.Cleaner;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;

/** The executors of one workspace's fused nodes. They are closed once its last run has ended. */
public final class Remotes {
  public static final String OWN_EXECUTOR = "jvm";

  /** It is known to be native even where its module is absent. */
  private static final String ONNX_RUNTIME = "onnxruntime";

  /** The last operands of the instruction, which are constant strings. */
  static final int BLOBS = 3;

  /** In a class of its own, so that its thread starts only once there is a fused node. */
  private static final class Collected {
    static final Cleaner CLEANER = Cleaner.create();
  }

  /** What an executor is given. */
  public record Work(
      List<String> inputs,
      List<String> outputs,
      byte[] compiled,
      byte[] graphDef,
      byte[] parameters,
      Map<String, String> options,
      int threads) {}

  /** An executor that is ready to run. */
  public record Prepared(UnaryOperator<NdArray[]> run, Runnable close) {}

  /** Keyed by name and blobs, which a workspace's programs share, so that each is prepared once. */
  private final Map<List<Object>, Prepared> prepared = new ConcurrentHashMap<>();

  private final AtomicInteger users = new AtomicInteger(1);
  private final AtomicBoolean closed = new AtomicBoolean();
  private final Set<String> requested = ConcurrentHashMap.newKeySet();
  private final int threads;
  private volatile Map<String, String> options = Map.of();
  private volatile boolean fallback;
  private volatile boolean forbidden;
  private Cleaner.Cleanable cleanup;

  public Remotes(int threads) {
    this.threads = threads;
  }

  /** With {@code fallback}, a node whose executor is missing runs on the engine. */
  public void configure(Map<String, String> options, boolean fallback) {
    this.options = Map.copyOf(options);
    this.fallback = fallback;
    if (options.containsKey("provider")) {
      requested.add(ONNX_RUNTIME);
    }
  }

  /** Lets these native executors run the nodes of programs that are loaded from now on. */
  public void request(Collection<String> executors) {
    requested.addAll(executors);
  }

  /** For a subgraph's own model, which could otherwise nest without end. */
  public void forbid() {
    forbidden = true;
  }

  synchronized Kernel kernel(Attributes attributes, Object[] blobs, int inputCount) {
    for (Object blob : blobs) {
      if (forbidden || !(blob instanceof NdArray x && x.dtype == DType.STRING && x.rank() == 0)) {
        throw EngineException.damaged("a fused node is malformed");
      }
    }
    List<Object> key = List.of(attributes.text("executor"), Arrays.asList(blobs));
    if (!prepared.containsKey(key)) {
      prepared.put(key, prepare(attributes, blobs));
      cleanup = cleanup != null ? cleanup : Collected.CLEANER.register(this, closing(prepared));
    }
    return FunctionKernels.calling(prepared.get(key).run(), attributes.longs("dtypes"), inputCount);
  }

  private Prepared prepare(Attributes attributes, Object[] blobs) {
    String name = attributes.text("executor");
    boolean isRequested = requested.contains(name);
    boolean isRefused = !isRequested && name.equals(ONNX_RUNTIME);
    Object executor = isRefused ? null : HostFunctions.executor(name);
    if (isRefused || executor != null && !isRequested && Bridge.peers().isNative(executor)) {
      requireEmbeddedProgram((NdArray) blobs[0], name);
      executor = null;
    } else if (executor == null && !fallback) {
      throw missing(name);
    }
    Work work =
        new Work(
            names(attributes.text("inputs")),
            names(attributes.text("outputs")),
            ((NdArray) blobs[0]).stringAt(0),
            ((NdArray) blobs[1]).stringAt(0),
            ((NdArray) blobs[2]).stringAt(0),
            options,
            threads);
    return Bridge.peers()
        .prepare(executor != null ? executor : HostFunctions.executor(OWN_EXECUTOR), work);
  }

  private static void requireEmbeddedProgram(NdArray compiled, String executor) {
    if (compiled.stringAt(0).length == 0) {
      throw new EngineException(
          EngineException.FAILED_PRECONDITION,
          String.format(
              "Only the native executor '%1$s' can run its subgraph. If you trust the file, load it"
                  + " with Model.Options.withExecutor(\"%1$s\").",
              executor));
    }
  }

  private static EngineException missing(String executor) {
    String jar =
        executor.equals(ONNX_RUNTIME)
            ? "dev.jgraph:jgraph-onnxruntime"
            : "a jar that provides it as a dev.jgraph.RemoteExecutor service";
    return new EngineException(
        EngineException.NOT_FOUND,
        String.format(
            "There is no executor named '%s'. Put %s on the class path, or run its subgraph here"
                + " with Model.Options.withFallback().",
            executor, jar));
  }

  private static List<String> names(String joined) {
    return joined.isEmpty() ? List.of() : List.of(joined.split(","));
  }

  private static Runnable closing(Map<List<Object>, Prepared> prepared) {
    return () -> {
      for (Prepared each : prepared.values()) {
        try {
          each.close().run();
        } catch (RuntimeException thrown) {
          // This may be the end of someone's run, or the collector's thread.
          System.getLogger("dev.jgraph")
              .log(System.Logger.Level.WARNING, "An executor failed to close. " + thrown);
        }
      }
      prepared.clear();
    };
  }

  /** False if the executors have been closed. */
  public boolean enter() {
    return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }

  public void leave() {
    if (users.decrementAndGet() == 0) {
      synchronized (this) {
        if (cleanup != null) {
          cleanup.clean();
        }
      }
    }
  }

  public void close() {
    if (!closed.getAndSet(true)) {
      leave();
    }
  }
}
