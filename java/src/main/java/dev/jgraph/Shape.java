package dev.jgraph;

import java.util.Arrays;
import java.util.StringJoiner;

/** What is known of a tensor's shape before a run. An unknown size is -1. */
public final class Shape {
  /** Null if the rank is unknown. */
  final long[] sizes;

  Shape(long[] sizes) {
    this.sizes = sizes;
  }

  /** {@return a shape of unknown rank} */
  public static Shape unknown() {
    return new Shape(null);
  }

  /** {@return the shape of rank 0} */
  public static Shape scalar() {
    return new Shape(new long[0]);
  }

  /**
   * A shape with those sizes, of which -1 is an unknown one.
   *
   * @param firstDimensionSize the size of dimension 0
   * @param otherDimensionSizes the sizes that follow it
   * @return the shape
   */
  public static Shape make(long firstDimensionSize, long... otherDimensionSizes) {
    long[] sizes = new long[otherDimensionSizes.length + 1];
    sizes[0] = firstDimensionSize;
    System.arraycopy(otherDimensionSizes, 0, sizes, 1, otherDimensionSizes.length);
    return new Shape(sizes);
  }

  /** {@return the rank, or -1 if it is unknown} */
  public int numDimensions() {
    return sizes == null ? -1 : sizes.length;
  }

  /**
   * The size of a dimension, or -1 if it is unknown.
   *
   * @param dimension its position, from 0
   * @return the size
   * @throws ArrayIndexOutOfBoundsException if the rank is known, and has no such dimension
   */
  public long size(int dimension) {
    return sizes == null ? -1 : sizes[dimension];
  }

  /** Shapes are equal only if they are fully known, since unknown sizes may differ. */
  @Override
  public boolean equals(Object other) {
    return this == other
        || (other instanceof Shape shape
            && sizes != null
            && Arrays.equals(sizes, shape.sizes)
            && Arrays.stream(sizes).allMatch(size -> size >= 0));
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(sizes);
  }

  @Override
  public String toString() {
    if (sizes == null) {
      return "<unknown>";
    }
    StringJoiner text = new StringJoiner(", ", "[", "]");
    for (long size : sizes) {
      text.add(size < 0 ? "?" : Long.toString(size));
    }
    return text.toString();
  }
}
