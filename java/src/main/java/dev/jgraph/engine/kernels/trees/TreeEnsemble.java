package dev.jgraph.engine.kernels.trees;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.trees.Scores.Combiner;
import java.util.Arrays;

/** Scores rows with decision trees. Threads divide the rows, so they do not change a sum. */
public final class TreeEnsemble implements Kernel {
  /** A step down a tree takes as long as so many operations of a matrix product. */
  private static final int STEP_COST = 64;

  private final int columns;
  private final Combiner combiner;

  /** Null unless the trees are constants. */
  private final Forest loaded;

  private TreeEnsemble(int columns, Combiner combiner, Forest loaded) {
    this.columns = columns;
    this.combiner = combiner;
    this.loaded = loaded;
  }

  public static Kernel create(String name, Attributes attributes) {
    if (!name.equals("tree_ensemble")) {
      return null;
    }
    Combiner combiner =
        switch (attributes.text("combine")) {
          case "add" -> Combiner.ADD;
          case "minimum" -> Combiner.MINIMUM;
          case "maximum" -> Combiner.MAXIMUM;
          default -> throw EngineException.damaged("trees are combined in an unknown way");
        };
    long columns = attributes.integer("columns");
    require(columns >= 0, "Trees cannot give a negative number of scores.");
    return new TreeEnsemble(Shapes.checked(columns), combiner, null);
  }

  @Override
  public Kernel withConstants(Object[] operands) {
    require(operands.length > 0, "The trees have no rows to score.");
    Object[] parts = Arrays.copyOfRange(operands, 1, operands.length);
    return Arrays.asList(parts).contains(null)
        ? this
        : new TreeEnsemble(columns, combiner, new Forest(new TreeTables(parts, columns)));
  }

  @Override
  public boolean borrowsOperands() {
    return loaded != null;
  }

  @Override
  public NdArray run(Call call) {
    NdArray x = call.tensor(0).requireRank("the rows of features", 2, 2);
    Forest forest = loaded != null ? loaded : forestOf(call);
    require(x.dtype == forest.leafValues.dtype, "The trees and the rows must be of one type.");
    if (x.shape[1] < forest.bins.neededFeatures()) {
      throw invalid(
          "The trees need %s features, but a row has %s.",
          forest.bins.neededFeatures(), x.shape[1]);
    }
    NdArray result = call.result(0, x.dtype, new int[] {x.shape[0], columns});
    if (result.size > 0) {
      Scores scores = new Scores(result, forest, combiner);
      call.workers()
          .forPollingRange(
              x.shape[0],
              STEP_COST * Math.min(forest.rowCost(), Integer.MAX_VALUE),
              (worker, from, to) -> forest.score(x, from, to, scores));
    }
    return result;
  }

  private Forest forestOf(Call call) {
    Object[] parts = new Object[call.count() - 1];
    Arrays.setAll(parts, k -> call.tensor(k + 1));
    return new Forest(new TreeTables(parts, columns));
  }
}
