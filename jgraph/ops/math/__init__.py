"""Element-wise arithmetic, logic, and elementary and special functions."""
