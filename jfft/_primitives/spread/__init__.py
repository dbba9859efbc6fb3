"""Spreading points onto a periodic grid, and interpolating at them: the heart of a NUFFT."""
