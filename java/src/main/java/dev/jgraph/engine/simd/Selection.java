package dev.jgraph.engine.simd;

/** Chooses the loops once. The vector class is loaded by name, so that its absence is harmless. */
final class Selection {
  private Selection() {}

  static FloatLoops choose() {
    if (ModuleLayer.boot().findModule("jdk.incubator.vector").isEmpty()) {
      return new PlainLoops("start java with --add-modules=jdk.incubator.vector for faster ones");
    }
    String compiler = System.getProperty("java.vm.info", "");
    if (compiler.contains("interpreted") || compiler.contains("emulated-client")) {
      return new PlainLoops("the Vector API is fast only with the C2 compiler, which is off");
    }
    try {
      Class<?> loops = Class.forName(Selection.class.getPackageName() + ".VectorLoops");
      return (FloatLoops) loops.getDeclaredConstructor().newInstance();
    } catch (ReflectiveOperationException | LinkageError failure) {
      Throwable cause = failure.getCause() == null ? failure : failure.getCause();
      return new PlainLoops("the Vector API cannot be used: " + cause);
    }
  }
}
