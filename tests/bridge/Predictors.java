import dev.jgraph.Model;
import dev.jgraph.Predictor;
import dev.jgraph.TensorFlowException;
import dev.jgraph.TensorName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The Java half of test_predictor.py. Each method gives what it saw as text. */
public final class Predictors {
  private record Customer(float age, String city, float[] pastOrders) {}

  private record Risk(String label, float[] probabilities) {}

  record Label(@TensorName("label") String text) {}

  record City(String city) {}

  record Boxed(Float age, byte[] city, float[] past_orders) {}

  record WrongType(double age, String city, float[] pastOrders) {}

  record WrongRank(float age, String city, float[][] pastOrders) {}

  record WrongName(float years, String city, float[] pastOrders) {}

  record Twice(String city, String CITY) {}

  record WrongOutput(int[] probabilities) {}

  record Listed(List<Float> probabilities) {}

  record Picky(String label) {
    Picky {
      throw new ArithmeticException("own");
    }
  }

  record X(float[] x) {}

  record Y(float[] y) {}

  record Number(float x) {}

  record Sum(float y) {}

  record Count(int count) {}

  record Grid(float[][] x) {}

  record GridOut(float[][] y) {}

  record Kinds(
      float[] half, int[] small, byte[] pixels, boolean[] flags, long big, String[] words) {}

  private static final Customer ANN = new Customer(30, "Zürich", new float[] {1, 2});

  private static String show(Record record) {
    List<Object> values = new ArrayList<>();
    try {
      for (var component : record.getClass().getRecordComponents()) {
        values.add(component.getAccessor().invoke(record));
      }
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(failure);
    }
    return Arrays.deepToString(values.toArray());
  }

  private static String show(List<? extends Record> records) {
    return String.join(" ", records.stream().map(Predictors::show).toList());
  }

  private static Predictor<Customer, Risk> risk(Model model) {
    return model.predictor(Customer.class, Risk.class);
  }

  private static List<X> rows(float[]... rows) {
    return Arrays.stream(rows).map(X::new).toList();
  }

  private static Kinds kinds(float half, int small) {
    return new Kinds(
        new float[] {half},
        new int[] {small},
        new byte[] {-1},
        new boolean[] {true, false},
        1L << 40,
        new String[] {"a", ""});
  }

  public static String attempt(Model model, String what) {
    try {
      return outcome(model, what);
    } catch (TensorFlowException failure) {
      return "code " + failure.code() + ": " + failure.getMessage();
    } catch (RuntimeException failure) {
      return failure.getClass().getSimpleName() + ": " + failure.getMessage();
    }
  }

  private static String outcome(Model model, String what) {
    float[] one = {1}, two = {1, 2}, other = {3, 5};
    return switch (what) {
      case "one" -> show(risk(model).predict(ANN));
      case "many" -> show(risk(model).predictAll(List.of(ANN, new Customer(1, "", other))));
      case "none" -> show(risk(model).predictAll(List.of()));
      case "boxed" ->
          show(
              model
                  .predictor(Boxed.class, Risk.class)
                  .predict(new Boxed(1f, new byte[] {65}, two)));
      case "some outputs" -> show(model.predictor(City.class, Label.class).predict(new City("A")));
      case "spare inputs" -> show(model.predictor(Customer.class, Label.class).predict(ANN));
      case "wrong type" -> "" + model.predictor(WrongType.class, Risk.class);
      case "wrong rank" -> "" + model.predictor(WrongRank.class, Risk.class);
      case "wrong name" -> "" + model.predictor(WrongName.class, Risk.class);
      case "missing input" -> "" + model.predictor(City.class, Risk.class);
      case "twice" -> "" + model.predictor(Twice.class, Label.class);
      case "wrong output" -> "" + model.predictor(Customer.class, WrongOutput.class);
      case "list" -> "" + model.predictor(Customer.class, Listed.class);
      case "no record" -> "" + model.predictor(String.class, Risk.class);
      case "null" -> show(risk(model).predict(new Customer(1, null, two)));
      case "length" -> show(risk(model).predictAll(List.of(ANN, new Customer(1, "", one))));
      case "own exception" -> show(model.predictor(City.class, Picky.class).predict(new City("")));
      case "shapes" ->
          show(
              model
                  .predictor("double", X.class, Y.class)
                  .predictAll(rows(two, one, other, new float[0])));
      case "batches" -> {
        List<X> rows = IntStream.range(0, 1000).mapToObj(k -> new X(new float[] {k})).toList();
        List<Y> ys = model.predictor("double", X.class, Y.class).withBatchSize(7).predictAll(rows);
        yield "" + IntStream.range(0, 1000).allMatch(k -> ys.get(k).y()[0] == 2 * k);
      }
      case "default" ->
          show(model.predictor("optional", X.class, Y.class).predictAll(rows(two, other)));
      case "mixed rows" ->
          show(model.predictor("mix", X.class, Y.class).predictAll(rows(two, other)));
      case "state" ->
          show(model.predictor("tally", X.class, Count.class).predictAll(rows(two, one, two)));
      case "full ranks" ->
          show(
              model
                  .predictor("mix", Grid.class, GridOut.class)
                  .predict(new Grid(new float[][] {two, other})));
      case "ragged" ->
          show(
              model
                  .predictor("mix", Grid.class, GridOut.class)
                  .predict(new Grid(new float[][] {two, one})));
      case "column" ->
          show(
              model
                  .predictor("column", Number.class, Sum.class)
                  .predictAll(List.of(new Number(1), new Number(2))));
      case "scalars" ->
          show(
              model
                  .predictor("scalars", Number.class, Sum.class)
                  .predictAll(List.of(new Number(1), new Number(2))));
      case "any rank" ->
          show(model.predictor("any", X.class, Y.class).predictAll(rows(two, other)));
      case "unknown rank" -> show(model.predictor("running", X.class, Y.class).predict(new X(two)));
      case "length of unknown rank" ->
          show(model.predictor("length", X.class, Count.class).predict(new X(two)));
      case "unknown rank in rows" ->
          show(model.predictor("product", X.class, Y.class).predictAll(rows(two, other)));
      case "not text" ->
          show(model.predictor("initial", City.class, Label.class).predict(new City("Århus")));
      case "not rows" -> show(model.predictor("stack", X.class, Y.class).predict(new X(two)));
      case "kinds" ->
          show(
              model
                  .predictor("kinds", Kinds.class, Kinds.class)
                  .predictAll(List.of(kinds(0.1f, -128), kinds(2, 127))));
      case "small range" ->
          show(model.predictor("kinds", Kinds.class, Kinds.class).predict(kinds(0, 128)));
      case "half range" ->
          show(model.predictor("kinds", Kinds.class, Kinds.class).predict(kinds(1e5f, 0)));
      case "timeout" ->
          show(
              model
                  .predictor("endless", Number.class, Sum.class)
                  .withTimeout(Duration.ofMillis(20))
                  .predictAll(List.of(new Number(1), new Number(0))));
      case "interrupt" -> {
        Predictor<X, Y> predictor = model.predictor("double", X.class, Y.class);
        Thread.currentThread().interrupt();
        try {
          yield show(predictor.predictAll(rows(one, two)));
        } finally {
          Thread.interrupted();
        }
      }
      default -> throw new AssertionError(what);
    };
  }
}
