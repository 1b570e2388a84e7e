"""Regular expressions in RE2's syntax. They are compiled here, so that both engines run the same steps."""
