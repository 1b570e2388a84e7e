package dev.jgraph.engine.runtime;

import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.OperandTerms;
import dev.jgraph.engine.plan.CarriedLoop;
import dev.jgraph.engine.plan.PlannedLoop;
import dev.jgraph.engine.plan.Requirement;
import dev.jgraph.engine.plan.Schedule;
import dev.jgraph.engine.plan.ScheduledLoop;
import dev.jgraph.engine.plan.Scheduler;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import dev.jgraph.engine.runtime.Block.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Makes one plan, by lowering steps to terms for the types and shapes that a run has reached them
 * with. It folds the arithmetic on shapes, and follows the branches that shapes decide.
 */
final class Planner implements OperandTerms {
  private static final int MOST_STEPS = 512, MOST_BRANCHES = 16;

  /** A tensor of at most so many elements is folded if its operands are known. */
  private static final int MOST_FOLDED = 64;

  private static final Requirement TRUE = new Requirement(0, 0, false, "The condition is false.");

  private final Linker linked;
  private final Object[] values;
  private final Map<Integer, Term> terms = new HashMap<>();
  private final List<Guard> guards = new ArrayList<>();
  private final List<Term> checks = new ArrayList<>();

  /** The step that is being lowered. */
  private Step step;

  /** In a whole loop, whether a trip reaches the present step. Otherwise null. */
  private Term isReached;

  private boolean computesAllBranches;

  Planner(Linker linked, Object[] values) {
    this.linked = linked;
    this.values = values;
  }

  /** Plans as many steps as it can. It throws only if the first cannot run. */
  Plan planSteps(Block block, int start, int threads) {
    int end = start;
    for (; end < Math.min(block.steps.length, start + MOST_STEPS); end++) {
      int checkCount = checks.size();
      Step next = block.steps[end];
      // A later step's fault waits for its turn, since a step before it may fail first.
      if (!(end == start && next.kernel != null ? lower(next) : lowerQuietly(next))) {
        // Its guards stay. Other shapes may fuse further, which can change the order of a sum.
        checks.subList(checkCount, checks.size()).clear();
        break;
      }
    }
    Guard[] assumed = guards.toArray(new Guard[0]);
    if (end == start) {
      return new Plan(assumed, null);
    }
    BitSet live = new BitSet();
    List<Integer> released = new ArrayList<>(), kept = new ArrayList<>();
    for (int k = start; k < end; k++) {
      for (int slot : block.steps[k].results) {
        live.set(slot);
      }
      for (int slot : block.steps[k].released) {
        if (!live.get(slot)) {
          released.add(slot);
        }
        live.clear(slot);
      }
    }
    for (int slot = live.nextSetBit(0); slot >= 0; slot = live.nextSetBit(slot + 1)) {
      kept.add(slot);
    }
    int[] outputs = Liveness.toArray(kept);
    boolean[] leasable = new boolean[outputs.length];
    for (int k = 0; k < outputs.length; k++) {
      leasable[k] = linked.isLeasable[outputs[k]];
    }
    Schedule schedule = Scheduler.schedule(termsOf(outputs), checks, threads);
    return new Plan(
        assumed,
        end - start,
        schedule,
        outputs,
        schedule.leasableArrays(leasable),
        Liveness.toArray(released),
        null);
  }

  /** Plans a whole loop, if its trips are short. Its variables are in the slots of its results. */
  Plan planLoop(Step loop, int threads) {
    PlannedLoop code;
    try {
      code = lowerLoop(loop, threads);
    } catch (RuntimeException misfit) {
      // A trip that meets the fault reports it.
      code = null;
    }
    return new Plan(guards.toArray(new Guard[0]), code);
  }

  private PlannedLoop lowerLoop(Step loop, int threads) {
    Block condition = loop.blocks[0], body = loop.blocks[1];
    List<Term> variables = new ArrayList<>();
    for (int k = 0; k < loop.results.length; k++) {
      Term variable = termOf(loop.results[k]);
      if (variable == null) {
        return null;
      }
      variables.add(variable);
      terms.put(condition.parameters[k], variable);
      terms.put(body.parameters[k], variable);
    }
    step = loop;
    isReached = Terms.number(DType.BOOL, 1);
    List<Term> goesOn = lower(condition);
    if (goesOn == null || goesOn.get(0).size != 1 || variables.isEmpty()) {
      return null;
    }
    checked(goesOn.get(0), TRUE);
    List<Term> next = lower(body);
    if (!areAlike(variables, next)) {
      return null;
    }
    CarriedLoop scalars = CarriedLoop.of(loop, variables, checks, next);
    return scalars != null || computesAllBranches
        ? scalars
        : ScheduledLoop.of(loop, checks, next, threads);
  }

  private static boolean areAlike(List<Term> these, List<Term> those) {
    boolean alike = those != null;
    for (int k = 0; alike && k < these.size(); k++) {
      Term a = these.get(k), b = those.get(k);
      alike = a.dtype == b.dtype && Arrays.equals(a.shape, b.shape);
    }
    return alike;
  }

  /** The block's results, or null if it cannot be lowered. */
  private List<Term> lower(Block block) {
    for (Step each : block.steps) {
      if (terms.size() > 4 * MOST_STEPS || !lower(each)) {
        return null;
      }
    }
    return termsOf(block.results);
  }

  private boolean lowerQuietly(Step next) {
    try {
      return lower(next);
    } catch (RuntimeException misfit) {
      return false;
    }
  }

  /** Returns whether the step's results now have terms. */
  private boolean lower(Step next) {
    List<Term> operands = next.isTraceable && !next.isLoop ? termsOf(next.operands) : null;
    if (operands == null) {
      return false;
    }
    step = next;
    List<Term> results =
        next.kernel == null ? lowerCase(next, operands.get(0)) : lowerKernel(operands);
    for (int k = 0; results != null && k < next.results.length; k++) {
      terms.put(next.results[k], results.get(k));
    }
    return results != null;
  }

  private List<Term> lowerKernel(List<Term> operands) {
    Object lowered = ((Fusible) step.kernel).lower(this);
    if (lowered == null) {
      return null;
    }
    boolean areKnown = true;
    for (Term operand : operands) {
      areKnown &= operand.known() != null && operand.size <= MOST_FOLDED;
    }
    List<Term> results = new ArrayList<>();
    for (Term result : lowered instanceof Term only ? new Term[] {only} : (Term[]) lowered) {
      // The limits hold for every tensor of the program, whether or not it is ever stored.
      linked.limits.requireFit(result.dtype, result.shape);
      result.attribute(step);
      results.add(
          areKnown && result.size <= MOST_FOLDED
              ? Terms.constant(Scheduler.evaluate(result))
              : result);
    }
    return results;
  }

  /** A selector that is out of range chooses the last branch. */
  private List<Term> lowerCase(Step branching, Term selector) {
    int last = branching.blocks.length - 1;
    if (selector.size != 1 || selector.dtype.isFloating()) {
      return null;
    }
    if (selector.known() != null) {
      long index = selector.known().item();
      return lower(branching.blocks[index >= 0 && index < last ? (int) index : last]);
    }
    return isReached == null || last >= MOST_BRANCHES
        ? null
        : lowerAllBranches(branching, selector);
  }

  /** Among scalars, it is quickest to compute every branch and select the results of one. */
  private List<Term> lowerAllBranches(Step branching, Term selector) {
    Term index = Terms.cast(Terms.reshape(selector, Shapes.SCALAR), DType.INT64);
    computesAllBranches = true;
    Term outer = isReached, isUndecided = outer;
    List<Term> results = null;
    for (int k = 0; k < branching.blocks.length; k++) {
      Term isChosen = Terms.apply(Op.EQUAL, index, Terms.number(DType.INT64, k));
      Term isTaken =
          k == branching.blocks.length - 1
              ? isUndecided
              : Terms.apply(Op.AND, isUndecided, isChosen);
      isUndecided = Terms.apply(Op.AND, isUndecided, Terms.apply(Op.NOT, isChosen));
      isReached = isTaken;
      List<Term> branch = lower(branching.blocks[k]);
      if (branch == null || results != null && !areAlike(results, branch)) {
        return null;
      }
      for (int n = 0; results != null && n < results.size(); n++) {
        branch.set(n, Terms.apply(Op.SELECT, isTaken, branch.get(n), results.get(n)));
      }
      results = branch;
    }
    isReached = outer;
    return results;
  }

  /** Null unless all are tensors of real numbers or booleans. */
  private List<Term> termsOf(int[] slots) {
    List<Term> found = new ArrayList<>(slots.length);
    for (int slot : slots) {
      Term term = termOf(slot);
      if (term == null) {
        return null;
      }
      found.add(term);
    }
    return found;
  }

  private Term termOf(int slot) {
    Term term = terms.get(slot);
    if (term != null) {
      return term;
    }
    if (!Guard.isNumeric(values[slot])) {
      guards.add(new Guard(slot, null, null, null));
      return null;
    }
    NdArray tensor = (NdArray) values[slot];
    if (linked.constants[slot] != null) {
      term = Terms.constant(tensor);
    } else if (linked.followsFromShapes.get(slot)
        && tensor.size <= MOST_FOLDED
        && !tensor.dtype.isFloating()) {
      term = Terms.constant(assumeContent(slot));
    } else {
      term = Terms.input(guards.size(), tensor.dtype, tensor.shape);
      guards.add(new Guard(slot, tensor.dtype, tensor.shape, null));
    }
    terms.put(slot, term);
    return term;
  }

  private NdArray assumeContent(int slot) {
    NdArray content = ((NdArray) values[slot]).copy();
    guards.add(new Guard(slot, content.dtype, content.shape, content));
    return content;
  }

  @Override
  public int count() {
    return step.operands.length;
  }

  @Override
  public Term term(int index) {
    return terms.get(step.operands[index]);
  }

  @Override
  public NdArray specialized(int index) {
    int slot = step.operands[index];
    Term term = term(index);
    boolean isGiven = isReached == null && values[slot] != null && !term.dtype.isFloating();
    return term.known() == null && isGiven && term.size <= MOST_FOLDED
        ? assumeContent(slot)
        : term.known();
  }

  @Override
  public Term checked(Term integers, Requirement requirement) {
    Term checked = Terms.checked(integers, requirement);
    if (checked != integers) {
      checked.attribute(step);
      checks.add(checked);
    }
    return checked;
  }

  @Override
  public boolean assumes(Term condition) {
    NdArray known = condition.known();
    boolean holds = known != null && condition.dtype == DType.BOOL;
    for (int k = 0; holds && k < known.size; k++) {
      holds = known.longAt(k) != 0;
    }
    if (!holds && isReached != null && condition.size == 1) {
      checked(Terms.apply(Op.OR, condition, Terms.apply(Op.NOT, isReached)), TRUE);
      return true;
    }
    return holds;
  }
}
