package dev.jgraph.engine.kernels.trees;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;
import java.util.Arrays;

/**
 * Trees laid out for walking without branches. A step waits for two loads in a row, so a group of
 * trees goes down a level at a time, to fill that time. It never changes, so threads share it.
 *
 * <p>A node is one long. From the lowest bit, it has the place of its left child, two flags, a slot
 * of the binned row, and the greatest bin that goes left. Bins are shifted as far as that field, so
 * the sign of a node minus a bin tells the side. The children of split k are at 2k and 2k + 1. The
 * leaves follow, and each goes left to itself, so that a tree can wait for the rest of its group.
 *
 * <p>The nodes and a binned row have a power of two as their length. So the mask that takes an
 * index from a node also spares the check of its bounds.
 */
final class Forest {
  private static final int GROUP = 64;

  /** So many bins of a block of rows stay in the nearest cache, beside the trees being walked. */
  private static final int BLOCK_BINS = 2500;

  /** A few milliseconds of steps. */
  private static final int STEPS_PER_POLL = 1 << 21;

  final FeatureBins bins;
  final int[] leafColumns;
  final NdArray leafValues;

  private final long[] nodes;
  private final long[] roots;
  private final int firstLeaf;
  private final int slotShift, binShift;
  private final long leafFlag, categoricalFlag;

  /** For each categorical split, the bins that go left, in order. */
  private final int[][] sets;

  /** The most steps and additions that one tree takes for a row. */
  private final long treeCost;

  Forest(TreeTables tables) {
    bins = new FeatureBins(tables);
    leafValues = tables.leafValues;
    leafColumns = tables.leafColumns;
    firstLeaf = tables.children.length;
    long count = (long) firstLeaf + leafColumns.length;
    int placeBits = bitsOf(count);
    leafFlag = 1L << placeBits;
    categoricalFlag = 2 * leafFlag;
    slotShift = placeBits + 2;
    binShift = slotShift + bitsOf(bins.slots());
    if (binShift + bitsOf(bins.lastBin()) >= Long.SIZE) {
      throw new EngineException(
          EngineException.RESOURCE_EXHAUSTED,
          "The trees have too many nodes, features and thresholds. Use fewer or smaller trees.");
    }
    nodes = new long[Budget.admit(1L << placeBits, Long.BYTES)];
    for (int k = 0; k < count; k++) {
      nodes[k] = node(tables, k < firstLeaf ? tables.children[k] : ~(k - firstLeaf));
    }
    sets = new int[tables.categories.length == 0 ? 0 : tables.features.length][];
    for (int split = 0; split < sets.length; split++) {
      sets[split] = tables.isCategorical(split) ? setOf(tables, split) : null;
    }
    roots = new long[tables.roots.length];
    for (int tree = 0; tree < roots.length; tree++) {
      roots[tree] = node(tables, tables.roots[tree]);
    }
    treeCost = 1L + greatestDepth(tables.children) + leafValues.shape[1];
  }

  private static int bitsOf(long number) {
    return Long.SIZE - Long.numberOfLeadingZeros(number);
  }

  private long node(TreeTables tables, int link) {
    if (link < 0) {
      return packed(leafFlag, firstLeaf + ~link, 0, bins.lastBin());
    }
    int feature = tables.features[link];
    if (tables.isCategorical(link)) {
      return packed(categoricalFlag, 2 * link, bins.categoricalSlot(feature), 0);
    }
    int slot = bins.orderedSlot(feature, tables.missingLeft[link] != 0);
    return packed(0, 2 * link, slot, bins.binOf(feature, tables.thresholds[link]));
  }

  private long packed(long flags, long place, long slot, long bin) {
    return flags | place | slot << slotShift | bin << binShift;
  }

  private int[] setOf(TreeTables tables, int split) {
    int first = tables.categoryBounds[split], count = tables.categoryBounds[split + 1] - first;
    int[] set = new int[tables.missingLeft[split] != 0 ? count + 1 : count];
    Arrays.fill(set, FeatureBins.MISSING);
    for (int k = 0; k < count; k++) {
      set[k] = bins.binOf(tables.features[split], tables.categories[first + k]);
    }
    Arrays.sort(set);
    return set;
  }

  private static int greatestDepth(int[] children) {
    int[] depths = new int[children.length / 2];
    int greatest = 0;
    for (int k = children.length - 1; k >= 0; k--) {
      int depth = 1 + (children[k] < 0 ? 0 : depths[children[k]]);
      depths[k / 2] = Math.max(depths[k / 2], depth);
      greatest = Math.max(greatest, depth);
    }
    return greatest;
  }

  /** About how many steps a row takes. */
  long rowCost() {
    return roots.length * treeCost + bins.slots();
  }

  /** Combines the leaves that those rows reach into their scores, in the order of the trees. */
  void score(NdArray x, int from, int to, Scores scores) {
    int slots = 1 << binShift - slotShift;
    long[][] binned = new long[Math.min(Math.max(BLOCK_BINS / slots, 1), to - from)][];
    for (int row = 0; row < binned.length; row++) {
      binned[row] = new long[slots];
    }
    long[] reached = new long[GROUP];
    long unpolled = 0;
    for (int first = from, rows; first < to; first += rows) {
      rows = Math.min(binned.length, to - first);
      for (int row = 0; row < rows; row++) {
        bins.binRow(x, first + row, binned[row], binShift);
      }
      for (int tree = 0, count; tree < roots.length; tree += count) {
        count = Math.min(GROUP, roots.length - tree);
        for (int row = 0; row < rows; row++) {
          System.arraycopy(roots, tree, reached, 0, count);
          for (boolean isDone = false; !isDone; ) {
            isDone = descend(reached, count, binned[row]);
          }
          for (int k = 0; k < count; k++) {
            reached[k] = (reached[k] & nodes.length - 1) - firstLeaf;
          }
          scores.combine(first + row, reached, count);
        }
        unpolled += treeCost * count * rows;
        if (unpolled > STEPS_PER_POLL) {
          unpolled = 0;
          Workers.poll();
        }
      }
    }
  }

  /** Replaces each node by its child for this row, and returns whether all are now leaves. */
  private boolean descend(long[] reached, int count, long[] binned) {
    long[] nodes = this.nodes;
    long flags = leafFlag;
    for (int k = 0; k < count; k++) {
      long node = reached[k], bin = binned[(int) (node >>> slotShift) & binned.length - 1];
      long side = sets.length == 0 || (node & categoricalFlag) == 0 ? node - bin : find(node, bin);
      flags &= reached[k] = nodes[(int) (node + (side >>> 63)) & nodes.length - 1];
    }
    return flags != 0;
  }

  /** Negative unless the set of a categorical split has the bin. */
  private int find(long node, long bin) {
    return Arrays.binarySearch(sets[((int) node & nodes.length - 1) / 2], (int) bin);
  }
}
