"""The optimizations of a Program, one to a file."""
