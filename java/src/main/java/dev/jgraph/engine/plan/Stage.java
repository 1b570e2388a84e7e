package dev.jgraph.engine.plan;

import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** One part of a {@link Schedule}. */
abstract class Stage {
  /** The nodes whose work it does, some more than once. */
  final List<Object> origins = new ArrayList<>();

  /** The buffers that it reads or writes. */
  final List<Buffer> buffers = new ArrayList<>();

  /** Returns false if it is a check that was not passed. */
  abstract boolean run(Frame frame);

  /** About how many operations it does. */
  abstract long work();

  /** Checks stored integers before the nests that count on them. */
  static final class Check extends Stage {
    private final Buffer buffer;
    private final Requirement requirement;
    private final Object origin;

    Check(Term.Checked term, Buffer buffer) {
      this.buffer = buffer;
      requirement = term.requirement;
      origin = term.origin;
      origins.add(origin);
      buffers.add(buffer);
    }

    @Override
    boolean run(Frame frame) {
      return requirement.firstUnmet(buffer.dtype, frame.arrays[buffer.array], buffer.size) < 0;
    }

    @Override
    long work() {
      return buffer.size;
    }

    /** Throws, if it was not passed. */
    void report(Frame frame) {
      try {
        requirement.check(buffer.dtype, frame.arrays[buffer.array], buffer.size);
      } catch (EngineException failure) {
        throw new Schedule.Failure(origin, failure);
      }
    }
  }

  /** Calls a routine. */
  static final class Call extends Stage {
    private final Term.Call term;
    private final Buffer[] operands;
    private final Buffer result;

    Call(Term.Call term, Buffer[] operands, Buffer result) {
      this.term = term;
      this.operands = operands;
      this.result = result;
      origins.add(term.origin);
      Collections.addAll(buffers, operands);
      buffers.add(result);
    }

    /** Only a tensor that never changes is passed as itself, since routines may keep it packed. */
    @Override
    boolean run(Frame frame) {
      NdArray[] tensors = new NdArray[operands.length];
      for (int k = 0; k < tensors.length; k++) {
        Buffer buffer = operands[k];
        NdArray given = frame.tensors[buffer.array];
        tensors[k] =
            buffer.isGiven && given.lease == null
                ? given
                : BufferPool.lent(buffer.dtype, term.operands[k].shape, frame.arrays[buffer.array]);
      }
      term.routine.run(tensors, frame.arrays[result.array], frame.pool, frame.workers);
      return true;
    }

    @Override
    long work() {
      return term.routine.work();
    }
  }
}
