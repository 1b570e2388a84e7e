package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

/** Strings in one array. String k lies from {@code bounds[k]} to {@code bounds[k + 1]}. */
final class Strings {
  final byte[] data;
  final int[] bounds;

  Strings(Message message, boolean isText) {
    data = isText ? message.text(1) : message.bytes(1);
    int[] lengths = message.integers(2);
    bounds = new int[lengths.length + 1];
    for (int k = 0; k < lengths.length; k++) {
      check(lengths[k] >= 0 && lengths[k] <= data.length - bounds[k]);
      check(!isText || lengths[k] == 0 || !Utf8.isContinuation(data[bounds[k]]));
      bounds[k + 1] = bounds[k] + lengths[k];
    }
    check(bounds[lengths.length] == data.length);
  }

  int count() {
    return bounds.length - 1;
  }

  int length(int index) {
    return bounds[index + 1] - bounds[index];
  }
}
