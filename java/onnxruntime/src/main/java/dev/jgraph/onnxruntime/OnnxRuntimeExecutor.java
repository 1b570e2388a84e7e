package dev.jgraph.onnxruntime;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtProvider;
import ai.onnxruntime.OrtSession;
import dev.jgraph.DataType;
import dev.jgraph.RemoteExecutor;
import dev.jgraph.Tensor;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * The executor "onnxruntime". It runs the ONNX model that Python stored when it fused the nodes.
 * The option "provider" names execution providers in order of preference, with commas.
 */
public final class OnnxRuntimeExecutor implements RemoteExecutor {
  private static final Map<DataType, OnnxJavaType> TYPES =
      Map.of(
          DataType.FLOAT, OnnxJavaType.FLOAT,
          DataType.INT32, OnnxJavaType.INT32,
          DataType.INT64, OnnxJavaType.INT64,
          DataType.BOOL, OnnxJavaType.BOOL);

  private static final int ALIGNMENT = 64, MOST_BYTES = Integer.MAX_VALUE - ALIGNMENT;

  /**
   * The direct buffers of ended runs. Only a collection frees one, and their size does not bring a
   * collection on, so they would pile up. Held weakly, each serves again until it is freed.
   */
  private static final Deque<WeakReference<ByteBuffer>> IDLE = new ConcurrentLinkedDeque<>();

  private OrtSession session;

  /** For ServiceLoader. */
  public OnnxRuntimeExecutor() {}

  @Override
  public String name() {
    return "onnxruntime";
  }

  /** None, because only Python translates nodes. */
  @Override
  public boolean supports(String opType) {
    return false;
  }

  @Override
  public void prepare(Subgraph subgraph) {
    if (subgraph.parameters().length == 0) {
      throw new IllegalStateException(
          "The node holds no ONNX model. Fuse it where jgraph[onnxruntime] is installed.");
    }
    OrtEnvironment environment = OrtEnvironment.getEnvironment();
    try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
      options.setIntraOpNumThreads(subgraph.threads());
      options.setSessionLogLevel(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
      for (String name : subgraph.options().getOrDefault("provider", "CPU").split(",")) {
        add(provider(name), options);
      }
      session = environment.createSession(subgraph.parameters(), options);
    } catch (OrtException failure) {
      throw new IllegalStateException("ONNX Runtime failed: " + failure.getMessage(), failure);
    }
  }

  private static OrtProvider provider(String name) {
    List<String> available = new ArrayList<>();
    for (OrtProvider provider : OrtEnvironment.getAvailableProviders()) {
      if (shortened(provider.getName()).equals(shortened(name))) {
        return provider;
      }
      available.add(provider.getName());
    }
    throw new IllegalStateException(
        "This ONNX Runtime lacks the provider '" + name + "'. It has: " + available + ".");
  }

  private static String shortened(String name) {
    return name.strip().toLowerCase(Locale.ROOT).replace("executionprovider", "");
  }

  private static void add(OrtProvider provider, OrtSession.SessionOptions options)
      throws OrtException {
    switch (provider) {
      case CPU -> options.addCPU(true);
      case CUDA -> options.addCUDA();
      case TENSOR_RT -> options.addTensorrt(0);
      case ROCM -> options.addROCM();
      case CORE_ML -> options.addCoreML();
      case DIRECT_ML -> options.addDirectML(0);
      case DNNL -> options.addDnnl(true);
      case OPEN_VINO -> options.addOpenVINO("");
      case XNNPACK -> options.addXnnpack(Map.of());
      default ->
          throw new UnsupportedOperationException(
              "The provider " + provider.getName() + " cannot be chosen from Java.");
    }
  }

  @Override
  public List<Tensor<?>> run(List<Tensor<?>> inputs) {
    Map<String, OnnxTensor> feeds = new HashMap<>();
    ByteBuffer buffer = bufferOf(inputs.stream().mapToLong(OnnxRuntimeExecutor::roomFor).sum());
    try {
      for (Tensor<?> input : inputs) {
        feeds.put("input" + feeds.size(), toOnnx(input, buffer));
      }
      try (OrtSession.Result result = session.run(feeds)) {
        List<Tensor<?>> outputs = new ArrayList<>();
        for (int k = 0; k < result.size(); k++) {
          outputs.add(fromOnnx((OnnxTensor) result.get(k)));
        }
        return outputs;
      }
    } catch (OrtException failure) {
      throw new IllegalArgumentException("ONNX Runtime failed: " + failure.getMessage(), failure);
    } finally {
      feeds.values().forEach(OnnxTensor::close);
      IDLE.push(new WeakReference<>(buffer));
    }
  }

  /** One buffer has all the inputs of a run, so there are no more than runs have been at once. */
  private static ByteBuffer bufferOf(long size) {
    for (WeakReference<ByteBuffer> idle; (idle = IDLE.poll()) != null; ) {
      ByteBuffer buffer = idle.get();
      if (buffer != null && buffer.capacity() >= size) {
        return buffer.clear();
      }
    }
    if (size > MOST_BYTES) {
      throw new IllegalStateException(
          "The inputs for ONNX Runtime have "
              + size
              + " bytes, past the limit of 2 GiB. Use smaller batches.");
    }
    // With room to spare, so that inputs which grow leave few buffers behind.
    return ByteBuffer.allocateDirect((int) Math.min(size + size / 2, MOST_BYTES));
  }

  /** Never zero, since ONNX Runtime needs an address even for no elements. */
  private static long roomFor(Tensor<?> tensor) {
    return tensor.numBytes() + (long) ALIGNMENT & -ALIGNMENT;
  }

  private static OnnxTensor toOnnx(Tensor<?> tensor, ByteBuffer buffer) throws OrtException {
    ByteBuffer bytes =
        buffer.slice(buffer.position(), (int) roomFor(tensor)).order(ByteOrder.nativeOrder());
    buffer.position(buffer.position() + bytes.capacity());
    tensor.writeTo(bytes);
    return OnnxTensor.createTensor(
        OrtEnvironment.getEnvironment(),
        bytes.flip(),
        tensor.shape(),
        TYPES.get(tensor.dataType()));
  }

  private static Tensor<?> fromOnnx(OnnxTensor tensor) {
    for (Map.Entry<DataType, OnnxJavaType> type : TYPES.entrySet()) {
      if (type.getValue() == tensor.getInfo().type) {
        boolean isEmpty = tensor.getInfo().getNumElements() == 0;
        ByteBuffer bytes = isEmpty ? ByteBuffer.allocate(0) : tensor.getByteBuffer();
        return Tensor.create(
            type.getKey(), tensor.getInfo().getShape(), bytes.order(ByteOrder.nativeOrder()));
      }
    }
    throw new IllegalStateException("The ONNX model gives " + tensor.getInfo() + ".");
  }

  @Override
  public void close() {
    try {
      session.close();
    } catch (OrtException failure) {
      throw new IllegalStateException("ONNX Runtime failed: " + failure.getMessage(), failure);
    }
  }
}
