package dev.jgraph.engine.plan;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Workers;
import java.util.Arrays;
import java.util.List;

/** Fused nests, ready to run on inputs of the shapes that they were made for. Threads share one. */
public final class Schedule {
  /** Is told how long each stage took, and which nodes it did the work of. */
  public interface Profile {
    void record(List<Object> origins, long nanos);
  }

  /** A requirement was not met. The cause says which, and the origin whose it was. */
  public static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public final transient Object origin;

    Failure(Object origin, EngineException cause) {
      super(cause);
      this.origin = origin;
    }
  }

  /**
   * The input of that number unless it is -1, the constant unless it is null, or else a new one.
   */
  record Array(DType dtype, int[] shape, int input, NdArray constant) {}

  final Array[] arrays;
  final Stage[] stages;
  final int[] outputArrays;
  private final int[][] outputShapes;

  /** The bytes of the arrays that a run of it makes. */
  private final long bytes;

  Schedule(List<Array> arrays, List<Stage> stages, int[] outputArrays, int[][] outputShapes) {
    this.arrays = arrays.toArray(new Array[0]);
    this.stages = stages.toArray(new Stage[0]);
    this.outputArrays = outputArrays;
    this.outputShapes = outputShapes;
    long total = 0;
    for (Array array : arrays) {
      boolean isNew = array.input < 0 && array.constant == null;
      total += isNew ? Shapes.count(array.shape) * array.dtype.heapBytes() : 0;
    }
    bytes = total;
  }

  /** For each array, whether it may come from a pool, given whether each output may. */
  public boolean[] leasableArrays(boolean[] leasableOutputs) {
    boolean[] leasable = new boolean[arrays.length];
    Arrays.fill(leasable, true);
    for (int k = 0; k < outputArrays.length; k++) {
      leasable[outputArrays[k]] &= leasableOutputs[k];
    }
    return leasable;
  }

  /** The outputs. The profile may be null. */
  public NdArray[] run(
      NdArray[] inputs, boolean[] leasable, BufferPool pool, Workers workers, Profile profile) {
    Frame frame = frame(inputs, leasable, pool, workers);
    Stage.Check failed = runStages(frame, profile);
    if (failed != null) {
      failed.report(frame);
    }
    NdArray[] outputs = new NdArray[outputArrays.length];
    for (int k = 0; k < outputs.length; k++) {
      NdArray whole = frame.tensors[outputArrays[k]];
      outputs[k] =
          Arrays.equals(whole.shape, outputShapes[k]) ? whole : whole.reshaped(outputShapes[k]);
    }
    return outputs;
  }

  /** Gives out its arrays. If {@code leasable} is null, all may come from the pool. */
  Frame frame(NdArray[] inputs, boolean[] leasable, BufferPool pool, Workers workers) {
    Budget.admitTogether(bytes);
    Frame frame = new Frame(arrays.length, pool, workers);
    for (int k = 0; k < arrays.length; k++) {
      Array array = arrays[k];
      NdArray tensor = array.input >= 0 ? inputs[array.input] : array.constant;
      if (tensor == null) {
        boolean isLeased = leasable == null || leasable[k];
        tensor =
            isLeased
                ? pool.take(array.dtype, array.shape)
                : pool.arena.take(array.dtype, array.shape);
      }
      frame.tensors[k] = tensor;
      frame.arrays[k] = tensor.data;
    }
    return frame;
  }

  /** Returns the check that stopped it, or null. */
  Stage.Check runStages(Frame frame, Profile profile) {
    for (Stage stage : stages) {
      long start = profile == null ? 0 : System.nanoTime();
      if (!stage.run(frame)) {
        return (Stage.Check) stage;
      }
      if (profile != null) {
        profile.record(stage.origins, System.nanoTime() - start);
      }
    }
    return null;
  }

  /** The only output of a schedule that has no inputs. */
  NdArray evaluate() {
    return run(new NdArray[0], new boolean[arrays.length], new BufferPool(1), new Workers(1), null)[
        0];
  }
}
