package dev.jgraph.engine.kernels;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.kernels.effects.CheckKernels;
import dev.jgraph.engine.kernels.effects.FunctionKernels;
import dev.jgraph.engine.kernels.elementwise.ConversionKernels;
import dev.jgraph.engine.kernels.elementwise.ElementwiseKernels;
import dev.jgraph.engine.kernels.elementwise.SpecialKernels;
import dev.jgraph.engine.kernels.linalg.LinalgKernels;
import dev.jgraph.engine.kernels.media.ImageKernels;
import dev.jgraph.engine.kernels.media.SignalKernels;
import dev.jgraph.engine.kernels.products.ProductKernels;
import dev.jgraph.engine.kernels.products.WindowKernels;
import dev.jgraph.engine.kernels.reductions.ReductionKernels;
import dev.jgraph.engine.kernels.reductions.SearchKernels;
import dev.jgraph.engine.kernels.shaping.IndexingKernels;
import dev.jgraph.engine.kernels.shaping.ShapingKernels;
import dev.jgraph.engine.kernels.state.CellKernels;
import dev.jgraph.engine.kernels.state.ListKernels;
import dev.jgraph.engine.kernels.state.RandomKernels;
import dev.jgraph.engine.kernels.text.ParsingKernels;
import dev.jgraph.engine.kernels.text.TextKernels;
import dev.jgraph.engine.simd.FloatLoops.Operation;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Finds the kernel of a primitive. */
public final class Kernels {
  /**
   * In rough order of use, since asking a family loads its class. Each gives null for others'
   * names.
   */
  private enum Family {
    PRODUCTS,
    ELEMENTWISE,
    SHAPING,
    INDEXING,
    REDUCTION,
    CONVERSION,
    WINDOWS,
    LISTS,
    CELLS,
    CHECKS,
    SPECIAL,
    TEXT,
    PARSING,
    SEARCH,
    IMAGE,
    SIGNAL,
    LINALG,
    RANDOM,
    FUNCTIONS;

    Kernel create(String name, Attributes attributes) {
      return switch (this) {
        case PRODUCTS -> ProductKernels.create(name, attributes);
        case ELEMENTWISE -> ElementwiseKernels.create(name, attributes);
        case SHAPING -> ShapingKernels.create(name, attributes);
        case INDEXING -> IndexingKernels.create(name, attributes);
        case REDUCTION -> ReductionKernels.create(name, attributes);
        case CONVERSION -> ConversionKernels.create(name, attributes);
        case WINDOWS -> WindowKernels.create(name, attributes);
        case LISTS -> ListKernels.create(name, attributes);
        case CELLS -> CellKernels.create(name, attributes);
        case CHECKS -> CheckKernels.create(name, attributes);
        case SPECIAL -> SpecialKernels.create(name, attributes);
        case TEXT -> TextKernels.create(name, attributes);
        case PARSING -> ParsingKernels.create(name, attributes);
        case SEARCH -> SearchKernels.create(name, attributes);
        case IMAGE -> ImageKernels.create(name, attributes);
        case SIGNAL -> SignalKernels.create(name, attributes);
        case LINALG -> LinalgKernels.create(name, attributes);
        case FUNCTIONS -> FunctionKernels.create(name, attributes);
        case RANDOM -> RandomKernels.create(name, attributes);
      };
    }
  }

  /** The name of a step that a {@link Chain} runs. No primitive has it. */
  public static final String CHAIN = "chain";

  private static final Set<String> VIEWS =
      Set.of("reshape", "expand_dims", "squeeze", "expect_shape");
  private static final Set<String> BORROWERS =
      Set.of(
          CHAIN,
          "argsort",
          "overlap_add",
          "softmax",
          "reduce",
          "arg_extreme",
          "shape",
          "transpose",
          "concat",
          "split",
          "pad",
          "strided_slice",
          "gather",
          "equal",
          "less",
          "less_equal",
          "select");
  private static final Map<String, Operation> OPERATIONS = new HashMap<>();

  static {
    for (Operation operation : Operation.values()) {
      if (!operation.isOfFlags()) {
        OPERATIONS.put(operation.name().toLowerCase(Locale.ROOT), operation);
      }
    }
  }

  private Kernels() {}

  /** Whether its result is its first operand, perhaps in another shape. */
  public static boolean isView(String name) {
    return VIEWS.contains(name);
  }

  /**
   * Whether its kernel can be given a tensor that the run has only borrowed: it does not keep its
   * operands' arrays, and does not count on their lengths.
   */
  public static boolean borrows(String name) {
    return BORROWERS.contains(name) || isView(name) || operation(name) != null;
  }

  /** The primitive as a link of a {@link Chain}, or null. */
  public static Operation operation(String name) {
    return OPERATIONS.get(name);
  }

  public static Kernel create(String name, Attributes attributes) {
    for (Family family : Family.values()) {
      Kernel kernel = family.create(name, attributes);
      if (kernel != null) {
        return kernel;
      }
    }
    throw new EngineException(
        EngineException.UNIMPLEMENTED,
        "The model uses the primitive '" + name + "'. Upgrade jgraph.");
  }
}
