"""The continuous wavelets of PyWavelets, as formulas that NumPy or JAX can evaluate."""

import functools
import math
import re
from typing import Any, NamedTuple

import numpy as np

from jfft._core.dtypes import to_complex
from jfft._core.errors import type_error, value_error

_NUMBER = r"(\d+\.?\d*|\.\d+)"


class _FamilySpec(NamedTuple):
    """What the first four letters of a wavelet's name imply."""

    pattern: str  # Of the rest of the name.
    defaults: tuple[float, ...]  # For a name that has no parameters.
    bound: float  # PyWavelets' bounds lie this far to each side of zero.


_FAMILIES = {
    "mexh": _FamilySpec("", (), 8),
    "morl": _FamilySpec("", (), 8),
    "gaus": _FamilySpec("([1-8])", (), 5),
    "cgau": _FamilySpec("([1-8])", (), 5),
    "cmor": _FamilySpec(f"(?:{_NUMBER}-{_NUMBER})?", (1, 0.5), 8),
    "shan": _FamilySpec(f"(?:{_NUMBER}-{_NUMBER})?", (0.5, 1), 20),
    "fbsp": _FamilySpec(rf"(?:(\d+)-{_NUMBER}-{_NUMBER})?", (2, 1, 0.5), 20),
}
# The attributes of a `pywt.ContinuousWavelet` that hold the last parameters of its name.
_ATTRIBUTES = ("fbsp_order", "bandwidth_frequency", "center_frequency")

_POINTS_OF_SPECTRUM = 2**12


class Mother(NamedTuple):
    """A wavelet at scale 1. It is taken as zero outside its bounds."""

    family: str
    parameters: tuple[float, ...]
    lower_bound: float
    upper_bound: float

    @property
    def is_complex(self) -> bool:
        return self.family in ("cgau", "cmor", "shan", "fbsp")

    def at(self, numpy: Any, t: Any) -> Any:
        """Evaluate the formula, inside the bounds or not. `numpy` is NumPy or `jax.numpy`."""
        if self.family == "mexh":
            return 2 / math.sqrt(3 * math.sqrt(math.pi)) * (1 - t * t) * numpy.exp(-t * t / 2)
        if self.family == "morl":
            return numpy.exp(-t * t / 2) * numpy.cos(5 * t)
        if self.family in ("gaus", "cgau"):
            order = int(self.parameters[0])
            sign = 1 if self.is_complex else (-1) ** (order // 2)
            derivative = _gaussian_derivative(numpy, t, order, self.is_complex)
            return sign / _norm_of_derivative(order, self.is_complex) * derivative
        bandwidth, centre = self.parameters[-2:]
        if self.family == "cmor":
            envelope = numpy.exp(-t * t / bandwidth) / math.sqrt(math.pi * bandwidth)
        else:
            order = int(self.parameters[0]) if self.family == "fbsp" else 1
            envelope = math.sqrt(bandwidth) * numpy.sinc(bandwidth / order * t) ** order
        return to_complex(envelope) * numpy.exp(2j * math.pi * centre * to_complex(t))

    @functools.lru_cache(maxsize=64)  # noqa: B019 (it holds a few numbers)
    def frequency(self) -> float:
        """Return the strongest whole number of cycles between the bounds, in cycles per unit."""
        cycles = 1 + int(self._gains()[1:].argmax())
        return min(cycles, _POINTS_OF_SPECTRUM - cycles) / (self.upper_bound - self.lower_bound)

    def peak_gain(self) -> float:
        return float(self._gains().max())

    def _gains(self) -> np.ndarray:
        t, step = np.linspace(self.lower_bound, self.upper_bound, _POINTS_OF_SPECTRUM, retstep=True)
        return step * abs(np.fft.fft(self.at(np, t)))


def _gaussian_derivative(numpy: Any, t: Any, order: int, is_complex: bool) -> Any:
    """Differentiate exp(-t^2), or exp(-t^2 - i t), by the recurrence of Hermite's polynomials."""
    z = to_complex(t) + 0.5j if is_complex else t
    previous, current = 0, numpy.exp(-z * z - 0.25 * is_complex)
    for n in range(order):
        previous, current = current, -2 * (z * current + n * previous)
    return current


def _norm_of_derivative(order: int, is_complex: bool) -> float:
    t, step = np.linspace(-8, 8, 257, retstep=True)
    return math.sqrt(step * np.sum(abs(_gaussian_derivative(np, t, order, is_complex)) ** 2))


def as_mother(wavelet: Any) -> Mother:
    """Check a name, or a `pywt.ContinuousWavelet`, whose attributes may have been changed."""
    if hasattr(wavelet, "complex_cwt"):
        named = as_mother(wavelet.name)
        given = [getattr(wavelet, name) for name in _ATTRIBUTES]
        parameters = tuple(float(value) for value in given if value is not None)
        bounds = float(wavelet.lower_bound), float(wavelet.upper_bound)
        return Mother(named.family, parameters or named.parameters, *bounds)
    if not isinstance(wavelet, str):
        raise type_error(f"wavelet is {wavelet!r}. Pass a name, or a pywt.ContinuousWavelet.")
    name = wavelet.lower()
    if (family := _FAMILIES.get(name[:4])) and (match := re.fullmatch(family.pattern, name[4:])):
        parameters = tuple(float(value) for value in match.groups() if value) or family.defaults
        if all(parameters[:-1]):
            return Mother(name[:4], parameters, -family.bound, family.bound)
    raise value_error(
        f'wavelet is {wavelet!r}. Pass "mexh", "morl", "gaus1" to "gaus8", "cgau1" to "cgau8", or '
        f'a name such as "cmor1.5-1.0", "shan0.5-1.0" or "fbsp2-1.0-1.5", whose last two numbers '
        f"are a bandwidth above zero and a centre frequency."
    )
