package dev.jgraph.engine;

import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.TensorFrames;
import dev.jgraph.engine.core.TensorFrames.Frame;
import dev.jgraph.engine.runtime.Executable;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * The two direct buffers through which one Python thread passes tensors. jgraph/jvm/channel.py
 * gives the layout. A channel is not used again after a failure.
 */
public final class Channel {
  private static final int FIRST_CAPACITY = 1 << 16;
  static final int MAX_CAPACITY = Integer.MAX_VALUE - 63;

  /** The elements of a tensor of so many bytes are copied straight from or to Python's array. */
  private static final int LARGE_BYTES = 1 << 19;

  /** By position, Python's memory for large arguments. It is good only until they are taken. */
  private final Map<Integer, ByteBuffer> largeArguments = new HashMap<>();

  /** By position, the large results that Python has yet to copy. */
  private final Map<Integer, NdArray> largeResults = new HashMap<>();

  private final Runnable watch;
  private ByteBuffer inbound = allocate(FIRST_CAPACITY);
  private ByteBuffer outbound = allocate(FIRST_CAPACITY);
  private RuntimeException watchFailure;

  /** What the large results lie in, and whose they are, until the last has been copied. */
  private BufferPool buffers;

  private Executable owner;

  private DType[] lastTypes = {};
  private int[][] lastShapes = {};

  /** {@code watch} is run about ten times a second during a run, and may throw to end it. */
  public Channel(Runnable watch) {
    this.watch =
        () -> {
          try {
            watch.run();
          } catch (RuntimeException thrown) {
            // A kernel's caller would take any other exception for a fault of the operands.
            watchFailure = thrown;
            throw new EngineException(EngineException.CANCELLED, "The run was interrupted.");
          }
        };
  }

  /** Gives up the buffers, which Python must not touch again. */
  public void close() {
    DirectBufferPool.give(inbound);
    DirectBufferPool.give(outbound);
    inbound = outbound = null;
    largeArguments.clear();
    largeResults.clear();
    buffers = null;
    owner = null;
  }

  private static ByteBuffer allocate(long size) {
    if (size > MAX_CAPACITY) {
      throw new EngineException(
          EngineException.RESOURCE_EXHAUSTED,
          size + " bytes cannot cross between Python and Java at once: the limit is 2 GiB.");
    }
    return DirectBufferPool.take((int) size);
  }

  private static ByteBuffer holding(long size, ByteBuffer buffer) {
    if (size <= buffer.capacity()) {
      return buffer;
    }
    ByteBuffer larger = allocate(size);
    DirectBufferPool.give(buffer);
    return larger;
  }

  /** The buffer that Python writes, replaced if it cannot hold that many bytes. */
  public ByteBuffer inbound(long size) {
    inbound = holding(size, inbound);
    return inbound;
  }

  public ByteBuffer outbound() {
    return outbound;
  }

  /** Gives the elements of an inbound tensor whose frame has none. */
  public void lend(int position, ByteBuffer elements) {
    largeArguments.put(position, elements);
  }

  /** Writes the elements of an outbound tensor whose frame has none. */
  public void copyOut(int position, ByteBuffer target) {
    Codec.write(largeResults.remove(position), target);
    giveBackBuffers();
  }

  private void giveBackBuffers() {
    if (owner != null && largeResults.isEmpty()) {
      owner.giveBack(buffers);
      owner = null;
      buffers = null;
    }
  }

  private static boolean isLarge(NdArray tensor) {
    long bytes = (long) tensor.size * tensor.dtype.bytes;
    return tensor.dtype != DType.STRING && bytes >= LARGE_BYTES && bytes < MAX_CAPACITY;
  }

  /** Adds the first so many inbound bytes to a file. */
  public void addTo(Pieces file, int size) {
    byte[] piece = new byte[size];
    inbound.clear().get(piece);
    file.add(piece);
  }

  /** Runs on the inbound tensors. See {@link #put} for the result. */
  public boolean call(Executable entry, double timeout) {
    owner = entry;
    buffers = entry.takeBuffers();
    try {
      boolean asBefore = put(entry.runIn(buffers, take(), timeout, watch));
      giveBackBuffers();
      return asBefore;
    } catch (EngineException failure) {
      throw cause(failure);
    }
  }

  /** As {@link Executable#profile}, on the inbound tensors. */
  public Map<List<String>, Long> profile(Executable entry) {
    try {
      return entry.profile(take(), watch);
    } catch (EngineException failure) {
      throw cause(failure);
    }
  }

  private RuntimeException cause(EngineException failure) {
    return watchFailure != null ? watchFailure : failure;
  }

  public boolean apply(UnaryOperator<NdArray[]> function) {
    return put(function.apply(take()));
  }

  /** During a call, numbers are read into the run's buffers. */
  public NdArray[] take() {
    NdArray[] tensors = new NdArray[(int) inbound.clear().getLong()];
    for (int k = 0; k < tensors.length; k++) {
      Frame frame = TensorFrames.read(inbound);
      if (!frame.bytes().hasRemaining() && Shapes.count(frame.shape()) > 0) {
        frame = new Frame(frame.dtype(), frame.shape(), largeArguments.remove(k));
      }
      tensors[k] =
          owner == null || frame.dtype().storage == DType.Storage.OBJECT
              ? frame.tensor()
              : Codec.read(
                  frame.bytes(), owner.newArgument(buffers, k, frame.dtype(), frame.shape()));
    }
    return tensors;
  }

  /**
   * Returns whether the tensors lie just where the last ones did, so that Python's views of those
   * serve again.
   */
  public boolean put(NdArray... tensors) {
    long size = Long.BYTES;
    boolean asBefore = tensors.length == lastTypes.length;
    for (int k = 0; k < tensors.length; k++) {
      NdArray tensor = tensors[k];
      size += isLarge(tensor) ? TensorFrames.headSize(tensor) : TensorFrames.byteSize(tensor);
      asBefore =
          asBefore
              && tensor.dtype != DType.STRING
              && tensor.dtype == lastTypes[k]
              && Arrays.equals(tensor.shape, lastShapes[k]);
    }
    if (!asBefore) {
      outbound = holding(size, outbound);
      lastTypes = Arrays.stream(tensors).map(tensor -> tensor.dtype).toArray(DType[]::new);
      lastShapes = Arrays.stream(tensors).map(tensor -> tensor.shape).toArray(int[][]::new);
    }
    outbound.clear().putLong(tensors.length);
    for (int k = 0; k < tensors.length; k++) {
      if (isLarge(tensors[k])) {
        TensorFrames.writeHead(tensors[k], 0, outbound);
        largeResults.put(k, tensors[k]);
      } else {
        TensorFrames.write(tensors[k], outbound);
      }
    }
    return asBefore;
  }
}
