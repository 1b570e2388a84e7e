package dev.jgraph.engine.simd;

/**
 * The float32 loops that decide the engine's speed. An element's result never depends on where it
 * lies, or on how the work is divided.
 */
public interface FloatLoops {
  /** The Vector API's loops if this JVM can run them well, else plain ones. */
  FloatLoops ACTIVE = Selection.choose();

  /** Element-wise operations. Those before NEGATE take two operands. */
  enum Operation {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MAXIMUM,
    MINIMUM,
    LESS,
    LESS_EQUAL,
    EQUAL,
    /** The first operand where the second is 1, and elsewhere -0, which adds nothing. */
    KEEP,
    NEGATE,
    ABSOLUTE,
    SQRT,
    EXP,
    LOG,
    TANH,
    SIGMOID,
    ERF,
    ERFC,
    EXPM1,
    LOG1P;

    public boolean isBinary() {
      return ordinal() < NEGATE.ordinal();
    }

    /** Whether it gives or takes the floats 1 and 0 for true and false. */
    public boolean isOfFlags() {
      return isBinary() && ordinal() >= LESS.ordinal();
    }
  }

  /** Which loops these are, and why. */
  String description();

  /** The element-wise loops take only counts that are multiples of it. */
  int lanes();

  /** Clamps any number of elements in place. NaN stays. */
  void clamp(float[] values, int at, int count, float low, float high);

  /** The sum of any number of elements. */
  double sum(float[] values, int at, int count);

  /** The greatest of one or more elements. A NaN among them may or may not be the result. */
  float greatest(float[] values, int at, int count);

  /** The output must not overlap the input. */
  void unary(Operation operation, Input a, float[] out, int at, int count);

  /** The output may be just where an operand is. */
  void binary(Operation operation, Input a, Input b, float[] out, int at, int count);

  /** With a number as the second operand, or as the first if {@code reversed}. Not for flags. */
  void withNumber(
      Operation operation, Input a, float number, boolean reversed, float[] out, int at, int count);
}
