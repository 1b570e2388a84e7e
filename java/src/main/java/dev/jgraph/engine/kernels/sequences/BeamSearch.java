package dev.jgraph.engine.kernels.sequences;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Kernel;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;

/**
 * The beam search of connectionist temporal classification, for one sequence. It prunes in the
 * order that TensorFlow does. All probabilities are logarithms.
 */
public final class BeamSearch {
  private static final double NEVER = Double.NEGATIVE_INFINITY;

  /** A sequence of labels, as a node of the tree of all those that were in the beam. */
  private static final class Prefix implements Comparable<Prefix> {
    final Prefix parent;
    final int label;
    final int length;
    final Map<Integer, Prefix> children = new HashMap<>();

    /** Of the alignments that end in a blank, of those that end in the label, and of both. */
    double inBlank = NEVER, inLabel = NEVER, total = NEVER;

    /** The same before the present step. */
    double oldInBlank = NEVER, oldTotal = NEVER;

    /** When it last joined the beam. Of two that are equally likely, the earlier ranks higher. */
    long arrival;

    boolean isInBeam;

    Prefix(Prefix parent, int label) {
      this.parent = parent;
      this.label = label;
      length = parent == null ? 0 : parent.length + 1;
    }

    /** Of the alignments that the label would extend. A repeat needs a blank between. */
    double before(int next) {
      return next == label ? oldInBlank : oldTotal;
    }

    @Override
    public int compareTo(Prefix other) {
      return total == other.total
          ? Long.compare(other.arrival, arrival)
          : Double.compare(total, other.total);
    }
  }

  private final PriorityQueue<Prefix> beam = new PriorityQueue<>();
  private final long width;
  private long arrivals;
  private long nodes;

  private BeamSearch(long width) {
    this.width = width;
    Prefix root = new Prefix(null, -1);
    root.inBlank = root.total = 0;
    add(root);
  }

  public static Kernel create(String name, Attributes attributes) {
    if (!name.equals("ctc_beam_search")) {
      return null;
    }
    long width = attributes.integer("width"), paths = attributes.integer("paths");
    require(
        paths >= 1 && paths <= width, "The number of paths must be from 1 to the beam's width.");
    return call -> decode(call.tensor(0), call.tensor(1), width, Shapes.checked(paths));
  }

  private static Object[] decode(NdArray scores, NdArray lengths, long width, int paths) {
    require(
        scores.dtype == DType.FLOAT64 && lengths.dtype == DType.INT64,
        "A beam search takes float64 scores and int64 lengths.");
    scores.requireRank("the scores", 3, 3);
    lengths.requireRank("the lengths", 1, 1);
    int batch = scores.dim(0), steps = scores.dim(1), classes = scores.dim(2);
    require(lengths.size == batch, "Each sequence must have one length.");
    require(classes > 0, "There must be at least one class, the blank.");
    NdArray labels = NdArray.zeros(DType.INT64, batch, paths, steps);
    NdArray totals = NdArray.zeros(DType.FLOAT64, batch, paths);
    Arrays.fill((long[]) labels.data, -1);
    for (int row = 0; row < batch; row++) {
      long length = lengths.longAt(row);
      require(length >= 0 && length <= steps, "A length must be from 0 to the number of steps.");
      BeamSearch search = new BeamSearch(width);
      for (int step = 0; step < length; step++) {
        int start = (row * steps + step) * classes;
        search.advance(Arrays.copyOfRange((double[]) scores.data, start, start + classes));
      }
      Prefix[] best = search.ranked();
      if (best.length < paths) {
        throw invalid("Sequence %s has only %s paths. Ask for fewer.", row, best.length);
      }
      for (int k = 0, path = row * paths; k < paths; k++, path++) {
        ((double[]) totals.data)[path] = best[k].total;
        for (Prefix node = best[k]; node.parent != null; node = node.parent) {
          ((long[]) labels.data)[path * steps + node.length - 1] = node.label;
        }
      }
    }
    return new Object[] {labels, totals};
  }

  private Prefix[] ranked() {
    Prefix[] prefixes = beam.toArray(new Prefix[0]);
    Arrays.sort(prefixes, Collections.reverseOrder());
    return prefixes;
  }

  private void advance(double[] scores) {
    for (double score : scores) {
      require(score <= 0, "The logits must give probabilities, but hold NaN or infinity.");
    }
    Prefix[] previous = ranked();
    beam.clear();
    for (Prefix prefix : previous) {
      prefix.oldInBlank = prefix.inBlank;
      prefix.oldTotal = prefix.total;
    }
    for (Prefix prefix : previous) {
      if (prefix.parent != null) {
        double entering = prefix.parent.isInBeam ? prefix.parent.before(prefix.label) : NEVER;
        prefix.inLabel = logAdd(prefix.inLabel, entering) + scores[prefix.label];
      }
      prefix.inBlank = prefix.oldTotal + scores[scores.length - 1];
      prefix.total = logAdd(prefix.inBlank, prefix.inLabel);
      add(prefix);
    }
    for (Prefix prefix : previous) {
      Workers.poll();
      if (prefix.oldTotal > floor()) {
        extend(prefix, scores);
        Budget.admitItems(Shapes.checked(nodes));
      }
    }
  }

  private void extend(Prefix prefix, double[] scores) {
    // A child that has left the beam in this step, and cannot return, is not extended in its turn.
    boolean hadChildren = !prefix.children.isEmpty();
    for (int label = 0; label < scores.length - 1; label++) {
      double total = prefix.before(label) + scores[label];
      Prefix child = hadChildren ? prefix.children.get(label) : null;
      if (child != null && child.isInBeam) {
        continue;
      }
      if (total > floor()) {
        if (child == null) {
          child = new Prefix(prefix, label);
          prefix.children.put(label, child);
          nodes++;
        }
        child.inBlank = NEVER;
        child.inLabel = child.total = total;
        add(child);
      } else if (child != null) {
        child.oldTotal = NEVER;
      }
    }
  }

  /** What a prefix must beat to join the beam. */
  private double floor() {
    return beam.size() < width ? NEVER : beam.element().total;
  }

  private void add(Prefix prefix) {
    if (beam.size() == width) {
      Prefix worst = beam.remove();
      worst.isInBeam = false;
      // Most prefixes leave in the step that made them, and nothing refers to those.
      if (worst.parent != null && worst.oldTotal == NEVER && worst.children.isEmpty()) {
        worst.parent.children.remove(worst.label);
        nodes--;
      }
    }
    prefix.isInBeam = true;
    prefix.arrival = arrivals++;
    beam.add(prefix);
  }

  private static double logAdd(double a, double b) {
    double high = Math.max(a, b), low = Math.min(a, b);
    return low == NEVER ? high : high + Math.log1p(Math.exp(low - high));
  }
}
