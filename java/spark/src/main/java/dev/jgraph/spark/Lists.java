package dev.jgraph.spark;

import java.util.List;
import scala.collection.JavaConverters;

/** Between Java's lists and Scala's, in the one way that Scala 2.12 and 2.13 share. */
@SuppressWarnings("deprecation")
final class Lists {
  private Lists() {}

  static <T> scala.collection.immutable.List<T> toScala(List<T> items) {
    return JavaConverters.asScalaBuffer(items).toList();
  }

  static <T> List<T> toJava(scala.collection.Seq<T> items) {
    return JavaConverters.seqAsJavaList(items);
  }

  static <T> scala.collection.immutable.List<T> joined(
      scala.collection.Seq<T> first, scala.collection.Seq<T> second) {
    return second.toList().$colon$colon$colon(first.toList());
  }
}
