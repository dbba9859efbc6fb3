"""SciPy's chirp-z transforms as objects, which hold a length and a contour."""

from __future__ import annotations

import cmath
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import (
    int_if_whole,
    positive_scalar,
    static_flag,
    static_int,
    static_length,
)
from jfft._core.arrays import ArrayLike, as_signal, read_if_ref, shape_of
from jfft._core.axes import length_along
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft.signal._spectral.chirp_z import checked_band, checked_spiral, czt, czt_points, zoom_fft

# The attributes that are static, with their values, and the names of those that are leaves.
_Structure = tuple[tuple[tuple[str, Any], ...], tuple[str, ...]]


@jax.tree_util.register_pytree_with_keys_class
@public
class CZT:
    """A z-transform at the points `a * w ** -arange(m)`, to call on signals, as `scipy.signal.CZT`.

    It is immutable, and a pytree. A parameter that is a JAX array is a leaf, and can be learned. A
    Python or NumPy number is static, so it keeps all its digits on the way through `jit`, and a new
    value compiles that function again.

    Args:
        n: The length of the signals.
        m: The number of points. None means `n`.
        w: The ratio of each point to the next, a nonzero scalar. None means `exp(-2j * pi / m)`, so
            that the points go once around the circle. Differentiable.
        a: The first point, a nonzero scalar. Differentiable.

    Attributes:
        n (int): The length of the signals.
        m (int): The number of points.
        w (complex | jax.Array): The ratio of each point to the next.
        a (complex | jax.Array): The first point.

    Examples:
        >>> transform = jfft.signal.CZT(3, m=2, w=0.5, a=0.5)
        >>> transform.points().tolist(), transform(jnp.ones(3)).real.round().tolist()
        ([0.5, 1.0], [7.0, 3.0])
    """

    __slots__ = ("_leaves", "_static")
    _leaves: dict[str, Any]
    _static: dict[str, Any]

    @public
    def __init__(
        self, n: int, m: int | None = None, w: ArrayLike | None = None, a: ArrayLike = 1 + 0j
    ) -> None:
        n, m = _checked_lengths(n, m)
        checked_spiral(m, w, a)
        self._keep(n=n, m=m, w=w, a=a)

    @public
    def __call__(self, x: ArrayLike, *, axis: int = -1) -> jax.Array:
        """Compute the transform of a signal.

        Args:
            x: A real or complex array, with `n` samples along `axis`. Differentiable.
            axis: The time axis.

        Returns:
            A complex array in the precision of `x`, with its shape except for `m` values along
            `axis`.
        """
        x, axis = as_signal("x", x), static_int("axis", axis)
        if (length := length_along("x", x, axis)) != self.n:
            raise value_error(
                f"x has {length} samples on axis {axis}, but the transform is defined for length "
                f"{self.n}. Pass a signal of that length, or make another transform."
            )
        return self._transform(x, axis)

    @public
    def points(self) -> jax.Array:
        """Return the points at which the z-transform is evaluated.

        Returns:
            An array of shape (m,), in JAX's default precision.
        """
        return czt_points(self.m, *self._spiral())

    n = property(lambda self: self._get("n"))
    m = property(lambda self: self._get("m"))
    a = property(lambda self: self._spiral()[1])

    @property
    def w(self) -> Any:
        ratio = self._spiral()[0]
        return cmath.exp(-2j * cmath.pi / self.m) if ratio is None else ratio

    def __repr__(self) -> str:
        fields = (f"{name}={value!r}" for name, value in (self._static | self._leaves).items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def __getstate__(self) -> dict[str, Any]:
        return {"static": self._static, "leaves": self._leaves}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._static, self._leaves = state["static"], state["leaves"]

    def tree_flatten_with_keys(self) -> tuple[list[tuple[Any, Any]], _Structure]:
        leaves = [(jax.tree_util.GetAttrKey(name), leaf) for name, leaf in self._leaves.items()]
        return leaves, (tuple(self._static.items()), tuple(self._leaves))

    @classmethod
    def tree_unflatten(cls, structure: _Structure, leaves: Any) -> Self:
        made, (static, names) = object.__new__(cls), structure
        made._static, made._leaves = dict(static), dict(zip(names, leaves, strict=True))
        return made

    def _keep(self, **values: Any) -> None:
        """Store JAX arrays as leaves, and other scalars as static Python values."""
        values = {name: read_if_ref(x) for name, x in values.items()}
        self._leaves = {name: x for name, x in values.items() if isinstance(x, jax.Array)}
        self._static = {k: np.asarray(x).item() for k, x in values.items() if k not in self._leaves}

    def _get(self, name: str) -> Any:
        return (self._static | self._leaves)[name]

    def _spiral(self) -> tuple[Any, Any]:
        """Return the arguments `w` and `a` of `czt`."""
        return self._get("w"), self._get("a")

    def _transform(self, x: ArrayLike, axis: int) -> jax.Array:
        return czt(x, self.m, *self._spiral(), axis=axis)


@jax.tree_util.register_pytree_with_keys_class
@public
class ZoomFFT(CZT):
    """A spectrum at even steps through a band, to call on signals, as `scipy.signal.ZoomFFT`.

    It is a `CZT` along an arc of the unit circle, and is immutable and a pytree. A parameter that
    is a JAX array is a leaf, and can be learned. A Python or NumPy number is static, so it keeps
    all its digits on the way through `jit`, and a new value compiles that function again.

    Args:
        n: The length of the signals.
        fn: The band `[f1, f2]`, or `f2` alone for a band that starts at zero. Differentiable.
        m: The number of frequencies. None means `n`.
        fs: The sampling rate, in the unit of `fn`. Differentiable.
        endpoint: Whether the last frequency is `f2`. Otherwise it is one step before `f2`.

    Attributes:
        n (int): The length of the signals.
        m (int): The number of frequencies.
        f1 (float | jax.Array): The start of the band.
        f2 (float | jax.Array): The end of the band.
        fs (float | jax.Array): The sampling rate.
        w (complex | jax.Array): The ratio of each point on the unit circle to the next.
        a (complex | jax.Array): The first point on the unit circle.

    Examples:
        >>> transform = jfft.signal.ZoomFFT(1000, [50, 51], m=100, fs=1000)
        >>> tone = jnp.cos(2 * jnp.pi * 50.25 * jnp.arange(1000) / 1000)
        >>> int(abs(transform(tone)).argmax())
        25
    """

    __slots__ = ()

    @public
    def __init__(
        self,
        n: int,
        fn: ArrayLike,
        m: int | None = None,
        *,
        fs: ArrayLike = 2,
        endpoint: bool = False,
    ) -> None:
        n, m = _checked_lengths(n, m)
        band, endpoint = checked_band(fn), static_flag("endpoint", endpoint)
        # A list may hold one number and one JAX array, which `band` has made alike.
        edges = fn if isinstance(fn, list | tuple) else read_if_ref(band)
        f1, f2 = [0.0, *(edges if shape_of(band) else [edges])][-2:]
        self._keep(n=n, m=m, f1=f1, f2=f2, fs=positive_scalar("fs", fs), endpoint=endpoint)

    f1 = property(lambda self: self._get("f1"))
    f2 = property(lambda self: self._get("f2"))
    fs = property(lambda self: self._get("fs"))

    def _spiral(self) -> tuple[Any, Any]:
        band = self.f1, self.f2, self.fs
        f1, f2, fs = (jnp.asarray(f).astype(complex) for f in band) if self._leaves else band
        exp: Any = jnp.exp if self._leaves else cmath.exp
        steps = max(self.m - self._get("endpoint"), 1)
        return exp(2j * np.pi * (f1 - f2) / (fs * steps)), exp(2j * np.pi * f1 / fs)

    def _transform(self, x: ArrayLike, axis: int) -> jax.Array:
        band, endpoint = [self.f1, self.f2], self._get("endpoint")
        return zoom_fft(x, band, self.m, fs=self.fs, endpoint=endpoint, axis=axis)


def _checked_lengths(n: int, m: int | None) -> tuple[int, int]:
    n = static_length("n", int_if_whole(n))
    return n, n if m is None else static_length("m", int_if_whole(m))
