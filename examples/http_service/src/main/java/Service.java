import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;

/**
 * Serves a model of scalar inputs on loopback, with no Python, and swaps it when its file changes.
 */
public final class Service {
  private static volatile Model model;

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path file = Path.of(arguments[0]);
    FileTime loaded = Files.getLastModifiedTime(file);
    model = Model.load(file);
    HttpServer server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[1])),
            0);
    server.createContext("/", Service::answer);
    server.setExecutor(Executors.newFixedThreadPool(4));
    server.start();
    System.out.println("Listening on port " + server.getAddress().getPort());
    while (true) {
      Thread.sleep(100);
      loaded = reloadIfChanged(file, loaded);
    }
  }

  private static FileTime reloadIfChanged(Path file, FileTime loaded) {
    FileTime modified = loaded;
    try {
      modified = Files.getLastModifiedTime(file);
      if (!modified.equals(loaded)) {
        Model next = Model.load(file);
        next.warmUp();
        // The old model is not closed: requests may still hold it, and it is only heap memory.
        model = next;
      }
    } catch (IOException | RuntimeException failure) {
      System.err.println("Keeping the old model: " + failure.getMessage());
    }
    return modified;
  }

  private static void answer(HttpExchange exchange) throws IOException {
    Model current = model;
    int status = 200;
    String body;
    try {
      double payment =
          current.run(inputs(exchange.getRequestURI().getQuery())).get("payment").doubleValue();
      body = "payment " + payment + "\nrate " + current.metadata().get("rate") + "\n";
    } catch (IllegalArgumentException badRequest) {
      status = 400;
      body = badRequest.getMessage() + "\n";
    }
    byte[] bytes = body.getBytes(StandardCharsets.UTF_8);
    try (exchange) {
      exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  private static Map<String, Tensor<?>> inputs(String query) {
    Map<String, Tensor<?>> inputs = new HashMap<>();
    for (String pair : query == null ? new String[0] : query.split("&")) {
      String[] parts = pair.split("=", 2);
      inputs.put(parts[0], Tensor.create(Double.parseDouble(parts[parts.length - 1])));
    }
    return inputs;
  }
}
