package dev.jgraph;

import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.file.Content;
import dev.jgraph.engine.runtime.Executable;
import dev.jgraph.engine.runtime.LoadedProgram;
import java.util.Optional;
import jdk.jfr.FlightRecorder;

/**
 * Loads and runs, with events if Flight Recorder has been started. Until then no event class is
 * touched, because loading one would set up much of Flight Recorder, or fail if it is absent.
 */
final class Events {
  private static final boolean HAS_RECORDER = hasRecorder();

  private Events() {}

  private static boolean hasRecorder() {
    Optional<Module> recorder = ModuleLayer.boot().findModule("jdk.jfr");
    return recorder.isPresent() && Events.class.getModule().canRead(recorder.get());
  }

  private static boolean mayRecord() {
    return HAS_RECORDER && FlightRecorder.isInitialized();
  }

  static LoadedProgram load(String model, Workspace workspace, Content content) {
    return mayRecord() ? LoadEvent.load(model, workspace, content) : workspace.load(content);
  }

  /** A negative timeout is none. */
  static NdArray[] run(String model, Executable entry, NdArray[] arguments, double timeout) {
    return mayRecord()
        ? RunEvent.run(model, entry, arguments, timeout)
        : entry.run(arguments, timeout, null);
  }
}
