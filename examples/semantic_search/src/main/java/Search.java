import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.KnnFloatVectorQuery;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/** Prints the lines of a file that best answer a query. It needs no Python and no native code. */
public class Search {
  private static final int CANDIDATES = 10, SHOWN = 3;

  public static void main(String[] arguments) throws IOException {
    if (arguments.length != 2) {
      System.err.println("Usage: search FILE QUERY");
      System.exit(2);
    }
    String[] passages = Files.readAllLines(Path.of(arguments[0])).toArray(String[]::new);
    String query = arguments[1];
    try (Model embedder = Model.load(Path.of("embedder.jgm"));
        Model reranker = Model.load(Path.of("reranker.jgm"));
        Directory index = new ByteBuffersDirectory()) {
      write(index, passages, embed(embedder, passages));
      String[] candidates = nearest(index, embed(embedder, query)[0]);
      // The reranker reads the query with each text. That is more exact, but too slow for them all.
      float[] scores =
          reranker
              .run(
                  Map.of(
                      "query",
                      Tensor.create(new String[] {query}),
                      "text",
                      Tensor.create(candidates)))
              .get("score")
              .toFloatArray();
      IntStream.range(0, scores.length)
          .boxed()
          .sorted(Comparator.comparingDouble(k -> -scores[k]))
          .limit(SHOWN)
          .forEach(k -> System.out.printf(Locale.ROOT, "%7.3f %s%n", scores[k], candidates[k]));
    }
  }

  private static float[][] embed(Model embedder, String... texts) {
    Tensor<?> vectors = embedder.run(Map.of("text", Tensor.create(texts))).get("embedding");
    return vectors.copyTo(new float[texts.length][(int) vectors.shape()[1]]);
  }

  private static void write(Directory index, String[] texts, float[][] vectors) throws IOException {
    try (IndexWriter writer = new IndexWriter(index, new IndexWriterConfig())) {
      for (int k = 0; k < texts.length; k++) {
        writer.addDocument(
            List.of(
                new StoredField("text", texts[k]),
                new KnnFloatVectorField("vector", vectors[k], VectorSimilarityFunction.COSINE)));
      }
    }
  }

  private static String[] nearest(Directory index, float[] vector) throws IOException {
    try (DirectoryReader reader = DirectoryReader.open(index)) {
      KnnFloatVectorQuery query = new KnnFloatVectorQuery("vector", vector, CANDIDATES);
      List<String> texts = new ArrayList<>();
      for (ScoreDoc hit : new IndexSearcher(reader).search(query, CANDIDATES).scoreDocs) {
        texts.add(reader.storedFields().document(hit.doc).get("text"));
      }
      return texts.toArray(String[]::new);
    }
  }
}
