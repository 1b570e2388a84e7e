package dev.jgraph;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Names the input or output that a component of a {@link Predictor}'s record stands for, where the
 * component's own name does not.
 *
 * <pre>{@code
 * record Answer(@TensorName("dense_2/Softmax") float[] probabilities) {}
 * }</pre>
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface TensorName {
  /**
   * Gives the name.
   *
   * @return the name, exactly as the model spells it
   */
  String value();
}
