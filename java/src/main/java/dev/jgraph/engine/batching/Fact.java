package dev.jgraph.engine.batching;

import static dev.jgraph.engine.batching.Unproven.require;

import java.util.List;
import java.util.stream.IntStream;

/** How a value in the run of a batch relates to that value in the runs of its rows alone. */
sealed interface Fact {
  /** Nothing is known, so one row may have affected another. */
  Fact MIXED = new Mixed();

  /** The same in every run, and of unknown shape. */
  Tensor SHARED = new Tensor(null, null);

  record Mixed() implements Fact {}

  /**
   * If a size in the shape has rows, the tensor is that of each row alone, concatenated along that
   * axis. Otherwise it is the same in every run, but for those of its elements that have rows.
   *
   * @param shape null if the rank is unknown
   * @param elements null unless it is a small tensor of integers, such as a shape
   */
  record Tensor(List<Size> shape, List<Size> elements) implements Fact {
    static Tensor of(List<Size> shape) {
      require(shape.stream().filter(Size::hasRows).count() <= 1);
      return new Tensor(List.copyOf(shape), null);
    }

    static Tensor vector(List<Size> elements) {
      return new Tensor(List.of(Size.of(elements.size())), List.copyOf(elements));
    }

    List<Size> sizes() {
      require(shape != null);
      return shape;
    }

    int rank() {
      return sizes().size();
    }

    /** The axis that holds the rows, or -1. */
    int rowAxis() {
      return IntStream.range(0, shape == null ? 0 : shape.size())
          .filter(axis -> shape.get(axis).hasRows())
          .findFirst()
          .orElse(-1);
    }

    boolean countsRows() {
      return elements != null && elements.stream().anyMatch(Size::hasRows);
    }
  }

  /**
   * A tensor whose axis of rows goes through the batch so many times, one block after another. A
   * dilated convolution moves parts of each image to the first axis in this way, and later back.
   */
  record Blocks(Tensor tensor, Size count) implements Fact {}

  /** A list whose length is the same in every run. Its item is null while it has none. */
  record Items(Fact item) implements Fact {}

  /** A cell that ends with the run, known by where it is made. */
  record LocalCell(String place) implements Fact {}

  default boolean isShared() {
    return this instanceof Tensor tensor && tensor.rowAxis() < 0 && !tensor.countsRows();
  }

  /** What holds of both. Null stands for a value that has not been made yet. */
  static Fact join(Fact a, Fact b) {
    if (a == null || b == null || a.equals(b)) {
      return a == null ? b : a;
    }
    if (a instanceof Items first && b instanceof Items second) {
      return new Items(join(first.item, second.item));
    }
    if (!(a instanceof Tensor first && b instanceof Tensor second)) {
      return MIXED;
    }
    try {
      return new Tensor(join(first.shape, second.shape), join(first.elements, second.elements));
    } catch (Unproven unlike) {
      return MIXED;
    }
  }

  private static List<Size> join(List<Size> a, List<Size> b) {
    if (a != null && b != null && a.size() == b.size()) {
      return IntStream.range(0, a.size()).mapToObj(k -> a.get(k).join(b.get(k))).toList();
    }
    require(a == null || a.stream().noneMatch(Size::hasRows));
    require(b == null || b.stream().noneMatch(Size::hasRows));
    return null;
  }
}
