"""Python's side of the Java API: the handles that Java holds, and the calls that it makes on them."""
