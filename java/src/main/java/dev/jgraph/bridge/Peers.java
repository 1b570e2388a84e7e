package dev.jgraph.bridge;

import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.LoadedProgram;
import dev.jgraph.engine.runtime.Remotes;
import java.util.function.UnaryOperator;

/** Lets Python make and open the API's objects, without that being part of the API. */
public interface Peers {
  Object graph(long handle);

  long handle(Object graph);

  Object operation(long graph, long id);

  long[] reference(Object operation);

  Object tensor(NdArray array);

  NdArray array(Object tensor);

  Object session(Object graph, Workspace workspace);

  Object graphOf(Object session);

  Workspace workspace(Object session);

  Object model(LoadedProgram program);

  LoadedProgram program(Object model);

  /** The name under which nodes can call a TensorFunction. */
  String functionName(Object function);

  /** The NamedFunction that the class loader provides, or null. */
  UnaryOperator<NdArray[]> service(String name, ClassLoader loader);

  /** A new instance of the RemoteExecutor that the class loader provides, or null. */
  Object executor(String name, ClassLoader loader);

  boolean isNative(Object executor);

  Remotes.Prepared prepare(Object executor, Remotes.Work work);
}
