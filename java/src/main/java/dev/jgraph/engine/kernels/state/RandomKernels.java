package dev.jgraph.engine.kernels.state;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.security.SecureRandom;

/** The sources of random bits, from which programs compose every distribution. */
public final class RandomKernels {
  private static final int ROUNDS = 10;
  private static final long FIRST_MULTIPLIER = 0xD2511F53L;
  private static final long SECOND_MULTIPLIER = 0xCD9E8D57L;
  private static final int FIRST_KEY_STEP = 0x9E3779B9;
  private static final int SECOND_KEY_STEP = 0xBB67AE85;
  private static final int WORDS = 4;
  private static final int BLOCK_COST = 100;

  private RandomKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "philox" -> RandomKernels::philox;
      case "entropy" -> {
        // Not a generator seeded by the clock, or workers that start together could draw alike.
        SecureRandom source = new SecureRandom();
        yield call -> new NdArray(DType.UINT64, new int[] {1}, new long[] {source.nextLong()});
      }
      default -> null;
    };
  }

  private static NdArray philox(Call call) {
    long key = words(call.tensor(0), "key", 1)[0];
    long[] counter = words(call.tensor(1), "counter", 2);
    require(call.tensor(2).dtype == DType.INT64, "The offsets of a random stream must be int64.");
    long[] offsets = call.tensor(2).toLongs();
    NdArray result = NdArray.zeros(DType.INT32, Shapes.concat(call.tensor(2).shape, WORDS));
    int[] out = (int[]) result.data;
    call.workers()
        .forRange(
            offsets.length,
            BLOCK_COST,
            (worker, from, to) -> {
              for (int k = from; k < to; k++) {
                long low = counter[0] + offsets[k];
                long carry = Long.compareUnsigned(low, counter[0]) < 0 ? 1 : 0;
                block(key, low, counter[1] + carry, out, WORDS * k);
              }
            });
    return result;
  }

  private static long[] words(NdArray tensor, String what, int count) {
    if (tensor.dtype != DType.UINT64 || tensor.rank() != 1 || tensor.size != count) {
      throw invalid("The %s must be uint64[%s], but is %s.", what, count, tensor);
    }
    return tensor.toLongs();
  }

  /** Philox4x32-10 (Salmon and others, 2011). */
  private static void block(long key, long low, long high, int[] out, int at) {
    int a = (int) low;
    int b = (int) (low >>> 32);
    int c = (int) high;
    int d = (int) (high >>> 32);
    int keyLow = (int) key;
    int keyHigh = (int) (key >>> 32);
    for (int round = 0; round < ROUNDS; round++) {
      long left = Integer.toUnsignedLong(a) * FIRST_MULTIPLIER;
      long right = Integer.toUnsignedLong(c) * SECOND_MULTIPLIER;
      a = (int) (right >>> 32) ^ b ^ keyLow;
      b = (int) right;
      c = (int) (left >>> 32) ^ d ^ keyHigh;
      d = (int) left;
      keyLow += FIRST_KEY_STEP;
      keyHigh += SECOND_KEY_STEP;
    }
    out[at] = a;
    out[at + 1] = b;
    out[at + 2] = c;
    out[at + 3] = d;
  }
}
