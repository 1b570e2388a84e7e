package dev.jgraph;

import dev.jgraph.Signature.TensorDescription;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What Java reads of a SavedModel by itself: its MetaGraph, its signatures and its compiled form.
 */
final class SavedModelFolder {
  /** A node of the graph. Only Python knows how many outputs most op types have. */
  record Node(boolean isPlaceholder, boolean isCall, int mostOutputs) {
    static Node of(ByteBuffer definition) {
      String opType = String.join("", Protos.texts(definition, 2));
      if (!opType.endsWith("PartitionedCall")) {
        boolean isPlaceholder = opType.equals("Placeholder");
        return new Node(isPlaceholder, false, isPlaceholder ? 1 : Integer.MAX_VALUE);
      }
      // The attribute lists the type of each output, in at least one byte.
      int bytes =
          Protos.all(definition, 5).stream()
              .filter(attribute -> key(attribute).equals("Tout"))
              .flatMap(attribute -> Protos.all(attribute, 2, 1, 6).stream())
              .mapToInt(ByteBuffer::remaining)
              .sum();
      return new Node(false, true, bytes);
    }
  }

  /** What {@code jgraph compile} writes, which comes before any copy. */
  private static final String DEFAULT_NAME = "saved_model.jgm";

  final Path path;
  final Set<String> tags;
  final ByteBuffer metaGraph;
  final Map<String, Signature> signatures = new TreeMap<>();
  private final boolean isDefaultGraph;

  /** By their names. Null until one is asked for. */
  private volatile Map<String, Node> nodes;

  SavedModelFolder(Path path, String[] wanted) {
    this.path = path;
    try {
      List<ByteBuffer> graphs = Protos.all(ByteBuffer.wrap(savedModel()), 2);
      boolean unasked = wanted.length == 0;
      tags =
          Set.copyOf(
              !unasked
                  ? Arrays.asList(wanted)
                  : graphs.size() == 1
                      ? tagsOf(graphs.get(0))
                      : List.of(SavedModelBundle.DEFAULT_TAG));
      isDefaultGraph = graphs.size() == 1 || tags.equals(Set.of(SavedModelBundle.DEFAULT_TAG));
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
        signatures.put(key(entry), new Signature(key(entry), tensors(entry, 1), tensors(entry, 2)));
      }
      signatures.keySet().removeIf(name -> name.startsWith("__saved_model_"));
    } catch (WireReader.Malformed malformed) {
      throw damaged();
    }
  }

  private TensorFlowException damaged() {
    return new TensorFlowException(
        EngineException.DATA_LOSS,
        path.resolve("saved_model.pb") + " is truncated or damaged. Get the file again.");
  }

  /** Null if the graph has no such node. */
  Node node(String name) {
    if (nodes == null) {
      Map<String, Node> found = new HashMap<>();
      try {
        Protos.all(metaGraph, 2, 1).forEach(each -> found.put(key(each), Node.of(each)));
      } catch (WireReader.Malformed malformed) {
        throw damaged();
      }
      nodes = found;
    }
    return nodes.get(name);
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

  private static Map<String, TensorDescription> tensors(ByteBuffer signatureEntry, int field) {
    Map<String, TensorDescription> tensors = new TreeMap<>();
    for (ByteBuffer entry : Protos.all(signatureEntry, 2, field)) {
      Protos.all(entry, 2).forEach(info -> addParts(key(entry), info, tensors));
    }
    return tensors;
  }

  /** Sparse and ragged tensors are several, named as Python names them. */
  private static void addParts(
      String key, ByteBuffer info, Map<String, TensorDescription> tensors) {
    addDense(key, info, tensors);
    List<String> sparseParts = List.of("values", "indices", "dense_shape");
    for (int k = 0; k < sparseParts.size(); k++) {
      for (String name : Protos.texts(info, 4, k + 1)) {
        DataType type = k == 0 ? dataType(info) : DataType.INT64;
        Shape shape = k == 1 ? Shape.make(-1, -1) : Shape.make(-1);
        tensors.put(key + "/" + sparseParts.get(k), new TensorDescription(name, type, shape, null));
      }
    }
    List<ByteBuffer> components = Protos.all(info, 5, 2);
    for (int k = 0; k < components.size(); k++) {
      addDense(key + "/" + k, components.get(k), tensors);
    }
  }

  private static void addDense(
      String key, ByteBuffer info, Map<String, TensorDescription> tensors) {
    for (String name : Protos.texts(info, 1)) {
      tensors.put(key, new TensorDescription(name, dataType(info), shape(info), null));
    }
  }

  private static DataType dataType(ByteBuffer info) {
    // A reference to a TensorFlow 1 variable has its type's code plus 100.
    return DataType.find(Protos.integer(info, 2) % 100);
  }

  private static Shape shape(ByteBuffer info) {
    List<ByteBuffer> shapes = Protos.all(info, 3);
    if (shapes.isEmpty() || Protos.integer(shapes.get(0), 3) != 0) {
      return Shape.unknown();
    }
    return new Shape(
        Protos.all(shapes.get(0), 2).stream().mapToLong(size -> Protos.integer(size, 1)).toArray());
  }

  /**
   * A .jgm in the folder that was compiled from these very files and tags, or null. No other is
   * loaded.
   *
   * @param faults gains a sentence for each file that was meant for this model, but cannot serve it
   */
  Model compiled(Model.Options options, List<String> faults) {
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
        Map<String, String> source = sourceOf(file, faults);
        if (!source.containsKey("sha256") || !hasTheseTags(source)) {
          continue;
        }
        if (!checksum.matches(source)) {
          faults.add(
              file + " is stale: the SavedModel's files have changed since it was compiled.");
          continue;
        }
        try {
          return Model.load(file, options);
        } catch (UnsupportedOperationException newer) {
          faults.add(newer.getMessage());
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
  private static Map<String, String> sourceOf(Path file, List<String> faults) {
    try {
      return ModelFiles.read(file, RecordedSource::of);
    } catch (EngineException | TensorFlowException | SecurityException failure) {
      if (Failures.codeOf(failure) == EngineException.CANCELLED) {
        throw failure;
      }
      // A file of any other name may have nothing to do with this model.
      if (file.endsWith(DEFAULT_NAME)) {
        faults.add(file + " cannot be used. " + failure.getMessage());
      }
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
