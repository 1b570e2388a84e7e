package dev.jgraph.engine.kernels.trees;

import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import java.util.Arrays;

/**
 * The operands that describe the trees, verified: each index is in range, and each walk ends. The
 * primitive's declaration in Python tells what they mean.
 */
final class TreeTables {
  static final int OPERANDS = 9;

  final int[] roots;
  final int[] features;
  final double[] thresholds;
  final int[] children;
  final byte[] missingLeft;
  final int[] categoryBounds;
  final double[] categories;
  final int[] leafColumns;
  final NdArray leafValues;

  TreeTables(Object[] operands, int columns) {
    require(operands.length == OPERANDS, "The trees have the wrong number of parts.");
    leafValues = (NdArray) operands[8];
    DType real = leafValues.dtype;
    require(real == DType.FLOAT32 || real == DType.FLOAT64, "Trees take float32 or float64.");
    leafValues.requireRank("the values of the trees' leaves", 2, 2);
    int splits = ((NdArray) operands[1]).size;
    roots = (int[]) part(operands[0], DType.INT32, ((NdArray) operands[0]).size).data;
    features = (int[]) part(operands[1], DType.INT32, splits).data;
    thresholds = numbers(part(operands[2], real, splits));
    children = (int[]) part(operands[3], DType.INT32, splits, 2).data;
    missingLeft = part(operands[4], DType.BOOL, splits).bytes();
    categoryBounds = (int[]) part(operands[5], DType.INT32, splits + 1).data;
    categories = numbers(part(operands[6], real, ((NdArray) operands[6]).size));
    leafColumns = (int[]) part(operands[7], DType.INT32, leafValues.dim(0)).data;
    verifySplits();
    for (int column : leafColumns) {
      require(
          column >= 0 && column <= columns - leafValues.dim(1),
          "A leaf of a tree lies outside the scores.");
    }
  }

  boolean isCategorical(int split) {
    return categoryBounds[split] < categoryBounds[split + 1];
  }

  private static NdArray part(Object operand, DType dtype, int... shape) {
    NdArray part = (NdArray) operand;
    require(
        part.dtype == dtype && Arrays.equals(part.shape, shape),
        "A part of the trees has the wrong type or shape.");
    return part;
  }

  /** A copy with no negative zero, which sorting and searching would tell from zero. */
  private static double[] numbers(NdArray part) {
    double[] numbers = part.toDoubles().clone();
    for (int k = 0; k < numbers.length; k++) {
      require(!Double.isNaN(numbers[k]), "A tree compares with NaN.");
      numbers[k] += 0.0;
    }
    return numbers;
  }

  private void verifySplits() {
    for (int root : roots) {
      verifyLink(-1, root);
    }
    boolean isDivided = categoryBounds[0] == 0;
    for (int split = 0; split < features.length; split++) {
      verifyLink(split, children[2 * split]);
      verifyLink(split, children[2 * split + 1]);
      require(features[split] >= 0, "A tree splits on a negative feature.");
      isDivided &= categoryBounds[split] <= categoryBounds[split + 1];
    }
    require(
        isDivided && categoryBounds[features.length] == categories.length,
        "The bounds of the trees' categories are out of order.");
  }

  private void verifyLink(int from, int link) {
    require(
        link >= -leafColumns.length && link < features.length,
        "A tree links to a node that it does not have.");
    require(link < 0 || link > from, "A split of a tree links to an earlier one.");
  }
}
