package dev.jgraph.spark;

import java.util.List;
import scala.Product;

/**
 * What Scala gives to a case class, and Spark expects of a plan's node. Spark hashes a node by its
 * elements, and copies it by passing them to its public constructor.
 */
interface CaseClass extends Product {
  /** The constructor's arguments. */
  List<Object> elements();

  @Override
  default Object productElement(int k) {
    return elements().get(k);
  }

  @Override
  default int productArity() {
    return elements().size();
  }

  @Override
  default boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  /** For {@code equals}, which an interface cannot define. */
  default boolean hasSameElements(Object other) {
    return canEqual(other) && elements().equals(((CaseClass) other).elements());
  }
}
