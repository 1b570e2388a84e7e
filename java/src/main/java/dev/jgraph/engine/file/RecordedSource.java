package dev.jgraph.engine.file;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.WireReader;
import java.util.HashMap;
import java.util.Map;

/** Reads which SavedModel a .jgm file was compiled from, without loading or running any of it. */
public final class RecordedSource {
  private static final int SOURCE_FIELD = 6;

  private RecordedSource() {}

  /** Throws {@link EngineException} if the file is not a sound model of a known version. */
  public static Map<String, String> of(Content file) {
    int headerSize = FileFrame.verify(file);
    Map<String, String> source = new HashMap<>();
    try {
      WireReader header = new WireReader(file.read(FileFrame.SIZE, headerSize));
      for (int field; (field = header.next()) != 0; ) {
        if (field == SOURCE_FIELD) {
          readPair(header.message(), source);
        } else {
          header.skip();
        }
      }
    } catch (WireReader.Malformed malformed) {
      throw EngineException.damaged("its header does not parse");
    }
    return source;
  }

  private static void readPair(WireReader pair, Map<String, String> source) {
    String key = "";
    String value = "";
    for (int field; (field = pair.next()) != 0; ) {
      switch (field) {
        case 1 -> key = pair.text();
        case 2 -> value = pair.text();
        default -> pair.skip();
      }
    }
    source.put(key, value);
  }
}
