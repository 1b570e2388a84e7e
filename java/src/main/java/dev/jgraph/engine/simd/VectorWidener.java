package dev.jgraph.engine.simd;

import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Widens bytes with the Vector API. */
final class VectorWidener extends Widener {
  private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Byte> BYTES =
      FLOATS.length() == 16 ? ByteVector.SPECIES_128 : ByteVector.SPECIES_64;

  /** No vector has as few as four bytes. */
  static boolean isAvailable() {
    return BYTES.length() == FLOATS.length();
  }

  @Override
  public void widen(Block block, int rows, int columns, float[] target, int to) {
    int whole = FLOATS.loopBound(columns);
    byte[] data = block.data();
    float[] zeros = block.zeros();
    for (int i = 0; i < rows; i++) {
      int from = block.start() + i * block.stride(), at = to + i * columns;
      for (int j = 0; j < whole; j += FLOATS.length()) {
        ByteVector bytes =
            ByteVector.fromArray(BYTES, data, from + j).lanewise(VectorOperators.XOR, block.flip());
        ((FloatVector) bytes.convertShape(VectorOperators.B2F, FLOATS, 0))
            .sub(FloatVector.fromArray(FLOATS, zeros, block.zerosStart() + j))
            .intoArray(target, at + j);
      }
    }
    if (whole < columns) {
      widenFrom(whole, block, rows, columns, target, to);
    }
  }
}
