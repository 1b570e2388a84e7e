package dev.jgraph;

import dev.jgraph.engine.Pieces;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.file.Content;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

/** Makes a Model of a file's content, in a workspace that its options describe. */
final class ModelLoader {
  /** What events call a model that has neither a name nor a path. */
  static final String UNNAMED = "unnamed";

  private ModelLoader() {}

  static Model load(Path file, Model.Options options) {
    String path = Objects.requireNonNull(file, "file").toString();
    try {
      return ModelFiles.read(file, content -> verified(content, options, path, false));
    } catch (EngineException failure) {
      throw Failures.of(failure.within(path));
    }
  }

  static Model load(InputStream stream, Model.Options options) {
    Objects.requireNonNull(stream, "The stream is null. If it is a resource, check its name.");
    try {
      return verified(Pieces.readFrom(stream), options, UNNAMED, false);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    } catch (IOException failure) {
      throw Failures.of("read the model", failure);
    }
  }

  static Model load(Content content, Model.Options options) {
    try {
      return verified(content, options, UNNAMED, false);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  /** The model that a fused node holds. */
  static Model loadSubgraph(byte[] content, int threads) {
    try {
      Model.Options options = Model.Options.defaults().withThreads(threads);
      return verified(Pieces.of(content), options, "fused node", true);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  private static Model verified(
      Content content, Model.Options options, String source, boolean isSubgraph) {
    String name = options.name().isEmpty() ? source : options.name();
    Workspace workspace = new Workspace(options.threads(), functions(options));
    workspace.remotes().configure(options.executorOptions(), options.hasFallback());
    workspace.remotes().request(options.executors());
    if (isSubgraph) {
      workspace.remotes().forbid();
    }
    try {
      return new Model(Events.load(name, workspace, content), options, name);
    } catch (RuntimeException failure) {
      workspace.close();
      throw failure;
    }
  }

  private static Map<String, UnaryOperator<NdArray[]>> functions(Model.Options options) {
    Map<String, UnaryOperator<NdArray[]>> functions = new HashMap<>();
    for (Map.Entry<String, TensorFunction> given : options.functions().entrySet()) {
      functions.put(given.getKey(), FunctionBuilder.forEngine(given.getValue()));
    }
    return functions;
  }
}
