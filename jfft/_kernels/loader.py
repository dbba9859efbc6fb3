"""Finds the best kernel library for this processor, and registers its handlers with XLA."""

import ctypes
import functools
import importlib.metadata
import os
import threading
from pathlib import Path
from typing import NamedTuple

import jax

INSTRUCTION_SETS = ("baseline", "avx2", "avx512")

# The persistent compilation cache finds a handler by its name, hence the versions.
HANDLERS = {
    "dft": "jfft_dft_v1",
    "cosine": "jfft_cosine_v1",
    "short_time": "jfft_short_time_v1",
    "spectrogram": "jfft_spectrogram_v1",
    "cascade": "jfft_cascade_v2",
    "settled": "jfft_settled_v1",
    "pullback": "jfft_pullback_v2",
    "varying": "jfft_varying_v1",
    "fir": "jfft_fir_v1",
    "correlate": "jfft_correlate_v1",
    "spread": "jfft_spread_v1",
}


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


def load() -> Kernels:
    """Load the kernels, once. This starts JAX's backends, so it must not run on import."""
    with _lock:
        return _load()


def clear_tables() -> None:
    """Release the kernels' cached tables, if the kernels have been loaded."""
    if _load.cache_info().currsize and (library := load().library):
        library.jfft_clear_tables()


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
    """This directory, then its installed twin: a checkout shadows that, and has no libraries."""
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
    for name in HANDLERS.values():
        jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(getattr(library, name)), platform="cpu")
        jax.ffi.register_ffi_target_as_batch_partitionable(name)

    capped = "" if chosen == runnable[-1] else f" (JFFT_KERNELS={CAP}; {runnable[-1]} would run)"
    return Kernels(chosen + capped, chosen, library)
