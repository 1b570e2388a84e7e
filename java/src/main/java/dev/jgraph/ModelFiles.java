package dev.jgraph;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

/** Reads and writes a model's file whole. */
final class ModelFiles {
  private static final long MAX_BYTES = Integer.MAX_VALUE - 8;

  private ModelFiles() {}

  static byte[] read(Path file) {
    try {
      if (Files.isDirectory(file)) {
        throw new IllegalArgumentException(
            file + " is a folder, not a .jgm model. Make one with `jgraph compile`.");
      }
      if (Files.size(file) > MAX_BYTES) {
        throw new IllegalStateException(file + " passes the limit of 2 GiB for a model.");
      }
      return Files.readAllBytes(file);
    } catch (IOException failure) {
      throw Failures.of("read " + file, failure);
    }
  }

  /** The file is replaced once its new content is complete, or not at all. */
  static void write(Path file, byte[] content) {
    Path partial = file.resolveSibling(".jgraph-" + UUID.randomUUID() + ".partial");
    try {
      try {
        Files.write(partial, content, StandardOpenOption.CREATE_NEW, StandardOpenOption.SYNC);
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(partial);
      }
    } catch (IOException failure) {
      throw Failures.of("write " + file, failure);
    }
  }
}
