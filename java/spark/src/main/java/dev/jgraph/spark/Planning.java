package dev.jgraph.spark;

import java.lang.reflect.InvocationTargetException;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoder;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.PlanLater;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.functions;

/** Puts a {@link Predict} into a Dataset's plan, and teaches its session to plan that node. */
final class Planning extends SparkStrategy {
  private static final Planning STRATEGY = new Planning();
  private static final List<Rule<LogicalPlan>> RULES = List.of(new Batching(), new PushDown());

  private Planning() {}

  static Dataset<Row> withPredictions(Dataset<?> data, Scoring scoring) {
    install(data.sparkSession().experimental());
    LogicalPlan child = data.select(functions.col("*")).queryExecution().analyzed();
    List<Attribute> fed =
        scoring.inputs().stream().map(input -> child.output().apply(input.position())).toList();
    List<Attribute> fetched =
        scoring.outputs().stream().map(output -> attribute(scoring, output)).toList();
    Dataset<Row> result =
        dataset(data, new Predict(scoring, Lists.toScala(fed), Lists.toScala(fetched), child));
    // In a self-join, Spark tells the two sides' new columns apart only if they are aliases.
    for (int k = 0; k < fetched.size(); k++) {
      result = result.withColumnRenamed(fetched.get(k).name(), scoring.outputs().get(k).column());
    }
    return result;
  }

  private static Attribute attribute(Scoring scoring, OutputColumn output) {
    String name =
        "jgraph_%d_%d".formatted(scoring.model().content().id(), scoring.outputs().indexOf(output));
    return output.attribute(name);
  }

  static synchronized void install(ExperimentalMethods session) {
    if (!session.extraStrategies().contains(STRATEGY)) {
      session.extraStrategies_$eq(
          Lists.joined(session.extraStrategies(), Lists.toScala(List.of(STRATEGY))));
    }
    if (!session.extraOptimizations().contains(RULES.get(0))) {
      session.extraOptimizations_$eq(
          Lists.joined(session.extraOptimizations(), Lists.toScala(RULES)));
    }
  }

  /** Spark 3.5 and 4 have the same constructor, but in classes of different names. */
  @SuppressWarnings("unchecked")
  private static Dataset<Row> dataset(Dataset<?> like, LogicalPlan plan) {
    try {
      Class<?> session = like.getClass().getMethod("sparkSession").getReturnType();
      return (Dataset<Row>)
          like.getClass()
              .getConstructor(session, LogicalPlan.class, Encoder.class)
              .newInstance(like.sparkSession(), plan, Encoders.row(plan.schema()));
    } catch (InvocationTargetException failure) {
      throw new IllegalStateException("Spark rejected the plan: " + failure.getCause(), failure);
    } catch (ReflectiveOperationException failure) {
      throw new UnsupportedOperationException("jgraph needs classic Spark 3.5 or 4.", failure);
    }
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof Predict node) {
      SparkPlan child = new PlanLater(node.child());
      return Lists.toScala(List.of(new PredictExec(node.scoring, node.fed, node.fetched, child)));
    }
    return Lists.toScala(List.of());
  }
}
