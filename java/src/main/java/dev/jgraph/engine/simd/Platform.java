package dev.jgraph.engine.simd;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import jdk.incubator.vector.FloatVector;

/** What this JVM and its processor can do. */
public final class Platform {
  /** Without the instruction, {@link Math#fma} is computed in BigDecimal. */
  public static final boolean HAS_FMA = hasFusedMultiplyAdd();

  /** Whether the Vector API is present, and C2 is there to make it fast. */
  static final boolean HAS_VECTORS = HAS_FMA && hasVectorModule() && hasOptimizingCompiler();

  private Platform() {}

  /** The width of the vectors that generated code uses, or zero if it uses none. */
  public static int vectorBits() {
    return HAS_VECTORS && hasUsualVectors() ? Species.BITS : 0;
  }

  /** Which kernels are active, and why. */
  public static String description() {
    if (vectorBits() > 0) {
      return "Vector API kernels (" + vectorBits() + " bits)";
    } else if (!hasVectorModule()) {
      return "plain Java kernels (start java with --add-modules=jdk.incubator.vector for faster"
          + " ones)";
    } else if (!hasModule("jdk.management")) {
      return "plain Java kernels (add the module jdk.management to this runtime for faster ones)";
    }
    return hasOptimizingCompiler()
        ? "plain Java kernels (this processor lacks suitable vectors or fused multiply-add)"
        : "plain Java kernels (the Vector API is fast only with the C2 compiler, which is off)";
  }

  private static boolean hasFusedMultiplyAdd() {
    try {
      HotSpotDiagnosticMXBean options =
          ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
      return options != null && Boolean.parseBoolean(options.getVMOption("UseFMA").getValue());
    } catch (LinkageError | IllegalArgumentException | SecurityException unknown) {
      return false;
    }
  }

  private static boolean hasVectorModule() {
    return hasModule("jdk.incubator.vector");
  }

  private static boolean hasModule(String name) {
    return ModuleLayer.boot().findModule(name).isPresent();
  }

  private static boolean hasOptimizingCompiler() {
    String compiler = System.getProperty("java.vm.info", "");
    return !compiler.contains("interpreted") && !compiler.contains("emulated-client");
  }

  /** The vector loops are written for 128 to 512 bits. Only for a JVM that has vectors. */
  static boolean hasUsualVectors() {
    return Species.BITS >= 128 && Species.BITS <= 512;
  }

  /** Whether it has AVX-512, and so 32 vector registers. Only for a JVM that has vectors. */
  static boolean hasWideVectors() {
    return Species.BITS == 512;
  }

  /** Apart, so that the Vector API is loaded only when it is needed. */
  private static final class Species {
    static final int BITS = FloatVector.SPECIES_PREFERRED.vectorBitSize();
  }
}
