package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Allocator;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.shaping.ShapingKernels;

/**
 * Where a sliding window lies in the padded form of a tensor shaped [batch, spatial..., channels].
 */
final class Sweep {
  /** {@code padding} has the amounts before and after each spatial axis, or is empty for SAME. */
  record Geometry(int[] strides, int[] dilations, int[] padding) {
    static Geometry of(Attributes attributes) {
      return new Geometry(
          attributes.ints("strides"), attributes.ints("dilations"), attributes.ints("padding"));
    }
  }

  /** The batch size, then the number of window positions along each spatial axis. */
  final int[] positions;

  final int[] shape;
  final int[] paddedShape;
  final int[] window;
  final Geometry geometry;
  private final int[] amounts;

  Sweep(int[] shape, int[] window, Geometry geometry) {
    int rank = geometry.strides.length + 2;
    if (shape.length != rank || window.length != rank - 2) {
      throw invalid("The rank of the input must be %s, but its shape is %s.", rank, shape);
    }
    this.shape = shape;
    this.window = window;
    this.geometry = geometry;
    positions = new int[rank - 1];
    positions[0] = shape[0];
    paddedShape = shape.clone();
    amounts = new int[2 * rank];
    for (int k = 0; k < window.length; k++) {
      measure(k, shape[k + 1]);
    }
  }

  private void measure(int k, long size) {
    long stride = geometry.strides[k];
    require(
        stride > 0 && geometry.dilations[k] > 0 && window[k] > 0,
        "Window sizes, strides and dilations must be positive.");
    long span = (window[k] - 1L) * geometry.dilations[k] + 1;
    long steps, before, after;
    if (geometry.padding.length == 0) {
      steps = (size + stride - 1) / stride;
      long total = Math.max((steps - 1) * stride + span - size, 0);
      before = total / 2;
      after = total - before;
    } else {
      before = geometry.padding[2 * k];
      after = geometry.padding[2 * k + 1];
      require(before >= 0 && after >= 0, "Padding cannot be negative.");
      long room = size + before + after - span + stride;
      if (room <= -stride) {
        throw invalid("A window of size %s does not fit in an axis of size %s.", span, size);
      }
      steps = Math.max(room, 0) / stride;
    }
    paddedShape[k + 1] = Shapes.checked(before + size + after);
    positions[k + 1] = (int) steps;
    amounts[2 * k + 2] = (int) before;
    amounts[2 * k + 3] = (int) after;
  }

  /** A null fill is zero. */
  NdArray padded(NdArray x, NdArray fill) {
    return padded(x, fill, Allocator.FRESH);
  }

  NdArray padded(NdArray x, NdArray fill, Allocator allocator) {
    return ShapingKernels.pad(x, amounts, fill, allocator);
  }

  /** The padding before a spatial axis. */
  int before(int axis) {
    return amounts[2 * axis + 2];
  }

  /** The inverse of {@link #padded}, into a tensor that is being made. */
  NdArray interior(NdArray padded, NdArray result) {
    int[] strides = Shapes.strides(paddedShape);
    int start = 0;
    for (int k = 0; k < result.rank(); k++) {
      start += amounts[2 * k] * strides[k];
    }
    return Strided.read(padded, start, strides, result);
  }

  /** Where each window starts in the padded tensor. */
  int[] corners() {
    int[] steps = Shapes.strides(paddedShape);
    for (int k = 0; k < window.length; k++) {
      steps[k + 1] *= geometry.strides[k];
    }
    return Strided.positions(positions, steps);
  }

  /** How far each of the first {@code depth} channels of each tap is from its window's start. */
  int[] offsets(int depth) {
    return Strided.positions(Shapes.concat(window, depth), Shapes.concat(tapSteps(), 1));
  }

  /** How many of those offsets are consecutive: more than a tap's, if taps lie side by side. */
  int run(int depth) {
    int last = window.length - 1;
    boolean areJoined = depth == shape[last + 2] && geometry.dilations[last] == 1;
    return areJoined ? window[last] * depth : depth;
  }

  /** How far each place in a window is from its start. */
  int[] taps() {
    return Strided.positions(window, tapSteps());
  }

  private int[] tapSteps() {
    int[] strides = Shapes.strides(paddedShape);
    int[] steps = new int[window.length];
    for (int k = 0; k < window.length; k++) {
      steps[k] = strides[k + 1] * geometry.dilations[k];
    }
    return steps;
  }
}
