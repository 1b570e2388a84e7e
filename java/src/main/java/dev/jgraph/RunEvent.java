package dev.jgraph;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.Executable;
import java.util.StringJoiner;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/** Only {@link Events} may use it. It holds no message, since one may quote a request's data. */
@Name("dev.jgraph.Run")
@Label("Model Run")
@Category("jgraph")
@Description("One run of a model's entry point, or of a Session")
@StackTrace(false)
final class RunEvent extends Event {
  @Label("Model")
  private String model;

  @Label("Entry Point")
  private String entryPoint;

  @Label("Inputs")
  @Description("The type and shape of each input")
  private String inputs;

  @Label("Status Code")
  @Description("TensorFlow's status code, which is 0 for success")
  private int code;

  static NdArray[] run(String model, Executable entry, NdArray[] arguments, double timeout) {
    RunEvent event = new RunEvent();
    event.code = EngineException.UNKNOWN;
    event.begin();
    try {
      NdArray[] results = entry.run(arguments, timeout, null);
      event.code = 0;
      return results;
    } catch (EngineException failure) {
      event.code = failure.code();
      throw failure;
    } finally {
      event.end();
      if (event.shouldCommit()) {
        event.model = model;
        event.entryPoint = entry.name();
        event.inputs = describe(entry, arguments);
        event.commit();
      }
    }
  }

  private static String describe(Executable entry, NdArray[] arguments) {
    StringJoiner text = new StringJoiner(", ");
    for (int k = 0; k < arguments.length; k++) {
      text.add(entry.inputs().get(k).name() + " " + arguments[k]);
    }
    return text.toString();
  }
}
