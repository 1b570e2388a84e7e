package dev.jgraph;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.WireReader;
import dev.jgraph.engine.file.RecordedSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What Java reads of a SavedModel by itself: its MetaGraph, its signatures and its compiled form.
 */
final class SavedModelFolder {
  /** The tensors that a signature's names stand for. */
  record Signature(Map<String, String> inputs, Map<String, String> outputs) {}

  /** What {@code jgraph compile} writes, which comes before any copy. */
  private static final String DEFAULT_NAME = "saved_model.jgm";

  final Path path;
  final Set<String> tags;
  final ByteBuffer metaGraph;
  final Map<String, Signature> signatures = new TreeMap<>();
  private final boolean isDefaultGraph;

  SavedModelFolder(Path path, String[] wanted) {
    this.path = path;
    try {
      List<ByteBuffer> graphs = Protos.all(ByteBuffer.wrap(savedModel()), 2);
      boolean unasked = wanted.length == 0;
      tags =
          Set.copyOf(
              !unasked
                  ? Arrays.asList(wanted)
                  : graphs.size() == 1 ? tagsOf(graphs.get(0)) : List.of("serve"));
      isDefaultGraph = graphs.size() == 1 || tags.equals(Set.of("serve"));
      metaGraph =
          graphs.stream()
              .filter(graph -> tags.equals(Set.copyOf(tagsOf(graph))))
              .findFirst()
              .orElseThrow(
                  () ->
                      new TensorFlowException(
                          EngineException.NOT_FOUND,
                          path
                              + " has no graph tagged "
                              + tags
                              + ". Choose tags from: "
                              + graphs.stream().map(SavedModelFolder::tagsOf).toList()
                              + "."));
      for (ByteBuffer entry : Protos.all(metaGraph, 5)) {
        signatures.put(key(entry), new Signature(tensors(entry, 1), tensors(entry, 2)));
      }
      signatures.keySet().removeIf(name -> name.startsWith("__saved_model_"));
    } catch (WireReader.Malformed malformed) {
      throw new TensorFlowException(
          EngineException.DATA_LOSS,
          path.resolve("saved_model.pb") + " is truncated or damaged. Get the file again.");
    }
  }

  private byte[] savedModel() {
    Path binary = path.resolve("saved_model.pb");
    Path text = path.resolve("saved_model.pbtxt");
    if (Files.isRegularFile(binary)) {
      try {
        if (Files.size(binary) > Integer.MAX_VALUE - 8) {
          throw new IllegalStateException(binary + " passes protobuf's limit of 2 GiB.");
        }
        return Files.readAllBytes(binary);
      } catch (IOException failure) {
        throw Failures.of("read " + binary, failure);
      }
    }
    if (Files.isRegularFile(text)) {
      return (byte[]) Failures.anyPython("binary_saved_model", text.toAbsolutePath().toString());
    }
    throw new TensorFlowException(
        EngineException.NOT_FOUND,
        "Could not find SavedModel in " + path + ". Give the folder that holds saved_model.pb.");
  }

  private static List<String> tagsOf(ByteBuffer graph) {
    return Protos.texts(graph, 1, 4);
  }

  private static String key(ByteBuffer mapEntry) {
    return String.join("", Protos.texts(mapEntry, 1));
  }

  private static Map<String, String> tensors(ByteBuffer signatureEntry, int field) {
    Map<String, String> tensors = new TreeMap<>();
    for (ByteBuffer entry : Protos.all(signatureEntry, 2, field)) {
      Protos.all(entry, 2).forEach(info -> addParts(key(entry), info, tensors));
    }
    return tensors;
  }

  /** Sparse and ragged tensors are several, named as Python names them. */
  private static void addParts(String key, ByteBuffer info, Map<String, String> tensors) {
    Protos.texts(info, 1).forEach(name -> tensors.put(key, name));
    List<String> sparseParts = List.of("values", "indices", "dense_shape");
    for (int k = 0; k < sparseParts.size(); k++) {
      String part = key + "/" + sparseParts.get(k);
      Protos.texts(info, 4, k + 1).forEach(name -> tensors.put(part, name));
    }
    List<ByteBuffer> components = Protos.all(info, 5, 2);
    for (int k = 0; k < components.size(); k++) {
      String part = key + "/" + k;
      Protos.texts(components.get(k), 1).forEach(name -> tensors.put(part, name));
    }
  }

  /**
   * A .jgm in the folder that was compiled from these very files and tags, or null. No other is
   * loaded.
   */
  Model compiled(Model.Options options) {
    SourceChecksum checksum = new SourceChecksum(path);
    try (Stream<Path> files = Files.list(path)) {
      List<Path> candidates =
          files
              .filter(file -> file.toString().endsWith(".jgm") && Files.isRegularFile(file))
              .sorted(
                  Comparator.comparing((Path file) -> !file.endsWith(DEFAULT_NAME))
                      .thenComparing(file -> file))
              .toList();
      for (Path file : candidates) {
        Map<String, String> source = sourceOf(file);
        if (hasTheseTags(source) && checksum.matches(source)) {
          try {
            return Model.load(file, options);
          } catch (UnsupportedOperationException newer) {
            // A later release made it, with primitives that this one lacks.
          }
        }
      }
      return null;
    } catch (UncheckedIOException failure) {
      throw Failures.of("read " + path, failure.getCause());
    } catch (IOException failure) {
      throw Failures.of("read " + path, failure);
    }
  }

  /** Empty for a file that is unreadable, damaged, of a newer format or no model at all. */
  private static Map<String, String> sourceOf(Path file) {
    try {
      return ModelFiles.read(file, RecordedSource::of);
    } catch (EngineException | TensorFlowException | SecurityException unrelated) {
      return Map.of();
    }
  }

  private boolean hasTheseTags(Map<String, String> source) {
    String recorded = source.getOrDefault("tags", "");
    return recorded.isEmpty()
        ? isDefaultGraph
        : tags.equals(Set.copyOf(Arrays.asList(recorded.split(","))));
  }
}
