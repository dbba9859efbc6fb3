"""The primitives, one to a file, with their rules and lowerings."""
