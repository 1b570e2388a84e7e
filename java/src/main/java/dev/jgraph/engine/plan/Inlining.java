package dev.jgraph.engine.plan;

import dev.jgraph.engine.codegen.Type;
import dev.jgraph.engine.core.DType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Decides which terms are stored in arrays. Every other term is inlined into the nests that read
 * it, and computed there again for each element that they read.
 */
final class Inlining {
  /** The most operations in one loop. In a larger one, C2 stops inlining and boxes the vectors. */
  private static final int MOST_COST = 48;

  /** So cheap a term may be computed in each of the loops that its formula is split into. */
  private static final int CHEAP = 20;

  /** Bounds the recursion through views, which cost nothing. */
  private static final int MOST_DEPTH = 64;

  /** What storing costs, in operations: for each element, and for starting one more nest. */
  private static final int STORE_COST = 3, NEST_COST = 64;

  /** A broadcast along rows shorter than this leaves much of each row to scalar code. */
  private static final int SHORT_ROW = 32;

  /**
   * What is known of a term. From the cost on, the fields describe it with all that is inlined into
   * it.
   */
  private static final class Facts {
    boolean isStored;

    /** How many elements of it are read in all. */
    long reads;

    /** The same, but counting once those that readers in one formula read at the same index. */
    long distinctReads;

    /** The term at whose index all of its readers read it, or itself if there is no such term. */
    Term formula;

    int readers;

    /** Its operations, and the most that they can be if its formula is split into several loops. */
    int cost, mostCost;

    int depth;
    boolean hasFunction;

    /** Whether it would keep the loop that it is in from using vectors well. */
    boolean isIrregular;
  }

  /** Every term that the roots need, each after its operands. */
  final List<Term> order;

  private final Facts[] facts;

  Inlining(List<Term> roots) {
    order = inOrder(roots);
    facts = new Facts[order.size()];
    for (int k = 0; k < facts.length; k++) {
      facts[k] = new Facts();
    }
    for (Term root : roots) {
      facts[root.place].isStored = true;
    }
    for (int k = order.size() - 1; k >= 0; k--) {
      countReads(order.get(k));
    }
    for (Term term : order) {
      decide(term);
    }
  }

  /** A walk in post-order, without recursion. It gives each term its place. */
  static List<Term> inOrder(List<Term> roots) {
    List<Term> order = new ArrayList<>();
    Term[] path = new Term[16];
    int[] nextOperands = new int[path.length];
    for (Term root : roots) {
      path[0] = root;
      nextOperands[0] = 0;
      for (int depth = isIn(order, root) ? -1 : 0; depth >= 0; ) {
        Term term = path[depth];
        int next = nextOperands[depth]++;
        if (next == term.operands.length) {
          term.place = order.size();
          order.add(term);
          depth--;
        } else if (!isIn(order, term.operands[next])) {
          if (++depth == path.length) {
            path = Arrays.copyOf(path, 2 * depth);
            nextOperands = Arrays.copyOf(nextOperands, 2 * depth);
          }
          path[depth] = term.operands[next];
          nextOperands[depth] = 0;
        }
      }
    }
    return order;
  }

  private static boolean isIn(List<Term> order, Term term) {
    return term.place < order.size() && order.get(term.place) == term;
  }

  boolean isStored(Term term) {
    return facts[term.place].isStored;
  }

  private static boolean isInlinable(Term term) {
    return term instanceof Term.Elementwise
        || term instanceof Term.View
        || term instanceof Term.Gather
        || term instanceof Term.Reshape reshape && reshape.asView != null;
  }

  /** Passes a term's needs on to its operands, once all of its readers have done so. */
  private void countReads(Term term) {
    Facts own = facts[term.place];

    own.isStored |= !isInlinable(term);
    Term formula = term instanceof Term.Elementwise && !own.isStored ? own.formula : term;
    boolean isView = term instanceof Term.View || term instanceof Term.Reshape;
    for (int k = 0; k < term.operands.length; k++) {
      Term operand = term.operands[k];
      Facts its = facts[operand.place];
      if (k == 0 || operand != term.operands[k - 1]) {
        boolean readsAll = term.isWrittenInParts();
        long reads = readsAll ? operand.size : isView && !own.isStored ? own.reads : term.size;
        its.reads += reads;
        its.distinctReads += its.formula == formula ? 0 : reads;
        its.formula = its.readers++ == 0 || its.formula == formula ? formula : operand;
      }
      its.isStored |=
          term instanceof Term.Checked
              || term instanceof Term.Call
              || term instanceof Term.Reshape && own.isStored;
    }
  }

  private void decide(Term term) {
    Facts own = facts[term.place];
    if (term instanceof Term.Reshape && isStored(term.operands[0])) {
      own.isStored = true;
    }
    if (term instanceof Term.Reduce || term instanceof Term.Scatter) {
      // Vector code may hand a function's rows to scalar code, which would add them in again.
      Facts source = facts[term.operands[0].place];
      if (source.hasFunction) {
        store(term.operands[0]);
      }
    } else if (isInlinable(term) && !(term instanceof Term.Reshape && own.isStored)) {
      separateFunctions(term);
      measure(term, own);
      while ((own.cost > MOST_COST || own.mostCost > 4 * MOST_COST)
          && storeCostliestOperand(term)) {
        measure(term, own);
      }
      long reads = isCheap(own) ? own.distinctReads : own.reads;
      // A scalar is computed once for a row, however many elements read it.
      reads = term.size == 1 ? Math.min(reads, 4) : reads;
      long storing = (long) term.size * (own.cost + STORE_COST) + reads + NEST_COST;
      boolean isView = term instanceof Term.View || term instanceof Term.Reshape;
      own.isStored |= own.depth > MOST_DEPTH || !isView && reads * own.cost > storing;
    }
    if (own.isStored) {
      store(term);
    }
  }

  /** From now on, its readers only load it. */
  private void store(Term term) {
    if (term instanceof Term.Reshape && !isStored(term.operands[0])) {
      store(term.operands[0]);
    }
    Facts own = facts[term.place];
    own.isStored = true;
    own.cost = own.mostCost = 1;
    own.depth = 0;
    own.hasFunction = false;
    own.isIrregular = term.dtype.storage == DType.Storage.BYTE && term.size > 1;
  }

  private static boolean isCheap(Facts facts) {
    return facts.cost <= CHEAP && !facts.hasFunction;
  }

  private static boolean isFunction(Term term) {
    return term instanceof Term.Elementwise elementwise && elementwise.op.isFunction();
  }

  /** Puts functions in other loops than whatever would make them run as scalar code. */
  private void separateFunctions(Term term) {
    boolean isIrregular = isIrregular(term);
    for (Term operand : term.operands) {
      isIrregular |= facts[operand.place].isIrregular;
    }
    for (Term operand : term.operands) {
      Facts its = facts[operand.place];
      if (isIrregular && (its.hasFunction || isFunction(term) && its.isIrregular)) {
        store(operand);
      }
    }
  }

  private static boolean isIrregular(Term term) {
    if (term.size == 1 || term instanceof Term.Reshape) {
      return false;
    }
    Term source = term.operands[0];
    if (term instanceof Term.Elementwise elementwise) {
      Type type = Type.of(elementwise.operandType());
      return elementwise.op.isComparison() || !elementwise.op.hasVectorForm(type);
    }
    int last = term.rank() - 1;
    if (source.size == 1 || term.shape[last] < SHORT_ROW) {
      return source.size > 1;
    }
    if (term instanceof Term.View view) {
      return view.axes[last] >= 0
          && (view.axes[last] != source.rank() - 1 || view.steps[last] != 1);
    }
    return ((Term.Gather) term).axis == source.rank() - 1 && term.operands[1].rank() > 0;
  }

  private void measure(Term term, Facts own) {
    own.cost = term instanceof Term.Gather ? 1 : 0;
    if (term instanceof Term.Elementwise elementwise) {
      boolean isLong = elementwise.op.isFunction() && term.dtype == DType.FLOAT64;
      own.cost = elementwise.op.cost + (isLong ? elementwise.op.cost / 3 : 0);
    }
    own.mostCost = own.cost;
    own.depth = 0;
    own.hasFunction = isFunction(term);
    own.isIrregular = isIrregular(term);
    for (int k = 0; k < term.operands.length; k++) {
      Facts its = facts[term.operands[k].place];
      if (k == 0 || term.operands[k] != term.operands[k - 1]) {
        // The readers in one formula share the value, and so its cost.
        int sharers = isCheap(its) && its.formula != term.operands[k] ? its.readers : 1;
        own.cost += (its.cost + sharers - 1) / sharers;
        own.mostCost += its.mostCost;
      }
      own.depth = Math.max(own.depth, its.depth + 1);
      own.hasFunction |= its.hasFunction;
      own.isIrregular |= its.isIrregular;
    }
    own.hasFunction &= term.size > 1;
  }

  /** Returns whether there was one left to store. */
  private boolean storeCostliestOperand(Term term) {
    Term costliest = null;
    for (Term operand : term.operands) {
      if (facts[operand.place].mostCost
          > (costliest == null ? 1 : facts[costliest.place].mostCost)) {
        costliest = operand;
      }
    }
    if (costliest != null) {
      store(costliest);
    }
    return costliest != null;
  }
}
