package dev.jgraph;

import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.file.Content;
import dev.jgraph.engine.runtime.LoadedProgram;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;

/** Only {@link Events} may use it. */
@Name("dev.jgraph.Load")
@Label("Model Load")
@Category("jgraph")
@Description("Verifying a model and reading its weights")
final class LoadEvent extends Event {
  @Label("Model")
  private String model;

  @Label("Size")
  @DataAmount
  private long size;

  @Label("Kernels")
  private String kernels;

  @Label("Error")
  private String error;

  static LoadedProgram load(String model, Workspace workspace, Content content) {
    LoadEvent event = new LoadEvent();
    event.begin();
    try {
      return workspace.load(content);
    } catch (RuntimeException failure) {
      event.error = failure.getMessage();
      throw failure;
    } finally {
      event.end();
      if (event.shouldCommit()) {
        event.model = model;
        event.size = content.size();
        event.kernels = Model.kernels();
        event.commit();
      }
    }
  }
}
