"""Finds the best kernel library for this processor, and registers its handlers with XLA."""

import ctypes
import functools
import importlib.metadata
import os
import threading
from pathlib import Path
from typing import NamedTuple, NewType

import jax

INSTRUCTION_SETS = ("baseline", "avx2", "avx512")

Handler = NewType("Handler", str)

_handlers: list[Handler] = []


class Kernels(NamedTuple):
    """The outcome of loading. With the kernels off, only the description is set."""

    description: str
    instruction_set: str = ""
    library: ctypes.CDLL | None = None


def _read_cap() -> str:
    cap = os.environ.get("JFFT_KERNELS", "").strip().lower() or INSTRUCTION_SETS[-1]
    if cap not in ("off", *INSTRUCTION_SETS):
        raise ValueError(
            f"jfft: JFFT_KERNELS is {cap!r}. Unset it, or set it to one of: "
            f"off, {', '.join(INSTRUCTION_SETS)}."
        )
    return cap


CAP = _read_cap()
_lock = threading.Lock()


def declare_handler(name: str) -> Handler:
    """Declare, at import time, a symbol that the library exports with `JFFT_HANDLER`.

    A library that lacks a declared handler was built from other sources, and is not used at all.
    The name ends in a version, because JAX's persistent cache finds handlers by name.
    """
    with _lock:
        _handlers.append(Handler(name))
        if library := _library_if_loaded():
            _register(library, name)
    return Handler(name)


def load() -> Kernels:
    """Load the kernels, once. This starts JAX's backends, so it must not run on import."""
    with _lock:
        return _load()


def clear_tables() -> None:
    """Release the kernels' cached tables, if the kernels have been loaded."""
    if library := _library_if_loaded():
        library.jfft_clear_tables()


def _library_if_loaded() -> ctypes.CDLL | None:
    return _load().library if _load.cache_info().currsize else None


@functools.cache
def _load() -> Kernels:
    if CAP == "off":
        return Kernels("off: JFFT_KERNELS=off")
    # If XLA rejects a handler while the backend starts, the whole backend is lost. Once it has
    # started, a rejection is an ordinary exception.
    try:
        jax.devices("cpu")
    except RuntimeError:
        return Kernels("off: JAX's CPU backend is not in use")
    directories = _directories()
    for directory in directories:
        if _library(directory, "baseline").exists():
            try:
                return _open(directory)
            except (OSError, AttributeError, RuntimeError) as error:
                return Kernels(
                    f"off: they failed to load; reinstall jfft to rebuild them ({error})"
                )
        if (note := directory / "not_built.txt").exists():
            return Kernels(f"off: {note.read_text().strip()}")
    if len(directories) == 1:
        return Kernels("off: this copy of jfft is not installed; `pip install .` builds them")
    return Kernels("off: their build failed when jfft was installed; `pip install -v .` shows why")


def _directories() -> list[Path]:
    """Return the directories to search for libraries: this one, and then the installed package.

    A checkout has no libraries, but Python imports it in preference to the installed package.
    """
    try:
        installed = importlib.metadata.distribution("jfft").locate_file("jfft/_kernels")
    except importlib.metadata.PackageNotFoundError:
        return [Path(__file__).parent]
    return [Path(__file__).parent, Path(str(installed))]


def _library(directory: Path, instruction_set: str) -> Path:
    return directory / f"libjfft_{instruction_set}.so"


def _open(directory: Path) -> Kernels:
    count = ctypes.CDLL(str(_library(directory, "baseline"))).jfft_instruction_sets()
    runnable = INSTRUCTION_SETS[:count]
    chosen = runnable[: INSTRUCTION_SETS.index(CAP) + 1][-1]
    library = ctypes.CDLL(str(_library(directory, chosen)))
    for name in _handlers:
        _register(library, name)

    capped = "" if chosen == runnable[-1] else f" (JFFT_KERNELS={CAP}; {runnable[-1]} would run)"
    return Kernels(chosen + capped, chosen, library)


def _register(library: ctypes.CDLL, name: str) -> None:
    jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(getattr(library, name)), platform="cpu")
    jax.ffi.register_ffi_target_as_batch_partitionable(name)
