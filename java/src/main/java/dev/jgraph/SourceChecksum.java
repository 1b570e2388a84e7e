package dev.jgraph;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.jgraph.engine.core.EngineException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Tells whether a SavedModel's files have the checksum that a .jgm records, as docs/file-format.md
 * defines it.
 */
final class SourceChecksum {
  private static final Pattern GRAPH_OR_WEIGHTS =
      Pattern.compile("saved_model\\.pb(txt)?|variables/variables\\.(index|data-[0-9]+-of-[0-9]+)");

  /** What file managers and editors leave behind. */
  private static final Pattern STRAY = Pattern.compile("/\\.|/(Thumbs\\.db|desktop\\.ini)$|~$");

  private final Path folder;
  private final Map<String, byte[]> digests = new HashMap<>();
  private List<Path> homes;
  private List<String> names;

  SourceChecksum(Path folder) {
    this.folder = folder;
  }

  boolean matches(Map<String, String> source) throws IOException {
    String recorded = source.get("sha256");
    if (recorded == null) {
      return false;
    }
    if (source.containsKey("assets")) {
      return recorded.equals(checksum(Arrays.asList(source.get("assets").split("\0"))::contains));
    }
    // A file that does not list its assets counted all that lay in the folders when it was made.
    return recorded.equals(
            checksum(name -> name.startsWith("assets/") && !STRAY.matcher(name).find()))
        || recorded.equals(checksum(name -> true));
  }

  /** Of the graph, the weights, and the other files that are chosen. */
  private String checksum(Predicate<String> chosen) throws IOException {
    if (names == null) {
      homes = homes(folder.toRealPath());
      names = fileNames();
    }
    MessageDigest whole = sha256();
    for (String name : names) {
      if (GRAPH_OR_WEIGHTS.matcher(name).matches() || chosen.test(name)) {
        whole.update((name + "\0").getBytes(UTF_8));
        whole.update(digest(name));
      }
    }
    return HexFormat.of().formatHex(whole.digest());
  }

  private List<String> fileNames() throws IOException {
    List<String> found = new ArrayList<>();
    var visitor =
        new SimpleFileVisitor<Path>() {
          @Override
          public FileVisitResult preVisitDirectory(Path inner, BasicFileAttributes attributes)
              throws IOException {
            return isInside(inner) ? FileVisitResult.CONTINUE : FileVisitResult.SKIP_SUBTREE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            if (attributes.isRegularFile()) {
              found.add(folder.relativize(file).toString().replace(File.separatorChar, '/'));
            }
            return FileVisitResult.CONTINUE;
          }

          /** If the model needs what cannot be listed, the checksum will differ. */
          @Override
          public FileVisitResult visitFileFailed(Path file, IOException failure) {
            return FileVisitResult.CONTINUE;
          }
        };
    for (String part : List.of("saved_model.pb", "saved_model.pbtxt", "variables", "assets")) {
      Files.walkFileTree(
          folder.resolve(part), Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, visitor);
    }
    found.sort((a, b) -> Arrays.compareUnsigned(a.getBytes(UTF_8), b.getBytes(UTF_8)));
    return found;
  }

  private byte[] digest(String name) throws IOException {
    if (!digests.containsKey(name)) {
      Path file = folder.resolve(name);
      if (!isInside(file)) {
        throw new TensorFlowException(
            EngineException.PERMISSION_DENIED,
            file + " is a link that leads outside the model's folder. Put the file itself there.");
      }
      MessageDigest content = sha256();
      try (InputStream in = Files.newInputStream(file)) {
        in.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), content));
      }
      digests.put(name, content.digest());
    }
    return digests.get(name);
  }

  private boolean isInside(Path file) throws IOException {
    return homes.stream().anyMatch(file.toRealPath()::startsWith);
  }

  /** In a Hugging Face cache, models--NAME/snapshots/REVISION links into models--NAME/blobs. */
  private static List<Path> homes(Path folder) {
    List<Path> homes = new ArrayList<>(List.of(folder));
    for (Path each = folder.getParent(); each != null; each = each.getParent()) {
      if (each.endsWith("snapshots")
          && String.valueOf(each.getParent().getFileName()).contains("--")) {
        homes.add(each.resolveSibling("blobs"));
      }
    }
    return homes;
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException impossible) {
      throw new AssertionError("Every JVM has SHA-256.", impossible);
    }
  }
}
