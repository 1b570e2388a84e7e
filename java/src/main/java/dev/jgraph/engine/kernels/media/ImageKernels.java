package dev.jgraph.engine.kernels.media;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.util.Arrays;

/** Reading image files, and the primitive behind non-maximum suppression. */
public final class ImageKernels {
  private static final int COST_PER_BOX = 100;

  private ImageKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "select_boxes" -> ImageKernels::selectBoxes;
      case "jpeg_shape" -> call -> new JpegReader(call.tensor(0)).shape();
      case "decode_jpeg" -> {
        int channels = channels(attributes, 3);
        boolean recovers = attributes.flag("recover");
        yield call -> new JpegReader(call.tensor(0)).decode(channels, recovers);
      }
      case "decode_png" -> {
        int channels = channels(attributes, 4);
        DType dtype = attributes.dtype("dtype");
        if (dtype != DType.UINT8 && dtype != DType.UINT16) {
          throw invalid("An image cannot be decoded to %s.", dtype);
        }
        yield call -> new PngReader(call.tensor(0)).decode(channels, dtype);
      }
      case "decode_gif" -> {
        boolean animated = attributes.flag("animated");
        yield call -> new GifReader(call.tensor(0)).decode(animated);
      }
      default -> null;
    };
  }

  /** With 0, the file decides. */
  private static int channels(Attributes attributes, int most) {
    long channels = attributes.integer("channels");
    if (channels < 0 || channels == 2 || channels > most) {
      throw invalid("An image cannot be decoded to %s channels.", channels);
    }
    return (int) channels;
  }

  private static float setting(NdArray x) {
    if (x.dtype != DType.FLOAT32 || x.size != 1) {
      throw invalid("Expected a single float32, but got %s.", x);
    }
    return x.floats()[0];
  }

  private static Object selectBoxes(Call call) {
    NdArray boxes = call.tensor(0).requireRank("the boxes", 3, 3);
    NdArray scores = call.tensor(1).requireRank("the scores", 3, 3);
    int count = scores.dim(2);
    if (boxes.dtype != DType.FLOAT32
        || (scores.dtype != DType.FLOAT32 && scores.dtype != DType.FLOAT16)
        || !Arrays.equals(boxes.shape, new int[] {scores.dim(0), count, 4})) {
      throw invalid("Boxes of %s do not go with scores of %s.", boxes, scores);
    }
    long wanted = call.tensor(2).item();
    if (wanted < 0) {
      throw invalid("Cannot select %s boxes.", wanted);
    }
    int limit = Shapes.checked(wanted);
    BoxSelection selection =
        new BoxSelection(
            boxes,
            scores,
            setting(call.tensor(3)),
            setting(call.tensor(4)),
            setting(call.tensor(5)));
    NdArray indices = NdArray.zeros(DType.INT64, scores.dim(0), scores.dim(1), limit);
    NdArray kept = NdArray.zeros(scores.dtype, indices.shape);
    Arrays.fill((long[]) indices.data, -1);
    call.workers()
        .forRange(
            Shapes.size(scores.shape, 0, 2),
            (long) count * COST_PER_BOX,
            (worker, from, to) -> {
              for (int row = from; row < to; row++) {
                selection.select(row, limit, (long[]) indices.data, kept.floats());
              }
            });
    return new Object[] {indices, kept};
  }
}
