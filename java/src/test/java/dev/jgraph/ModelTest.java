package dev.jgraph;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Runs tests/fixtures/format_1.jgm, whose source is beside it. */
class ModelTest {
  private static final Map<String, Tensor<?>> ROWS =
      Map.of("x", Tensor.create(new float[][] {{1, 2}, {3, 0}}));
  private static final float[][] DENSE = {{5.5f, 0, 0}, {3.5f, 0, 2}};

  private final byte[] content;
  private final Model model;

  ModelTest() throws IOException {
    try (InputStream in = getClass().getResourceAsStream("/format_1.jgm")) {
      content = in.readAllBytes();
    }
    model = Model.load(new ByteArrayInputStream(content));
  }

  private static int calls(Model model) {
    return model.run("greet", Map.of("name", Tensor.create("x"))).get("calls").intValue();
  }

  @Test
  void describesItself() {
    assertEquals(Map.of("about", "format 1 ✓"), model.metadata());
    assertEquals(
        List.of("serving_default", "greet", "count"), List.copyOf(model.entryPoints().keySet()));
    assertEquals("[?, 2]", model.inputs().get("x").shape().toString());
    assertEquals(DataType.FLOAT, model.outputs().get("dense").dataType());
  }

  @Test
  void runsEveryKindOfValue() {
    Map<String, Tensor<?>> out = model.run(ROWS);
    assertArrayEquals(DENSE, out.get("dense").copyTo(new float[2][3]));
    assertArrayEquals(new float[][] {{1, 2}, {4, 2}}, out.get("running").copyTo(new float[2][2]));
    Tensor<?> greeting =
        model.runner("greet").feed("name", Tensor.create("you")).fetch("greeting").run().get(0);
    assertEquals("Hello, you", new String(greeting.bytesValue(), UTF_8));
  }

  @Test
  void stateBelongsToTheInstanceAndLosesNoUpdate() {
    model.warmUp("greet", Map.of("name", Tensor.create("x")), Duration.ofMillis(50));
    IntStream.range(0, 1000).parallel().forEach(k -> calls(model));
    assertEquals(1011, calls(model));
    assertEquals(11, calls(Model.load(content, Model.Options.defaults().withThreads(1))));
  }

  @Test
  void warmingUpChangesNothingEvenWhenZerosLoopForever() {
    assertFalse(model.warmUp());
    assertEquals(11, calls(model));
  }

  @Test
  void warmingUpSaysWhetherItFinished() {
    assertFalse(model.warmUp(ROWS, Duration.ofMillis(1)));
    assertFalse(model.warmUp("count", Map.of("step", Tensor.create(0)), Duration.ofMillis(20)));
    assertTrue(model.warmUp("count", Map.of("step", Tensor.create(1))));
    assertThrows(IllegalArgumentException.class, () -> model.warmUp("greet", ROWS));
  }

  @Test
  void resultsComeByNameWithATimeout() {
    Duration patient = Duration.ofMinutes(1);
    assertArrayEquals(DENSE, model.run(ROWS, patient).get("dense").copyTo(new float[2][3]));
    Model.Runner runner =
        model.runner().feed("x", ROWS.get("x")).fetch("running:0").timeout(patient);
    assertEquals(Set.of("running"), runner.runByName().keySet());
    Map<String, Tensor<?>> endless = Map.of("step", Tensor.create(0));
    assertEquals(
        TensorFlowException.DEADLINE_EXCEEDED,
        assertThrows(
                TensorFlowException.class, () -> model.run("count", endless, Duration.ofMillis(5)))
            .code());
  }

  @Test
  void aProfileNamesTheNodesThatRanWithTheSlowestFirst() {
    List<Model.NodeTime> profile = model.runner().feed("x", ROWS.get("x")).fetch("dense").profile();
    assertTrue(profile.stream().anyMatch(line -> line.opType().contains("MatMul")), "" + profile);
    List<Model.NodeTime> whole = model.runner().feed("x", ROWS.get("x")).profile();
    assertTrue(whole.size() > profile.size());
    List<Duration> times = whole.stream().map(Model.NodeTime::time).toList();
    assertEquals(times.stream().sorted(Comparator.reverseOrder()).toList(), times);
  }

  @Test
  void optionsCanBeReadAndOutlastSerializing() throws Exception {
    Model.Options given =
        Model.Options.defaults()
            .withThreads(3)
            .withName("n")
            .withExecutor("e")
            .withExecutorOption("k", "v")
            .withFallback();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(Model.load(content, given));
    }
    Model.Options read = ((Model) deserialized(bytes.toByteArray())).options();
    assertEquals(
        List.of(3, "n", Set.of("e"), Map.of("k", "v"), true, Map.of()),
        List.of(
            read.threads(),
            read.name(),
            read.executors(),
            read.executorOptions(),
            read.hasFallback(),
            read.functions()));
  }

  @Test
  void anInterruptedLoadSaysSo(@TempDir Path folder) throws IOException {
    Path file = Files.write(folder.resolve("m.jgm"), content);
    Thread.currentThread().interrupt();
    try {
      TensorFlowException failure = assertThrows(TensorFlowException.class, () -> Model.load(file));
      assertEquals(TensorFlowException.CANCELLED, failure.code());
      assertEquals("Cannot read " + file + ": the thread was interrupted.", failure.getMessage());
    } finally {
      assertTrue(Thread.interrupted());
    }
  }

  @Test
  void nullArgumentsAreRefused() {
    for (Executable call :
        List.<Executable>of(
            () -> Model.load((InputStream) null),
            () -> Model.load((Path) null),
            () -> Model.load(content, null),
            () -> model.run(null),
            () -> model.run(null, ROWS),
            () -> model.run(ROWS, null),
            () -> model.runner(null),
            () -> model.runner().feed("x", null),
            () -> model.runner().fetch(null),
            () -> model.predictor(null, null),
            () -> Model.Options.defaults().withExecutor(null),
            () -> Model.Options.defaults().withExecutorOption(null, ""),
            () -> Model.Options.defaults().withFunction(null, inputs -> inputs))) {
      assertThrows(NullPointerException.class, call);
    }
  }

  @Test
  void badCallsAreNamed() {
    Tensor<?> doubles = Tensor.create(new double[1][2]);
    assertEquals(
        "The value fed to 'x' is float64[1, 2], but must be float32[?, 2].",
        assertThrows(IllegalArgumentException.class, () -> model.run(Map.of("x", doubles)))
            .getMessage());
    assertThrows(IllegalArgumentException.class, () -> model.run(Map.of()));
    assertThrows(IllegalArgumentException.class, () -> model.run(Map.of("y", doubles)));
    assertThrows(IllegalArgumentException.class, () -> model.run("other", ROWS));
  }

  @Test
  void aTimeoutOrAnInterruptEndsAnEndlessLoop() throws Exception {
    Model.Runner endless = model.runner("count").feed("step", Tensor.create(0));
    CompletableFuture<TensorFlowException> thrown = new CompletableFuture<>();
    Thread runner =
        new Thread(() -> thrown.complete(assertThrows(TensorFlowException.class, endless::run)));
    runner.start();
    Thread.sleep(50);
    runner.interrupt();
    assertEquals(1, thrown.get().code());
    assertEquals(
        4,
        assertThrows(TensorFlowException.class, endless.timeout(Duration.ofMillis(20))::run)
            .code());
    assertEquals(12, model.run("count", Map.of("step", Tensor.create(3))).get("count").intValue());
  }

  @Test
  void outputsOutliveTheModel() {
    Tensor<?> dense = model.run(ROWS).get("dense");
    model.close();
    model.close();
    assertArrayEquals(DENSE, dense.copyTo(new float[2][3]));
    assertThrows(IllegalStateException.class, () -> model.run(ROWS));
  }

  @Test
  void savesAndSerializesItsPresentState(@TempDir Path folder) throws Exception {
    assertEquals(11, calls(model));
    model.save(folder.resolve("m.jgm"));
    assertEquals(12, calls(Model.load(folder.resolve("m.jgm"))));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(model);
    }
    assertEquals(12, calls((Model) deserialized(bytes.toByteArray())));
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void savingWritesThroughALink(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("v1.jgm");
    model.save(Files.createSymbolicLink(folder.resolve("current.jgm"), file));
    assertArrayEquals(content, Files.readAllBytes(file));
  }

  private static Object deserialized(byte[] stored) throws Exception {
    return new ObjectInputStream(new ByteArrayInputStream(stored)).readObject();
  }

  /** format_1.ser is that model as the first release serialized it. */
  @Test
  void aStoredModelOpensAndIsVerified() throws Exception {
    byte[] stored = getClass().getResourceAsStream("/format_1.ser").readAllBytes();
    Model read = (Model) deserialized(stored);
    assertArrayEquals(DENSE, read.run(ROWS).get("dense").copyTo(new float[2][3]));
    stored[stored.length / 2] ^= 1;
    assertEquals(15, assertThrows(TensorFlowException.class, () -> deserialized(stored)).code());
  }

  @Test
  void aStreamThatIsNoModelIsNotReadToItsEnd() {
    InputStream endless =
        new InputStream() {
          @Override
          public int read() {
            return 'x';
          }
        };
    assertThrows(IllegalArgumentException.class, () -> Model.load(endless));
  }

  @Test
  void limitsAreReadAtLoad() {
    for (String name : List.of("instructions", "rank", "tensor_bytes", "run_bytes")) {
      System.setProperty("jgraph.max_" + name, "1");
      try {
        String message =
            assertThrows(IllegalStateException.class, () -> Model.load(content).run(ROWS))
                .getMessage();
        assertTrue(message.contains("past the limit '" + name + "' of 1."), message);
        assertEquals(2, model.run(ROWS).size());
      } finally {
        System.clearProperty("jgraph.max_" + name);
      }
    }
  }

  @Test
  void badFilesAreNamed(@TempDir Path folder) throws IOException {
    Path file = Files.write(folder.resolve("cut.jgm"), Arrays.copyOf(content, 100));
    assertTrue(
        assertThrows(TensorFlowException.class, () -> Model.load(file))
            .getMessage()
            .contains("cut.jgm: The model is damaged"));
    assertEquals(
        5,
        assertThrows(TensorFlowException.class, () -> Model.load(folder.resolve("absent"))).code());
    assertThrows(IllegalArgumentException.class, () -> Model.load("node {}".getBytes(UTF_8)));
  }
}
