/** Runs compiled models, and builds graphs that are shared with Python. */
module dev.jgraph {
  // It tells whether the processor has fused multiply-add, which the fast kernels need. Since it is
  // required, jlink puts it in every image.
  requires jdk.management;

  // It makes the engine faster, and is used if the application resolves it.
  requires static jdk.incubator.vector;
  // For events, if the application resolves it.
  requires static jdk.jfr;

  // Only a model that decodes images needs this.
  requires static java.desktop;

  exports dev.jgraph;
  exports dev.jgraph.types;
  exports dev.jgraph.op;
  exports dev.jgraph.op.audio;
  exports dev.jgraph.op.bitwise;
  exports dev.jgraph.op.core;
  exports dev.jgraph.op.data;
  exports dev.jgraph.op.dtypes;
  exports dev.jgraph.op.image;
  exports dev.jgraph.op.io;
  exports dev.jgraph.op.linalg;
  exports dev.jgraph.op.math;
  exports dev.jgraph.op.nn;
  exports dev.jgraph.op.quantization;
  exports dev.jgraph.op.random;
  exports dev.jgraph.op.signal;
  exports dev.jgraph.op.sparse;
  exports dev.jgraph.op.strings;
  exports dev.jgraph.op.train;

  uses dev.jgraph.NamedFunction;
  uses dev.jgraph.RemoteExecutor;
}
