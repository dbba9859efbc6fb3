"""Lists each public name of jfft under the library that has a function of that name."""

from collections.abc import Iterator
from pkgutil import resolve_name
from types import ModuleType

import jfft
from jfft.signal._elsewhere import FROM_SCIPY
from jfft.wavelets._elsewhere import FROM_PYWAVELETS

# Each module of jfft, and the modules that it stands in for.
COUNTERPARTS = {
    jfft: ["scipy.fft"],
    jfft.signal: ["scipy.signal"],
    jfft.signal.windows: ["scipy.signal.windows"],
    jfft.ndimage: ["scipy.ndimage"],
    jfft.audio: ["librosa", "librosa.feature", "librosa.effects"],
    jfft.wavelets: ["pywt"],
    jfft.stream: [],
    jfft.distributed: [],
    jfft.planar: [],
    jfft.plan_cache: [],
}
PASSED_ON = {jfft.signal: FROM_SCIPY, jfft.wavelets: FROM_PYWAVELETS}


def row(module: ModuleType, origin: str, names: list[str]) -> str:
    return f"| `{module.__name__}` | {origin} | {', '.join(f'`{name}`' for name in names)} |"


def rows(module: ModuleType) -> Iterator[str]:
    passed_on = sorted(PASSED_ON.get(module, ()), key=str.lower)
    left = [
        name
        for name in sorted(module.__all__, key=str.lower)
        if callable(getattr(module, name)) and name not in passed_on
    ]
    for counterpart in COUNTERPARTS[module]:
        theirs = dir(resolve_name(counterpart))
        yield row(module, f"`{counterpart}`", [name for name in left if name in theirs])
        left = [name for name in left if name not in theirs]
    if passed_on:
        yield row(module, f"`{COUNTERPARTS[module][0]}`, passed on", passed_on)
    if left:
        yield row(module, "Added", left)


def table() -> str:
    lines = [line for module in COUNTERPARTS for line in rows(module)]
    return "\n".join(["| Module | From | Names |", "|---|---|---|", *lines])
