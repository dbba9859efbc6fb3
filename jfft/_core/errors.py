"""Errors and warnings that start with the name of the public function that is running."""

import contextvars
import inspect
import warnings

# The `public` decorator sets this, and each thread and each asyncio task has its own value.
PUBLIC_NAME = contextvars.ContextVar("public_name", default="jfft")


class running_as:
    """A context in which errors have this name, for an object such as a plan or a stream."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        self._token = PUBLIC_NAME.set(self._name)

    def __exit__(self, *exception: object) -> None:
        PUBLIC_NAME.reset(self._token)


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
