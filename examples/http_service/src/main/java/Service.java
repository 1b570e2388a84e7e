import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.jgraph.Model;
import dev.jgraph.Predictor;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;

/** Serves a model on loopback, with no Python, and swaps it when its file changes. */
public final class Service {
  record Terms(double loan, double years) {}

  record Quote(double payment, double rate) {}

  static final PrometheusMeterRegistry METERS =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  static final Timer LATENCY = METERS.timer("model.predict");
  static volatile Predictor<Terms, Quote> quotes;

  public static void main(String[] args) throws IOException, InterruptedException {
    File file = new File(args[0]);
    long loaded = file.lastModified();
    load(file);
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.valueOf(args[1])), 0);
    server.createContext("/payment/", Service::answer);
    server.createContext("/metrics", exchange -> send(exchange, 200, METERS.scrape()));
    server.setExecutor(Executors.newFixedThreadPool(4));
    server.start();
    System.out.println("Listening on port " + server.getAddress().getPort());
    for (; ; Thread.sleep(100)) {
      if (file.lastModified() != loaded) {
        loaded = file.lastModified();
        try {
          load(file);
        } catch (RuntimeException failure) {
          System.err.println("Keeping the old model: " + failure.getMessage());
        }
      }
    }
  }

  /** Requests may still hold the old model, so it is left to the garbage collector. */
  static void load(File file) {
    Model model = Model.load(file.toPath());
    model.warmUp();
    quotes = model.predictor(Terms.class, Quote.class);
  }

  static void answer(HttpExchange exchange) throws IOException {
    String[] path = exchange.getRequestURI().getPath().split("/");
    try {
      Terms terms = new Terms(Double.parseDouble(path[2]), Double.parseDouble(path[3]));
      Quote quote = LATENCY.record(() -> quotes.predict(terms));
      send(exchange, 200, "payment " + quote.payment() + "\nrate " + quote.rate() + "\n");
    } catch (NumberFormatException | IndexOutOfBoundsException badRequest) {
      send(exchange, 400, "Ask for /payment/LOAN/YEARS, with two numbers.\n");
    }
  }

  static void send(HttpExchange exchange, int status, String text) throws IOException {
    try (exchange) {
      exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
      exchange.sendResponseHeaders(status, 0);
      exchange.getResponseBody().write(text.getBytes(StandardCharsets.UTF_8));
    }
  }
}
