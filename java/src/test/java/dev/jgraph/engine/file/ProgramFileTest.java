package dev.jgraph.engine.file;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.EngineException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class ProgramFileTest {
  @Test
  void aFileThatChangesWhileItLoadsIsRefused() throws IOException {
    byte[] bytes = getClass().getResourceAsStream("/format_1.jgm").readAllBytes();
    Content changing =
        new Content() {
          @Override
          public long size() {
            return bytes.length;
          }

          @Override
          public ByteBuffer read(long at, int length) {
            // Only the decoding reads the frame together with the header.
            bytes[bytes.length - 1] ^= (byte) (at == 0 && length > FileFrame.SIZE ? 1 : 0);
            return ByteBuffer.wrap(bytes, (int) at, length).slice();
          }
        };
    EngineException refusal =
        assertThrows(EngineException.class, () -> new Workspace(1).load(changing));
    assertTrue(refusal.getMessage().contains("checksum"), refusal.getMessage());
  }
}
