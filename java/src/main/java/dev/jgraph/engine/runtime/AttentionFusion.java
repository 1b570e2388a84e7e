package dev.jgraph.engine.runtime;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.kernels.products.Attention;
import dev.jgraph.engine.kernels.products.Attention.Adjustment;
import dev.jgraph.engine.kernels.products.MatMul;
import dev.jgraph.engine.runtime.Block.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Joins a product, a softmax and a product into one {@link Attention}. Before the softmax there may
 * be a few of these, in any order:
 *
 * <ul>
 *   <li>a multiplication or a division by one number;
 *   <li>the addition of a mask;
 *   <li>a choice between the scores and one number.
 * </ul>
 *
 * <p>After it, one number may replace each NaN, as PyTorch does for queries that are wholly masked.
 */
final class AttentionFusion extends Fusion {
  private static final int MOST_ADJUSTMENTS = 4;

  AttentionFusion(List<Header.Value> values, int[] uses) {
    super(values, uses);
  }

  @Override
  Step fuse(Step last) {
    List<Step> weighing = isPlainProduct(last) ? weighing(last.operands[0]) : List.of();
    if (weighing.isEmpty()
        || ((MatMul) last.kernel).transposesA
        || values.get(last.results[0]).dtype != DType.FLOAT32) {
      return null;
    }
    List<Step> parts = new ArrayList<>();
    List<Adjustment> adjustments = new ArrayList<>();
    List<Integer> operands = new ArrayList<>();
    int scores = weighing.get(0).operands[0];
    if (!matchScores(scores, MOST_ADJUSTMENTS, parts, adjustments, operands)) {
      return null;
    }
    operands.add(2, last.operands[1]);
    boolean replacesNaN = weighing.size() > 1;
    if (replacesNaN) {
      operands.add(weighing.get(2).operands[2]);
    }
    parts.addAll(weighing);
    parts.add(last);
    Attention kernel =
        new Attention((MatMul) parts.get(0).kernel, adjustments, replacesNaN, (MatMul) last.kernel);
    int[] slots = new int[operands.size()];
    Arrays.setAll(slots, operands::get);
    return fused("attention", kernel, slots, parts);
  }

  /** The steps of {@code w = softmax(x)}, and of any {@code select(w == w, w, number)}; or none. */
  private List<Step> weighing(int slot) {
    Step choice = onlyFor(slot, "select", 3);
    if (choice == null) {
      Step softmax = onlyFor(slot, "softmax", 1);
      return softmax == null ? List.of() : List.of(softmax);
    }
    int weights = choice.operands[1];
    Step softmax = usedExactly(weights, 3), test = onlyFor(choice.operands[0], "equal", 2);
    boolean fits =
        softmax != null
            && is(softmax, "softmax", 1)
            && test != null
            && test.operands[0] == weights
            && test.operands[1] == weights
            && isOneNumber(choice.operands[2]);
    return fits ? List.of(softmax, test, choice) : List.of();
  }

  private static boolean isPlainProduct(Step step) {
    return step.kernel instanceof MatMul product && step.operands.length == 2 && !product.clamps();
  }

  /** If the slot holds adjusted scores, lists the steps that make them, from the product on. */
  private boolean matchScores(
      int slot, int most, List<Step> parts, List<Adjustment> adjustments, List<Integer> operands) {
    Step step = onlyFor(slot);
    if (step != null && isPlainProduct(step)) {
      parts.add(step);
      Collections.addAll(operands, step.operands[0], step.operands[1]);
      return true;
    }
    for (int k = 0; step != null && most > 0 && k < step.operands.length; k++) {
      Adjustment adjustment = adjustment(step, k);
      if (adjustment != null
          && matchScores(step.operands[k], most - 1, parts, adjustments, operands)) {
        parts.add(step);
        adjustments.add(adjustment);
        for (int other = 0; other < step.operands.length; other++) {
          if (other != k) {
            operands.add(step.operands[other]);
          }
        }
        return true;
      }
    }
    return false;
  }

  /** What the step does to its operand k, or null if attention cannot do it. */
  private Adjustment adjustment(Step step, int k) {
    int[] operands = step.operands;
    if (step.primitive.equals("select")) {
      boolean fits = operands.length == 3 && k > 0 && isOneNumber(operands[3 - k]);
      return !fits ? null : k == 1 ? Adjustment.KEEP_WHERE_TRUE : Adjustment.KEEP_WHERE_FALSE;
    }
    return switch (operands.length == 2 ? step.primitive : "") {
      case "multiply" -> isOneNumber(operands[1 - k]) ? Adjustment.MULTIPLY : null;
      case "divide" -> k == 0 && isOneNumber(operands[1]) ? Adjustment.DIVIDE : null;
      case "add" -> Adjustment.ADD;
      default -> null;
    };
  }

  private boolean isOneNumber(int slot) {
    int[] shape = values.get(slot).shape;
    return shape != null && Arrays.stream(shape).allMatch(size -> size == 1);
  }
}
