package dev.jgraph.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.optimizer.ColumnPruning;
import org.apache.spark.sql.catalyst.optimizer.PushDownPredicates;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.DataTypes;

/**
 * Does for {@link Predict} what Spark's optimizer does for a new column: later filters and limits
 * move below it, and an output that nothing uses is not computed.
 */
final class PushDown extends Rule<LogicalPlan> {
  private static final int NO_LIMIT = Integer.MAX_VALUE;

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan pushed = pushed(plan, plan.outputSet(), NO_LIMIT);
    return pushed.fastEquals(plan) ? plan : ColumnPruning.apply(PushDownPredicates.apply(pushed));
  }

  /** The plan, given that only these columns and so many rows of each partition are used. */
  private static LogicalPlan pushed(LogicalPlan plan, AttributeSet used, int limit) {
    if (plan instanceof Predict node) {
      return narrowed(node, used, limit);
    } else if (plan instanceof Filter filter) {
      AttributeSet needed = used.$plus$plus(filter.references());
      return filteredEarly(filter).mapChildren(child -> pushed(child, needed, NO_LIMIT));
    } else if (plan instanceof Project) {
      return plan.mapChildren(child -> pushed(child, plan.references(), limit));
    } else if (plan instanceof Aggregate) {
      return plan.mapChildren(child -> pushed(child, plan.references(), NO_LIMIT));
    } else if (plan instanceof LocalLimit node
        && node.limitExpr() instanceof Literal literal
        && literal.value() instanceof Integer count) {
      return plan.mapChildren(child -> pushed(child, used, Math.min(count, limit)));
    }
    return plan.mapChildren(child -> pushed(child, child.outputSet(), NO_LIMIT));
  }

  private static LogicalPlan narrowed(Predict node, AttributeSet used, int limit) {
    List<OutputColumn> outputs = new ArrayList<>();
    List<Attribute> fetched = new ArrayList<>();
    Scoring all = node.scoring;
    for (int k = 0; k < node.fetched.size(); k++) {
      if (used.contains(node.fetched.apply(k))) {
        outputs.add(all.outputs().get(k));
        fetched.add(node.fetched.apply(k));
      }
    }
    if (outputs.isEmpty()) {
      return pushed(node.child(), used, limit);
    }
    LogicalPlan child = pushed(node.child(), used.$plus$plus(node.references()), limit);
    if (limit != NO_LIMIT && !child.maxRowsPerPartition().exists(most -> (Long) most <= limit)) {
      child = new LocalLimit(new Literal(limit, DataTypes.IntegerType), child);
    }
    Scoring scoring = new Scoring(all.model(), all.inputs(), outputs, all.batchSize());
    return new Predict(scoring, node.fed, Lists.toScala(fetched), child);
  }

  /** The conditions that need no output are tested before the model runs. */
  private static LogicalPlan filteredEarly(Filter filter) {
    if (!(filter.child() instanceof Predict node) || !filter.condition().deterministic()) {
      return filter;
    }
    AttributeSet known = node.child().outputSet();
    Map<Boolean, List<Expression>> isEarly =
        conjuncts(filter.condition())
            .collect(Collectors.partitioningBy(part -> part.references().subsetOf(known)));
    LogicalPlan scored = node.withNewChildInternal(filtered(node.child(), isEarly.get(true)));
    return isEarly.get(true).isEmpty() ? filter : filtered(scored, isEarly.get(false));
  }

  static Stream<Expression> conjuncts(Expression condition) {
    return condition instanceof And both
        ? Stream.concat(conjuncts(both.left()), conjuncts(both.right()))
        : Stream.of(condition);
  }

  private static LogicalPlan filtered(LogicalPlan plan, List<Expression> conditions) {
    return conditions.stream()
        .reduce(And::new)
        .<LogicalPlan>map(condition -> new Filter(condition, plan))
        .orElse(plan);
  }
}
