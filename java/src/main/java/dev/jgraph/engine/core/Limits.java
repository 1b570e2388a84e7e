package dev.jgraph.engine.core;

import java.util.Arrays;
import java.util.Locale;

/** The limits of docs/limits.md that apply to a program. */
public record Limits(long instructions, long nesting, long rank, long tensorBytes, long runBytes) {
  /** Each is a system property, else an environment variable, else the default. */
  public static Limits configured() {
    return new Limits(
        setting("instructions", 10_000_000),
        setting("nesting", 100),
        setting("rank", 64),
        setting("tensor_bytes", 8L << 30),
        setting("run_bytes", 64L << 30));
  }

  private static long setting(String name, long usual) {
    String source = "jgraph.max_" + name, text = System.getProperty(source);
    if (text == null) {
      text = System.getenv(source = variable(name));
    }
    if (text == null || text.isBlank()) {
      return usual;
    }
    if (!text.strip().matches("0*[1-9][0-9]{0,17}")) {
      throw EngineException.invalid(
          "%s must be a positive whole number, but is '%s'.", source, text);
    }
    return Long.parseLong(text.strip());
  }

  private static String variable(String name) {
    return "JGRAPH_MAX_" + name.toUpperCase(Locale.ROOT);
  }

  /** Refuses an amount past the limit of that name. */
  public static void require(long amount, long limit, String name, String what) {
    if (amount > limit) {
      throw new EngineException(
          EngineException.RESOURCE_EXHAUSTED,
          String.format(
              Locale.ROOT,
              "%s would be %,d, past the limit '%s' of %,d. If that is meant, raise %s.",
              what,
              amount,
              name,
              limit,
              variable(name)));
    }
  }

  public void requireRank(long amount) {
    require(amount, rank, "rank", "A tensor's rank");
  }

  public void requireFit(NdArray tensor, long bytes) {
    requireFit(tensor.dtype, tensor.shape, bytes);
  }

  /** Of a tensor of numbers. */
  public void requireFit(DType dtype, int[] shape) {
    requireFit(dtype, shape, Shapes.count(shape) * dtype.heapBytes());
  }

  /** An empty axis counts as one, since kernels still step along the others. */
  private void requireFit(DType dtype, int[] shape, long bytes) {
    requireRank(shape.length);
    if (bytes == 0) {
      int[] filled = Arrays.stream(shape).map(size -> Math.max(size, 1)).toArray();
      // It takes no heap, so elements count as in a file, and both engines refuse the same ones.
      bytes = Shapes.count(filled) * (dtype == DType.STRING ? Integer.BYTES : dtype.bytes);
    }
    requireTensorBytes(bytes);
  }

  public void requireTensorBytes(long amount) {
    require(amount, tensorBytes, "tensor_bytes", "A tensor's bytes");
  }
}
