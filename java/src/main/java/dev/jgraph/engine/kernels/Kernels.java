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
import dev.jgraph.engine.kernels.sequences.BeamSearch;
import dev.jgraph.engine.kernels.shaping.IndexingKernels;
import dev.jgraph.engine.kernels.shaping.ShapingKernels;
import dev.jgraph.engine.kernels.state.CellKernels;
import dev.jgraph.engine.kernels.state.ListKernels;
import dev.jgraph.engine.kernels.state.RandomKernels;
import dev.jgraph.engine.kernels.text.ParsingKernels;
import dev.jgraph.engine.kernels.text.TextKernels;
import dev.jgraph.engine.kernels.tokenizer.Tokenize;
import dev.jgraph.engine.kernels.trees.TreeEnsemble;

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
    TOKENIZER,
    TEXT,
    PARSING,
    SEARCH,
    IMAGE,
    SIGNAL,
    LINALG,
    RANDOM,
    TREES,
    SEQUENCES,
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
        case TOKENIZER -> Tokenize.create(name, attributes);
        case TEXT -> TextKernels.create(name, attributes);
        case PARSING -> ParsingKernels.create(name, attributes);
        case SEARCH -> SearchKernels.create(name, attributes);
        case IMAGE -> ImageKernels.create(name, attributes);
        case SIGNAL -> SignalKernels.create(name, attributes);
        case LINALG -> LinalgKernels.create(name, attributes);
        case TREES -> TreeEnsemble.create(name, attributes);
        case SEQUENCES -> BeamSearch.create(name, attributes);
        case FUNCTIONS -> FunctionKernels.create(name, attributes);
        case RANDOM -> RandomKernels.create(name, attributes);
      };
    }
  }

  private Kernels() {}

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
