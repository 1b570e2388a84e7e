package dev.jgraph.engine.plan;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.Workers;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** One part of a {@link Schedule}. */
abstract class Stage {
  /** The nodes whose work it does. */
  final Set<Object> origins = new LinkedHashSet<>();

  /** The buffers that it reads or writes. */
  final List<Buffer> buffers = new ArrayList<>();

  abstract void run(Object[] arrays, Workers workers);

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
    void run(Object[] arrays, Workers workers) {
      try {
        requirement.check(buffer.dtype, arrays[buffer.array], buffer.size);
      } catch (EngineException failure) {
        throw new Schedule.Failure(origin, failure);
      }
    }
  }
}
