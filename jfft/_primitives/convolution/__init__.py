"""Finite filters: by direct sums, by FFTs of blocks, and the choice among them."""
