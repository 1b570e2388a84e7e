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
import dev.jgraph.engine.core.Workers;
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
import java.util.stream.LongStream;

/** Reads records: lines of CSV, and the serialized messages that protos/example.proto describes. */
public final class ParsingKernels {
  /** The type of each field of a Feature, from field 1 on. */
  private static final List<DType> KINDS = List.of(DType.STRING, DType.FLOAT32, DType.INT64);

  private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);
  private static final int ABSENT = -1;
  private static final int FEATURE_LISTS_FIELD = 2;

  private ParsingKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "parse_features" -> parser(attributes, false);
      case "parse_feature_lists" -> parser(attributes, true);
      case "split_csv" -> new CsvSplitter(attributes);
      default -> null;
    };
  }

  private static Kernel parser(Attributes attributes, boolean ofLists) {
    List<DType> types = Arrays.stream(attributes.longs("types")).mapToObj(DType::of).toList();
    require(KINDS.containsAll(types), "A feature must be of type string, float32 or int64.");
    return call -> parse(call.tensor(0), call.tensor(1), types, ofLists);
  }

  private static Object[] parse(
      NdArray examples, NdArray keys, List<DType> types, boolean ofLists) {
    require(
        examples.dtype == DType.STRING && keys.dtype == DType.STRING,
        "Examples and their keys must be strings.");
    examples.requireRank("the examples", 1, 1);
    require(keys.rank() == 1 && keys.size == types.size(), "Each key must have one type.");
    Column[] columns = new Column[keys.size];
    Arrays.setAll(columns, k -> new Column(keys.stringAt(k), types.get(k), examples.size));
    Map<ByteBuffer, ByteBuffer> features = new HashMap<>();
    for (int index = 0; index < examples.size; index++) {
      Workers.poll();
      features.clear();
      try {
        eachMessage(
            new WireReader(ByteBuffer.wrap(examples.stringAt(index))),
            ofLists ? FEATURE_LISTS_FIELD : 1,
            map -> eachMessage(map, 1, entry -> readEntry(entry, features)));
        for (Column column : columns) {
          ByteBuffer found = features.get(column.key);
          if (found == null) {
            column.counts[index] = ABSENT;
          } else {
            WireReader in = new WireReader(found);
            column.counts[index] = ofLists ? column.readSteps(in, index) : column.read(in, index);
          }
        }
      } catch (WireReader.Malformed malformed) {
        String message = ofLists ? "SequenceExample" : "Example";
        throw invalid("Input %s is not a serialized tf.train.%s.", index, message);
      }
    }
    List<NdArray> results = new ArrayList<>();
    for (Column column : columns) {
      results.add(column.elements());
      if (ofLists) {
        long[] stepCounts = column.stepCounts.build().toArray();
        results.add(new NdArray(DType.INT64, new int[] {stepCounts.length}, stepCounts));
      }
      results.add(new NdArray(DType.INT64, examples.shape, column.counts));
    }
    return results.toArray();
  }

  /** Visits each message in the field of that number. */
  private static void eachMessage(WireReader in, int number, Consumer<WireReader> visit) {
    for (int field = in.next(); field != 0; field = in.next()) {
      if (field == number && in.wireType() == DELIMITED) {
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

    /** For each example, its elements; or for a feature list, its steps. */
    final long[] counts;

    /** For each step of a feature list, its elements. */
    final LongStream.Builder stepCounts = LongStream.builder();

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

    /** Returns the number of steps. */
    int readSteps(WireReader featureList, int index) {
      int[] steps = {0};
      eachMessage(
          featureList,
          1,
          feature -> {
            stepCounts.add(read(feature, index));
            steps[0]++;
          });
      return steps[0];
    }

    /** Returns the number of elements, or ABSENT. */
    int read(WireReader feature, int index) {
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
      return found == null ? ABSENT : size - start;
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
