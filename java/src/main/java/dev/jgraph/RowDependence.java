package dev.jgraph;

/**
 * What a row's outputs may depend on, other than that row's inputs, when the first axis of each
 * input and output holds a batch of rows.
 *
 * @see Model.Runner#rowDependence()
 */
public enum RowDependence {
  /** Nothing. In any batch, a row gets the outputs that it gets alone, apart from rounding. */
  NONE,

  /** Perhaps the other rows of its batch, or their number. The contrary could not be proved. */
  BATCH,

  /** Earlier runs or chance, because a run may change the model's state or draw random numbers. */
  STATE
}
