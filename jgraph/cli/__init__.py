"""The `jgraph` command."""
