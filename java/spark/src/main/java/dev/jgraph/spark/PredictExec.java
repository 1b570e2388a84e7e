package dev.jgraph.spark;

import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import scala.collection.Seq;

/** Internal: the node of a physical plan that carries out a {@link Predict}. */
@SuppressWarnings({"unchecked", "rawtypes", "serial", "overrides"})
public final class PredictExec extends SparkPlan implements CaseClass {
  private final Scoring scoring;
  private final Seq<Attribute> fed, fetched;
  private final SparkPlan child;

  public PredictExec(Scoring scoring, Seq<Attribute> fed, Seq<Attribute> fetched, SparkPlan child) {
    this.scoring = scoring;
    this.fed = fed;
    this.fetched = fetched;
    this.child = child;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    List<ExprId> columns = Lists.toJava(child.output()).stream().map(Attribute::exprId).toList();
    int[] ordinals =
        Lists.toJava(fed).stream().map(Attribute::exprId).mapToInt(columns::indexOf).toArray();
    // The function uses only locals, so that a task does not carry the plan.
    Scoring task = scoring;
    StructType schema = schema();
    return child
        .execute()
        .toJavaRDD()
        .<InternalRow>mapPartitions(rows -> new Scorer(task, ordinals, schema, rows))
        .rdd();
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return Lists.joined(child.output(), fetched);
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply((Seq) fetched);
  }

  @Override
  public Partitioning outputPartitioning() {
    return child.outputPartitioning();
  }

  @Override
  public scala.collection.immutable.List<SortOrder> outputOrdering() {
    return child.outputOrdering().toList();
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> children() {
    return Lists.toScala(List.of(child));
  }

  /** Overrides Spark's method on Scala 2.12. */
  public SparkPlan withNewChildrenInternal(scala.collection.IndexedSeq<SparkPlan> others) {
    return new PredictExec(scoring, fed, fetched, others.head());
  }

  /** Overrides Spark's method on Scala 2.13. */
  public SparkPlan withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<SparkPlan> others) {
    return new PredictExec(scoring, fed, fetched, others.head());
  }

  @Override
  public List<Object> elements() {
    return List.of(scoring, fed, fetched, child);
  }

  @Override
  public boolean equals(Object other) {
    return hasSameElements(other);
  }
}
