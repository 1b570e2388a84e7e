package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** The primitive {@code tokenize}, which jgraph/program/primitives/tokenizing.py describes. */
public final class Tokenize implements Kernel {
  private static final int QUOTED_BYTES = 30;

  private final Layout layout;

  /** Null unless the tokenizer is a constant. */
  private final Pipeline loaded;

  private Tokenize(Layout layout, Pipeline loaded) {
    this.layout = layout;
    this.loaded = loaded;
  }

  public static Kernel create(String name, Attributes attributes) {
    return name.equals("tokenize") ? new Tokenize(new Layout(attributes), null) : null;
  }

  @Override
  public Kernel withConstants(Object[] operands) {
    layout.requireTexts(operands.length - 1);
    return operands[0] instanceof NdArray compiled ? new Tokenize(layout, shared(compiled)) : this;
  }

  /** The instructions that read one constant need only one pipeline. */
  private static Pipeline shared(NdArray compiled) {
    if (compiled.derived instanceof Pipeline known) {
      return known;
    }
    Pipeline pipeline = new Pipeline(compiled);
    compiled.derived = pipeline;
    return pipeline;
  }

  @Override
  public Object[] run(Call call) {
    Pipeline pipeline = loaded != null ? loaded : new Pipeline(call.tensor(0));
    NdArray first = call.tensor(1), last = call.tensor(call.count() - 1);
    require(first.dtype == DType.STRING && last.dtype == DType.STRING, "Texts must be strings.");
    if (!Arrays.equals(first.shape, last.shape)) {
      throw invalid(
          "The shapes of the texts and of their pairs must match, but are %s and %s.",
          first.shape, last.shape);
    }
    int[][][] rows = new int[Budget.admitItems(first.size)][][];
    byte[][] texts = new byte[call.count() - 1][];
    long width = layout.specialTokens();
    for (int row = 0; row < rows.length; row++) {
      Workers.poll();
      for (int k = 0; k < texts.length; k++) {
        texts[k] = requireUtf8(call.tensor(k + 1).stringAt(row));
      }
      rows[row] = layout.truncation.ids(pipeline, texts);
      if (layout.length(rows[row]) > width) {
        width = layout.length(rows[row]);
        // Rows whose results would not fit are refused before they fill the heap.
        Budget.admit(rows.length * width, Long.BYTES);
      }
    }
    int[] shape = Arrays.copyOf(first.shape, first.rank() + 1);
    shape[first.rank()] = Shapes.checked(width);
    return layout.results(rows, shape, call);
  }

  /** The error quotes the text, since a model may tokenize its batch in parts. */
  private static byte[] requireUtf8(byte[] text) {
    int fault = Utf8.firstInvalid(text);
    if (fault >= 0) {
      int start = Math.max(fault - QUOTED_BYTES, 0);
      while (start < fault && Utf8.isContinuation(text[start])) {
        start++;
      }
      throw invalid(
          "A text is not valid UTF-8 at byte %s, after '%s'. Encode it as UTF-8, with no lone"
              + " surrogates.",
          fault, new String(text, start, fault - start, StandardCharsets.UTF_8));
    }
    return text;
  }
}
