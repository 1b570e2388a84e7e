package dev.jgraph;

import dev.jgraph.SavedModelFolder.Signature;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.Executable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A SavedModel, with its variables and tables ready.
 *
 * <p>If {@code jgraph compile} has left a .jgm of this very model in its folder, the tensors of its
 * signatures are served from that, with no Python. Anything else loads the graph in Python.
 */
public final class SavedModelBundle implements AutoCloseable {
  /** Options for loading. */
  public static final class Loader {
    private final String folder;
    private String[] tags = {};
    private byte[] config;
    private Model.Options options = Model.Options.defaults();

    private Loader(String folder) {
      this.folder = folder;
    }

    /** Chooses one of the model's graphs. The default is the only one, or else "serve". */
    public Loader withTags(String... chosen) {
      tags = chosen.clone();
      return this;
    }

    /** A serialized ConfigProto, as for {@link Session#Session(Graph, byte[])}. */
    public Loader withConfigProto(byte[] configProto) {
      config = configProto;
      return this;
    }

    /**
     * Has no effect: TensorFlow's options are for a run that restores variables, and jgraph needs
     * none.
     */
    public Loader withRunOptions(byte[] options) {
      return this;
    }

    /** As {@link Model.Options#withExecutor}, for the compiled signatures. */
    public Loader withExecutor(String name) {
      options = options.withExecutor(name);
      return this;
    }

    /** Loads the model. */
    public SavedModelBundle load() {
      return new SavedModelBundle(
          new SavedModelFolder(Path.of(folder), tags), Session.Config.parse(config), options);
    }
  }

  private final SavedModelFolder folder;
  private final Model compiled;
  private final Session session;
  private Graph graph;
  private boolean closed;

  private SavedModelBundle(SavedModelFolder folder, Session.Config config, Model.Options options) {
    this.folder = folder;
    compiled =
        folder.compiled(config.threads() == 0 ? options : options.withThreads(config.threads()));
    session =
        new Session(
            new Workspace(config.threads()),
            this::graphOfSession,
            config,
            compiled == null ? null : this::fromSignature);
    if (compiled == null) {
      graph();
    }
  }

  /**
   * Loads the graph with those tags.
   *
   * @throws TensorFlowException if the folder has no SavedModel, or none with those tags
   */
  public static SavedModelBundle load(String exportDir, String... tags) {
    return loader(exportDir).withTags(tags).load();
  }

  /** For loading with options. */
  public static Loader loader(String exportDir) {
    return new Loader(exportDir);
  }

  /** The serialized MetaGraphDef. */
  public byte[] metaGraphDef() {
    byte[] bytes = new byte[folder.metaGraph.limit()];
    folder.metaGraph.get(0, bytes);
    return bytes;
  }

  /** The model's graph. It needs Python. */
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

  /** The session that holds the model's state. */
  public Session session() {
    return session;
  }

  /** Runs a signature, such as "serving_default", with its own names for the inputs and outputs. */
  public Map<String, Tensor<?>> run(String signature, Map<String, ? extends Tensor<?>> inputs) {
    Signature tensors = folder.signatures.get(signature);
    if (tensors == null) {
      throw new IllegalArgumentException(
          "The model has no signature '"
              + signature
              + "'. It has: "
              + folder.signatures.keySet()
              + ".");
    }
    if (!tensors.inputs().keySet().containsAll(inputs.keySet())) {
      throw new IllegalArgumentException(
          "The signature takes "
              + tensors.inputs().keySet()
              + ", but was given "
              + inputs.keySet()
              + ".");
    }
    Session.Runner runner = session.runner();
    inputs.forEach((name, value) -> runner.feed(tensors.inputs().get(name), value));
    tensors.outputs().values().forEach(runner::fetch);
    List<Tensor<?>> results = runner.run();
    Map<String, Tensor<?>> outputs = new LinkedHashMap<>();
    tensors.outputs().keySet().forEach(name -> outputs.put(name, results.get(outputs.size())));
    return outputs;
  }

  @Override
  public synchronized void close() {
    closed = true;
    session.close();
    if (compiled != null) {
      compiled.close();
    }
    if (graph != null) {
      graph.close();
    }
  }

  /**
   * The compiled signature that takes these feeds and can give these fetches from them, or null to
   * use the graph.
   */
  private Session.Plan fromSignature(Session.Request request) {
    List<Executable> entries = compiled.program().entries();
    for (Executable entry :
        request.targets().isEmpty() && !request.checkNumerics() ? entries : List.<Executable>of()) {
      Signature signature = folder.signatures.get(entry.name());
      List<String> fed = namesOf(request.feeds()), fetched = namesOf(request.fetches());
      int[] wanted = positions(fetched, tensorsOf(entry.outputs(), signature.outputs()));
      if (wanted == null || !tensorsOf(entry.inputs(), signature.inputs()).containsAll(fed)) {
        continue;
      }
      BitSet outputs = new BitSet();
      Arrays.stream(wanted).forEach(outputs::set);
      Executable part = entry.only(outputs);
      int[] feeds = positions(tensorsOf(part.inputs(), signature.inputs()), fed);
      int[] fetches = positions(fetched, tensorsOf(part.outputs(), signature.outputs()));
      if (feeds != null) {
        return (arguments, timeout) ->
            picked(part.run(picked(arguments, feeds), timeout, null), fetches);
      }
    }
    return null;
  }

  /** The graph knows nothing of state that the compiled model has written. */
  private Graph graphOfSession() {
    if (compiled != null
        && compiled.program().entries().stream().anyMatch(Executable::writesState)) {
      throw new IllegalArgumentException(
          "The compiled model keeps state, so it serves only the tensors of its signatures: "
              + folder.signatures
              + ". Delete its .jgm file to run other tensors.");
    }
    return graph();
  }

  private static List<String> tensorsOf(List<Executable.Port> ports, Map<String, String> tensors) {
    return ports.stream().map(port -> withIndex(tensors.getOrDefault(port.name(), ""))).toList();
  }

  private static List<String> namesOf(List<Object> tensors) {
    List<String> names = new ArrayList<>();
    for (Object tensor : tensors) {
      names.add(
          tensor instanceof Output<?> output
              ? output.op().name() + ":" + output.index()
              : withIndex((String) tensor));
    }
    return names;
  }

  private static String withIndex(String name) {
    return name.contains(":") ? name : name + ":0";
  }

  /** Where each wanted name is among the others, or null if one is not there. */
  private static int[] positions(List<String> wanted, List<String> among) {
    return among.containsAll(wanted) ? wanted.stream().mapToInt(among::indexOf).toArray() : null;
  }

  private static NdArray[] picked(NdArray[] tensors, int[] positions) {
    NdArray[] chosen = new NdArray[positions.length];
    Arrays.setAll(chosen, k -> tensors[positions[k]]);
    return chosen;
  }
}
