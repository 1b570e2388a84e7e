package dev.jgraph.engine.kernels.trees;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;
import java.util.Arrays;

/**
 * Trees laid out for walking without branches. A step waits for two loads in a row, so four trees
 * are walked at once, to fill that time. It never changes, so threads share it.
 *
 * <p>A node is one long. From the lowest bit, it has two flags, the place of its left child, a slot
 * of the binned row, and the greatest bin that goes left. Bins are shifted as far as that field, so
 * the sign of a node minus a bin tells the side. The children of split k are at 2k and 2k + 1. The
 * leaves follow, and each goes left to itself, so that a tree can wait for the other three.
 */
final class Forest {
  private static final int LEAF = 1, CATEGORICAL = 2, FLAG_BITS = 2;
  private static final int LANES = 4;

  /** So many bins of a block of rows stay in the nearest cache, beside the trees being walked. */
  private static final int BLOCK_BINS = 2500;

  /** A few milliseconds of steps. */
  private static final int STEPS_PER_POLL = 1 << 21;

  final FeatureBins bins;
  final NdArray leafValues;

  private final long[] nodes;
  private final int[] leafColumns;
  private final int firstLeaf;
  private final int trees;
  private final int placeMask, slotShift, slotMask, binShift;

  /** The last is repeated to fill the lanes. */
  private final long[] roots;

  /** For each categorical split, the bins that go left, in order. */
  private final int[][] sets;

  /** The most steps and additions that one tree takes for a row. */
  private final long treeCost;

  Forest(TreeTables tables) {
    bins = new FeatureBins(tables);
    leafValues = tables.leafValues;
    leafColumns = tables.leafColumns;
    firstLeaf = tables.children.length;
    nodes = new long[Budget.admit((long) firstLeaf + leafColumns.length, Long.BYTES)];
    slotShift = FLAG_BITS + bitsOf(nodes.length);
    binShift = slotShift + bitsOf(bins.slots());
    if (slotShift >= Integer.SIZE || binShift + bitsOf(bins.lastBin()) >= Long.SIZE) {
      throw new EngineException(
          EngineException.RESOURCE_EXHAUSTED,
          "The trees have too many nodes, features and thresholds. Use fewer or smaller trees.");
    }
    placeMask = (1 << slotShift - FLAG_BITS) - 1;
    slotMask = (int) ((1L << binShift - slotShift) - 1);
    for (int k = 0; k < nodes.length; k++) {
      nodes[k] = node(tables, k < firstLeaf ? tables.children[k] : ~(k - firstLeaf));
    }
    sets = new int[tables.categories.length == 0 ? 0 : tables.features.length][];
    for (int split = 0; split < sets.length; split++) {
      sets[split] = tables.isCategorical(split) ? setOf(tables, split) : null;
    }
    trees = tables.roots.length;
    roots = new long[trees + LANES - 1 & -LANES];
    for (int tree = 0; tree < roots.length; tree++) {
      roots[tree] = node(tables, tables.roots[Math.min(tree, trees - 1)]);
    }
    treeCost = 1L + greatestDepth(tables.children) + leafValues.shape[1];
  }

  private static int bitsOf(int number) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(number);
  }

  private long node(TreeTables tables, int link) {
    if (link < 0) {
      return packed(LEAF, firstLeaf + ~link, 0, bins.lastBin());
    }
    int feature = tables.features[link];
    if (tables.isCategorical(link)) {
      return packed(CATEGORICAL, 2 * link, bins.categoricalSlot(feature), 0);
    }
    int slot = bins.orderedSlot(feature, tables.missingLeft[link] != 0);
    return packed(0, 2 * link, slot, bins.binOf(feature, tables.thresholds[link]));
  }

  private long packed(int flags, long place, long slot, long bin) {
    return flags | place << FLAG_BITS | slot << slotShift | bin << binShift;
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
    return trees * treeCost + bins.slots();
  }

  /** Combines the leaves that those rows reach into their scores, in the order of the trees. */
  void score(NdArray x, int from, int to, Scores scores) {
    int slots = bins.slots(), block = Math.min(Math.max(BLOCK_BINS / slots, 1), to - from);
    long[][] binned = new long[block][slots];
    long unpolled = 0;
    for (int first = from, count; first < to; first += count) {
      count = Math.min(block, to - first);
      for (int row = 0; row < count; row++) {
        bins.binRow(x, first + row, binned[row], binShift);
      }
      for (int tree = 0; tree < trees; tree += LANES) {
        for (int row = 0; row < count; row++) {
          walk(tree, binned[row], scores, first + row);
        }
        unpolled += LANES * treeCost * count;
        if (unpolled > STEPS_PER_POLL) {
          unpolled = 0;
          Workers.poll();
        }
      }
    }
  }

  private void walk(int tree, long[] binned, Scores scores, int row) {
    long a = roots[tree], b = roots[tree + 1], c = roots[tree + 2], d = roots[tree + 3];
    do {
      a = step(a, binned);
      b = step(b, binned);
      c = step(c, binned);
      d = step(d, binned);
    } while ((a & b & c & d & LEAF) == 0);
    reach(a, scores, row);
    if (tree + 1 < trees) {
      reach(b, scores, row);
    }
    if (tree + 2 < trees) {
      reach(c, scores, row);
    }
    if (tree + 3 < trees) {
      reach(d, scores, row);
    }
  }

  private long step(long node, long[] binned) {
    int place = placeOf(node);
    long bin = binned[(int) (node >>> slotShift) & slotMask];
    long side =
        (node & CATEGORICAL) == 0 ? node - bin : Arrays.binarySearch(sets[place / 2], (int) bin);
    return nodes[place + (int) (side >>> 63)];
  }

  private int placeOf(long node) {
    return (int) node >>> FLAG_BITS & placeMask;
  }

  private void reach(long node, Scores scores, int row) {
    int leaf = placeOf(node) - firstLeaf;
    scores.combine(row, leafColumns[leaf], leaf);
  }
}
