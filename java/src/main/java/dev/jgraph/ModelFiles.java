package dev.jgraph;

import static java.nio.file.attribute.PosixFilePermission.GROUP_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_READ;
import static java.nio.file.attribute.PosixFilePermission.GROUP_WRITE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_READ;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_WRITE;
import static java.nio.file.attribute.PosixFilePermission.OWNER_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;

import dev.jgraph.engine.Pieces;
import dev.jgraph.engine.file.Content;
import dev.jgraph.engine.runtime.LoadedProgram;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;

/** Reads and writes a model's file whole. */
final class ModelFiles {
  /** As many as Linux follows. */
  private static final int MOST_LINKS = 40;

  private ModelFiles() {}

  /** The content is valid until the loader returns. */
  static <T> T read(Path file, Function<Content, T> loader) {
    if (Files.isDirectory(file)) {
      throw new IllegalArgumentException(
          file + " is a folder, not a .jgm model. Make one with `jgraph compile`.");
    }
    try {
      // A pipe or an entry of a zip cannot be read twice in place.
      if (file.getFileSystem() != FileSystems.getDefault() || !Files.isRegularFile(file)) {
        try (InputStream in = Files.newInputStream(file)) {
          return loader.apply(Pieces.readFrom(in));
        }
      }
      try (SeekableByteChannel channel = Files.newByteChannel(file)) {
        return loader.apply(new OpenFile(channel));
      } catch (UncheckedIOException failure) {
        throw failure.getCause();
      }
    } catch (IOException failure) {
      throw Failures.of("read " + file, failure);
    }
  }

  private static final class OpenFile implements Content {
    /** The JDK keeps a native buffer as large as a thread's largest read. */
    private static final int READ_AT_ONCE = 1 << 18;

    private final SeekableByteChannel channel;
    private final long size;
    private ByteBuffer buffer = ByteBuffer.allocate(0);

    OpenFile(SeekableByteChannel channel) throws IOException {
      this.channel = channel;
      size = channel.size();
    }

    @Override
    public long size() {
      return size;
    }

    @Override
    public ByteBuffer read(long at, int length) {
      buffer = length <= buffer.capacity() ? buffer.clear() : ByteBuffer.allocate(length);
      try {
        for (channel.position(at); buffer.position() < length; ) {
          buffer.limit(buffer.position() + Math.min(READ_AT_ONCE, length - buffer.position()));
          if (channel.read(buffer) < 0) {
            throw new EOFException("it shrank while it was being read");
          }
        }
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
      return buffer.slice(0, length);
    }
  }

  /**
   * The file, or what it links to, is replaced once its new content is complete, or not at all. It
   * keeps its permissions.
   */
  static void write(Path file, LoadedProgram program) {
    try {
      Path target = linkedFrom(file);
      PosixFileAttributes old = replaceable(file);
      Path partial = target.resolveSibling(".jgraph-" + UUID.randomUUID() + ".partial");
      try {
        try (FileChannel channel =
            FileChannel.open(
                partial,
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                ownerOnly(old))) {
          OutputStream out = new BufferedOutputStream(Channels.newOutputStream(channel));
          program.writeTo(out);
          out.flush();
          channel.force(true);
        }
        if (old != null) {
          copyAccess(old, Files.getFileAttributeView(partial, PosixFileAttributeView.class));
        }
        Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(partial);
      }
    } catch (IOException failure) {
      throw Failures.of("write " + file, failure);
    }
  }

  /**
   * Renaming asks only the folder's permission, so the file's is checked here. Gives null if there
   * is no file, or if its file system has no POSIX permissions.
   */
  private static PosixFileAttributes replaceable(Path file) throws IOException {
    if (!Files.exists(file)) {
      return null;
    }
    if (!Files.isRegularFile(file)) {
      String kind = Files.isDirectory(file) ? "a folder" : "a device, a pipe or a socket";
      throw new IOException("it is " + kind + ". Give the name of a file");
    }
    PosixFileAttributeView view = Files.getFileAttributeView(file, PosixFileAttributeView.class);
    PosixFileAttributes old = view == null ? null : view.readAttributes();
    if (!Files.isWritable(file)
        || old != null
            && Collections.disjoint(
                old.permissions(), PosixFilePermissions.fromString("-w--w--w-"))) {
      throw new SecurityException(
          "Cannot write " + file + ": it is read-only. Make it writable, or choose another name.");
    }
    return old;
  }

  private static FileAttribute<?>[] ownerOnly(PosixFileAttributes old) {
    return old == null
        ? new FileAttribute<?>[0]
        : new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(Set.of(OWNER_READ, OWNER_WRITE))
        };
  }

  /** The owner, group and permissions, as far as this user may give them. */
  private static void copyAccess(PosixFileAttributes old, PosixFileAttributeView file)
      throws IOException {
    Set<PosixFilePermission> permissions = new HashSet<>(old.permissions());
    try {
      file.setGroup(old.group());
    } catch (FileSystemException notAMember) {
      // Another group gets no more than everybody had.
      Map.of(GROUP_READ, OTHERS_READ, GROUP_WRITE, OTHERS_WRITE, GROUP_EXECUTE, OTHERS_EXECUTE)
          .forEach(
              (group, others) -> {
                if (!permissions.contains(others)) {
                  permissions.remove(group);
                }
              });
    }
    try {
      file.setPermissions(permissions);
      file.setOwner(old.owner());
    } catch (FileSystemException notAllowed) {
      // Only root gives a file away, and some file systems, such as FAT, have one mode for all
      // files.
    }
  }

  /** It need not exist yet. */
  private static Path linkedFrom(Path file) throws IOException {
    for (int links = 0; Files.isSymbolicLink(file); links++) {
      if (links == MOST_LINKS) {
        throw new FileSystemLoopException(file.toString());
      }
      file = file.resolveSibling(Files.readSymbolicLink(file));
    }
    return file;
  }
}
