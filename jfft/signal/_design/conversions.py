"""Conversions of a filter between its forms, and from analog to digital."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.arguments import positive_scalar
from jfft._core.arrays import ArrayLike, as_array, as_signal, shape_of
from jfft._core.errors import value_error
from jfft._core.parameters import all_concrete
from jfft._core.public import public
from jfft._ops.formulas import evaluate
from jfft.signal._design.polynomials import from_roots, multiply
from jfft.signal._design.precision import as_design, as_transfer_function
from jfft.signal._filter.coefficients import check_batches, check_not_empty, count_of
from jfft.signal._filter.rounding import poles_of

# The imaginary part that rounding may leave in a real polynomial, in units of the last place.
_ROUNDING_UNITS = 256


@public
def zpk2tf(z: ArrayLike, p: ArrayLike, k: ArrayLike) -> tuple[jax.Array, jax.Array]:
    """Multiply out a filter's zeros, poles and gain, as `scipy.signal.zpk2tf`.

    The filter may be analog or digital. Leading axes are a batch of filters, and broadcast.

    A polynomial is real if its roots come in conjugate pairs. A dtype cannot depend on traced
    values, so with a real `k`, traced roots are taken to be such pairs, and give NaN if they are
    not. For a complex filter with traced roots, pass a complex `k`.

    Args:
        z: The zeros, of shape (..., zeros). Differentiable.
        p: The poles, of shape (..., poles). Differentiable.
        k: The gain, with one value for each filter. Differentiable.

    Returns:
        The numerator and the denominator `(b, a)`, highest power first, of shapes (..., zeros + 1)
        and (..., poles + 1). `a` has the leading axes of `p` alone. They are JAX arrays, with one
        exception: if `jax_enable_x64` is off, no argument is traced, and float32 cannot hold every
        filter's response to 0.1%, they are NumPy arrays in double precision, with a warning.

    Examples:
        >>> jfft.signal.zpk2tf([-1, -1], [0.5j, -0.5j], 2)
        (Array([2., 4., 2.], dtype=float32), Array([1.  , 0.  , 0.25], dtype=float32))
    """
    z, p, k = _as_roots_and_gain(z, p, k)
    options = {"is_b_real": _is_real(z, k), "is_a_real": _is_real(p, k)}
    if (values := all_concrete(z, p, k)) is not None:
        return as_transfer_function(_zpk2tf(np, *values, **options), poles=values[1])
    return _in_jax(_zpk2tf, {"z": z, "p": p, "k": k}, **options)


@public
def sos2tf(sos: ArrayLike) -> tuple[jax.Array, jax.Array]:
    """Multiply second-order sections into one pair of polynomials, as `scipy.signal.sos2tf`.

    The filter may be analog or digital. Unlike in SciPy, leading zeros stay, since in a digital
    filter they are a delay.

    Args:
        sos: Rows of `b0, b1, b2, a0, a1, a2`, of shape (..., sections, 6). Leading axes are a batch
            of filters. Differentiable.

    Returns:
        The numerator and the denominator `(b, a)`, each of shape (..., 2 * sections + 1). They are
        JAX arrays, with one exception: if `jax_enable_x64` is off, `sos` is not traced, and float32
        cannot hold every filter's response to 0.1%, they are NumPy arrays in double precision, with
        a warning.

    Examples:
        >>> b, a = jfft.signal.sos2tf([[1, 2, 1, 1, 0, 0], [1, -1, 0, 1, -0.5, 0]])
        >>> b
        Array([ 1.,  1., -1., -1.,  0.], dtype=float32)
    """
    sos = as_array("sos", sos)
    if len(shape := shape_of(sos)) < 2 or shape[-1] != 6:
        raise value_error(f"sos has shape {shape}. Pass an array of shape (..., sections, 6).")
    if (values := all_concrete(sos)) is not None:
        return as_transfer_function(_sos2tf(np, *values), poles_of(values[0][..., 3:]))
    return _in_jax(_sos2tf, {"sos": sos})


@public
def bilinear(b: ArrayLike, a: ArrayLike, fs: ArrayLike = 1.0) -> tuple[jax.Array, jax.Array]:
    """Make an analog filter digital by the bilinear transform, as `scipy.signal.bilinear`.

    It substitutes `2 fs (z - 1) / (z + 1)` for s, and does not warp the frequencies first. Leading
    axes are a batch of filters, and broadcast. Leading zeros do not count towards the order, unless
    they are traced; those that both polynomials share then leave a pole and a zero at -1.

    Args:
        b: The analog numerator, highest power first along the last axis. Differentiable.
        a: The analog denominator, highest power first along the last axis. Differentiable.
        fs: The sampling rate in hertz, a scalar above 0. Differentiable.

    Returns:
        The digital numerator and denominator `(b, a)`, each of shape (..., order + 1), where the
        order is the higher of the two analog ones. `a` starts with 1, and has the leading axes of
        the analog `a` alone. They are JAX arrays, with one exception: if `jax_enable_x64` is off,
        no argument is traced, and float32 cannot hold every filter's response to 0.1%, they are
        NumPy arrays in double precision, with a warning.

    Examples:
        >>> jfft.signal.bilinear([1], [1.5, 1], fs=1)  # A time constant of 1.5 seconds.
        (Array([0.25, 0.25], dtype=float32), Array([ 1. , -0.5], dtype=float32))
    """
    b, a, fs = _as_polynomial("b", b), _as_polynomial("a", a), positive_scalar("fs", fs)
    check_batches(b=shape_of(b)[:-1], a=shape_of(a)[:-1])
    if (values := all_concrete(a, fs)) is not None:
        _check_has_no_root_at(2 * values[1], values[0])
    if (values := all_concrete(b, a, fs)) is not None:
        return as_design(_bilinear(np, *values), "ba")
    return _in_jax(_bilinear, {"b": b, "a": a, "fs": fs})


@public
def bilinear_zpk(
    z: ArrayLike, p: ArrayLike, k: ArrayLike, fs: ArrayLike
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Make analog zeros, poles and gain digital, as `scipy.signal.bilinear_zpk`.

    It substitutes `2 fs (z - 1) / (z + 1)` for s, and does not warp the frequencies first. Leading
    axes are a batch of filters, and broadcast.

    Args:
        z: The analog zeros, of shape (..., zeros). Differentiable.
        p: The analog poles, of shape (..., poles), at least as many as the zeros. Differentiable.
        k: The analog gain, with one value for each filter. Differentiable.
        fs: The sampling rate in hertz, a scalar above 0. Differentiable.

    Returns:
        The digital zeros, poles and gain `(z, p, k)`. The zeros are filled up with -1 to as many as
        the poles. Each keeps its leading axes, and the gain has those of all three. They are JAX
        arrays, with one exception: if `jax_enable_x64` is off, no argument is traced, and float32
        cannot hold every filter's response to 0.1%, they are NumPy arrays in double precision, with
        a warning.

    Examples:
        >>> jfft.signal.bilinear_zpk([], [-2.0], 2.0, fs=3)
        (Array([-1.], dtype=float32), Array([0.5], dtype=float32), Array(0.25, dtype=float32))
    """
    (z, p, k), fs = _as_roots_and_gain(z, p, k), positive_scalar("fs", fs)
    if (zeros := count_of(z)) > (poles := count_of(p)):
        raise value_error(
            f"z has {zeros} zeros, but p has {poles} poles. Pass at least as many poles as zeros."
        )
    if (values := all_concrete(z, p, k, fs)) is not None:
        return as_design(_bilinear_zpk(np, *values), "zpk")
    return _in_jax(_bilinear_zpk, {"z": z, "p": p, "k": k, "fs": fs})


def _in_jax(formula: Callable[..., Any], arrays: dict[str, Any], **options: Any) -> Any:
    """Evaluate a formula in JAX, with a warning for any concrete value beyond JAX's range."""
    return evaluate(formula, *(as_signal(name, x) for name, x in arrays.items()), **options)


def _as_roots_and_gain(z: Any, p: Any, k: Any) -> tuple[Any, Any, Any]:
    z, p, k = as_array("z", z), as_array("p", p), as_array("k", k)
    check_batches(z=shape_of(z)[:-1], p=shape_of(p)[:-1], k=shape_of(k))
    return z, p, k


def _as_polynomial(name: str, value: ArrayLike) -> Any:
    """Check the coefficients, and drop the leading ones that are known to be 0 in every filter."""
    array = as_array(name, value)
    check_not_empty(**{name: array})
    if (values := all_concrete(array)) is None:
        return array
    first = values[0].reshape(-1, count_of(array)).any(0).argmax()
    return values[0][..., first:].astype(array.dtype) if first else array


def _check_has_no_root_at(s: np.ndarray, a: np.ndarray) -> None:
    if not np.all(np.polyval(np.moveaxis(np.atleast_1d(a), -1, 0), s)):
        raise value_error(
            f"a is {a}, which is 0 at s = 2 fs = {s}, so the digital filter would not be causal. "
            f"Pass another denominator or another fs."
        )


def _is_real(roots: Any, gain: Any) -> bool:
    """Return whether the roots' polynomial is real. For traced roots, the gain's dtype decides."""
    if (values := all_concrete(roots)) is None:
        return not jnp.issubdtype(jax.dtypes.result_type(gain), np.complexfloating)
    roots = np.atleast_1d(*values)
    return not _is_unpaired(np, roots, from_roots(np, roots)).any()


def _is_unpaired(numpy: Any, roots: Any, polynomial: Any) -> Any:
    """Return whether each polynomial has more of an imaginary part than rounding explains."""
    rounding = _ROUNDING_UNITS * np.finfo(roots.dtype).eps * from_roots(numpy, -abs(roots))
    return (abs(polynomial.imag) > rounding).any(-1, keepdims=True)


def _zpk2tf(numpy: Any, z: Any, p: Any, k: Any, *, is_b_real: bool, is_a_real: bool) -> Any:
    def expanded(roots: Any, is_real: bool) -> Any:
        polynomial = from_roots(numpy, roots)
        if not (is_real and numpy.iscomplexobj(roots)):
            return polynomial
        return polynomial.real * numpy.where(_is_unpaired(numpy, roots, polynomial), np.nan, 1)

    z, p = numpy.atleast_1d(z, p)
    gain = k if k.shape == (1,) else k[..., None]  # As in SciPy, a list of one gain is no batch.
    return gain * expanded(z, is_b_real), expanded(p, is_a_real)


def _sos2tf(numpy: Any, sos: Any) -> Any:
    return multiply(numpy, sos[..., :3]), multiply(numpy, sos[..., 3:])


def _bilinear(numpy: Any, b: Any, a: Any, fs: Any) -> Any:
    # Times (z + 1)^order, the power s^n becomes (2 fs)^n (z - 1)^n (z + 1)^(order - n).
    b, a = numpy.atleast_1d(b, a)
    order = max(count_of(b), count_of(a)) - 1
    powers = np.arange(order, -1, -1)
    images = from_roots(np, np.where(np.arange(order) < powers[:, None], 1.0, -1.0))
    # A common factor cancels. This one keeps the powers of an audio rate within float32's range.
    scales = (2 * fs) ** (powers - order / 2).astype(fs.dtype)
    b, a = (c * scales[-count_of(c) :] for c in (b, a))
    # The derivative of a quotient squares the divisor, so that is brought near 1 first.
    unit = 2 ** -numpy.floor(numpy.log2(abs(a).sum(-1, keepdims=True)))
    b, a = (
        ((unit * c)[..., None] * images[-count_of(c) :].astype(fs.dtype)).sum(-2) for c in (b, a)
    )
    lead = a[..., :1]
    return b / lead, numpy.concatenate([numpy.ones_like(lead), a[..., 1:] / lead], -1)


def _bilinear_zpk(numpy: Any, z: Any, p: Any, k: Any, fs: Any) -> Any:
    z, p = numpy.atleast_1d(z, p)

    def filled(values: Any, filler: int) -> Any:
        widths = [(0, 0)] * (z.ndim - 1) + [(0, count_of(p) - count_of(z))]
        return numpy.pad(values, widths, constant_values=filler)

    def product(values: Any) -> Any:
        # JAX cannot differentiate its own `prod` on a batch that an explicit mesh splits.
        return multiply(numpy, values[..., None])[..., 0]

    # The gain is the analog response at s = 2 fs. The product of these ratios can underflow where
    # the gain does not, so the gain is multiplied by its square root twice.
    ratios = filled(2 * fs - z, 1) / (2 * fs - p)
    root, phase = product(numpy.sqrt(abs(ratios))), product(ratios / abs(ratios))
    zeros, poles = ((2 * fs + roots) / (2 * fs - roots) for roots in (z, p))
    return filled(zeros, -1), poles, k * root * root * phase.real
