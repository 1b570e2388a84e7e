package dev.jgraph.engine.simd;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SpeedometerTest {
  @Test
  void waitsForACompilerThatIsSecondsLate() {
    AtomicInteger calls = new AtomicInteger();
    assertEquals(
        10_000,
        Speedometer.settledNanos(() -> calls.incrementAndGet() < 1_500 ? 5_000_000 : 10_000));
  }

  @Test
  void endsSoonOnAJvmThatStaysSlow() {
    AtomicInteger calls = new AtomicInteger();
    Speedometer.settledNanos(() -> 1_000_000_000 - calls.incrementAndGet());
    assertEquals(21, calls.get());
  }
}
