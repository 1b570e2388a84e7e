package dev.jgraph.engine.file;

import static dev.jgraph.engine.file.FileFrame.STRETCH;

import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.WireReader;
import dev.jgraph.engine.core.WireWriter;
import dev.jgraph.engine.kernels.products.Packings;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;

/** Writes a loaded program as a .jgm file. Field numbers are those of protos/program.proto. */
public final class ProgramWriter {
  private static final int METADATA = 1, WEIGHTS = 2, ORIGINS = 3, ENTRIES = 4, INITIALIZERS = 5;

  /** A weight, and its offset in the data section. */
  private record Placed(NdArray tensor, long offset) {}

  private final List<Placed> weights = new ArrayList<>();
  private byte[] header;
  private long dataSize;

  private ProgramWriter() {}

  /** Gives the file as it was loaded. */
  public static ProgramWriter unchanged(ProgramFile file) {
    ProgramWriter writer = new ProgramWriter();
    writer.keepWeights(file, file.weights.length);
    writer.header = file.headerBytes;
    return writer;
  }

  /**
   * Gives the file with one initializer, which assigns these values, in place of its own. It no
   * longer names the SavedModel that it was compiled from, since it differs from that now.
   */
  public static ProgramWriter withState(ProgramFile file, Map<String, NdArray> state) {
    ProgramWriter writer = new ProgramWriter();
    writer.keepWeights(file, weightsOfEntries(file.header));
    WireWriter header = new WireWriter();
    WireReader old = new WireReader(ByteBuffer.wrap(file.headerBytes));
    for (int field, weight = 0; (field = old.next()) != 0; ) {
      boolean isKeptWeight = field == WEIGHTS && weight++ < writer.weights.size();
      if (isKeptWeight || field == METADATA || field == ORIGINS || field == ENTRIES) {
        header.bytes(field, old.bytes());
      } else {
        old.skip();
      }
    }
    int noNode = file.header.origins.indexOf(new Header.Origin("", "", ""));
    if (noNode < 0) {
      noNode = file.header.origins.size();
      header.message(ORIGINS, new WireWriter());
    }
    writer.header = header.message(INITIALIZERS, writer.assigning(state, noNode, header)).toBytes();
    return writer;
  }

  /** The weights of initializers alone come after this many, so saving again adds nothing. */
  private static int weightsOfEntries(Header header) {
    long count = 0;
    for (Header.Entry entry : header.entries) {
      for (Header.Value value : entry.values) {
        count = value.weight == null ? count : Math.max(count, value.weight + 1);
      }
    }
    return (int) count;
  }

  private void keepWeights(ProgramFile file, int count) {
    for (int k = 0; k < count; k++) {
      Header.Weight weight = file.header.weights.get(k);
      weights.add(new Placed(file.weights[k], weight.offset));
      dataSize = FileFrame.aligned(weight.offset + weight.size);
    }
  }

  /** An Entry that writes each value to its cell. It adds the values to the header's weights. */
  private WireWriter assigning(Map<String, NdArray> state, int origin, WireWriter header) {
    WireWriter entry = new WireWriter().text(1, "state"), body = new WireWriter();
    int cell = 0;
    for (Map.Entry<String, NdArray> each : state.entrySet()) {
      NdArray tensor = each.getValue();
      WireWriter constant = new WireWriter().integer(1, tensor.dtype.code);
      for (int size : tensor.shape) {
        constant.signed(2, size);
      }
      entry.message(4, new WireWriter().integer(1, DType.RESOURCE.code));
      entry.message(4, constant.integer(4, weights.size()));
      header.message(WEIGHTS, addWeight(tensor));
      WireWriter name = new WireWriter().text(1, "name").text(4, each.getKey());
      body.message(2, instruction("named_cell", origin).integer(3, cell).message(4, name));
      body.message(2, instruction("write_cell", origin).integer(2, cell).integer(2, cell + 1));
      cell += 2;
    }
    return entry.message(5, body);
  }

  private static WireWriter instruction(String primitive, int origin) {
    return new WireWriter().text(1, primitive).integer(6, origin);
  }

  private WireWriter addWeight(NdArray tensor) {
    long offset = dataSize, size = Codec.byteSize(tensor);
    weights.add(new Placed(tensor, offset));
    dataSize = FileFrame.aligned(offset + size);
    WireWriter weight = new WireWriter().integer(1, tensor.dtype.code);
    for (int length : tensor.shape) {
      weight.integer(2, length);
    }
    return weight.integer(3, offset).integer(4, size);
  }

  /** The content is made twice, since its checksum comes first and no copy of it is kept. */
  public void writeTo(OutputStream out) throws IOException {
    CRC32 checksum = new CRC32();
    writeChecked(new CheckedOutputStream(OutputStream.nullOutputStream(), checksum));
    out.write(FileFrame.start((int) checksum.getValue()));
    writeChecked(out);
  }

  private void writeChecked(OutputStream out) throws IOException {
    long headerEnd = (long) FileFrame.SIZE + header.length;
    long dataStart = FileFrame.aligned(headerEnd), end = 0;
    out.write(FileFrame.sizes(header.length, dataStart + dataSize));
    out.write(header);
    pad(out, dataStart - headerEnd);
    for (Placed weight : weights) {
      pad(out, weight.offset - end);
      NdArray tensor = Packings.withElements(weight.tensor);
      write(tensor, out);
      end = weight.offset + Codec.byteSize(tensor);
    }
    pad(out, dataSize - end);
  }

  private static void write(NdArray tensor, OutputStream out) throws IOException {
    int atOnce = tensor.dtype == DType.STRING ? tensor.size : STRETCH / tensor.dtype.bytes;
    for (int done = 0, count; done < tensor.size; done += count) {
      count = Math.min(atOnce, tensor.size - done);
      NdArray part = NdArray.zeros(tensor.dtype, count);
      System.arraycopy(tensor.data, done, part.data, 0, count);
      ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(Codec.byteSize(part)));
      Codec.write(part, bytes);
      out.write(bytes.array());
    }
  }

  private static void pad(OutputStream out, long count) throws IOException {
    for (; count > 0; count -= STRETCH) {
      out.write(new byte[(int) Math.min(count, STRETCH)]);
    }
  }
}
