package dev.jgraph.engine.kernels.text;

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
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Splits each record of CSV into its fields, by TensorFlow's rules. */
final class CsvSplitter implements Kernel {
  private static final byte QUOTE = '"';

  private final byte delimiter;
  private final boolean hasQuotes;
  private final boolean ignoresRest;
  private final int count;

  CsvSplitter(Attributes attributes) {
    long code = attributes.integer("delimiter"), fields = attributes.integer("count");
    require(code >= 0 && code < 256, "The delimiter must be one byte.");
    require(fields > 0, "A record must have at least one field.");
    delimiter = (byte) code;
    count = Shapes.checked(fields);
    hasQuotes = attributes.flag("quotes");
    ignoresRest = attributes.flag("ignore_rest");
  }

  @Override
  public Object run(Call call) {
    NdArray records = call.tensor(0);
    require(records.dtype == DType.STRING, "The records must be strings.");
    Budget.admitBytes(records.finishedBytes());
    NdArray result = NdArray.zeros(DType.STRING, Shapes.concat(records.shape, count));
    for (int index = 0; index < records.size; index++) {
      Workers.poll();
      List<byte[]> fields = split(records.stringAt(index), index);
      if (fields.size() != count) {
        String wanted = (ignoresRest ? "at least " : "") + count;
        throw invalid("Record %s must have %s fields, but has %s.", index, wanted, fields.size());
      }
      System.arraycopy(fields.toArray(), 0, result.data, index * count, count);
    }
    return result;
  }

  private List<byte[]> split(byte[] record, int index) {
    List<byte[]> fields = new ArrayList<>();
    for (int at = 0; at < record.length; at++) {
      if (!isLineEnd(record[at])) {
        boolean isQuoted = hasQuotes && record[at] == QUOTE;
        at = isQuoted ? readQuoted(record, at + 1, fields) : readPlain(record, at, fields);
        if (at < 0 || at < record.length && record[at] != delimiter) {
          throw invalid(
              "Field %s of record %s (both from 0) has a stray quote or line end. Quote the whole"
                  + " field, double each quote in it, and remove the record's own line end.",
              fields.size() - 1, index);
        }
        if (ignoresRest && fields.size() == count) {
          return fields;
        }
      }
    }
    if (record.length > 0 && record[record.length - 1] == delimiter) {
      fields.add(new byte[0]);
    }
    return fields;
  }

  /** Adds the field that starts here, and returns the position after it. */
  private int readPlain(byte[] record, int start, List<byte[]> fields) {
    int at = start;
    while (at < record.length
        && record[at] != delimiter
        && !isLineEnd(record[at])
        && !(hasQuotes && record[at] == QUOTE)) {
      at++;
    }
    fields.add(Arrays.copyOfRange(record, start, at));
    return at;
  }

  /** Adds the field, and returns the position after its closing quote, or -1 if there is none. */
  private static int readQuoted(byte[] record, int start, List<byte[]> fields) {
    ByteArrayOutputStream field = new ByteArrayOutputStream();
    int at = start;
    for (; at < record.length; at++) {
      if (record[at] == QUOTE) {
        if (at + 1 == record.length || record[at + 1] != QUOTE) {
          break;
        }
        at++;
      }
      field.write(record[at]);
    }
    fields.add(field.toByteArray());
    return at < record.length ? at + 1 : -1;
  }

  private static boolean isLineEnd(byte character) {
    return character == '\n' || character == '\r';
  }
}
