"""The steps of optimizers, and reads and writes of a variable's rows."""
