"""Errors and warnings that start with the name of the public function that was called."""

import inspect
import warnings


def warn(caller: str, message: str) -> None:
    """A warning that points at the first frame outside jfft."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("jfft."):
        level, frame = level + 1, frame.f_back
    warnings.warn(f"{caller}: {message}", stacklevel=level)
