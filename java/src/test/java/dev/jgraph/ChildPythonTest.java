package dev.jgraph;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jgraph.op.Ops;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** What only the pipe can suffer. */
class ChildPythonTest {
  @Test
  void whenTheChildDiesCompiledRunsGoOnAndANewGraphStartsAnother() {
    Python.addModulePath(Path.of("java/src/test/python"));
    try (Graph old = new Graph();
        Session session = new Session(old)) {
      Operand<Integer> one = Ops.create(old).constant(1);
      session.runner().fetch(one).run();
      String message =
          assertThrows(IllegalStateException.class, () -> Python.build(old, "parts:die"))
              .getMessage();
      assertTrue(
          message.matches("(?s).*has ended.*exit status was 7.*These are my last words."), message);
      assertEquals(1, session.runner().fetch(one).run().get(0).intValue());
      try (Graph fresh = new Graph()) {
        assertEquals(
            2,
            new Session(fresh)
                .runner()
                .fetch(Ops.create(fresh).constant(2))
                .run()
                .get(0)
                .intValue());
        assertEquals(
            message,
            assertThrows(IllegalStateException.class, () -> old.operation("Const")).getMessage());
        assertThrows(IllegalArgumentException.class, () -> Ops.create(fresh).math.neg(one));
      }
    }
  }
}
