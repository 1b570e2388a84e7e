package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import java.util.Arrays;

/** Puts special tokens and padding around the ids of texts. */
final class Layout {
  /** In a template, these stand for the ids of the text and of its pair. */
  private static final int FIRST = -1, SECOND = -2;

  private static final int NO_MAXIMUM = -1;
  private static final String BAD_TEMPLATE =
      "The template must hold each text once, and have a type id for each of its parts.";

  final Truncation truncation;
  private final long[] template;
  private final long[] typeIds;
  private final long padId;
  private final long padTypeId;
  private final boolean padsLeft;
  private final int texts;

  Layout(Attributes attributes) {
    template = attributes.longs("template");
    typeIds = attributes.longs("type_ids");
    padId = attributes.integer("pad_id");
    padTypeId = attributes.integer("pad_type_id");
    padsLeft = attributes.flag("pad_left");
    int[] uses = new int[2];
    for (long entry : template) {
      require(entry >= SECOND, BAD_TEMPLATE);
      if (entry <= FIRST) {
        uses[(int) ~entry]++;
      }
    }
    require(uses[0] == 1 && uses[1] <= 1 && typeIds.length == template.length, BAD_TEMPLATE);
    texts = 1 + uses[1];
    long maxLength = attributes.integer("max_length"), special = specialTokens();
    if (maxLength != NO_MAXIMUM && maxLength < special) {
      throw invalid(
          "A maximum length of %s is too short for the %s special tokens.", maxLength, special);
    }
    long room = maxLength == NO_MAXIMUM ? Truncation.UNLIMITED : maxLength - special;
    truncation =
        new Truncation(
            (int) Math.min(room, Truncation.UNLIMITED),
            attributes.text("strategy"),
            attributes.flag("truncate_left"));
  }

  void requireTexts(int count) {
    require(count == texts, BAD_TEMPLATE);
  }

  int specialTokens() {
    return template.length - texts;
  }

  long length(int[][] row) {
    return (long) specialTokens() + row[0].length + (texts == 2 ? row[1].length : 0);
  }

  /** The ids, the attention mask and the type ids, in tensors of that shape. */
  Object[] results(int[][][] rows, int[] shape, Call call) {
    NdArray[] results = new NdArray[3];
    long[] fillings = {padId, 0, padTypeId};
    for (int k = 0; k < results.length; k++) {
      results[k] = call.result(k, DType.INT64, shape);
      Arrays.fill((long[]) results[k].data, 0, results[k].size, fillings[k]);
    }
    long[] ids = (long[]) results[0].data;
    long[] mask = (long[]) results[1].data;
    long[] types = (long[]) results[2].data;
    for (int row = 0, width = shape[shape.length - 1]; row < rows.length; row++) {
      int at = row * width + (padsLeft ? width - (int) length(rows[row]) : 0);
      for (int part = 0; part < template.length; part++) {
        int start = at;
        if (template[part] >= 0) {
          ids[at++] = template[part];
        } else {
          for (int id : rows[row][(int) ~template[part]]) {
            ids[at++] = id;
          }
        }
        Arrays.fill(mask, start, at, 1);
        Arrays.fill(types, start, at, typeIds[part]);
      }
    }
    return new Object[] {results[0], results[1], results[2]};
  }
}
