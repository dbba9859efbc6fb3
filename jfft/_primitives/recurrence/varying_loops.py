"""The time-varying filters and their gradients as loops over samples, for a CPU with no kernels.

XLA compiles a loop whose body touches under a kilobyte into one function, and interprets any other
step by step, at ten times the cost. So these take one row and one section at a time, and index the
coefficients where they lie. They compute as the kernels do, whose files derive the adjoints.

Every array has one batch axis. The coefficients may have a single row, which then serves all.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jfft._primitives.batches import zeros_core


def _read(array: jax.Array, *place: Any, size: int | None = None) -> jax.Array:
    """Return `size` doubles from `place` on, or one. Indices past the end are clamped."""
    sizes = [*[1] * (array.ndim - 1), size or 1]
    values = lax.dynamic_slice(array, place, sizes, allow_negative_indices=False)
    return values.astype(float).reshape(() if size is None else size)


def _write(array: jax.Array, values: jax.Array, *place: Any) -> jax.Array:
    values = lax.broadcast_to_rank(values.astype(array.dtype), array.ndim)
    return lax.dynamic_update_slice(array, values, place, allow_negative_indices=False)


def _loop(count: Any, body: Callable[[Any, Any], Any], carry: Any, reverse: bool = False) -> Any:
    return lax.fori_loop(0, count, lambda i, c: body(count - 1 - i if reverse else i, c), carry)


def all_pole(x: jax.Array, a: jax.Array, state: jax.Array, keeps: bool) -> list[jax.Array]:
    length, order = a.shape[1:]

    def row(r: Any, results: Any) -> Any:
        def sample(t: Any, history: jax.Array) -> jax.Array:
            terms = _read(a, r, t, 0, size=order)[::-1] * _read(history, t, size=order)
            return _write(history, _read(history, t + order) - terms.sum(), t + order)

        past = _read(state, r, 0, size=order)[::-1]
        history = _loop(length, sample, jnp.concatenate([past, _read(x, r, 0, size=length)]))
        y, final = history[order:], history[length:][::-1]
        return [_write(old, new, r, 0) for old, new in zip(results, (y, final), strict=True)]

    y, final = _loop(x.shape[0], row, [jnp.zeros_like(x), jnp.zeros_like(state)])
    return [y[:, None], final]


def pull_all_pole(*operands: jax.Array) -> list[jax.Array]:
    _, a, state, outputs, cotangent, final = operands
    length, order = a.shape[1:]

    def row(r: Any, results: Any) -> Any:
        def sample(t: Any, carry: Any) -> Any:
            pending, u = carry
            latest = _read(cotangent, r, t) + pending[0]
            later = jnp.pad(pending[1:], (0, 1))
            return later - _read(a, r, t, 0, size=order) * latest, _write(u, latest, r, t)

        pending, u = _loop(length, sample, (_read(final, r, 0, size=order), results[0]), True)
        return u, _write(results[1], pending, r, 0)

    u, d_state = _loop(len(final), row, (jnp.zeros_like(cotangent), jnp.zeros_like(final)))
    history = jnp.concatenate([outputs[:, 0, ::-1], state], -1)
    window = functools.partial(lax.dynamic_slice_in_dim, history, slice_size=order, axis=1)
    lags = jax.vmap(window, out_axes=1)(length - jnp.arange(length))
    return [u, -u[..., None] * lags, d_state]


def _section(sos: jax.Array, *place: Any) -> list[jax.Array]:
    """Return b0, b1, b2, a1 and a2 over a0, and then 1 / a0."""
    b0, b1, b2, a0, a1, a2 = (_read(sos, *place, k) for k in range(6))
    scale = 1 / a0
    return [b0 * scale, b1 * scale, b2 * scale, a1 * scale, a2 * scale, scale]


def biquads(x: jax.Array, sos: jax.Array, state: jax.Array, keeps: bool) -> list[jax.Array]:
    length, sections = sos.shape[1:3]

    def section(i: Any, results: Any) -> Any:
        r, s = jnp.divmod(i, sections)
        signal = _read(results[0], r, s, 0, size=length)

        def sample(t: Any, carry: Any) -> Any:
            (z0, z1, output), value = carry, _read(signal, t)
            b0, b1, b2, a1, a2, _ = _section(sos, r, t, s)
            y = b0 * value + z0
            return b1 * value + z1 - a1 * y, b2 * value - a2 * y, _write(output, y, t)

        start = *_read(state, r, s, 0, size=2), jnp.zeros_like(signal, x.dtype)
        *z, y = _loop(length, sample, start)
        return _write(results[0], y, r, s + 1, 0), _write(results[1], jnp.stack(z), r, s, 0)

    signals = jnp.pad(x[:, None], [(0, 0), (0, sections), (0, 0)])
    signals, final = _loop(x.shape[0] * sections, section, (signals, jnp.zeros_like(state)))
    return [signals[:, 1 if keeps else -1 :], final]


def pull_biquads(*operands: jax.Array) -> list[jax.Array]:
    x, sos, _, outputs, cotangent, final = operands
    length, sections = sos.shape[1:3]
    signals = jnp.concatenate([x[:, None], outputs], 1)

    def section(i: Any, results: Any) -> Any:
        r, s = jnp.divmod(i, sections)
        g = _read(results[0], r, 0, size=length)

        def adjoint(t: Any, v: jax.Array) -> jax.Array:
            *_, a1, a2, _ = _section(sos, r, t, s)
            return _write(v, _read(v, t) - a2 * _read(v, t + 2) - a1 * _read(v, t + 1), t)

        v = _loop(length, adjoint, jnp.concatenate([g, _read(final, r, s, 0, size=2)]), True)

        def products(t: Any, carry: Any) -> Any:
            b0, b1, b2, a1, a2, scale = _section(sos, r, t, s)
            w = [_read(v, t + k) for k in range(3)]
            pulled = b0 * w[0] + b1 * w[1] + b2 * w[2]
            value, y = (scale * _read(signals, r, s + k, t) for k in range(2))
            lead = (a1 * w[1] + a2 * w[2]) * y - pulled * value
            six = jnp.stack([*(each * value for each in w), lead, -w[1] * y, -w[2] * y])
            return _write(carry[0], pulled, r, t), _write(carry[1], six, r, t, s, 0)

        return *_loop(length, products, results[:2]), _write(results[2], v[:2], r, s, 0)

    results = cotangent, zeros_core(x, 1, sos.shape[1:]), jnp.zeros_like(final)
    return list(_loop(x.shape[0] * sections, section, results, True))
