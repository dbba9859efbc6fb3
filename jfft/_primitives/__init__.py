"""The primitives, with their rules and lowerings. Each family has a file or a folder."""
