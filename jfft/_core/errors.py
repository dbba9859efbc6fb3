"""Errors and warnings that start with the name of the public function that is running."""

import contextlib
import contextvars
import inspect
import warnings
from collections.abc import Iterator

# The `public` decorator sets this, and each thread and each asyncio task has its own value.
PUBLIC_NAME = contextvars.ContextVar("public_name", default="jfft")


@contextlib.contextmanager
def running_as(name: str) -> Iterator[None]:
    """Use this name in errors, for an object such as a plan whose name is not that of a method."""
    token = PUBLIC_NAME.set(name)
    try:
        yield
    finally:
        PUBLIC_NAME.reset(token)


def with_name(message: str) -> str:
    return f"{PUBLIC_NAME.get()}: {message}"


def value_error(message: str) -> ValueError:
    return ValueError(with_name(message))


def type_error(message: str) -> TypeError:
    return TypeError(with_name(message))


def warn(message: str) -> None:
    """Issue a warning that points at the first frame outside jfft."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("jfft."):
        level, frame = level + 1, frame.f_back
    warnings.warn(with_name(message), stacklevel=level)
