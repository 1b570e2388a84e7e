package dev.jgraph.engine.kernels.media;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;

/**
 * Greedy selection from boxes [groups, n, 4] by scores [groups, rows, n]. A box is dropped if it
 * overlaps a chosen one too much; but with a positive sigma, its score decays instead.
 */
record BoxSelection(NdArray boxes, NdArray scores, float mostOverlap, float least, float sigma) {
  /** Each candidate meets every chosen box, so past this many the selection may take long. */
  private static final int MANY_BOXES = 1000;

  /** A box that has been compared with the first {@code met} of the chosen ones. */
  private record Candidate(int box, float score, int met) implements Comparable<Candidate> {
    @Override
    public int compareTo(Candidate other) {
      return score == other.score ? Integer.compare(box, other.box) : score > other.score ? -1 : 1;
    }
  }

  private record Box(float top, float left, float bottom, float right) {
    static Box at(float[] corners, int index) {
      int at = 4 * index;
      return new Box(
          Math.min(corners[at], corners[at + 2]),
          Math.min(corners[at + 1], corners[at + 3]),
          Math.max(corners[at], corners[at + 2]),
          Math.max(corners[at + 1], corners[at + 3]));
    }

    float area() {
      return (bottom - top) * (right - left);
    }

    /** Intersection over union, which is zero for a box without area. */
    float overlap(Box other) {
      float height = Math.min(bottom, other.bottom) - Math.max(top, other.top);
      float width = Math.min(right, other.right) - Math.max(left, other.left);
      float common = Math.max(height, 0) * Math.max(width, 0);
      return common > 0 ? common / (area() + other.area() - common) : 0;
    }
  }

  /** Writes the choices for one row of scores to that row of the results. */
  void select(int row, int limit, long[] indices, float[] kept) {
    int firstBox = row / scores.dim(1) * scores.dim(2);
    PriorityQueue<Candidate> waiting = candidates(row);
    List<Box> chosen = new ArrayList<>();
    while (chosen.size() < limit && !waiting.isEmpty()) {
      if (chosen.size() > MANY_BOXES) {
        Workers.poll();
      }
      Candidate best = waiting.poll();
      Box box = Box.at(boxes.floats(), firstBox + best.box);
      float score = remainingScore(best, box, chosen);
      if (score == best.score) {
        indices[row * limit + chosen.size()] = best.box;
        kept[row * limit + chosen.size()] = score;
        chosen.add(box);
      } else if (score > least) {
        waiting.add(new Candidate(best.box, score, chosen.size()));
      }
    }
  }

  private PriorityQueue<Candidate> candidates(int row) {
    int count = scores.dim(2);
    float[] values = scores.floats();
    List<Candidate> candidates = new ArrayList<>();
    for (int box = 0; box < count; box++) {
      if (values[row * count + box] > least) {
        candidates.add(new Candidate(box, values[row * count + box], 0));
      }
    }
    return new PriorityQueue<>(candidates);
  }

  /** The score after meeting the boxes chosen since the candidate's last turn, latest first. */
  private float remainingScore(Candidate candidate, Box box, List<Box> chosen) {
    DType dtype = scores.dtype;
    float score = candidate.score;
    for (int k = chosen.size() - 1; k >= candidate.met && score > least; k--) {
      float overlap = box.overlap(chosen.get(k));
      if (sigma > 0) {
        score =
            dtype.round(score * dtype.round((float) Math.exp(-0.5f / sigma * overlap * overlap)));
      } else if (overlap > mostOverlap) {
        return Float.NEGATIVE_INFINITY;
      }
    }
    return score;
  }
}
