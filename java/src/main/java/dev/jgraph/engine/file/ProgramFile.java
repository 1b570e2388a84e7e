package dev.jgraph.engine.file;

import static dev.jgraph.engine.core.EngineException.damaged;
import static dev.jgraph.engine.file.FileFrame.STRETCH;

import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.Limits;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.products.Packings;
import dev.jgraph.engine.kernels.products.ProductKernels;
import dev.jgraph.engine.kernels.products.QuantizedProduct;
import dev.jgraph.engine.kernels.products.QuantizedWeights;
import dev.jgraph.engine.simd.Storage;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * The content of a .jgm file, whose layout docs/file-format.md gives. It keeps no copy of the
 * weights' bytes.
 */
public final class ProgramFile {
  final byte[] headerBytes;
  public final Header header;
  public final NdArray[] weights;
  private final long dataStart;

  /** The weights that the file leaves out are among {@code held}, by their digests. */
  public ProgramFile(Content content, Map<String, NdArray> held, Limits limits) {
    int headerSize = FileFrame.verify(content);
    // Checked again as it is decoded, since a file may be written over between the two readings.
    CheckedContent file = new CheckedContent(content);
    long size = file.size();
    dataStart = Math.min(size, FileFrame.aligned((long) FileFrame.SIZE + headerSize));
    headerBytes = new byte[headerSize];
    file.read(0, (int) dataStart).get(FileFrame.SIZE, headerBytes);
    header = new Header(ByteBuffer.wrap(headerBytes), limits);
    weights = new NdArray[header.weights.size()];
    BitSet readPlainly = readPlainly();
    Storage storage = Storage.forWeights(packedElements(readPlainly));
    long end = 0;
    for (int k = 0; k < weights.length; k++) {
      Header.Weight weight = header.weights.get(k);
      NdArray known = weight.held ? held.get(weight.digest) : null;
      if (known != null) {
        weights[k] = readPlainly.get(k) ? Packings.withElements(known) : known;
      } else {
        // Weights that overlapped could ask for far more memory than the file has bytes.
        if (weight.held
            || weight.offset < end
            || weight.size < 0
            || weight.offset > size - dataStart - weight.size) {
          throw damaged("a weight lies outside its place in the file");
        }
        NdArray tensor = read(weight, file, limits);
        limits.requireFit(tensor, weight.size);
        weights[k] = readPlainly.get(k) ? tensor : packedOnly(tensor, storage);
        end = weight.offset + weight.size;
      }
    }
    file.verify();
  }

  private static NdArray packedOnly(NdArray tensor, Storage storage) {
    if (tensor.dtype == DType.INT8) {
      return QuantizedWeights.packedOnly(tensor);
    }
    return tensor.dtype == DType.FLOAT32 ? Packings.packedOnly(tensor, storage) : tensor;
  }

  private boolean isBytes(int weight) {
    return header.weights.get(weight).dtype == DType.INT8.code;
  }

  private long packedElements(BitSet readPlainly) {
    long bytes = 0;
    for (int k = 0; k < weights.length; k++) {
      boolean takesRoom = !readPlainly.get(k) && !header.weights.get(k).held && !isBytes(k);
      bytes += takesRoom ? header.weights.get(k).size : 0;
    }
    return bytes / Float.BYTES;
  }

  /** The weights that are anything but the second operand of products. */
  private BitSet readPlainly() {
    BitSet found = new BitSet();
    for (List<Header.Entry> entries : List.of(header.entries, header.initializers)) {
      for (Header.Entry entry : entries) {
        for (Header.Value value : entry.values) {
          Long number = value.defaultValue;
          if (number != null && number >= 0 && number < entry.values.size()) {
            mark(entry, new int[] {number.intValue()}, null, found);
          }
        }
        for (Header.Subgraph subgraph : entry.subgraphs) {
          mark(entry, subgraph.results.indices(), null, found);
          for (Header.Instruction instruction : subgraph.instructions) {
            Kernel product =
                ProductKernels.create(
                    instruction.primitive, new Attributes(instruction.attributes));
            mark(entry, instruction.operands.indices(), product, found);
          }
        }
      }
    }
    return found;
  }

  /** The linker refuses the numbers that are out of range. */
  private void mark(Header.Entry entry, int[] slots, Kernel reader, BitSet found) {
    for (int k = 0; k < slots.length; k++) {
      Long weight = slots[k] < entry.values.size() ? entry.values.get(slots[k]).weight : null;
      if (weight == null || weight < 0 || weight >= weights.length) {
        continue;
      }
      boolean isPacked = reader != null && reader.packsOperand(k);
      if (!isPacked || isBytes(weight.intValue()) != reader instanceof QuantizedProduct) {
        found.set(weight.intValue());
      }
    }
  }

  private NdArray read(Header.Weight weight, Content file, Limits limits) {
    DType dtype = DType.of(weight.dtype);
    int[] shape = weight.shape.indices();
    long start = dataStart + weight.offset;
    limits.requireRank(shape.length);
    int widening = dtype.storage == null ? 0 : dtype.heapBytes() - dtype.bytes;
    limits.requireTensorBytes(weight.size + Math.min(Shapes.count(shape), weight.size) * widening);
    if (dtype == DType.STRING || weight.size <= STRETCH) {
      return whole(dtype, shape, file.read(start, Shapes.checked(weight.size)));
    }
    if (dtype.storage == null || Shapes.count(shape) * dtype.bytes != weight.size) {
      throw misfit();
    }
    NdArray tensor = NdArray.zeros(dtype, shape);
    for (int done = 0, count; done < tensor.size; done += count) {
      count = Math.min(STRETCH / dtype.bytes, tensor.size - done);
      ByteBuffer bytes = file.read(start + (long) done * dtype.bytes, count * dtype.bytes);
      System.arraycopy(whole(dtype, new int[] {count}, bytes).data, 0, tensor.data, done, count);
    }
    return tensor;
  }

  private static NdArray whole(DType dtype, int[] shape, ByteBuffer bytes) {
    try {
      return Codec.read(dtype, shape, bytes);
    } catch (EngineException failure) {
      throw misfit();
    }
  }

  private static EngineException misfit() {
    return damaged("a weight's bytes do not fit its type and shape");
  }
}
