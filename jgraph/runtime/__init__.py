"""Sessions, which run graphs, and Models, which run compiled programs."""
