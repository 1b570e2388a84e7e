"""The graph: operations, how op types are declared, and how nodes are added and checked."""
