package dev.jgraph.engine.core;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;

/**
 * How a tensor crosses between Python and Java, in little-endian buffers. The layout is in
 * jgraph/jvm/tensor_frames.py.
 */
public final class TensorFrames {
  /** A tensor whose elements still lie in the buffer. */
  public record Frame(DType dtype, int[] shape, ByteBuffer bytes) {
    public NdArray tensor() {
      return Codec.read(dtype, shape, bytes);
    }
  }

  private TensorFrames() {}

  public static long byteSize(NdArray tensor) {
    return headSize(tensor) + padded(Codec.byteSize(tensor));
  }

  public static long headSize(NdArray tensor) {
    return Long.BYTES * (2L + tensor.rank());
  }

  public static void write(NdArray tensor, ByteBuffer out) {
    long size = Codec.byteSize(tensor);
    writeHead(tensor, size, out);
    Codec.write(tensor, out);
    out.position(out.position() + (int) (padded(size) - size));
  }

  /** The start of a frame that has so many bytes. */
  public static void writeHead(NdArray tensor, long size, ByteBuffer out) {
    out.putInt(tensor.dtype.code).putInt(tensor.rank()).putLong(size);
    for (int length : tensor.shape) {
      out.putLong(length);
    }
  }

  /** Throws BufferUnderflowException unless a whole frame remains. */
  public static Frame read(ByteBuffer in) {
    DType dtype = DType.of(in.getInt());
    int rank = in.getInt();
    long size = in.getLong(), room = in.remaining() - (long) Long.BYTES * rank;
    if (rank < 0 || size < 0 || size > room || padded(size) > room) {
      throw new BufferUnderflowException();
    }
    int[] shape = new int[rank];
    for (int axis = 0; axis < rank; axis++) {
      shape[axis] = Shapes.checked(in.getLong());
    }
    ByteBuffer bytes = in.slice(in.position(), (int) size);
    in.position(in.position() + (int) padded(size));
    return new Frame(dtype, shape, bytes);
  }

  private static long padded(long size) {
    return (size + Long.BYTES - 1) & -Long.BYTES;
  }
}
