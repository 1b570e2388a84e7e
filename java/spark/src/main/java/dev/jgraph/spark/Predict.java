package dev.jgraph.spark;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.UnaryNode;
import scala.Option;
import scala.collection.Seq;

/**
 * Internal: the node of a logical plan that adds a model's outputs to its child's rows. Since the
 * data stays in the query's own plan, so do its metrics, hints, ordering and hidden columns.
 */
@SuppressWarnings({"unchecked", "rawtypes", "overrides"})
public final class Predict extends LogicalPlan implements UnaryNode, CaseClass {
  final Scoring scoring;

  /** The columns for {@code scoring}'s inputs and outputs, in its order. */
  final Seq<Attribute> fed, fetched;

  private final LogicalPlan child;

  public Predict(Scoring scoring, Seq<Attribute> fed, Seq<Attribute> fetched, LogicalPlan child) {
    this.scoring = scoring;
    this.fed = fed;
    this.fetched = fetched;
    this.child = child;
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
  public Option<Object> maxRows() {
    return child.maxRows();
  }

  @Override
  public Option<Object> maxRowsPerPartition() {
    return child.maxRowsPerPartition();
  }

  @Override
  public LogicalPlan child() {
    return child;
  }

  @Override
  public scala.collection.immutable.List<LogicalPlan> children() {
    return Lists.toScala(List.of(child));
  }

  @Override
  public LogicalPlan withNewChildInternal(LogicalPlan other) {
    return new Predict(scoring, fed, fetched, other);
  }

  /** Overrides Spark's method on Scala 2.12. */
  public LogicalPlan withNewChildrenInternal(scala.collection.IndexedSeq<LogicalPlan> others) {
    return withNewChildInternal(others.head());
  }

  /** Overrides Spark's method on Scala 2.13. */
  public LogicalPlan withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<LogicalPlan> others) {
    return withNewChildInternal(others.head());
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
