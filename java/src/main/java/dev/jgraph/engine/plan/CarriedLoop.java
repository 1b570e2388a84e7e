package dev.jgraph.engine.plan;

import dev.jgraph.engine.codegen.CompiledLoop;
import dev.jgraph.engine.codegen.Loop;
import dev.jgraph.engine.codegen.LoopBody;
import dev.jgraph.engine.codegen.Value;
import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.plan.NestBuilder.Access;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A while loop over scalars as one generated method, which keeps its variables in registers. */
public final class CarriedLoop implements PlannedLoop {
  /** Each value takes some ten bytes of code, and the JIT leaves a method of 8,000 alone. */
  private static final int MOST_VALUES = 450;

  private static final int MOST_TRIPS = 1 << 12;

  private final List<Object> origins;
  private final CompiledLoop code;
  private final int[] layout, starts;

  /** For each array, the number of its input, or else -1 and its constant. */
  private final int[] inputs;

  private final NdArray[] constants;
  private final int variables;

  /**
   * Null unless the loop computes only scalars, though it may pick them out of larger inputs.
   *
   * @param origin the node that profiles give its time to
   * @param variables the first inputs, in order
   * @param conditions checked terms, whose requirements must all be met for a trip to be made
   */
  public static CarriedLoop of(
      Object origin, List<Term> variables, List<Term> conditions, List<Term> next) {
    for (Term variable : variables) {
      if (variable.size != 1) {
        return null;
      }
    }
    List<Term> roots = new ArrayList<>(variables), sources = new ArrayList<>();
    roots.addAll(conditions);
    roots.addAll(next);
    List<Term> order = Inlining.inOrder(roots);
    Buffer[] stored = new Buffer[order.size()];
    NestBuilder builder = new NestBuilder(Shapes.SCALAR, stored);
    for (Term term : order) {
      if (term.operands.length == 0) {
        Buffer buffer = new Buffer(term.dtype, term.size);
        buffer.array = sources.size();
        stored[term.place] = buffer;
        sources.add(term);
      } else if (term.size != 1 || term.isWrittenInParts()) {
        return null;
      } else if (term.operands[0].size == 0 || builder.body.size() > MOST_VALUES) {
        return null;
      }
      if (term instanceof Term.Checked checked) {
        Value value = builder.scalars.get(term.operands[0].place);
        builder.body.exitUnless(checked.requirement.isMet(builder.body, value));
        builder.scalars.put(term.place, value);
      } else if (term.size == 1) {
        Index[] index = new Index[term.rank()];
        Arrays.fill(index, Index.constant(0, 0));
        builder.element(term, index);
      }
    }
    return builder.accesses.size() > MOST_VALUES / 8
        ? null
        : new CarriedLoop(origin, builder, sources, next);
  }

  private CarriedLoop(Object origin, NestBuilder builder, List<Term> sources, List<Term> next) {
    origins = List.of(origin);
    variables = next.size();
    List<Loop.Access> kinds = new ArrayList<>();
    starts = new int[builder.accesses.size()];
    layout = new int[LoopBody.LAYOUT_FIELDS * starts.length + builder.arguments.size()];
    for (int k = 0; k < starts.length; k++) {
      Access access = builder.accesses.get(k);
      kinds.add(
          new Loop.Access(
              access.buffer().dtype.storage,
              k < variables ? Loop.Stride.CARRIED : Loop.Stride.ZERO));
      layout[LoopBody.LAYOUT_FIELDS * k] = access.buffer().array;
      starts[k] = access.start();
    }
    for (int k = 0; k < builder.arguments.size(); k++) {
      layout[LoopBody.LAYOUT_FIELDS * starts.length + k] = builder.arguments.get(k);
    }
    Value[] results = new Value[variables];
    for (int k = 0; k < variables; k++) {
      results[k] = builder.scalars.get(next.get(k).place);
    }
    code = CompiledLoop.of(new Loop(builder.body, kinds, null, results));
    inputs = new int[sources.size()];
    constants = new NdArray[sources.size()];
    for (int k = 0; k < inputs.length; k++) {
      inputs[k] = sources.get(k) instanceof Term.Input input ? input.number : -1;
      constants[k] = sources.get(k).known();
    }
  }

  @Override
  public int mostTrips() {
    return MOST_TRIPS;
  }

  @Override
  public int run(NdArray[] given, BufferPool pool, Workers workers, Schedule.Profile profile) {
    long start = profile == null ? 0 : System.nanoTime();
    Object[] arrays = new Object[inputs.length];
    for (int k = 0; k < arrays.length; k++) {
      if (k < variables) {
        given[k] = given[k].copy();
      }
      arrays[k] = (inputs[k] < 0 ? constants[k] : given[inputs[k]]).data;
    }
    int trips = code.runTrips(arrays, layout, starts, MOST_TRIPS);
    if (profile != null) {
      profile.record(origins, System.nanoTime() - start);
    }
    return trips;
  }
}
