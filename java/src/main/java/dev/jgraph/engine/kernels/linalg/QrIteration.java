package dev.jgraph.engine.kernels.linalg;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.Workers;

/**
 * Makes a real matrix of two bands diagonal, by the implicitly shifted QR algorithm. See Golub and
 * Van Loan, Matrix Computations, sections 8.3 and 8.6.
 */
abstract class QrIteration {
  static final double EPSILON = Math.ulp(1.0);

  /** A value usually takes two or three steps. */
  private static final int PATIENCE = 30;

  private static final int MOST_STEPS = 1000;

  final double[] diagonal;

  /** Element k lies to the right of element k of the diagonal. */
  final double[] beside;

  /** Anything this small counts as zero. */
  double floor;

  QrIteration(int order) {
    diagonal = new double[order];
    beside = new double[order];
  }

  /** One step on the rows from {@code first} to {@code last}, which have no zero beside them. */
  abstract void step(int first, int last);

  /** Swaps the vectors of two values. */
  abstract void swapVectors(int first, int second);

  final void diagonalize() {
    double largest = 0;
    for (int k = 0; k < diagonal.length; k++) {
      largest = Math.max(largest, Math.abs(diagonal[k]) + Math.abs(beside[k]));
    }
    for (int last = diagonal.length - 1; last > 0; last--) {
      for (int steps = 0; ; steps++) {
        // Small values keep their own digits if they can, and else those of the largest.
        floor = steps < PATIENCE ? Double.MIN_NORMAL : EPSILON * largest;
        int first = last;
        while (first > 0 && !splitsAfter(first - 1)) {
          first--;
        }
        if (first == last) {
          break;
        }
        if (steps == MOST_STEPS) {
          throw EngineException.invalid("The decomposition does not converge. Scale the matrix.");
        }
        Workers.poll();
        step(first, last);
      }
    }
  }

  private boolean splitsAfter(int k) {
    if (isNegligible(beside[k], diagonal[k], diagonal[k + 1])) {
      beside[k] = 0;
    }
    return beside[k] == 0;
  }

  final boolean isNegligible(double x, double neighbor, double other) {
    return Math.abs(x) <= Math.max(floor, EPSILON / 2 * (Math.abs(neighbor) + Math.abs(other)));
  }

  /** Wilkinson's shift: the eigenvalue of [[a, b], [b, c]] that is nearer to c. */
  static double shift(double a, double b, double c) {
    double half = (a - c) / 2;
    return b == 0 ? c : c - b * (b / (half + Math.copySign(Math.hypot(half, b), half)));
  }

  /** A selection sort, since that moves each vector at most once. */
  final void sort(boolean descending) {
    for (int k = 0; k < diagonal.length; k++) {
      int best = k;
      for (int later = k + 1; later < diagonal.length; later++) {
        if (descending ? diagonal[later] > diagonal[best] : diagonal[later] < diagonal[best]) {
          best = later;
        }
      }
      double held = diagonal[k];
      diagonal[k] = diagonal[best];
      diagonal[best] = held;
      swapVectors(k, best);
    }
  }
}
