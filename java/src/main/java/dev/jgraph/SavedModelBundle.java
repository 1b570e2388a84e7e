package dev.jgraph;

import dev.jgraph.bridge.Bridge;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.runtime.Executable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A SavedModel, with its variables and tables ready. Threads may share one.
 *
 * <pre>{@code
 * try (SavedModelBundle bundle = SavedModelBundle.load("export", "serve")) {
 *   bundle.warmUp();
 *   Tensor<?> scores = bundle.call(Map.of("rows", rows)).get("scores");
 * }
 * }</pre>
 *
 * <p>If {@code jgraph compile} has left a .jgm of this very model in its folder, the tensors of its
 * signatures are served from that, with no Python. Other tensors need the graph, which is loaded in
 * Python.
 */
public final class SavedModelBundle implements AutoCloseable {
  /** The tag of the graph that is meant for serving. */
  public static final String DEFAULT_TAG = "serve";

  /** Options for loading. It is for one thread. */
  public static final class Loader {
    private final String folder;
    private String[] tags = {};
    private byte[] config;
    private Model.Options options = Model.Options.defaults();

    private Loader(String folder) {
      this.folder = Objects.requireNonNull(folder, "exportDir");
    }

    /**
     * Chooses one of the model's graphs. The default is the only one, or else "serve".
     *
     * @param chosen all of that graph's tags
     * @return this loader
     */
    public Loader withTags(String... chosen) {
      tags = chosen.clone();
      return this;
    }

    /**
     * Sets the threads and the timeout, as {@link Session#Session(Graph, byte[])} does.
     *
     * @param configProto a serialized ConfigProto
     * @return this loader
     */
    public Loader withConfigProto(byte[] configProto) {
      config = configProto;
      return this;
    }

    /**
     * Has no effect: TensorFlow's options are for a run that restores variables, and jgraph needs
     * none.
     *
     * @param options a serialized RunOptions
     * @return this loader
     */
    public Loader withRunOptions(byte[] options) {
      return this;
    }

    /**
     * As {@link Model.Options#withExecutor}, for the compiled signatures.
     *
     * @param name the executor's name
     * @return this loader
     */
    public Loader withExecutor(String name) {
      options = options.withExecutor(name);
      return this;
    }

    /**
     * Loads the model, and fails as {@link SavedModelBundle#load} does.
     *
     * @return the bundle
     */
    public SavedModelBundle load() {
      return new SavedModelBundle(
          new SavedModelFolder(Path.of(folder), tags), Session.Config.parse(config), options);
    }
  }

  private final SavedModelFolder folder;

  /** Null if the folder has no .jgm that fits. */
  private final CompiledSignatures compiled;

  private final Session session;
  private volatile Graph graph;
  private boolean closed;

  private SavedModelBundle(SavedModelFolder folder, Session.Config config, Model.Options options) {
    this.folder = folder;
    List<String> faults = new ArrayList<>();
    Model model =
        folder.compiled(
            config.threads() == 0 ? options : options.withThreads(config.threads()), faults);
    compiled = model == null ? null : new CompiledSignatures(model, folder);
    session =
        new Session(
            new Workspace(config.threads()),
            this::graphOfSession,
            config,
            compiled == null ? null : this::compiledPlan);
    if (compiled == null) {
      startPython(faults);
      graph();
    }
  }

  /** Says why Python is needed, given what is wrong with the folder's .jgm files. */
  private void startPython(List<String> faults) {
    String remedy = "To serve it without Python, run `jgraph compile " + folder.path + "`.";
    String cause =
        faults.isEmpty() ? folder.path + " has not been compiled." : String.join(" ", faults);
    try {
      Bridge.python();
    } catch (EngineException failure) {
      throw Failures.of(failure.reworded(cause + " " + remedy + "\n" + failure.getMessage()));
    }
    if (!faults.isEmpty()) {
      System.getLogger("dev.jgraph")
          .log(System.Logger.Level.WARNING, cause + " Python loads the SavedModel. " + remedy);
    }
  }

  /**
   * Loads a SavedModel.
   *
   * @param exportDir the folder that holds saved_model.pb
   * @param tags those of the graph to load, or none for the only one, or else "serve"
   * @return the bundle
   * @throws TensorFlowException if the folder has no SavedModel, or none with those tags
   * @throws IllegalStateException if there is no Python, and the folder's .jgm is missing or stale
   */
  public static SavedModelBundle load(String exportDir, String... tags) {
    return loader(exportDir).withTags(tags).load();
  }

  /**
   * Starts to load a SavedModel with options.
   *
   * @param exportDir the folder that holds saved_model.pb
   * @return a new loader
   */
  public static Loader loader(String exportDir) {
    return new Loader(exportDir);
  }

  /** {@return the serialized MetaGraphDef} */
  public byte[] metaGraphDef() {
    byte[] bytes = new byte[folder.metaGraph.limit()];
    folder.metaGraph.get(0, bytes);
    return bytes;
  }

  /**
   * Gives the model's graph, and starts Python for it if need be.
   *
   * @return the graph, which is closed with the bundle
   * @throws IllegalStateException if there is no Python
   */
  public synchronized Graph graph() {
    if (graph == null) {
      if (closed) {
        throw new IllegalStateException("close() has been called on the SavedModelBundle.");
      }
      graph =
          Graph.adopt(
              (Long)
                  Failures.anyPython(
                      "load", folder.path.toAbsolutePath().toString(), List.copyOf(folder.tags)));
    }
    return graph;
  }

  /** {@return the session that holds the model's state} */
  public Session session() {
    return session;
  }

  /** {@return the model's signatures, in the order of their keys} */
  public List<Signature> signatures() {
    return List.copyOf(folder.signatures.values());
  }

  /**
   * Gives one signature as a function.
   *
   * @param signature its key, such as "serving_default"
   * @return the function
   * @throws IllegalArgumentException if the model has no such signature
   */
  public SessionFunction function(String signature) {
    Signature found = folder.signatures.get(Objects.requireNonNull(signature, "signature"));
    if (found == null) {
      throw new IllegalArgumentException(
          String.format(
              "The model has no signature '%s'. It has: %s.",
              signature, folder.signatures.keySet()));
    }
    return new SessionFunction(found, session);
  }

  /**
   * Runs the only signature, or else "serving_default", as {@link SessionFunction#call(Map)} does.
   *
   * @param inputs a tensor for each input, under the signature's name for it
   * @return the outputs, under the signature's names
   */
  public Map<String, Tensor<?>> call(Map<String, ? extends Tensor<?>> inputs) {
    boolean isAlone = folder.signatures.size() == 1;
    return run(isAlone ? signatures().get(0).key() : Signature.DEFAULT_KEY, inputs);
  }

  /**
   * Runs any signature, as {@link SessionFunction#call(Map)} does.
   *
   * @param signature its key, such as "serving_default"
   * @param inputs a tensor for each input, under the signature's name for it
   * @return the outputs, under the signature's names
   */
  public Map<String, Tensor<?>> run(String signature, Map<String, ? extends Tensor<?>> inputs) {
    return function(signature).call(inputs);
  }

  /**
   * Warms every signature on zeros, as {@link Model#warmUp()} does. A compiled bundle warms those
   * that were compiled. For typical inputs, call {@link SessionFunction#warmUp(Map)}.
   *
   * @return whether all are warm
   */
  public boolean warmUp() {
    List<Executable> entries = new ArrayList<>();
    try {
      for (Signature signature : signatures()) {
        if (compiled == null || compiled.model.entryPoints().containsKey(signature.key())) {
          entries.add(session.plan(function(signature.key()).request()).entry());
        }
      }
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
    return new WarmUp(WarmUp.DEFAULT_LIMIT).onZeros(entries);
  }

  /** Closes the session and the graph. Runs in flight finish. */
  @Override
  public synchronized void close() {
    closed = true;
    session.close();
    if (compiled != null) {
      compiled.model.close();
    }
    if (graph != null) {
      graph.close();
    }
  }

  /** Null for a request that needs the graph. */
  private Session.Plan compiledPlan(Session.Request request) {
    Session.Plan plan = compiled.plan(request);
    // A graph that is loaded judges for itself, and may have gained nodes.
    if (plan == null && graph == null) {
      compiled.requireSound(request);
    }
    return plan;
  }

  /** The graph knows nothing of state that the compiled model has written. */
  private Graph graphOfSession() {
    if (compiled != null && compiled.writesState()) {
      throw new IllegalArgumentException(
          "The compiled model keeps state, so it serves only the tensors of its signatures: "
              + folder.signatures.values()
              + ". Delete its .jgm file to run other tensors.");
    }
    return graph();
  }
}
