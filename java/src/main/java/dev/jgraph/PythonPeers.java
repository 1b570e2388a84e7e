package dev.jgraph;

import dev.jgraph.bridge.Peers;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.LoadedProgram;
import dev.jgraph.engine.runtime.Remotes;
import java.util.ServiceLoader;
import java.util.function.UnaryOperator;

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
    return new Session(workspace, () -> (Graph) graph, Session.Config.DEFAULT, null);
  }

  @Override
  public Object graphOf(Object session) {
    return ((Session) session).graph.get();
  }

  @Override
  public Workspace workspace(Object session) {
    return ((Session) session).workspace;
  }

  @Override
  public Object model(LoadedProgram program) {
    return new Model(program, Model.Options.defaults(), ModelLoader.UNNAMED);
  }

  @Override
  public LoadedProgram program(Object model) {
    return ((Model) model).program();
  }

  @Override
  public String functionName(Object function) {
    return FunctionBuilder.nameOf((TensorFunction) function);
  }

  @Override
  public UnaryOperator<NdArray[]> service(String name, ClassLoader loader) {
    NamedFunction function = provided(name, loader);
    return function == null ? null : FunctionBuilder.forEngine(function);
  }

  @Override
  public Object executor(String name, ClassLoader loader) {
    return RemoteExecutors.provided(name, loader);
  }

  @Override
  public boolean isNative(Object executor) {
    return ((RemoteExecutor) executor).isNative();
  }

  @Override
  public Remotes.Prepared prepare(Object executor, Remotes.Work work) {
    return RemoteExecutors.prepare((RemoteExecutor) executor, work);
  }

  static NamedFunction provided(String name, ClassLoader loader) {
    for (NamedFunction function : ServiceLoader.load(NamedFunction.class, loader)) {
      if (function.name().equals(name)) {
        return function;
      }
    }
    return null;
  }
}
