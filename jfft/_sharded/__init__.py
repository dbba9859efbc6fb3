"""Transforms along sharded axes, on arguments that are already checked."""
