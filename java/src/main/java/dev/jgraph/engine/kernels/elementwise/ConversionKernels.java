package dev.jgraph.engine.kernels.elementwise;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Kernel;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Primitives that change a tensor's type. */
public final class ConversionKernels {
  private ConversionKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "cast", "bitcast" -> {
        DType dtype = attributes.dtype("dtype");
        yield name.equals("cast")
            ? call -> cast(call.tensor(0), dtype)
            : call -> bitcast(call.tensor(0), dtype);
      }
      case "real" -> call -> part(call.tensor(0), 0);
      case "imag" -> call -> part(call.tensor(0), 1);
      case "complex" -> call -> complex(call.tensor(0), call.tensor(1));
      default -> null;
    };
  }

  public static NdArray cast(NdArray x, DType dtype) {
    if (x.dtype == dtype) {
      return x;
    }
    if (dtype == DType.FLOAT32 && x.data instanceof byte[] bytes) {
      float[] floats = new float[Budget.admit(dtype, x.shape)];
      int mask = x.byteMask();
      for (int k = 0; k < floats.length; k++) {
        floats[k] = bytes[k] & mask;
      }
      return new NdArray(dtype, x.shape, floats);
    }
    if (dtype == DType.FLOAT32 && x.data instanceof int[] ints) {
      float[] floats = new float[Budget.admit(dtype, x.shape)];
      for (int k = 0; k < floats.length; k++) {
        floats[k] = ints[k];
      }
      return new NdArray(dtype, x.shape, floats);
    }
    if (dtype == DType.INT32 && x.data instanceof float[] floats) {
      int[] ints = new int[Budget.admit(dtype, x.shape)];
      for (int k = 0; k < ints.length; k++) {
        ints[k] = (int) floats[k];
      }
      // Apart, so that C2 vectorizes the loop above.
      for (int k = 0; k < ints.length; k++) {
        if (!(floats[k] < 0x1p31f)) {
          ints[k] = Integer.MIN_VALUE;
        }
      }
      return new NdArray(dtype, x.shape, ints);
    }
    if (dtype == DType.BOOL) {
      double[] values = x.toDoubles();
      int parts = x.dtype.isComplex() ? 2 : 1;
      byte[] flags = new byte[Budget.admit(dtype, x.shape)];
      for (int k = 0; k < flags.length; k++) {
        flags[k] = (byte) (values[k * parts] != 0 || values[k * parts + parts - 1] != 0 ? 1 : 0);
      }
      return new NdArray(dtype, x.shape, flags);
    }
    if (x.dtype.isComplex() != dtype.isComplex()) {
      DType part = partType(dtype);
      return x.dtype.isComplex()
          ? cast(part(x, 0), dtype)
          : complex(cast(x, part), NdArray.zeros(part));
    }
    if (dtype.storage == DType.Storage.FLOAT
        && (x.dtype == DType.INT64 || x.dtype == DType.UINT64)) {
      float[] floats = new float[Budget.admit(dtype, x.shape)];
      for (int k = 0; k < x.size; k++) {
        // Through a double it would round twice.
        long value = x.longAt(k);
        floats[k] = value < 0 && x.dtype == DType.UINT64 ? 2f * (value >>> 1 | value & 1) : value;
      }
      return NdArray.ofFloats(dtype, x.shape, floats);
    }
    if (dtype.isFloating() || dtype.isComplex()) {
      return NdArray.ofDoubles(dtype, x.shape, x.toDoubles());
    }
    return NdArray.ofLongs(
        dtype, x.shape, x.dtype.isFloating() ? truncated(x.toDoubles(), dtype) : x.toLongs());
  }

  /** As on x86: toward zero, and the least int32 or int64 if out of range. */
  private static long[] truncated(double[] values, DType dtype) {
    double least = dtype.storage == DType.Storage.LONG ? Long.MIN_VALUE : Integer.MIN_VALUE;
    long[] longs = new long[Budget.admit(values.length, Long.BYTES)];
    for (int k = 0; k < longs.length; k++) {
      double value =
          dtype == DType.UINT64 && values[k] >= -least ? values[k] + 2 * least : values[k];
      longs[k] = (long) (value >= least && value < -least ? value : least);
    }
    return longs;
  }

  private static NdArray bitcast(NdArray x, DType dtype) {
    int[] shape = x.shape;
    if (x.dtype.bytes > dtype.bytes) {
      shape = Shapes.concat(shape, x.dtype.bytes / dtype.bytes);
    } else if (x.dtype.bytes < dtype.bytes) {
      if (x.rank() == 0 || x.dim(-1) * x.dtype.bytes != dtype.bytes) {
        throw EngineException.invalid(
            "Cannot read %s as %s: its last axis is not one %s.", x, dtype, dtype);
      }
      shape = Arrays.copyOf(shape, shape.length - 1);
    }
    ByteBuffer bytes = ByteBuffer.allocate(Shapes.checked(Codec.byteSize(x)));
    Codec.write(x, bytes);
    return Codec.read(dtype, shape, bytes.flip());
  }

  private static DType partType(DType complex) {
    return complex == DType.COMPLEX64 ? DType.FLOAT32 : DType.FLOAT64;
  }

  private static NdArray part(NdArray x, int which) {
    double[] values = new double[Budget.admit(x.size, Double.BYTES)];
    Strided.copyRun(x.toDoubles(), which, 2, values, 0, 1, x.size);
    return NdArray.ofDoubles(partType(x.dtype), x.shape, values);
  }

  private static NdArray complex(NdArray real, NdArray imaginary) {
    int[] shape = Shapes.broadcast(real.shape, imaginary.shape);
    int size = Shapes.size(shape);
    double[] pairs = new double[Budget.admit(2L * size, Double.BYTES)];
    Strided.copyRun(Strided.broadcast(real, shape).toDoubles(), 0, 1, pairs, 0, 2, size);
    Strided.copyRun(Strided.broadcast(imaginary, shape).toDoubles(), 0, 1, pairs, 1, 2, size);
    return NdArray.ofDoubles(
        real.dtype == DType.FLOAT32 ? DType.COMPLEX64 : DType.COMPLEX128, shape, pairs);
  }
}
