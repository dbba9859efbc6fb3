"""The version of jfft, and a report of the installation."""

from __future__ import annotations

import importlib.metadata
import platform

import jax

from jfft._core.public import public
from jfft._kernels import loader
from jfft._primitives.fourier.lax_fft import is_accelerated


def _version_of(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "unknown"


__version__ = _version_of("jfft")


@public
def show_config() -> None:
    """Print the versions and devices in use, and which CPU kernels run or why none do.

    It also says whether `jfft.accelerate` is on.

    This starts JAX's backends, so call it after `jax.distributed.initialize`.

    Examples:
        >>> jfft.show_config()
        jfft ...
        accelerate   off
        CPU kernels ...
    """
    devices = jax.devices()
    rows = {name: _version_of(name) for name in ("jfft", "jax", "jaxlib", "numpy", "scipy")}
    rows["Python"] = f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    rows["devices"] = f"{len(devices)} x {devices[0].device_kind}"
    rows["accelerate"] = "on" if is_accelerated() else "off"
    rows["CPU kernels"] = loader.load().description
    for label, value in rows.items():
        print(f"{label:<13}{value}")
