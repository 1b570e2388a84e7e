package dev.jgraph.engine.core;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BinaryOperator;

/**
 * A list of values that is immutable, yet changed in constant time. It belongs to one run.
 *
 * <p>All versions of a list share one map. The version last used owns it, and every other holds the
 * one change that leads toward that owner. An item that was never set is zeros: like the template's
 * item, if it has one.
 */
public final class ValueList {
  private static final class Version {
    final Map<Integer, Object> items;
    Version toward;
    int index;
    Object item;

    Version(Map<Integer, Object> items) {
      this.items = items;
    }

    Map<Integer, Object> current() {
      if (toward != null) {
        ArrayDeque<Version> path = new ArrayDeque<>();
        Version owner = this;
        for (; owner.toward != null; owner = owner.toward) {
          path.push(owner);
        }
        for (Version older : path) {
          owner.handOver(older, older.index, older.item);
          owner = older;
        }
      }
      return items;
    }

    Version changed(int at, Object value) {
      Version newer = new Version(current());
      handOver(newer, at, value);
      return newer;
    }

    private void handOver(Version owner, int at, Object value) {
      toward = owner;
      index = at;
      item = value == null ? items.remove(at) : items.put(at, value);
      owner.toward = null;
      owner.item = null;
    }
  }

  public final int length;

  /** A pattern that every item fits. */
  public final int[] elementShape;

  private final Version version;
  private final ValueList template;

  public ValueList(int length, int[] elementShape) {
    this(length, elementShape, new Version(new HashMap<>()), null);
  }

  private ValueList(int length, int[] elementShape, Version version, ValueList template) {
    this.length = length;
    this.elementShape = elementShape;
    this.version = version;
    this.template = template;
  }

  /** The items that were set. The map is valid until another version is used. */
  public Map<Integer, Object> stored() {
    return version.current();
  }

  /** The item, or null if nothing tells its shape. */
  public Object get(int index) {
    Object item = stored().get(index);
    if (item != null || template == null || index >= template.length) {
      return item;
    }
    Object like = template.stored().get(index);
    if (like instanceof NdArray tensor) {
      return NdArray.zeros(tensor.dtype, tensor.shape);
    }
    return like instanceof ValueList list ? list.zeros() : like;
  }

  public ValueList with(int index, Object item) {
    return new ValueList(
        Math.max(length, index + 1), elementShape, version.changed(index, item), template);
  }

  public ValueList resized(int newLength) {
    Version kept = version;
    for (int index = newLength; index < length; index++) {
      kept = kept.changed(index, null);
    }
    boolean cutsTemplate = template != null && template.length > newLength;
    ValueList like =
        cutsTemplate ? new ValueList(newLength, null, template.version, null) : template;
    return new ValueList(newLength, elementShape, kept, like);
  }

  public ValueList zeros() {
    ValueList like = new ValueList(length, null, version, null);
    if (template != null && stored().size() < length) {
      like = template;
      for (Map.Entry<Integer, Object> entry : new HashMap<>(stored()).entrySet()) {
        like = like.with(entry.getKey(), entry.getValue());
      }
    }
    return new ValueList(length, elementShape, new Version(new HashMap<>()), like);
  }

  /** The sum, in time that depends only on the list with fewer items set. */
  public ValueList plus(ValueList other, BinaryOperator<Object> add) {
    ValueList few = stored().size() <= other.stored().size() ? this : other;
    ValueList many = few == this ? other : this;
    ValueList like = many.template == null ? few.template : many.template;
    ValueList total = new ValueList(many.length, many.elementShape, many.version, like);
    for (Map.Entry<Integer, Object> entry : new HashMap<>(few.stored()).entrySet()) {
      Object present = total.stored().get(entry.getKey());
      Object item = entry.getValue();
      total = total.with(entry.getKey(), present == null ? item : add.apply(present, item));
    }
    return total;
  }
}
