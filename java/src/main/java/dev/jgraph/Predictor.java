package dev.jgraph;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.nio.IntBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Calls a model with one record, and answers with another. It is immutable, threads may share one,
 * and it needs no closing.
 *
 * <pre>{@code
 * record Customer(float age, String city, float[] pastOrders) {}
 * record Risk(String label, float[] probabilities) {}
 *
 * Predictor<Customer, Risk> risk = model.predictor(Customer.class, Risk.class);
 * Risk one = risk.predict(customer);
 * List<Risk> many = risk.predictAll(customers);
 * }</pre>
 *
 * <p>{@code jgraph inspect --java MODEL} prints records that fit a model.
 *
 * <p><b>Names.</b> A component stands for the input or output of its name. Case and punctuation do
 * not count, so {@code pastOrders} matches {@code past_orders}. {@link TensorName} gives any other
 * name. The output record may leave outputs out, with the effect of {@link Model.Runner#fetch}.
 *
 * <p><b>Ranks.</b> A record is one row, so its components lack the batch axis, which is a first
 * axis whose size is unknown or 1. A {@code float[]} stands for {@code float32[?, 4]}, and a {@code
 * float} for {@code float32[?]} or {@code float32[?, 1]}. If a model's first axes are not a batch,
 * give every component of both records the full rank of its tensor. A tensor of unknown rank has a
 * batch axis only if some other component lacks one.
 *
 * <p><b>Types.</b> A component is a primitive, its box, a String, or an array of primitives or of
 * Strings. Use {@code float} for float32 and the 16-bit floats, {@code double} for float64, {@code
 * long} for int64, uint32 and uint64, and {@code int} for the other integers. A uint8 may also be a
 * {@code byte} with the same bits, and a string may also be a {@code byte[]}.
 *
 * @param <I> the record that holds the inputs
 * @param <O> the record that holds the outputs
 * @see Model#predictor(Class, Class)
 */
public final class Predictor<I, O> {
  private static final int DEFAULT_BATCH_SIZE = 128;

  /** Large rows, such as images, gain nothing from large batches, and would fill the heap. */
  private static final int MOST_BATCH_ELEMENTS = 1 << 20;

  private final Model model;
  private final RecordBinding<O> binding;
  private final double timeout;
  private final int batchSize;

  Predictor(Model model, RecordBinding<O> binding) {
    this(model, binding, -1, DEFAULT_BATCH_SIZE);
  }

  private Predictor(Model model, RecordBinding<O> binding, double timeout, int batchSize) {
    this.model = model;
    this.binding = binding;
    this.timeout = timeout;
    this.batchSize = batchSize;
  }

  /**
   * Gives the model that this predictor calls.
   *
   * @return the model, whose metadata may tell its version
   */
  public Model model() {
    return model;
  }

  /**
   * Limits the time of each call to {@link #predict} or {@link #predictAll}.
   *
   * @param limit the longest that a whole call may take
   * @return a predictor like this one, with that timeout
   * @throws IllegalArgumentException if the limit is not positive
   */
  public Predictor<I, O> withTimeout(Duration limit) {
    return new Predictor<>(model, binding, Failures.seconds(limit), batchSize);
  }

  /**
   * Limits the rows that {@link #predictAll} runs together. The default is 128.
   *
   * @param rows the most rows in one run
   * @return a predictor like this one, with that batch size
   * @throws IllegalArgumentException if the number is not positive
   */
  public Predictor<I, O> withBatchSize(int rows) {
    if (rows < 1) {
      throw new IllegalArgumentException("A batch size must be positive, but is " + rows + ".");
    }
    return new Predictor<>(model, binding, timeout, rows);
  }

  /**
   * Runs the model on one record.
   *
   * @param input the inputs, which are copied
   * @return the outputs, in arrays that belong to the caller
   * @throws IllegalArgumentException if a component is null or has a wrong length, or if the model
   *     refuses its value
   * @throws IllegalStateException if the model is closed, or the run passes a limit on memory
   * @throws TensorFlowException if the run times out or is interrupted
   */
  public O predict(I input) {
    try {
      NdArray[] arguments = binding.tensors(Objects.requireNonNull(input, "input"));
      return binding.record(Events.run(model.name, binding.part, arguments, timeout), 0, 1);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  /**
   * Gives each record the answer that {@link #predict} would, apart from rounding. Rows of the same
   * shapes run in batches, if the model {@linkplain RowDependence#NONE keeps its rows apart}.
   * Otherwise they run one at a time, in order. All are checked before the first one runs. If a
   * later run fails, the model keeps what the earlier ones wrote to its state.
   *
   * @param inputs the records, which may be none
   * @return an unmodifiable list with an answer for each record, in the same order
   * @throws IllegalArgumentException if a component is null or has a wrong length, or if the model
   *     refuses its value
   * @throws IllegalStateException if the model is closed, or a run passes a limit on memory
   * @throws TensorFlowException if the call times out or is interrupted
   */
  public List<O> predictAll(List<? extends I> inputs) {
    long start = System.nanoTime();
    try {
      List<NdArray[]> rows = tensors(inputs, start);
      List<O> answers = new ArrayList<>(Collections.nCopies(rows.size(), null));
      for (List<Integer> batch : batches(rows)) {
        double left = secondsLeft(start);
        NdArray[] results = Events.run(model.name, binding.part, joined(rows, batch), left);
        for (int k = 0; k < batch.size(); k++) {
          answers.set(batch.get(k), binding.record(results, k, batch.size()));
        }
      }
      return Collections.unmodifiableList(answers);
    } catch (EngineException failure) {
      boolean isLate = timeout >= 0 && failure.code() == EngineException.DEADLINE_EXCEEDED;
      throw Failures.of(isLate ? EngineException.timedOut(timeout) : failure);
    }
  }

  /**
   * Warms up as {@link Model#warmUp(Map)} does, for up to a minute.
   *
   * @param typical a record like those that will come
   * @return whether calls have reached their full speed
   * @throws IllegalArgumentException if {@link #predict} would refuse the record
   */
  public boolean warmUp(I typical) {
    return warmUp(typical, WarmUp.DEFAULT_LIMIT);
  }

  /**
   * Warms up as {@link Model#warmUp(Map)} does, for a limited time.
   *
   * @param typical a record like those that will come
   * @param limit the longest that warming may take
   * @return whether calls have reached their full speed
   * @throws IllegalArgumentException if {@link #predict} would refuse the record
   */
  public boolean warmUp(I typical, Duration limit) {
    Objects.requireNonNull(typical, "typical");
    return new WarmUp(limit)
        .repeat(
            binding.part,
            dryRun -> {
              NdArray[] results = dryRun.apply(binding.tensors(typical));
              // A model that has effects gives no results without them.
              if (results.length > 0) {
                binding.record(results, 0, 1);
              }
            });
  }

  /** Negative if there is no timeout. A short run never looks for an interrupt, so this does. */
  private double secondsLeft(long start) {
    if (Thread.currentThread().isInterrupted()) {
      throw new EngineException(EngineException.CANCELLED, "The run was interrupted.");
    }
    if (timeout < 0) {
      return -1;
    }
    double left = timeout - (System.nanoTime() - start) / 1e9;
    if (left <= 0) {
      throw EngineException.timedOut(timeout);
    }
    return left;
  }

  private List<NdArray[]> tensors(List<? extends I> inputs, long start) {
    List<NdArray[]> rows = new ArrayList<>(inputs.size());
    for (I input : inputs) {
      secondsLeft(start);
      if (input == null) {
        throw new NullPointerException("Row " + rows.size() + " is null.");
      }
      try {
        rows.add(binding.tensors(input));
      } catch (IllegalArgumentException refused) {
        throw new IllegalArgumentException("Row " + rows.size() + ": " + refused.getMessage());
      }
    }
    return rows;
  }

  /** The positions of the rows that share each run. */
  private List<List<Integer>> batches(List<NdArray[]> rows) {
    int most = rows.size() > 1 && binding.canBatch() ? batchSize : 1;
    List<List<Integer>> batches = new ArrayList<>();
    Map<List<IntBuffer>, List<Integer>> filling = new LinkedHashMap<>();
    for (int position = 0; position < rows.size(); position++) {
      List<IntBuffer> shapes = new ArrayList<>(); // Unlike an array, a buffer equals its like.
      long elements = 0;
      for (NdArray tensor : rows.get(position)) {
        shapes.add(IntBuffer.wrap(tensor.shape));
        elements += tensor.size;
      }
      List<Integer> batch = filling.get(shapes);
      if (batch == null || batch.size() == most || batch.size() * elements > MOST_BATCH_ELEMENTS) {
        filling.put(shapes, batch = new ArrayList<>());
        batches.add(batch);
      }
      batch.add(position);
    }
    return batches;
  }

  /** Concatenates the rows' tensors along their batch axes. */
  private static NdArray[] joined(List<NdArray[]> rows, List<Integer> batch) {
    NdArray[] tensors = rows.get(batch.get(0)).clone();
    for (int input = 0; batch.size() > 1 && input < tensors.length; input++) {
      int[] shape = tensors[input].shape.clone();
      int size = tensors[input].size;
      shape[0] = batch.size();
      tensors[input] = NdArray.zeros(tensors[input].dtype, shape);
      for (int k = 0; k < batch.size(); k++) {
        System.arraycopy(
            rows.get(batch.get(k))[input].data, 0, tensors[input].data, k * size, size);
      }
    }
    return tensors;
  }
}
