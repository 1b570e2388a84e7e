package dev.jgraph.engine.core;

import java.util.ArrayDeque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A map that drops its oldest entry when it is full. Reading takes no lock. */
public final class BoundedCache<K, V> {
  private final int capacity;
  private final Map<K, V> entries = new ConcurrentHashMap<>();
  private final ArrayDeque<K> oldestFirst = new ArrayDeque<>();

  public BoundedCache(int capacity) {
    this.capacity = capacity;
  }

  /** Null if it has none. */
  public V get(K key) {
    return entries.get(key);
  }

  public synchronized void put(K key, V value) {
    if (entries.put(key, value) == null) {
      oldestFirst.add(key);
    }
    if (oldestFirst.size() > capacity) {
      entries.remove(oldestFirst.remove());
    }
  }

  public synchronized void clear() {
    entries.clear();
    oldestFirst.clear();
  }
}
