package dev.jgraph;

import dev.jgraph.bridge.Peers;
import dev.jgraph.engine.LoadedProgram;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.NdArray;

/** What Python's to_java and from_java call. */
final class PythonPeers implements Peers {
  @Override
  public Object graph(long handle) {
    return Graph.adopt(handle);
  }

  @Override
  public long handle(Object graph) {
    return ((Graph) graph).handle;
  }

  @Override
  public Object operation(long graph, long id) {
    return new GraphOperation(Graph.adopt(graph), id);
  }

  @Override
  public long[] reference(Object operation) {
    return ((GraphOperation) operation).reference();
  }

  @Override
  public Object tensor(NdArray array) {
    return new Tensor<>(array);
  }

  @Override
  public NdArray array(Object tensor) {
    return ((Tensor<?>) tensor).array();
  }

  @Override
  public Object session(Object graph, Workspace workspace) {
    return new Session(workspace, (Graph) graph);
  }

  @Override
  public Object graphOf(Object session) {
    return ((Session) session).graph;
  }

  @Override
  public Workspace workspace(Object session) {
    return ((Session) session).workspace;
  }

  @Override
  public Object model(LoadedProgram program) {
    return new Model(program, Model.Options.defaults());
  }

  @Override
  public LoadedProgram program(Object model) {
    return ((Model) model).program();
  }
}
