package dev.jgraph.engine.runtime;

import dev.jgraph.engine.Pieces;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.file.ProgramFile;
import dev.jgraph.engine.file.ProgramWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** A verified program, whose initializers have run in its workspace. */
public final class LoadedProgram {
  private final Workspace workspace;
  private final ProgramFile file;
  private final List<Executable> entries;
  private final State initial;

  public LoadedProgram(Workspace workspace, ProgramFile file, List<Executable> entries) {
    this.workspace = workspace;
    this.file = file;
    this.entries = List.copyOf(entries);
    this.initial = workspace.state();
  }

  public Workspace workspace() {
    return workspace;
  }

  public List<Executable> entries() {
    return entries;
  }

  public Map<String, String> metadata() {
    return Collections.unmodifiableMap(file.header.metadata);
  }

  /** What identifies the SavedModel that it was compiled from, if it was. */
  public Map<String, String> source() {
    return Collections.unmodifiableMap(file.header.source);
  }

  /** Writes a file that loads as this program with its present state. */
  public void writeTo(OutputStream out) throws IOException {
    State present = workspace.state();
    ProgramWriter writer =
        present == initial
            ? ProgramWriter.unchanged(file)
            : ProgramWriter.withState(file, present.tensors());
    writer.writeTo(out);
  }

  public Pieces toPieces() {
    Pieces pieces = new Pieces();
    try {
      writeTo(pieces);
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    return pieces;
  }
}
