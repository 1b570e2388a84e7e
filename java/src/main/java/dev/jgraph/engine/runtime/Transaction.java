package dev.jgraph.engine.runtime;

import dev.jgraph.engine.core.Cell;
import dev.jgraph.engine.core.EngineException;
import java.util.HashMap;
import java.util.Map;

/** One run's view of the state: what it was when the run began, and the run's own writes. */
final class Transaction {
  private final State start;
  private final Map<String, Object> writes = new HashMap<>();

  Transaction(State start) {
    this.start = start;
  }

  /** Null if the cell has no value. */
  Object read(Cell cell) {
    Object written = writes.get(cell.name);
    return written != null ? written : start.cells().get(cell.name);
  }

  void write(Cell cell, Object value) {
    writes.put(cell.name, value);
  }

  /**
   * The present state with this run's writes. Writers take turns, so only a run that this one
   * started, through a user's function, can have changed the state meanwhile.
   */
  State appliedTo(State present) {
    for (String name : writes.keySet()) {
      if (present.cells().get(name) != start.cells().get(name)) {
        throw new EngineException(
            EngineException.FAILED_PRECONDITION,
            "Both this run and a run that one of its functions started wrote '"
                + name
                + "'. Write it in only one of them.");
      }
    }
    return writes.isEmpty() ? present : present.withCells(writes);
  }
}
