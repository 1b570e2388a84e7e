import dev.jgraph.Graph;
import dev.jgraph.Operand;
import dev.jgraph.Python;
import dev.jgraph.op.Ops;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Executors;

/** Leaves work for the exit of both languages. See test_exits.py. */
public final class Exiting {
  private Exiting() {}

  /** The hook is slow, so it writes nothing if it is interrupted or not waited for. */
  public static void addHook() throws IOException {
    new File("temporary").createNewFile();
    new File("temporary").deleteOnExit();
    Runtime.getRuntime().addShutdownHook(new Thread(Exiting::writeSlowly));
  }

  private static void writeSlowly() {
    try {
      Thread.sleep(200);
      Files.writeString(Path.of("hook.log"), "hook");
    } catch (IOException | InterruptedException failure) {
      throw new IllegalStateException(failure);
    }
  }

  public static void startIdlePool() {
    Executors.newFixedThreadPool(1).execute(() -> {});
  }

  /**
   * The argument is "return", "exit" from another thread, or "wait" for a signal within a Python
   * function.
   */
  public static void main(String[] arguments) throws Exception {
    addHook();
    try (Graph g = new Graph()) {
      Operand<?>[] inputs = {Ops.create(g).constant(1f)};
      Python.build(g, "logs:write", inputs, Map.of("waits", arguments[0].equals("wait")));
    }
    if (arguments[0].equals("exit")) {
      new Thread(() -> System.exit(3)).start();
      Thread.sleep(600_000);
    }
  }
}
