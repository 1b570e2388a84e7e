package dev.jgraph.engine.runtime;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The variables, tables and random counters of a workspace, as one finished run left them. It never
 * changes: a run that writes makes the next one.
 *
 * @param cells the value of each named cell that has one
 * @param initialized the names of the initializers that have run
 */
public record State(Map<String, Object> cells, Set<String> initialized) {
  public static final State EMPTY = new State(Map.of(), Set.of());

  State withCells(Map<String, Object> written) {
    Map<String, Object> next = new HashMap<>(cells);
    next.putAll(written);
    return new State(next, initialized);
  }

  /**
   * See {@link dev.jgraph.engine.Workspace#restore}. A member's name is its owner's, and "#key".
   */
  public State restored(Map<String, NdArray> values, Set<String> kept) {
    Map<String, Object> next = new HashMap<>(cells);
    next.keySet().removeIf(name -> kept != null && !kept.contains(name.split("#", 2)[0]));
    next.putAll(values);
    return new State(next, initialized);
  }

  public State withInitialized(String initializer) {
    Set<String> next = new HashSet<>(initialized);
    next.add(initializer);
    return new State(cells, next);
  }

  /** The value of that cell, for storing it. */
  public NdArray tensor(String name) {
    if (cells.get(name) instanceof NdArray tensor) {
      return tensor;
    }
    throw new EngineException(
        EngineException.UNIMPLEMENTED,
        "'" + name + "' holds a list or a resource, which cannot be stored. Keep a tensor in it.");
  }

  /** The values of all cells, for storing them, in the order of their names. */
  public Map<String, NdArray> tensors() {
    Map<String, NdArray> tensors = new TreeMap<>();
    cells.keySet().forEach(name -> tensors.put(name, tensor(name)));
    return tensors;
  }
}
