package dev.jgraph;

import dev.jgraph.SavedModelFolder.Node;
import dev.jgraph.Signature.TensorDescription;
import dev.jgraph.engine.runtime.Executable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/** Serves a bundle's requests from the entry points that {@code jgraph compile} made. */
final class CompiledSignatures {
  final Model model;
  private final SavedModelFolder folder;

  CompiledSignatures(Model model, SavedModelFolder folder) {
    this.model = model;
    this.folder = folder;
  }

  /** A SavedModel with no signature may have been compiled for its traced {@code __call__}. */
  private List<Executable> entries() {
    return model.program().entries().stream()
        .filter(entry -> folder.signatures.containsKey(entry.name()))
        .toList();
  }

  boolean writesState() {
    return model.program().entries().stream().anyMatch(Executable::writesState);
  }

  /** The signature that takes these feeds and can give these fetches from them, or null. */
  Session.Plan plan(Session.Request request) {
    if (!request.targets().isEmpty() || request.checkNumerics()) {
      return null;
    }
    List<String> fed = namesOf(request.feeds()), fetched = namesOf(request.fetches());
    for (Executable entry : entries()) {
      Signature signature = folder.signatures.get(entry.name());
      Executable part = partFor(entry, fed, fetched);
      if (part != null && tensorsOf(entry.inputs(), signature.getInputs()).containsAll(fed)) {
        int[] feeds = positions(tensorsOf(part.inputs(), signature.getInputs()), fed);
        int[] fetches = positions(fetched, tensorsOf(part.outputs(), signature.getOutputs()));
        if (feeds != null) {
          return new Session.Plan(model.name, part, feeds, fetches);
        }
      }
    }
    return null;
  }

  /** Refuses a request that the whole graph would refuse too, so that it starts no Python. */
  void requireSound(Session.Request request) {
    List<String> fed = namesOf(request.feeds()), fetched = namesOf(request.fetches());
    for (List<String> names : List.of(fed, fetched, namesOf(request.targets()))) {
      names.forEach(this::requireTensor);
    }
    // A feed in the middle of the graph may stand in for the inputs before it.
    if (!fed.stream().allMatch(this::mustBeFed)) {
      return;
    }
    for (Executable entry : entries()) {
      Map<String, TensorDescription> inputs = folder.signatures.get(entry.name()).getInputs();
      Executable part = partFor(entry, fed, fetched);
      for (Executable.Port input : part == null ? List.<Executable.Port>of() : part.inputs()) {
        String tensor = tensorsOf(List.of(input), inputs).get(0);
        if (!fed.contains(tensor) && mustBeFed(tensor)) {
          throw new IllegalArgumentException(
              String.format(
                  "The signature '%s' needs a value for '%s', which is the tensor '%s'.",
                  entry.name(), input.name(), tensor));
        }
      }
    }
  }

  private void requireTensor(String name) {
    if (!name.matches(".*:\\d{1,9}") || !mayExist(name)) {
      throw new IllegalArgumentException(
          String.format(
              "The graph has no tensor named '%s'. Its signatures are: %s.",
              name, folder.signatures.values()));
    }
  }

  /** Only Python knows the nodes inside a call, whose names start with that of the call. */
  private boolean mayExist(String tensor) {
    String node = nodeOf(tensor);
    for (int end = node.indexOf('/'); end >= 0; end = node.indexOf('/', end + 1)) {
      Node outer = folder.node(node.substring(0, end));
      if (outer != null && outer.isCall()) {
        return true;
      }
    }
    Node found = folder.node(node);
    int index = Integer.parseInt(tensor.substring(node.length() + 1));
    // A node with no outputs has the index 0 when it is a target.
    return found != null && index < Math.max(found.mostOutputs(), 1);
  }

  private boolean mustBeFed(String tensor) {
    Node node = folder.node(nodeOf(tensor));
    return node != null && node.isPlaceholder();
  }

  private static String nodeOf(String tensor) {
    return tensor.substring(0, tensor.lastIndexOf(':'));
  }

  /** Null unless the entry point gives all those tensors. */
  private Executable partFor(Executable entry, List<String> fed, List<String> fetched) {
    Signature signature = folder.signatures.get(entry.name());
    int[] wanted = positions(fetched, tensorsOf(entry.outputs(), signature.getOutputs()));
    if (wanted == null) {
      return null;
    }
    BitSet outputs = new BitSet();
    Arrays.stream(wanted).forEach(outputs::set);
    Map<String, TensorDescription> inputs = signature.getInputs();
    return entry
        .only(outputs)
        .withDefaults(
            key -> !inputs.containsKey(key) || fed.contains(withIndex(inputs.get(key).name)));
  }

  private static List<String> tensorsOf(
      List<Executable.Port> ports, Map<String, TensorDescription> tensors) {
    return ports.stream()
        .map(port -> tensors.get(port.name()))
        .map(tensor -> withIndex(tensor == null ? "" : tensor.name))
        .toList();
  }

  private static List<String> namesOf(List<Object> items) {
    List<String> names = new ArrayList<>();
    for (Object item : items) {
      if (item instanceof Output<?> output) {
        names.add(output.op().name() + ":" + output.index());
      } else {
        names.add(
            withIndex(item instanceof Operation operation ? operation.name() : (String) item));
      }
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
}
