package dev.jgraph.engine.kernels.elementwise;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.codegen.Type;
import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.plan.Scheduler;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Primitives that change a tensor's type. */
public final class ConversionKernels {
  private ConversionKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "cast" -> {
        DType dtype = attributes.dtype("dtype");
        yield Fusible.of(
            operands -> Type.of(dtype) == null ? null : Terms.cast(operands.term(0), dtype),
            call -> cast(call.tensor(0), dtype));
      }
      case "bitcast" -> {
        DType dtype = attributes.dtype("dtype");
        yield call -> bitcast(call.tensor(0), dtype);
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
    if (Type.of(x.dtype) != null && Type.of(dtype) != null) {
      return Scheduler.evaluate(Terms.cast(Terms.constant(x), dtype));
    }
    if (!x.dtype.isComplex() && !dtype.isComplex()) {
      throw invalid("Cannot cast %s to %s.", x.dtype, dtype);
    }
    if (x.dtype.isComplex() && dtype.isComplex()) {
      return NdArray.ofDoubles(dtype, x.shape, x.toDoubles());
    }
    if (dtype.isComplex()) {
      return complex(cast(x, partType(dtype)), NdArray.zeros(partType(dtype)));
    }
    Term real = Terms.cast(Terms.constant(part(x, 0)), dtype);
    return Scheduler.evaluate(
        dtype == DType.BOOL
            ? Terms.apply(Op.OR, real, Terms.cast(Terms.constant(part(x, 1)), dtype))
            : real);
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
