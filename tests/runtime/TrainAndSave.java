import dev.jgraph.Graph;
import dev.jgraph.Session;
import java.nio.file.Path;

/** Trains for three steps and saves. Then it goes back to that checkpoint, and takes one more. */
public class TrainAndSave {
  public static void main(String[] arguments) {
    try (Graph graph = Graph.load(Path.of("trainer.pb"));
        Session session = new Session(graph)) {
      for (int step = 0; step < 5; step++) {
        if (step == 3) {
          session.save(Path.of("run"));
        }
        session.runner().fetch("loss").run();
      }
      session.restore("run");
      System.out.println((double) session.runner().fetch("loss").run().get(0).floatValue());
    }
  }
}
