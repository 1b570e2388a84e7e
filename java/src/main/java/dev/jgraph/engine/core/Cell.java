package dev.jgraph.engine.core;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Holds one value or none. Variables, tables, stacks and tensor arrays are made of cells. */
public final class Cell {
  /** Empty for a cell that ends with its run. */
  public final String name;

  /** A named cell has none here: its value is in the workspace's state. */
  public Object value;

  private Map<String, Cell> members;

  public Cell(String name) {
    this.name = name;
  }

  /** What ends with the run. */
  List<Object> heldForRun() {
    List<Object> held = new ArrayList<>(members == null ? List.of() : members.values());
    if (value != null) {
      held.add(value);
    }
    return held;
  }

  /** A member of an unnamed cell, which only one thread can reach. */
  public Cell member(String key) {
    if (members == null) {
      members = new HashMap<>();
    }
    return members.computeIfAbsent(key, unused -> new Cell(""));
  }
}
