"""The primitives, a family to a file, with their rules and lowerings."""
