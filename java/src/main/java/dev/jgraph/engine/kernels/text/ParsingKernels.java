package dev.jgraph.engine.kernels.text;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;
import static dev.jgraph.engine.core.WireReader.DELIMITED;
import static dev.jgraph.engine.core.WireReader.FIXED32;
import static dev.jgraph.engine.core.WireReader.VARINT;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.WireReader;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Kernel;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reads features from serialized Example messages, which protos/example.proto describes. */
public final class ParsingKernels {
  /** The type of each field of a Feature, from field 1 on. */
  private static final List<DType> KINDS = List.of(DType.STRING, DType.FLOAT32, DType.INT64);

  private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);
  private static final int ABSENT = -1;

  private ParsingKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    if (!name.equals("parse_features")) {
      return null;
    }
    List<DType> types = Arrays.stream(attributes.longs("types")).mapToObj(DType::of).toList();
    require(KINDS.containsAll(types), "A feature must be of type string, float32 or int64.");
    return call -> parse(call.tensor(0), call.tensor(1), types);
  }

  private static Object[] parse(NdArray examples, NdArray keys, List<DType> types) {
    require(
        examples.dtype == DType.STRING && keys.dtype == DType.STRING,
        "Examples and their keys must be strings.");
    examples.requireRank("the examples", 1, 1);
    require(keys.rank() == 1 && keys.size == types.size(), "Each key must have one type.");
    Column[] columns = new Column[keys.size];
    Arrays.setAll(columns, k -> new Column(keys.stringAt(k), types.get(k), examples.size));
    Map<ByteBuffer, ByteBuffer> features = new HashMap<>();
    for (int index = 0; index < examples.size; index++) {
      features.clear();
      try {
        WireReader example = new WireReader(ByteBuffer.wrap(examples.stringAt(index)));
        eachMessage(example, map -> eachMessage(map, entry -> readEntry(entry, features)));
        for (Column column : columns) {
          column.read(new WireReader(features.getOrDefault(column.key, EMPTY)), index);
        }
      } catch (WireReader.Malformed malformed) {
        throw invalid("Input %s is not a serialized tf.train.Example.", index);
      }
    }
    Object[] results = new Object[2 * columns.length];
    for (int k = 0; k < columns.length; k++) {
      results[2 * k] = columns[k].elements();
      results[2 * k + 1] = new NdArray(DType.INT64, examples.shape, columns[k].counts);
    }
    return results;
  }

  /** Visits each message in field 1. */
  private static void eachMessage(WireReader in, Consumer<WireReader> visit) {
    for (int field = in.next(); field != 0; field = in.next()) {
      if (field == 1 && in.wireType() == DELIMITED) {
        visit.accept(in.message());
      } else {
        in.skip();
      }
    }
  }

  private static void readEntry(WireReader in, Map<ByteBuffer, ByteBuffer> features) {
    ByteBuffer[] keyAndFeature = {EMPTY, EMPTY};
    for (int field = in.next(); field != 0; field = in.next()) {
      if (field <= keyAndFeature.length && in.wireType() == DELIMITED) {
        keyAndFeature[field - 1] = in.delimited();
      } else {
        in.skip();
      }
    }
    features.put(keyAndFeature[0], keyAndFeature[1]);
  }

  /** One feature's elements, from all the examples read so far. */
  private static final class Column {
    final ByteBuffer key;
    final long[] counts;
    private final DType dtype;
    private final List<byte[]> strings = new ArrayList<>();

    /** Integers, or the bits of floats. */
    private long[] numbers = new long[8];

    private int size;

    Column(byte[] key, DType dtype, int examples) {
      this.key = ByteBuffer.wrap(key);
      this.dtype = dtype;
      this.counts = new long[examples];
    }

    void read(WireReader feature, int index) {
      int start = size;
      DType found = null;
      for (int field = feature.next(); field != 0; field = feature.next()) {
        if (field > KINDS.size() || feature.wireType() != DELIMITED) {
          feature.skip();
        } else if ((found = KINDS.get(field - 1)) == dtype) {
          readList(feature.message());
        } else {
          // The kinds are a oneof, so a list of another kind replaces what came before it.
          feature.skip();
          size = start;
          strings.subList(Math.min(start, strings.size()), strings.size()).clear();
        }
      }
      if (found != null && found != dtype) {
        String name = new String(key.array(), StandardCharsets.UTF_8);
        throw invalid(
            "The feature '%s' must be %s, but is %s in example %s.", name, dtype, found, index);
      }
      counts[index] = found == null ? ABSENT : size - start;
    }

    private void readList(WireReader in) {
      for (int field = in.next(); field != 0; field = in.next()) {
        boolean delimited = in.wireType() == DELIMITED;
        if (field != 1) {
          in.skip();
        } else if (dtype == DType.STRING && delimited) {
          strings.add(in.bytes());
          size++;
        } else if (dtype == DType.INT64 && (delimited || in.wireType() == VARINT)) {
          in.integers(this::add);
        } else if (dtype == DType.FLOAT32 && delimited) {
          readPackedFloats(in.delimited());
        } else if (dtype == DType.FLOAT32 && in.wireType() == FIXED32) {
          add(Float.floatToRawIntBits(in.fixedFloat()));
        } else {
          in.skip();
        }
      }
    }

    private void readPackedFloats(ByteBuffer packed) {
      if (packed.remaining() % Float.BYTES != 0) {
        throw new WireReader.Malformed();
      }
      while (packed.hasRemaining()) {
        add(packed.getInt());
      }
    }

    private void add(long number) {
      if (size == numbers.length) {
        numbers = Arrays.copyOf(numbers, Shapes.checked(2L * size));
      }
      numbers[size++] = number;
    }

    NdArray elements() {
      int[] shape = {size};
      if (dtype != DType.FLOAT32) {
        Object data = dtype == DType.STRING ? strings.toArray() : Arrays.copyOf(numbers, size);
        return new NdArray(dtype, shape, data);
      }
      float[] floats = new float[size];
      for (int k = 0; k < size; k++) {
        floats[k] = Float.intBitsToFloat((int) numbers[k]);
      }
      return new NdArray(dtype, shape, floats);
    }
  }
}
