import dev.jgraph.Graph;
import dev.jgraph.Output;
import dev.jgraph.Python;
import dev.jgraph.Session;
import java.io.IOException;

/** Prints the number of its Python process, and waits for its input to end. */
public class Idle {
  public static void main(String[] arguments) throws IOException {
    Graph g = new Graph();
    Output<?> id = Python.build(g, "parts:process_id")[0];
    System.out.println(new Session(g).runner().fetch(id).run().get(0).intValue());
    System.in.readAllBytes();
  }
}
