"""The files of other libraries, to and from graphs."""
