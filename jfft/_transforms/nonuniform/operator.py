"""A non-uniform FFT whose points are prepared once, for iterative reconstructions."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import lax

from jfft._core.arguments import Integers, static_flag, static_int
from jfft._core.arrays import ArrayLike, as_signal, shape_of
from jfft._core.axes import broadcast_named
from jfft._core.dtypes import precision_of, to_complex, to_inexact, to_real
from jfft._core.errors import value_error
from jfft._core.parameters import real_parameter
from jfft._core.public import public
from jfft._core.twofloat import TwoFloat
from jfft._dispatch.run import run
from jfft._primitives.parametric import apply_at
from jfft._primitives.spread.bump import Bump
from jfft._primitives.spread.order import sort_by_tile
from jfft._sharded.gather import gather_axes
from jfft._transforms.nonuniform.arguments import (
    as_bump,
    as_coordinates,
    as_modes,
    check_error,
    common_shape,
    is_centred,
    reachable_eps,
    stacked,
)
from jfft._transforms.nonuniform.gridding import Gridding, scaled
from jfft._transforms.nonuniform.toeplitz import convolve, response_of

# The density is smoothed by this bump, which just bridges the gaps of a scan at the Nyquist rate.
_DENSITY_BUMP = Bump(6)

_Arrays = dict[str, Any]


class _Settings(NamedTuple):
    modes: tuple[int, ...]
    shape: tuple[int, ...]  # Of the points.
    eps: float
    upsampfac: float
    width: int
    is_centred: bool

    @property
    def forward(self) -> Gridding:
        return Gridding(2, self.modes, Bump(self.width, self.upsampfac), -1, self.is_centred)

    @property
    def adjoint(self) -> Gridding:
        return self.forward._replace(type=1, sign=1)


@jax.tree_util.register_pytree_with_keys_class
@public
class Nufft:
    """A non-uniform FFT at fixed points, with its adjoint and its normal operator.

    It locates and sorts the points once. It is an immutable pytree, so pass it to `jit` as an
    argument. To differentiate in the points or the weights, build it inside the function.

    Args:
        n_modes: The number of modes on each axis, or one number for all axes.
        *points: One to three arrays of any one shape, such as (spokes, samples), each with the
            coordinates on one axis of the modes, in radians. They wrap around at 2 pi.
            Differentiable.
        eps: The relative L2 error to allow, between 0 and 1. The precision of the points and of the
            data limits it to 1e-6 in single and 1e-13 in double, and a smaller value warns.
        modeord: The order of the `n` modes on an axis: 0 to rise from `-(n // 2)`, or 1 for the
            order of an FFT, with zero first.
        upsampfac: How many times finer than the modes the inner grid is on each axis, from 1.25
            to 2. A smaller one saves memory, but magnifies rounding, and warns if it misses `eps`.
        weights: Real weights for `normal`, which broadcast to the shape of the points. None means
            ones. Differentiable.
        toeplitz: Whether to prepare the fast `normal`. That costs 1, 2 or 4 adjoints in one, two or
            three dimensions, and keeps 2, 4 or 8 real numbers for each mode.

    Attributes:
        n_modes (tuple[int, ...]): The number of modes on each axis.
        points_shape (tuple[int, ...]): The shape of the points.

    Examples:
        >>> x = jax.random.uniform(jax.random.key(0), (10, 20), maxval=2 * jnp.pi)
        >>> nufft = jfft.Nufft(4, x)
        >>> measured = nufft.forward(jnp.array([1.0, 2.0, 3.0, 4.0]))
        >>> f, _ = jax.scipy.sparse.linalg.cg(nufft.normal, nufft.adjoint(measured))
        >>> measured.shape, f.real.round().tolist()
        ((10, 20), [1.0, 2.0, 3.0, 4.0])
    """

    __slots__ = ("_arrays", "_settings")

    @public
    def __init__(
        self,
        n_modes: Integers,
        *points: ArrayLike,
        eps: float = 1e-5,
        modeord: int = 0,
        upsampfac: float = 2,
        weights: ArrayLike | None = None,
        toeplitz: bool = True,
    ) -> None:
        if any(isinstance(x, tuple) and any(map(shape_of, x)) for x in points):
            raise value_error("the points are a tuple of arrays. Pass each apart, as in *points.")
        coordinates = as_coordinates("points", points)
        if not (shape := common_shape(coordinates)) or 0 in shape:
            raise value_error(
                f"the points have shapes {[shape_of(x.high) for x in coordinates]}. Pass one to "
                f"three arrays of one shape that is not empty, as separate arguments."
            )
        if weights is not None:
            weights = real_parameter("weights", weights)
            if (
                broadcast_named({"weights": shape_of(weights), "each array of points": shape})
                != shape
            ):
                raise value_error(f"weights has shape {weights.shape}. Pass a shape of {shape}.")
        modes = as_modes(n_modes, len(points))
        bump = as_bump(eps, upsampfac, len(modes), max(precision_of(x.high) for x in coordinates))
        self._settings = _Settings(
            modes, shape, float(eps), bump.oversampling, bump.width, is_centred(modeord)
        )
        options = {"settings": self._settings, "has_response": static_flag("toeplitz", toeplitz)}
        self._arrays: _Arrays = run(_prepare, coordinates, weights, **options)

    @property
    def n_modes(self) -> tuple[int, ...]:
        return self._settings.modes

    @property
    def points_shape(self) -> tuple[int, ...]:
        return self._settings.shape

    @public
    def forward(self, f: ArrayLike) -> jax.Array:
        """Evaluate modes at the points, as `jfft.nufft2`: the sum of `f[k] * exp(-1j * k @ x)`.

        Args:
            f: Real or complex modes, of shape (..., *n_modes). Differentiable.

        Returns:
            The complex values, of shape (..., *points_shape) and in the precision of `f`.
        """
        return self._run(_forward, "f", f, self.n_modes)

    @public
    def adjoint(self, c: ArrayLike) -> jax.Array:
        """Compute modes from values, as `jfft.nufft1`: the sum of `c[j] * exp(1j * k @ x[j])`.

        It does not apply the weights.

        Args:
            c: Real or complex values, of shape (..., *points_shape). Differentiable.

        Returns:
            The complex modes, of shape (..., *n_modes) and in the precision of `c`.
        """
        return self._run(_adjoint, "c", c, self.points_shape)

    @public
    def normal(self, f: ArrayLike) -> jax.Array:
        """Compute `adjoint(weights * forward(f))` by FFTs alone, however many points there are.

        Args:
            f: Real or complex modes, of shape (..., *n_modes). Differentiable.

        Returns:
            Complex modes, with the shape and precision of `f`.
        """
        return self._run(_normal, "f", f, self.n_modes)

    @public
    def density_compensation(self, iterations: int = 20) -> jax.Array:
        """Estimate the share of the spectrum that each point stands for (Pipe and Menon, 1999).

        With these weights w, `adjoint(w * forward(f))` is close to `f` wherever the points sample
        densely enough. Derivatives treat them as constants.

        Args:
            iterations: How many times to divide the weights by their smoothed density.

        Returns:
            Positive weights, with the shape and precision of the points.
        """
        if (count := static_int("iterations", iterations)) < 1:
            raise value_error(f"iterations is {count}. Pass at least 1.")
        return run(_compensation, self._own_arrays(), count, settings=self._settings)

    def __repr__(self) -> str:
        return f"Nufft(n_modes={self.n_modes}, points_shape={self.points_shape})"

    def tree_flatten_with_keys(self) -> tuple[list[tuple[Any, _Arrays]], _Settings]:
        return [(jax.tree_util.GetAttrKey("_arrays"), self._arrays)], self._settings

    @classmethod
    def tree_unflatten(cls, settings: _Settings, children: list[_Arrays]) -> Self:
        self = object.__new__(cls)
        self._settings, (self._arrays,) = settings, children
        return self

    def _run(self, program: Any, name: str, value: ArrayLike, core: tuple[int, ...]) -> jax.Array:
        data, settings = as_signal(name, value), self._settings
        if shape_of(data)[-len(core) :] != core:
            raise value_error(
                f"{name} has shape {shape_of(data)}. Pass an array whose last axes are {core}."
            )
        arrays = self._own_arrays()
        if (precision := precision_of(data)) < precision_of(arrays["points"]):
            check_error(
                settings.forward.bump,
                reachable_eps(settings.eps, precision),
                len(settings.modes),
                precision,
            )
        return run(program, data, arrays, settings=settings)

    def _own_arrays(self) -> _Arrays:
        if stack := self._arrays["points"].shape[:-2]:
            raise value_error(f"this is a stack of {stack} operators. Map over it with jax.vmap.")
        return self._arrays


def _prepare(
    coordinates: list[TwoFloat],
    weights: jax.Array | None,
    *,
    settings: _Settings,
    has_response: bool,
) -> _Arrays:
    points, forward = stacked("points", coordinates), settings.forward
    located = sort_by_tile(forward.grid.shape, *forward.locate(points, points.high.dtype))
    arrays = {"points": points.high, "lost_digits": points.low, "located": located}
    weights = jnp.ones(()) if weights is None else gather_axes(weights, range(weights.ndim))
    weights = jnp.broadcast_to(to_real("weights", weights, like=points.high), settings.shape)
    if not has_response:
        return arrays | {"weights": weights}

    # The peak of the convolution's kernel lies on this adjoint's highest mode, where its error is
    # greatest, and that error reaches every result. So this adjoint gets a smaller eps.
    bump = Bump.for_error(settings.eps / 50, len(settings.modes), settings.upsampfac, weights.dtype)
    adjoint = settings.adjoint._replace(bump=bump, is_centred=True)
    response = response_of(adjoint, points, weights.reshape(1, -1))
    return arrays | {"response": response}


def _apply(transform: Gridding, x: jax.Array, arrays: _Arrays) -> jax.Array:
    cells, offsets, order = lax.stop_gradient(arrays["located"])
    return apply_at(transform, x, arrays["points"], cells, offsets.astype(x.real.dtype), order)


def _whole(name: str, x: jax.Array, core: int) -> jax.Array:
    return gather_axes(to_complex(to_inexact(name, x)), range(x.ndim - core, x.ndim))


def _forward(f: jax.Array, arrays: _Arrays, *, settings: _Settings) -> jax.Array:
    c = _apply(settings.forward, _whole("f", f, len(settings.modes)), arrays)
    return c.reshape(*c.shape[:-1], *settings.shape)


def _adjoint(c: jax.Array, arrays: _Arrays, *, settings: _Settings) -> jax.Array:
    core = len(settings.shape)
    return _apply(settings.adjoint, lax.collapse(_whole("c", c, core), c.ndim - core), arrays)


def _normal(f: jax.Array, arrays: _Arrays, *, settings: _Settings) -> jax.Array:
    if "response" in arrays:
        f = _whole("f", f, len(settings.modes))
        return convolve(f, arrays["response"], settings.is_centred)
    c = scaled(_forward(f, arrays, settings=settings), arrays["weights"])
    return _adjoint(c, arrays, settings=settings)


def _compensation(arrays: _Arrays, iterations: jax.Array, *, settings: _Settings) -> jax.Array:
    """Find the weights whose density, spread onto a grid and read back, is 1 at every point."""
    points = TwoFloat(arrays["points"], arrays["lost_digits"])
    transform = settings.forward._replace(bump=_DENSITY_BUMP)
    grid, dtype = transform.grid, points.high.dtype
    located = sort_by_tile(grid.shape, *transform.locate(points, dtype))

    def improve(_: Any, weights: jax.Array) -> jax.Array:
        return weights / grid.interpolate(grid.spread(to_complex(weights), *located), *located).real

    weights = lax.fori_loop(0, iterations, improve, jnp.ones_like(located[1][0]))
    # Spreading and reading each multiply an even density by the bump's area.
    gain = float(_DENSITY_BUMP.spectrum(0)) ** (2 * len(grid.shape))
    return (weights * (gain / math.prod(grid.shape))).reshape(settings.shape)
