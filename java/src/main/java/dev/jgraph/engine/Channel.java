package dev.jgraph.engine;

import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The direct buffer through which one Python thread passes tensors. jgraph/jvm/channel.py gives the
 * layout.
 */
public final class Channel {
  private static final int FIRST_CAPACITY = 1 << 16;
  private static final int MAX_CAPACITY = Integer.MAX_VALUE - 63;

  private ByteBuffer buffer = allocate(FIRST_CAPACITY);

  /** Starts with a small buffer. */
  public Channel() {}

  private static ByteBuffer allocate(int capacity) {
    return ByteBuffer.allocateDirect(capacity).order(ByteOrder.LITTLE_ENDIAN);
  }

  public ByteBuffer buffer() {
    return buffer;
  }

  public ByteBuffer contents(int size) {
    return buffer.clear().slice(0, size);
  }

  /** Returns whether the buffer had to be replaced to hold that many bytes. */
  public boolean reserve(long size) {
    if (size <= buffer.capacity()) {
      return false;
    }
    if (size > MAX_CAPACITY) {
      throw new EngineException(
          EngineException.RESOURCE_EXHAUSTED,
          size + " bytes cannot cross to Python at once: the limit is 2 GiB.");
    }
    buffer = allocate((int) Math.min(size + size / 4, MAX_CAPACITY));
    return true;
  }

  /**
   * Replaces the inputs in the buffer with the outputs. Returns whether the buffer was replaced.
   */
  public boolean call(Executable entry, double timeout, Runnable watch) {
    return put(entry.run(take(), timeout, watch));
  }

  public NdArray[] take() {
    NdArray[] tensors = new NdArray[(int) buffer.clear().getLong()];
    for (int k = 0; k < tensors.length; k++) {
      DType dtype = DType.of(buffer.getInt());
      int[] shape = new int[buffer.getInt()];
      int size = (int) buffer.getLong();
      for (int axis = 0; axis < shape.length; axis++) {
        shape[axis] = Shapes.checked(buffer.getLong());
      }
      tensors[k] = Codec.read(dtype, shape, buffer.slice(buffer.position(), size));
      buffer.position(buffer.position() + (int) padded(size));
    }
    return tensors;
  }

  /** Returns whether the buffer was replaced. */
  public boolean put(NdArray... tensors) {
    long size = Long.BYTES;
    for (NdArray tensor : tensors) {
      size += Long.BYTES * (2L + tensor.rank()) + padded(Codec.byteSize(tensor));
    }
    boolean replaced = reserve(size);
    buffer.clear().putLong(tensors.length);
    for (NdArray tensor : tensors) {
      buffer.putInt(tensor.dtype.code).putInt(tensor.rank()).putLong(Codec.byteSize(tensor));
      for (int length : tensor.shape) {
        buffer.putLong(length);
      }
      Codec.write(tensor, buffer);
      buffer.position((int) padded(buffer.position()));
    }
    return replaced;
  }

  private static long padded(long size) {
    return (size + Long.BYTES - 1) & -Long.BYTES;
  }
}
