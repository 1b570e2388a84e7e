package dev.jgraph.engine.kernels.text;

import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Kernel;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;

/** Primitives on strings, which are arbitrary bytes. */
public final class TextKernels {
  private TextKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "fingerprint" -> call -> measured(call.tensor(0), DType.UINT64, FarmHash::fingerprint64);
      case "string_length" -> call -> measured(call.tensor(0), DType.INT64, text -> text.length);
      case "string_bytes" -> call -> bytes(call.tensor(0));
      case "cut_strings" -> call -> cut(call.tensor(0), call.tensor(1), call.tensor(2));
      case "split_strings" -> {
        long limit = attributes.integer("limit");
        yield call -> split(call.tensor(0), only(call.tensor(1), "the separator"), limit);
      }
      case "change_case" -> {
        boolean upper = attributes.flag("upper");
        yield call ->
            strings(
                call.tensor(0).shape, k -> LetterCase.changed(call.tensor(0).stringAt(k), upper));
      }
      case "format_number" -> {
        String style = attributes.text("style");
        long precision = attributes.integer("precision");
        yield call -> Numerals.format(call.tensor(0), style, precision);
      }
      case "parse_number" -> {
        DType dtype = attributes.dtype("dtype");
        yield call -> Numerals.parse(call.tensor(0), dtype);
      }
      case "regex_replace" -> {
        long groups = attributes.integer("groups");
        boolean every = attributes.flag("every");
        yield call -> Regex.replace(call, groups, every);
      }
      case "find_keys" -> {
        boolean keepIndex = attributes.flag("keep_index");
        yield call -> KeyIndex.find(call.tensor(0), call.tensor(1), keepIndex);
      }
      case "print" -> {
        boolean toStdout = attributes.flag("to_stdout");
        yield call ->
            print(only(call.tensor(0), "the text to print"), toStdout ? System.out : System.err);
      }
      default -> null;
    };
  }

  static NdArray strings(int[] shape, IntFunction<byte[]> element) {
    Object[] strings = new Object[Budget.admit(DType.STRING, shape)];
    Arrays.setAll(strings, element);
    return new NdArray(DType.STRING, shape, strings);
  }

  static NdArray measured(NdArray x, DType dtype, ToLongFunction<byte[]> measure) {
    long[] values = new long[Budget.admit(x.size, Long.BYTES)];
    Arrays.setAll(values, k -> measure.applyAsLong(x.stringAt(k)));
    return NdArray.ofLongs(dtype, x.shape, values);
  }

  static byte[] only(NdArray x, String what) {
    return x.requireRank(what, 0, 0).stringAt(0);
  }

  private static NdArray bytes(NdArray x) {
    long total = 0;
    for (int k = 0; k < x.size; k++) {
      total += x.stringAt(k).length;
    }
    byte[] bytes = new byte[Budget.admit(total, Byte.BYTES)];
    for (int k = 0, at = 0; k < x.size; at += x.stringAt(k++).length) {
      System.arraycopy(x.stringAt(k), 0, bytes, at, x.stringAt(k).length);
    }
    return new NdArray(DType.UINT8, new int[] {bytes.length}, bytes);
  }

  private static NdArray cut(NdArray data, NdArray starts, NdArray stops) {
    require(
        Arrays.equals(starts.shape, stops.shape),
        "The shapes of the starts and the stops must match.");
    byte[] bytes = data.requireRank("the bytes", 1, 1).bytes();
    return strings(
        starts.shape,
        k -> {
          long start = starts.longAt(k);
          long stop = stops.longAt(k);
          require(
              0 <= start && start <= stop && stop <= bytes.length,
              "A string lies outside its bytes.");
          return Arrays.copyOfRange(bytes, (int) start, (int) stop);
        });
  }

  private static Object[] split(NdArray x, byte[] separator, long limit) {
    List<byte[]> pieces = new ArrayList<>();
    long[] counts = new long[Budget.admit(x.size, Long.BYTES)];
    for (int k = 0; k < x.size; k++) {
      int before = pieces.size();
      if (separator.length == 0) {
        splitAtSpaces(x.stringAt(k), limit, pieces);
      } else {
        splitAt(separator, x.stringAt(k), limit, pieces);
      }
      counts[k] = pieces.size() - before;
    }
    return new Object[] {
      strings(new int[] {pieces.size()}, pieces::get), new NdArray(DType.INT64, x.shape, counts)
    };
  }

  private static void splitAt(byte[] separator, byte[] text, long limit, List<byte[]> pieces) {
    int start = 0;
    int width = separator.length;
    for (int at = 0; at <= text.length - width && limit != 0; at++) {
      if (text[at] == separator[0] && Arrays.equals(text, at, at + width, separator, 0, width)) {
        pieces.add(Arrays.copyOfRange(text, start, at));
        start = at + width;
        at = start - 1;
        limit--;
      }
    }
    pieces.add(Arrays.copyOfRange(text, start, text.length));
  }

  private static void splitAtSpaces(byte[] text, long limit, List<byte[]> pieces) {
    int at = limit == 0 ? 0 : endOfRun(text, 0, true);
    for (; at < text.length && limit != 0; limit--) {
      int end = endOfRun(text, at, false);
      pieces.add(Arrays.copyOfRange(text, at, end));
      at = endOfRun(text, end, true);
    }
    if (limit == 0) {
      pieces.add(Arrays.copyOfRange(text, at, text.length));
    }
  }

  private static int endOfRun(byte[] text, int at, boolean ofSpaces) {
    while (at < text.length && isSpace(text[at]) == ofSpaces) {
      at++;
    }
    return at;
  }

  private static Object print(byte[] text, PrintStream stream) {
    stream.write(text, 0, text.length);
    stream.flush();
    return null;
  }

  static boolean isSpace(byte item) {
    return item == ' ' || item >= '\t' && item <= '\r';
  }
}
