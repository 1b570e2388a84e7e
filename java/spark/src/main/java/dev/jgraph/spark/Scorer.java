package dev.jgraph.spark;

import dev.jgraph.Model;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;

/** The rows of one partition, each followed by its outputs. */
final class Scorer implements Iterator<InternalRow> {
  /**
   * A batch of large rows ends early, at about so many elements, or so many bytes of any column.
   */
  private static final int MOST_ELEMENTS = 1 << 20, MOST_BYTES = 1 << 25;

  private record Pending(InternalRow row, InternalRow outputs, FileBlock block) {}

  private final Scoring scoring;
  private final int[] ordinals;
  private final Iterator<InternalRow> rows;
  private final UnsafeProjection projection;
  private final JoinedRow joined = new JoinedRow();
  private final ArrayDeque<Pending> ready = new ArrayDeque<>();

  /** Null until a row needs it. */
  private Model model;

  /** The block that the source has reached, and the one that Spark is being shown. */
  private FileBlock reached = FileBlock.current(), shown = reached;

  /** Input k is the rows' column {@code ordinals[k]}. The schema is that of the result. */
  Scorer(Scoring scoring, int[] ordinals, StructType schema, Iterator<InternalRow> rows) {
    this.scoring = scoring;
    this.ordinals = ordinals;
    this.rows = rows;
    projection = UnsafeProjection.create(schema);
  }

  @Override
  public boolean hasNext() {
    if (ready.isEmpty()) {
      show(reached);
      scoreBatch();
      shown = reached = FileBlock.current();
    }
    return !ready.isEmpty();
  }

  @Override
  public InternalRow next() {
    hasNext();
    Pending next = ready.remove();
    show(next.block);
    return projection.apply(joined.apply(next.row, next.outputs));
  }

  private void show(FileBlock block) {
    if (block != shown) {
      block.restore();
      shown = block;
    }
  }

  /** Rows keep their order, though only those of the same shapes can run together. */
  private void scoreBatch() {
    Map<long[][], List<Pending>> groups =
        new TreeMap<>((a, b) -> Arrays.compare(a, b, Arrays::compare));
    long elements = 0, bytes = 0;
    while (ready.size() < scoring.batchSize()
        && elements < MOST_ELEMENTS
        && bytes < MOST_BYTES
        && rows.hasNext()) {
      // Spark writes the next row over this one.
      InternalRow row = rows.next().copy();
      reached = FileBlock.current(reached);
      Pending pending = new Pending(row, new GenericInternalRow(scoring.outputs().size()), reached);
      ready.add(pending);
      bytes += row instanceof UnsafeRow packed ? packed.getSizeInBytes() : 0;
      long[][] shapes = scoring.shapes(row, ordinals);
      if (shapes != null) {
        groups.computeIfAbsent(shapes, any -> new ArrayList<>()).add(pending);
        for (long[] shape : shapes) {
          elements += InputColumn.size(shape);
        }
      }
    }
    groups.forEach(this::score);
  }

  private void score(long[][] shapes, List<Pending> group) {
    if (model == null) {
      model = scoring.model().shared();
    }
    List<InternalRow> members = group.stream().map(Pending::row).toList();
    List<Object[]> results = scoring.score(model, members, ordinals, shapes);
    for (int k = 0; k < results.size(); k++) {
      Object[] values = results.get(k);
      for (int row = 0; row < values.length; row++) {
        group.get(row).outputs.update(k, values[row]);
      }
    }
  }
}
