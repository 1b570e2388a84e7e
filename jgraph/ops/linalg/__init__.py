"""Linear algebra: products, diagonals, decompositions and solvers."""
