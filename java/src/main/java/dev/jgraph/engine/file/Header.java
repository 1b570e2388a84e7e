package dev.jgraph.engine.file;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.Limits;
import dev.jgraph.engine.core.WireReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongConsumer;

/** The messages of protos/program.proto, read but not yet verified. */
public final class Header {
  public final Map<String, String> metadata = new TreeMap<>();
  public final Map<String, String> source = new TreeMap<>();
  public final List<Weight> weights = new ArrayList<>();
  public final List<Origin> origins = new ArrayList<>();
  public final List<Entry> entries = new ArrayList<>();
  public final List<Entry> initializers = new ArrayList<>();

  Header(ByteBuffer bytes, Limits limits) {
    try {
      long count = countInstructions(new WireReader(bytes.slice()));
      Limits.require(count, limits.instructions(), "instructions", "The model's instructions");
      WireReader in = new WireReader(bytes);
      for (int field; (field = in.next()) != 0; ) {
        switch (field) {
          case 1, 6 -> {
            String[] pair = texts(in.message(), 2);
            (field == 1 ? metadata : source).put(pair[0], pair[1]);
          }
          case 2 -> weights.add(new Weight(in.message()));
          case 3 -> {
            String[] parts = texts(in.message(), 3);
            origins.add(new Origin(parts[0], parts[1], parts[2]));
          }
          case 4 -> entries.add(new Entry(in.message()));
          case 5 -> initializers.add(new Entry(in.message()));
          default -> in.skip();
        }
      }
    } catch (WireReader.Malformed malformed) {
      throw EngineException.damaged("its header does not parse");
    }
  }

  /** Without making any of them. */
  private static long countInstructions(WireReader program) {
    long count = 0;
    for (WireReader entry; (entry = nextOf(program, 4, 5)) != null; ) {
      for (WireReader subgraph; (subgraph = nextOf(entry, 5, 5)) != null; ) {
        while (nextOf(subgraph, 2, 2) != null) {
          count++;
        }
      }
    }
    return count;
  }

  /** The next message in one of two fields, or null at the end. */
  private static WireReader nextOf(WireReader in, int first, int second) {
    for (int field; (field = in.next()) != 0; in.skip()) {
      if (field == first || field == second) {
        return in.message();
      }
    }
    return null;
  }

  /** A message whose first fields are all strings. */
  private static String[] texts(WireReader in, int count) {
    String[] texts = new String[count];
    Arrays.fill(texts, "");
    for (int field; (field = in.next()) != 0; ) {
      if (field <= count) {
        texts[field - 1] = in.text();
      } else {
        in.skip();
      }
    }
    return texts;
  }

  /** A repeated integer field. */
  public static final class Numbers implements LongConsumer {
    private long[] values = new long[4];
    private int count;

    @Override
    public void accept(long value) {
      if (count == values.length) {
        values = Arrays.copyOf(values, 2 * count);
      }
      values[count++] = value;
    }

    long[] signed() {
      long[] decoded = new long[count];
      for (int k = 0; k < count; k++) {
        decoded[k] = WireReader.unzigzag(values[k]);
      }
      return decoded;
    }

    public int[] indices() {
      return narrowed(Arrays.copyOf(values, count), 0);
    }

    static int[] narrowed(long[] numbers, int least) {
      int[] ints = new int[numbers.length];
      for (int k = 0; k < ints.length; k++) {
        if (numbers[k] < least || numbers[k] > Integer.MAX_VALUE) {
          throw EngineException.damaged("an index or a size is out of range");
        }
        ints[k] = (int) numbers[k];
      }
      return ints;
    }
  }

  public record Origin(String node, String opType, String note) {
    @Override
    public String toString() {
      return "Node '" + node + "' (" + opType + (note.isEmpty() ? "" : ", " + note) + ")";
    }
  }

  public static final class Weight {
    final Numbers shape = new Numbers();
    long dtype;
    long offset;
    long size;
    public String digest = "";
    boolean held;

    Weight(WireReader in) {
      for (int field; (field = in.next()) != 0; ) {
        switch (field) {
          case 1 -> dtype = in.integer();
          case 2 -> in.integers(shape);
          case 3 -> offset = in.integer();
          case 4 -> size = in.integer();
          case 5 -> digest = in.text();
          case 6 -> held = in.integer() != 0;
          default -> in.skip();
        }
      }
    }
  }

  public static final class Entry {
    public final List<String> inputs = new ArrayList<>();
    public final List<String> outputs = new ArrayList<>();
    public final List<Value> values = new ArrayList<>();
    public final List<Subgraph> subgraphs = new ArrayList<>();
    public String name = "";
    boolean recordsEffects;

    private Entry() {}

    /** The same entry with only the inputs, instructions and outputs at those positions. */
    Entry part(BitSet keptInputs, BitSet keptInstructions, BitSet keptOutputs) {
      Entry part = new Entry();
      Subgraph whole = subgraphs.get(0), body = new Subgraph();
      int[] parameters = whole.parameters.indices(), results = whole.results.indices();
      for (int k : keptInputs.stream().toArray()) {
        part.inputs.add(inputs.get(k));
        body.parameters.accept(parameters[k]);
      }
      for (int k : keptOutputs.stream().toArray()) {
        part.outputs.add(outputs.get(k));
        body.results.accept(results[k]);
      }
      keptInstructions.stream().forEach(k -> body.instructions.add(whole.instructions.get(k)));
      part.name = name;
      part.values.addAll(values);
      part.subgraphs.addAll(subgraphs);
      part.subgraphs.set(0, body);
      return part;
    }

    /** The same verified entry, with the optional inputs at those positions made constants. */
    public Entry withDefaults(BitSet omitted) {
      Subgraph body = subgraphs.get(0);
      BitSet keptInputs = all(inputs.size());
      keptInputs.andNot(omitted);
      Entry bound = part(keptInputs, all(body.instructions.size()), all(outputs.size()));
      int[] parameters = body.parameters.indices();
      for (int k : omitted.stream().toArray()) {
        Value constant = values.get(values.get(parameters[k]).defaultValue.intValue());
        bound.values.set(parameters[k], constant);
      }
      return bound;
    }

    private static BitSet all(int count) {
      BitSet all = new BitSet();
      all.set(0, count);
      return all;
    }

    /** Whether this part has left nothing of the whole out. */
    public boolean isAsLargeAs(Entry whole) {
      return inputs.equals(whole.inputs)
          && outputs.equals(whole.outputs)
          && subgraphs.get(0).instructions.equals(whole.subgraphs.get(0).instructions);
    }

    Entry(WireReader in) {
      for (int field; (field = in.next()) != 0; ) {
        switch (field) {
          case 1 -> name = in.text();
          case 2 -> inputs.add(in.text());
          case 3 -> outputs.add(in.text());
          case 4 -> values.add(new Value(in.message()));
          case 5 -> subgraphs.add(new Subgraph(in.message()));
          case 6 -> recordsEffects = in.integer() != 0;
          default -> in.skip();
        }
      }
    }
  }

  public static final class Value {
    public final DType dtype;

    /** A pattern: -1 is any size, and null any shape. */
    public final int[] shape;

    /** Null unless it is a constant. */
    public Long weight;

    /** For an optional input, the number of the constant that stands for it. Otherwise null. */
    public Long defaultValue;

    Value(WireReader in) {
      Numbers sizes = new Numbers();
      boolean unknownRank = false;
      long code = 0;
      for (int field; (field = in.next()) != 0; ) {
        switch (field) {
          case 1 -> code = in.integer();
          case 2 -> in.integers(sizes);
          case 3 -> unknownRank = in.integer() != 0;
          case 4 -> weight = in.integer();
          case 5 -> defaultValue = in.integer();
          default -> in.skip();
        }
      }
      dtype = DType.of(code);
      shape = unknownRank ? null : Numbers.narrowed(sizes.signed(), -1);
    }
  }

  public static final class Subgraph {
    public final Numbers parameters = new Numbers();
    public final List<Instruction> instructions = new ArrayList<>();
    public final Numbers results = new Numbers();

    private Subgraph() {}

    Subgraph(WireReader in) {
      for (int field; (field = in.next()) != 0; ) {
        switch (field) {
          case 1 -> in.integers(parameters);
          case 2 -> instructions.add(new Instruction(in.message()));
          case 3 -> in.integers(results);
          default -> in.skip();
        }
      }
    }
  }

  public static final class Instruction {
    public final Numbers operands = new Numbers();
    public final Numbers results = new Numbers();
    public final Numbers subgraphs = new Numbers();
    public final Numbers neededBy = new Numbers();
    public final Map<String, Object> attributes = new HashMap<>();
    public String primitive = "";
    public long origin;

    Instruction(WireReader in) {
      for (int field; (field = in.next()) != 0; ) {
        switch (field) {
          case 1 -> primitive = in.text();
          case 2 -> in.integers(operands);
          case 3 -> in.integers(results);
          case 4 -> readAttribute(in.message());
          case 5 -> in.integers(subgraphs);
          case 6 -> origin = in.integer();
          case 7 -> in.integers(neededBy);
          default -> in.skip();
        }
      }
    }

    private void readAttribute(WireReader in) {
      String name = "";
      Object value = null;
      for (int field; (field = in.next()) != 0; ) {
        switch (field) {
          case 1 -> name = in.text();
          case 2 -> value = WireReader.unzigzag(in.integer());
          case 3 -> value = in.fixedDouble();
          case 4 -> value = in.text();
          case 5 -> value = DType.of(in.integer());
          case 6 -> value = readIntegers(in.message());
          default -> in.skip();
        }
      }
      attributes.put(name, value);
    }

    private static long[] readIntegers(WireReader in) {
      Numbers numbers = new Numbers();
      for (int field; (field = in.next()) != 0; ) {
        if (field == 1) {
          in.integers(numbers);
        } else {
          in.skip();
        }
      }
      return numbers.signed();
    }
  }
}
