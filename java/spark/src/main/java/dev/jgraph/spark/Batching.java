package dev.jgraph.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ConditionalExpression;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression$;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.optimizer.SimplifyExtractValueOps;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/**
 * Turns a {@link ModelCall} into a {@link Predict} below its node, which scores rows in batches.
 *
 * <p>That is done for a call in a projection, in a filter, or in the argument of an aggregate, if
 * Spark would make the call for every row. A call under a condition stays, since the condition may
 * keep out rows that the model cannot take.
 */
final class Batching extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // Spark turns such a subquery into a join later, which it can do only with its own nodes.
    if (plan instanceof Subquery subquery && subquery.correlated()) {
      return plan;
    }
    LogicalPlan batched = batched(plan);
    return batched == plan ? plan : SimplifyExtractValueOps.apply(batched);
  }

  private static LogicalPlan batched(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(Batching::batched);
    for (var call = firstCall(node); call.isPresent(); call = firstCall(node)) {
      node = withPredict(node, call.get());
    }
    // A filter passes on all the columns of its child, which now has more.
    boolean isWider = node instanceof Filter && node.output().size() != plan.output().size();
    return isWider ? new Project(Lists.toScala(columns(plan)), node) : node;
  }

  private static Optional<ApplyFunctionExpression> firstCall(LogicalPlan node) {
    Stream<Expression> evaluated = Stream.of();
    if (node instanceof Project) {
      evaluated = Lists.toJava(node.expressions()).stream();
    } else if (node instanceof Filter filter && filter.condition().deterministic()) {
      // PushDown then moves the other conditions below the model.
      evaluated = PushDown.conjuncts(filter.condition());
    } else if (node instanceof Aggregate) {
      evaluated = Lists.toJava(node.expressions()).stream().flatMap(Batching::aggregated);
    }
    return evaluated.flatMap(Batching::calls).findFirst();
  }

  /** The aggregate functions within an expression that see every row. */
  private static Stream<Expression> aggregated(Expression expression) {
    if (expression instanceof AggregateExpression aggregate) {
      return aggregate.filter().isEmpty() ? Stream.of(aggregate.aggregateFunction()) : Stream.of();
    }
    return Lists.toJava(expression.children()).stream().flatMap(Batching::aggregated);
  }

  /** The calls that evaluating an expression always makes, with the inner ones first. */
  private static Stream<ApplyFunctionExpression> calls(Expression expression) {
    Stream<ApplyFunctionExpression> inner = alwaysEvaluated(expression).flatMap(Batching::calls);
    return expression instanceof ApplyFunctionExpression call
            && call.function() instanceof ModelCall
        ? Stream.concat(inner, Stream.of(call))
        : inner;
  }

  private static Stream<Expression> alwaysEvaluated(Expression expression) {
    if (expression instanceof ConditionalExpression conditional) {
      return Lists.toJava(conditional.alwaysEvaluatedInputs()).stream();
    } else if (expression instanceof And || expression instanceof Or) {
      return Stream.of(expression.children().head());
    } else if (expression instanceof TryEval || expression instanceof LambdaFunction) {
      return Stream.of();
    }
    return Lists.toJava(expression.children()).stream();
  }

  /** The node, reading the call's result from a new child. */
  private static LogicalPlan withPredict(LogicalPlan node, ApplyFunctionExpression call) {
    ModelCall function = (ModelCall) call.function();
    LogicalPlan child = node.children().head();
    List<NamedExpression> columns = columns(child);
    List<Attribute> fed = new ArrayList<>();
    for (Expression argument : Lists.toJava(call.children())) {
      if (argument instanceof Attribute column) {
        fed.add(column);
      } else {
        Alias computed = alias(argument);
        columns.add(computed);
        fed.add(computed.toAttribute());
      }
    }
    if (columns.size() > child.output().size()) {
      child = new Project(Lists.toScala(columns), child);
    }
    List<Attribute> fetched =
        function.scoring.outputs().stream().map(each -> each.attribute(each.column())).toList();
    Expression result = function.givesStruct() ? struct(fetched) : fetched.get(0);
    Predict predict =
        new Predict(function.scoring, Lists.toScala(fed), Lists.toScala(fetched), child);
    boolean isPerRow = !(node instanceof Aggregate);
    return node.mapExpressions(expression -> replaced(expression, call, result, isPerRow))
        .mapChildren(any -> predict);
  }

  /**
   * Outside its aggregate functions, an Aggregate computes a value for each group, not each row.
   */
  private static Expression replaced(
      Expression expression, Expression call, Expression result, boolean isPerRow) {
    if (isPerRow && (expression == call || expression.semanticEquals(call))) {
      return result;
    }
    boolean childrenArePerRow = isPerRow || expression instanceof AggregateExpression;
    return expression.mapChildren(child -> replaced(child, call, result, childrenArePerRow));
  }

  private static List<NamedExpression> columns(LogicalPlan plan) {
    return new ArrayList<>(Lists.toJava(plan.output()));
  }

  private static Alias alias(Expression argument) {
    scala.collection.immutable.List<String> none = Lists.toScala(List.of());
    return new Alias(
        argument, "argument", NamedExpression$.MODULE$.newExprId(), none, Option.empty(), none);
  }

  private static Expression struct(List<Attribute> fields) {
    List<Expression> parts = new ArrayList<>();
    for (Attribute field : fields) {
      parts.add(new Literal(UTF8String.fromString(field.name()), DataTypes.StringType));
      parts.add(field);
    }
    return new CreateNamedStruct(Lists.toScala(parts));
  }
}
