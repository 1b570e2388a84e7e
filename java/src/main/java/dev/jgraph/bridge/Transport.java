package dev.jgraph.bridge;

/** The one interface that Python implements. Calls may nest, through {@link Bridge#callBack}. */
public interface Transport {
  byte[] call(byte[] request);
}
