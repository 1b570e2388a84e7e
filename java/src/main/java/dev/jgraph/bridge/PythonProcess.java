package dev.jgraph.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.jgraph.engine.core.EngineException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Finds and starts Python, passes its output on, and remembers the last of it. */
final class PythonProcess {
  private static final String GREETING = "jgraph-ready ";
  private static final int KEPT_OUTPUT = 4000;
  private static final int EXIT_WAIT_MILLIS = 500;

  final Process child;
  private final String command;
  private final StringBuffer lastOutput = new StringBuffer();
  private final Thread relay;

  private PythonProcess(String command) throws IOException {
    this.command = command;
    child =
        new ProcessBuilder(command, "-c", "from jgraph.bridge.child import serve; serve()").start();
    relay = startDaemon("jgraph-python-output", this::relayOutput);
  }

  static PythonProcess launch() {
    String chosen = System.getProperty("jgraph.python", System.getenv("JGRAPH_PYTHON"));
    List<String> commands =
        chosen == null || chosen.isEmpty() ? List.of("python3", "python") : List.of(chosen);
    for (String command : commands) {
      try {
        return new PythonProcess(command);
      } catch (IOException absent) {
        // The next one may exist.
      }
    }
    throw unusable("Cannot run " + String.join(" or ", commands) + ".", "python3");
  }

  private static EngineException unusable(String cause, String python) {
    return new EngineException(
        EngineException.FAILED_PRECONDITION,
        "A Graph lives in Python. "
            + cause
            + "\nInstall Python 3.11 or later and jgraph "
            + Version.NUMBER
            + " (`"
            + python
            + " -m pip install .` in its source folder), and put that Python on PATH, in"
            + " JGRAPH_PYTHON or in -Djgraph.python. A Model, loaded from a .jgm file, needs no"
            + " Python.");
  }

  static Thread startDaemon(String name, Runnable task) {
    Thread thread = new Thread(null, task, name, 0, false);
    thread.setDaemon(true);
    thread.setContextClassLoader(null);
    thread.start();
    return thread;
  }

  /**
   * Returns the child's first handle. Lines before the greeting come from Python's own start-up.
   */
  long awaitGreeting(InputStream in) {
    try {
      ByteArrayOutputStream line = new ByteArrayOutputStream();
      for (int next; (next = in.read()) >= 0; ) {
        if (next != '\n') {
          line.write(next);
        } else if (line.toString(UTF_8).startsWith(GREETING)) {
          return checked(line.toString(UTF_8).split(" "));
        } else {
          remember(line.toString(UTF_8) + "\n");
          line.reset();
        }
      }
    } catch (IOException ended) {
      // Reported below, with the child's own words.
    }
    throw unusable(command + " could not start jgraph." + obituary(), command);
  }

  private long checked(String[] greeting) {
    if (!greeting[1].equals(Version.NUMBER)) {
      child.destroyForcibly();
      throw unusable(
          command + " has jgraph " + greeting[1] + ", but this jar is " + Version.NUMBER + ".",
          command);
    }
    return Long.parseLong(greeting[2]);
  }

  private void relayOutput() {
    byte[] bytes = new byte[KEPT_OUTPUT];
    try (InputStream in = child.getErrorStream()) {
      for (int count; (count = in.read(bytes)) >= 0; ) {
        System.err.write(bytes, 0, count);
        remember(new String(bytes, 0, count, UTF_8));
      }
    } catch (IOException ended) {
      // There is no more.
    }
  }

  private void remember(String text) {
    lastOutput.append(text).delete(0, Math.max(0, lastOutput.length() - KEPT_OUTPUT));
  }

  /**
   * How the child ended, and what it last wrote. It is ended first if it has only broken the pipe.
   */
  String obituary() {
    try {
      if (!child.waitFor(EXIT_WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
        child.destroyForcibly();
      }
      relay.join(EXIT_WAIT_MILLIS);
    } catch (InterruptedException hurried) {
      Thread.currentThread().interrupt();
    }
    String status = child.isAlive() ? "" : " Its exit status was " + child.exitValue() + ".";
    return status
        + (lastOutput.isEmpty()
            ? ""
            : " Its last output was:\n" + lastOutput.toString().stripTrailing());
  }
}
