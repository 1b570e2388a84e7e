import dev.jgraph.Model;
import dev.jgraph.engine.Pieces;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.Executable;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs the programs that engines.py asks for on the standard input, until that ends. */
public class RunPrograms {
  private static final DataInputStream IN = new DataInputStream(System.in);
  private static final DataOutputStream OUT =
      new DataOutputStream(new BufferedOutputStream(System.out));

  public static void main(String[] arguments) throws IOException {
    writeBytes(Model.kernels().getBytes(StandardCharsets.UTF_8));
    OUT.flush();
    while (IN.read() >= 0) {
      Pieces file = new Pieces();
      file.add(Files.readAllBytes(Path.of(new String(readBytes(), StandardCharsets.UTF_8))));
      Workspace workspace = new Workspace(IN.readInt());
      int idleRounds = IN.readInt();
      List<NdArray[]> inputs = new ArrayList<>();
      for (int runs = IN.readInt(); runs > 0; runs--) {
        inputs.add(readTensors());
      }
      Executable entry = workspace.load(file).entries().get(0);
      // Results are written last, so that a later run has the chance to spoil them.
      List<Object> outcomes = new ArrayList<>(round(entry, inputs.stream()));
      for (int k = 0; k < idleRounds; k++) {
        round(entry, inputs.stream());
      }
      outcomes.addAll(
          round(entry, entry.writesState() ? inputs.stream() : inputs.parallelStream()));
      for (Object outcome : outcomes) {
        write(outcome);
      }
      OUT.flush();
      workspace.close();
    }
  }

  private static List<Object> round(Executable entry, Stream<NdArray[]> inputs) {
    return inputs.map(arguments -> outcome(entry, arguments)).toList();
  }

  private static Object outcome(Executable entry, NdArray[] arguments) {
    try {
      return entry.run(arguments, -1, null);
    } catch (EngineException failure) {
      return failure.getMessage();
    }
  }

  private static byte[] readBytes() throws IOException {
    return IN.readNBytes(IN.readInt());
  }

  private static NdArray[] readTensors() throws IOException {
    NdArray[] tensors = new NdArray[IN.readInt()];
    for (int k = 0; k < tensors.length; k++) {
      DType dtype = DType.of(IN.readInt());
      int[] shape = new int[IN.readInt()];
      for (int axis = 0; axis < shape.length; axis++) {
        shape[axis] = IN.readInt();
      }
      tensors[k] = Codec.read(dtype, shape, ByteBuffer.wrap(readBytes()));
    }
    return tensors;
  }

  private static void writeBytes(byte[] bytes) throws IOException {
    OUT.writeInt(bytes.length);
    OUT.write(bytes);
  }

  /** The tensors after their count, or -1 and the words of the failure. */
  private static void write(Object outcome) throws IOException {
    if (!(outcome instanceof NdArray[] tensors)) {
      OUT.writeInt(-1);
      writeBytes(outcome.toString().getBytes(StandardCharsets.UTF_8));
      return;
    }
    OUT.writeInt(tensors.length);
    for (NdArray tensor : tensors) {
      OUT.writeInt(tensor.dtype.code);
      OUT.writeInt(tensor.rank());
      for (int size : tensor.shape) {
        OUT.writeInt(size);
      }
      ByteBuffer bytes = ByteBuffer.allocate((int) Codec.byteSize(tensor));
      Codec.write(tensor, bytes);
      writeBytes(bytes.array());
    }
  }
}
