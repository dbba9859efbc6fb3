"""Cosine and sine transforms."""

from __future__ import annotations

import math
from typing import NamedTuple

import jax

from jfft._core.arguments import Integers, one_of, static_flag, static_int
from jfft._core.arrays import ArrayLike, Out, as_signal
from jfft._core.dtypes import to_inexact
from jfft._core.errors import value_error
from jfft._core.public import public
from jfft._dispatch.run import run
from jfft._ops.fft_options import FftOptions, Norm
from jfft._primitives.arrays import by_parts, resize
from jfft._primitives.fourier.cosine import Cosine
from jfft._sharded.gather import gather_axes


@public
def dct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    *,
    orthogonalize: bool | None = None,
    out: Out = None,
) -> jax.Array:
    """Compute the discrete cosine transform along one axis, as `scipy.fft.dct`.

    SciPy's `overwrite_x` and `workers` are absent. Unlike in SciPy, `orthogonalize` applies to
    complex input too.

    Args:
        x: A real or complex array. Differentiable.
        type: The type of the transform: 1, 2, 3 or 4. Type 1 needs a length of at least 2.
        n: The length of the transform. `x` is cropped or padded with zeros to it. None means the
            length of the axis.
        axis: The axis to transform.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is `2 * n`, or `2 * (n - 1)` for type 1.
        orthogonalize: Whether to weight the end terms so that the matrix is orthogonal, up to its
            scale. None means only with `norm="ortho"`.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            result replaces `x`.

    Returns:
        The coefficients, in the shape of `x` with length `n` on `axis`. The result is complex only
        if `x` is. It has single precision, except that double or integer input gives double
        precision if `jax_enable_x64` is set.

    Examples:
        >>> jfft.dct(jnp.array([1.0, 2.0, 3.0]), type=1)
        Array([ 8., -2.,  0.], dtype=float32)
    """
    options = FftOptions.along(n, static_int("axis", axis), norm)
    return _run(options, x, type, orthogonalize, out)


@public
def idct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    *,
    orthogonalize: bool | None = None,
    out: Out = None,
) -> jax.Array:
    """Compute the inverse discrete cosine transform along one axis, as `scipy.fft.idct`.

    This undoes `jfft.dct` with the same `type`, `norm` and `orthogonalize`. SciPy's `overwrite_x`
    and `workers` are absent. Unlike in SciPy, `orthogonalize` applies to complex input too.

    Args:
        x: A real or complex array of coefficients. Differentiable.
        type: The type of the forward transform: 1, 2, 3 or 4. Type 1 needs a length of at least 2.
        n: The length of the transform. `x` is cropped or padded with zeros to it. None means the
            length of the axis.
        axis: The axis to transform.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is `2 * n`, or `2 * (n - 1)` for type 1.
        orthogonalize: Whether to weight the end terms so that the matrix is orthogonal, up to its
            scale. None means only with `norm="ortho"`.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            result replaces `x`.

    Returns:
        The signal, in the shape of `x` with length `n` on `axis`. The result is complex only if `x`
        is. It has single precision, except that double or integer input gives double precision if
        `jax_enable_x64` is set.

    Examples:
        >>> jfft.idct(jnp.array([8.0, -2.0, 0.0]), type=1)
        Array([1., 2., 3.], dtype=float32)
    """
    options = FftOptions.along(n, static_int("axis", axis), norm)
    return _run(options, x, type, orthogonalize, out, is_inverse=True)


@public
def dst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    *,
    orthogonalize: bool | None = None,
    out: Out = None,
) -> jax.Array:
    """Compute the discrete sine transform along one axis, as `scipy.fft.dst`.

    SciPy's `overwrite_x` and `workers` are absent. Unlike in SciPy, `orthogonalize` applies to
    complex input too.

    Args:
        x: A real or complex array. Differentiable.
        type: The type of the transform: 1, 2, 3 or 4.
        n: The length of the transform. `x` is cropped or padded with zeros to it. None means the
            length of the axis.
        axis: The axis to transform.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". `N` is `2 * n`, or `2 * (n + 1)` for type 1.
        orthogonalize: Whether to weight the end terms so that the matrix is orthogonal, up to its
            scale. None means only with `norm="ortho"`.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            result replaces `x`.

    Returns:
        The coefficients, in the shape of `x` with length `n` on `axis`. The result is complex only
        if `x` is. It has single precision, except that double or integer input gives double
        precision if `jax_enable_x64` is set.

    Examples:
        >>> jfft.dst(jnp.array([0.0, 1.0, 0.0]), type=1)[::2]
        Array([ 2., -2.], dtype=float32)
    """
    options = FftOptions.along(n, static_int("axis", axis), norm)
    return _run(options, x, type, orthogonalize, out, is_sine=True)


@public
def idst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    *,
    orthogonalize: bool | None = None,
    out: Out = None,
) -> jax.Array:
    """Compute the inverse discrete sine transform along one axis, as `scipy.fft.idst`.

    This undoes `jfft.dst` with the same `type`, `norm` and `orthogonalize`. SciPy's `overwrite_x`
    and `workers` are absent. Unlike in SciPy, `orthogonalize` applies to complex input too.

    Args:
        x: A real or complex array of coefficients. Differentiable.
        type: The type of the forward transform: 1, 2, 3 or 4.
        n: The length of the transform. `x` is cropped or padded with zeros to it. None means the
            length of the axis.
        axis: The axis to transform.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". `N` is `2 * n`, or `2 * (n + 1)` for type 1.
        orthogonalize: Whether to weight the end terms so that the matrix is orthogonal, up to its
            scale. None means only with `norm="ortho"`.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            result replaces `x`.

    Returns:
        The signal, in the shape of `x` with length `n` on `axis`. The result is complex only if `x`
        is. It has single precision, except that double or integer input gives double precision if
        `jax_enable_x64` is set.

    Examples:
        >>> jfft.idst(jfft.dst(jnp.array([1.0, 2.0, 3.0]))).round()
        Array([1., 2., 3.], dtype=float32)
    """
    options = FftOptions.along(n, static_int("axis", axis), norm)
    return _run(options, x, type, orthogonalize, out, is_sine=True, is_inverse=True)


@public
def dctn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    orthogonalize: bool | None = None,
    out: Out = None,
) -> jax.Array:
    """Compute the discrete cosine transform over several axes, as `scipy.fft.dctn`.

    SciPy's `overwrite_x` and `workers` are absent. Unlike in SciPy, `orthogonalize` applies to
    complex input too.

    Args:
        x: A real or complex array. Differentiable.
        type: The type of the transform: 1, 2, 3 or 4. Type 1 needs a length of at least 2.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". An axis of length `n` contributes `2 * n` to the product `N`, or
            `2 * (n - 1)` for type 1.
        orthogonalize: Whether to weight the end terms so that the matrix is orthogonal, up to its
            scale. None means only with `norm="ortho"`.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            result replaces `x`.

    Returns:
        The coefficients, in the shape of `x` with the lengths `s` on `axes`. The result is complex
        only if `x` is. It has single precision, except that double or integer input gives double
        precision if `jax_enable_x64` is set.

    Examples:
        >>> blocks = jnp.ones((100, 8, 8))
        >>> jfft.dctn(blocks, axes=(1, 2), norm="ortho")[0, 0, 0].round()
        Array(8., dtype=float32)
    """
    options = FftOptions.over(s, axes, norm)
    return _run(options, x, type, orthogonalize, out)


@public
def idctn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    orthogonalize: bool | None = None,
    out: Out = None,
) -> jax.Array:
    """Compute the inverse discrete cosine transform over several axes, as `scipy.fft.idctn`.

    This undoes `jfft.dctn` with the same `type`, `norm` and `orthogonalize`. SciPy's `overwrite_x`
    and `workers` are absent. Unlike in SciPy, `orthogonalize` applies to complex input too.

    Args:
        x: A real or complex array of coefficients. Differentiable.
        type: The type of the forward transform: 1, 2, 3 or 4. Type 1 needs a length of at least 2.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". An axis of length `n` contributes `2 * n` to the product `N`, or
            `2 * (n - 1)` for type 1.
        orthogonalize: Whether to weight the end terms so that the matrix is orthogonal, up to its
            scale. None means only with `norm="ortho"`.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            result replaces `x`.

    Returns:
        The signal, in the shape of `x` with the lengths `s` on `axes`. The result is complex only
        if `x` is. It has single precision, except that double or integer input gives double
        precision if `jax_enable_x64` is set.

    Examples:
        >>> block = jnp.array([[1.0, 2.0], [3.0, 4.0]])
        >>> jfft.idctn(jfft.dctn(block)).round().tolist()
        [[1.0, 2.0], [3.0, 4.0]]
    """
    options = FftOptions.over(s, axes, norm)
    return _run(options, x, type, orthogonalize, out, is_inverse=True)


@public
def dstn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    orthogonalize: bool | None = None,
    out: Out = None,
) -> jax.Array:
    """Compute the discrete sine transform over several axes, as `scipy.fft.dstn`.

    SciPy's `overwrite_x` and `workers` are absent. Unlike in SciPy, `orthogonalize` applies to
    complex input too.

    Args:
        x: A real or complex array. Differentiable.
        type: The type of the transform: 1, 2, 3 or 4.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: 1 for "backward" or None, `1 / sqrt(N)` for "ortho", and
            `1 / N` for "forward". An axis of length `n` contributes `2 * n` to the product `N`, or
            `2 * (n + 1)` for type 1.
        orthogonalize: Whether to weight the end terms so that the matrix is orthogonal, up to its
            scale. None means only with `norm="ortho"`.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            result replaces `x`.

    Returns:
        The coefficients, in the shape of `x` with the lengths `s` on `axes`. The result is complex
        only if `x` is. It has single precision, except that double or integer input gives double
        precision if `jax_enable_x64` is set.

    Examples:
        >>> mode = jnp.sin(jnp.pi * jnp.arange(1, 8) / 8)  # The lowest mode of type 1.
        >>> jfft.dstn(jnp.outer(mode, mode), type=1)[0, 0].round()
        Array(64., dtype=float32)
    """
    options = FftOptions.over(s, axes, norm)
    return _run(options, x, type, orthogonalize, out, is_sine=True)


@public
def idstn(
    x: ArrayLike,
    type: int = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    orthogonalize: bool | None = None,
    out: Out = None,
) -> jax.Array:
    """Compute the inverse discrete sine transform over several axes, as `scipy.fft.idstn`.

    This undoes `jfft.dstn` with the same `type`, `norm` and `orthogonalize`. SciPy's `overwrite_x`
    and `workers` are absent. Unlike in SciPy, `orthogonalize` applies to complex input too.

    Args:
        x: A real or complex array of coefficients. Differentiable.
        type: The type of the forward transform: 1, 2, 3 or 4.
        s: The length of the transform on each of `axes`. `x` is cropped or padded with zeros to it.
            None keeps every length, and an entry of -1 keeps that of its axis.
        axes: The axes to transform. None means the last `len(s)` axes, or all if `s` is None too.
        norm: The scale of the result: `1 / N` for "backward" or None, `1 / sqrt(N)` for "ortho",
            and 1 for "forward". An axis of length `n` contributes `2 * n` to the product `N`, or
            `2 * (n + 1)` for type 1.
        orthogonalize: Whether to weight the end terms so that the matrix is orthogonal, up to its
            scale. None means only with `norm="ortho"`.
        out: A JAX array or `jax.Ref` with the result's shape and dtype, to write the result into.
            In eager code an array is consumed, so go on with the returned one. With `out=x`, the
            result replaces `x`.

    Returns:
        The signal, in the shape of `x` with the lengths `s` on `axes`. The result is complex only
        if `x` is. It has single precision, except that double or integer input gives double
        precision if `jax_enable_x64` is set.

    Examples:
        >>> block = jnp.array([[1.0, 2.0], [3.0, 4.0]])
        >>> jfft.idstn(jfft.dstn(block, type=1), type=1).round().tolist()
        [[1.0, 2.0], [3.0, 4.0]]
    """
    options = FftOptions.over(s, axes, norm)
    return _run(options, x, type, orthogonalize, out, is_sine=True, is_inverse=True)


class _Variant(NamedTuple):
    """Which cosine or sine transform to apply."""

    type: int  # The type of the matrix that is applied: the inverse of type 2 is type 3.
    is_sine: bool
    is_inverse: bool
    is_orthogonal: bool


def _run(
    options: FftOptions,
    x: ArrayLike,
    type: int,
    orthogonalize: bool | None,
    out: Out,
    *,
    is_sine: bool = False,
    is_inverse: bool = False,
) -> jax.Array:
    type = one_of("type", static_int("type", type), (1, 2, 3, 4))
    if orthogonalize is None:
        orthogonalize = options.norm == "ortho"
    variant = _Variant(
        {2: 3, 3: 2}.get(type, type) if is_inverse else type,
        is_sine,
        is_inverse,
        static_flag("orthogonalize", orthogonalize),
    )
    return run(_transform, as_signal("x", x), out=out, options=options, variant=variant)


def _transform(x: jax.Array, *, options: FftOptions, variant: _Variant) -> jax.Array:
    axes, lengths = options.resolve(x.shape)
    x = gather_axes(to_inexact("x", x), axes)
    x = resize(x, dict(zip(axes, lengths, strict=True)))
    for axis in reversed(axes):
        x = by_parts(_axis_transform(options, variant, axis, x.shape[axis]), x)
    return x


def _axis_transform(options: FftOptions, variant: _Variant, axis: int, n: int) -> Cosine:
    """Return the scaled transform of one axis of length `n`."""
    type, is_sine, is_inverse, is_orthogonal = variant
    period = 2 * (n if type > 1 else n + 1 if is_sine else n - 1)
    if period == 0:
        raise value_error(
            f"axis {axis} has length 1, but type 1 needs at least 2 points. "
            "Pass more, or another type."
        )
    # An edge has no mirror image in the symmetric extension, and so counts half. The orthogonal
    # form shares that half between the input and the result.
    has_two_edges = type == 1 and not is_sine
    input_edge, output_edge = (math.sqrt(0.5),) * 2 if is_orthogonal else (0.5, 1.0)
    return Cosine(
        type,
        is_sine,
        axis,
        2 * period ** -options.norm_power(is_inverse),
        input_edge if type == 3 or has_two_edges else 1.0,
        output_edge if type == 2 or has_two_edges else 1.0,
    )
