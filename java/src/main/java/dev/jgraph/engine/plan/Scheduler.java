package dev.jgraph.engine.plan;

import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.codegen.Value;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import java.util.ArrayList;
import java.util.List;

/**
 * Turns terms into a {@link Schedule}: it builds their nests, groups those, and gives out arrays.
 */
public final class Scheduler {
  /** By the place of their terms. Null for a term that is inlined. */
  private Buffer[] stored;

  private final List<Stage> stages = new ArrayList<>();

  /** By array number. */
  private final List<Schedule.Array> arrays = new ArrayList<>();

  private final int threads;

  private Scheduler(int threads) {
    this.threads = threads;
  }

  /**
   * @param checks terms whose requirements must be checked even if no output needs them
   * @param threads the most that will work on one run
   */
  public static Schedule schedule(List<Term> outputs, List<Term> checks, int threads) {
    return new Scheduler(threads).build(outputs, checks);
  }

  /** The elements of a term that depends on no input. */
  public static NdArray evaluate(Term term) {
    if (term.known() != null) {
      return term.known();
    }
    return schedule(List.of(term), List.of(), 1).evaluate();
  }

  private Schedule build(List<Term> outputs, List<Term> checks) {
    List<Term> roots = new ArrayList<>(checks);
    roots.addAll(outputs);
    Inlining inlining = new Inlining(roots);
    stored = new Buffer[inlining.order.size()];
    for (Term term : inlining.order) {
      if (inlining.isStored(term)) {
        stored[term.place] = store(term);
      }
    }
    int[] outputArrays = new int[outputs.size()];
    int[][] outputShapes = new int[outputs.size()][];
    for (int k = 0; k < outputArrays.length; k++) {
      Term output = outputs.get(k);
      Buffer buffer = stored[output.place];
      if (buffer.array < 0) {
        keep(buffer, new Schedule.Array(output.dtype, output.shape, -1, null));
      }
      outputArrays[k] = buffer.array;
      outputShapes[k] = output.shape;
    }
    assignTemporaries();
    return new Schedule(arrays, stages, outputArrays, outputShapes);
  }

  private Buffer keep(Buffer buffer, Schedule.Array array) {
    buffer.isKept = true;
    buffer.array = arrays.size();
    arrays.add(array);
    return buffer;
  }

  /** Adds the stages that put a term in a buffer. */
  private Buffer store(Term term) {
    if (term instanceof Term.Reshape || term instanceof Term.Checked) {
      Buffer shared = stored[term.operands[0].place];
      if (term instanceof Term.Checked checked && term.size > 0) {
        stages.add(new Stage.Check(checked, shared));
      }
      return shared;
    }
    Buffer buffer = new Buffer(term.dtype, term.size);
    if (term.operands.length == 0) {
      int input = term instanceof Term.Input given ? given.number : -1;
      buffer.isGiven = true;
      return keep(buffer, new Schedule.Array(term.dtype, term.shape, input, term.known()));
    }
    if (term instanceof Term.Call call) {
      Buffer[] operands = new Buffer[call.operands.length];
      for (int k = 0; k < operands.length; k++) {
        operands[k] = stored[call.operands[k].place];
      }
      stages.add(new Stage.Call(call, operands, buffer));
    } else if (term instanceof Term.Join join) {
      for (int k = 0; k < join.corners.length; k++) {
        addNest(term, buffer, join.operands[k], join.corners[k], null);
      }
    } else if (term instanceof Term.Reduce reduce) {
      addNest(term, buffer, reduce.operands[1], null, null);
      addNest(term, buffer, reduce.operands[0], null, reduce.combiner);
    } else if (term instanceof Term.Scatter) {
      addNest(term, buffer, term.operands[1], null, null);
      NestBuilder builder = new NestBuilder(term.operands[0].shape, stored);
      builder.addScatteredTarget(buffer, term.operands[2]);
      addNest(term, builder, builder.element(term.operands[0], Index.counters(2)), Op.ADD);
    } else {
      addNest(term, buffer, term, null, null);
    }
    return buffer;
  }

  /** Adds the nest that writes each element of a source to the target, from a corner if any. */
  private void addNest(Term target, Buffer buffer, Term source, int[] corner, Op combiner) {
    if (source.size == 0) {
      return;
    }
    NestBuilder builder = new NestBuilder(source.shape, stored);
    Index[] index = Index.counters(source.rank()), place = index.clone();
    for (int k = 0; corner != null && k < place.length; k++) {
      place[k] = new Index(corner[k], index[k].strides(), null);
    }
    builder.addTarget(buffer, target.shape, place);
    addNest(target, builder, builder.element(source, index), combiner);
  }

  private void addNest(Term target, NestBuilder builder, Value result, Op combiner) {
    builder.origins.add(target.origin);
    Nest nest = new Nest(builder, result, combiner);
    Stage last = stages.isEmpty() ? null : stages.get(stages.size() - 1);
    if (!(last instanceof NestGroup group && group.add(nest))) {
      NestGroup next = new NestGroup();
      next.add(nest);
      stages.add(next);
    }
  }

  /**
   * A temporary buffer takes over the array of one that the stages before it have finished with.
   */
  private void assignTemporaries() {
    for (int k = 0; k < stages.size(); k++) {
      for (Buffer buffer : stages.get(k).buffers) {
        buffer.firstGroup = buffer.firstGroup < 0 ? k : buffer.firstGroup;
        buffer.lastGroup = k;
      }
    }
    List<Integer> idle = new ArrayList<>();
    for (int k = 0; k < stages.size(); k++) {
      NestGroup group = stages.get(k) instanceof NestGroup nests ? nests : null;
      if (group != null) {
        group.chooseTiles();
      }
      for (Buffer buffer : stages.get(k).buffers) {
        if (buffer.array < 0) {
          int length = group == null ? buffer.size : group.length(buffer, threads);
          buffer.array = temporary(buffer.dtype, length, idle);
        }
      }
      if (group != null) {
        group.link(threads);
      }
      for (Buffer buffer : stages.get(k).buffers) {
        if (!buffer.isKept && buffer.lastGroup == k && !idle.contains(buffer.array)) {
          idle.add(buffer.array);
        }
      }
    }
  }

  private int temporary(DType dtype, int length, List<Integer> idle) {
    for (int k = idle.size() - 1; k >= 0; k--) {
      Schedule.Array array = arrays.get(idle.get(k));
      if (array.dtype() == dtype && array.shape()[0] >= length) {
        return idle.remove(k);
      }
    }
    arrays.add(new Schedule.Array(dtype, new int[] {length}, -1, null));
    return arrays.size() - 1;
  }
}
