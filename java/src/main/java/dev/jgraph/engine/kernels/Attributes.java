package dev.jgraph.engine.kernels;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.Shapes;
import java.util.Map;

/** An instruction's attributes. A kernel reads them once, when the model loads. */
public record Attributes(Map<String, Object> values) {
  private <T> T get(String name, Class<T> kind) {
    Object value = values.get(name);
    if (!kind.isInstance(value)) {
      throw EngineException.damaged("an instruction lacks its attribute '" + name + "'");
    }
    return kind.cast(value);
  }

  public long integer(String name) {
    return get(name, Long.class);
  }

  public boolean flag(String name) {
    return integer(name) != 0;
  }

  public double real(String name) {
    return get(name, Double.class);
  }

  public double real(String name, double absent) {
    return values.containsKey(name) ? real(name) : absent;
  }

  public String text(String name) {
    return get(name, String.class);
  }

  public DType dtype(String name) {
    return get(name, DType.class);
  }

  public long[] longs(String name) {
    return get(name, long[].class);
  }

  public int[] ints(String name) {
    long[] longs = longs(name);
    int[] ints = new int[longs.length];
    for (int k = 0; k < ints.length; k++) {
      ints[k] = Shapes.checked(longs[k]);
    }
    return ints;
  }
}
