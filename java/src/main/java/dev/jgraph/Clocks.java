package dev.jgraph;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * Three clocks at one moment, in seconds.
 *
 * @param wall the time that has passed
 * @param work this thread's time on a core, or the wall's where the JVM does not tell, as on a
 *     virtual thread
 * @param compiling the JIT's time, or zero where the JVM does not tell
 */
record Clocks(double wall, double work, double compiling) {
  private static final boolean CAN_ASK =
      ModuleLayer.boot().findModule("java.management").isPresent();

  static Clocks now() {
    long wall = System.nanoTime();
    if (!CAN_ASK) {
      return new Clocks(wall / 1e9, wall / 1e9, 0);
    }
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    CompilationMXBean jit = ManagementFactory.getCompilationMXBean();
    long work = threads.isCurrentThreadCpuTimeSupported() ? threads.getCurrentThreadCpuTime() : -1;
    boolean isTimed = jit != null && jit.isCompilationTimeMonitoringSupported();
    return new Clocks(
        wall / 1e9,
        (work < 0 ? wall : work) / 1e9,
        isTimed ? jit.getTotalCompilationTime() / 1e3 : 0);
  }

  Clocks minus(Clocks earlier) {
    return new Clocks(wall - earlier.wall, work - earlier.work, compiling - earlier.compiling);
  }
}
