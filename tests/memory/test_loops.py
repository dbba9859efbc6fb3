"""out=, plans and scatters inside JAX's control flow, against the same loops in plain jnp."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import jfft
from tests.helpers import assert_close, noise

SHAPE, STEPS = (3, 8), 3
X, GAIN, CONSTANT = (noise(SHAPE, seed=seed) for seed in range(3))


def blur(x):
    return jfft.irfft(jfft.rfft(x, 6), 8)


def ours(i, x, gain):
    x = jfft.multiply(x, gain, out=x)
    x = jfft.plan(blur, x, inplace=True)(x)
    x = jfft.select_scatter(x, jfft.as_strided(gain, (8,), (2,), 1), 0, i, out=x)
    return jfft.as_strided_scatter(x, gain[:2, :2], (2, 2), (1, 1), 4, out=x)


def plain(i, x, gain):
    x = jnp.fft.irfft(jnp.fft.rfft(x * gain, 6), 8)
    x = x.at[i].set(gain.ravel()[1:17:2])
    return x.at[0, 4].set(gain[0, 0]).at[0, 5:7].set(gain[1, :2])


def by_scan(body, carry):
    return lax.scan(lambda carry, i: (body(i, carry), None), carry, jnp.arange(STEPS))[0]


def by_fori(body, carry):
    return lax.fori_loop(0, STEPS, body, carry)


def by_cond(body, carry):
    return by_fori(lambda i, carry: lax.cond(i != 1, body, lambda i, c: c, i, carry), carry)


def by_while(body, carry):
    return lax.while_loop(lambda s: s[0] < STEPS, lambda s: (s[0] + 1, body(*s)), (0, carry))[1]


def carried(step, loop, x, gain):
    return loop(lambda i, x: step(i, x, gain), x)


def becomes_constant(step, loop, x, gain):
    """`live` starts out differentiated, and is overwritten with a constant."""

    def body(i, carry):
        live, total = carry
        return jfft.add(CONSTANT, 0.0, out=live), total + step(i, live, gain)

    return sum(loop(body, (x, jnp.zeros(SHAPE))))


def starts_constant(step, loop, x, gain):
    return loop(lambda i, carry: step(i, carry, x), jnp.asarray(CONSTANT))


def beside_integers(step, loop, x, gain):
    def body(i, carry):
        x, counts = carry
        x = step(counts[i], x, gain)
        return x, jfft.select_scatter(jfft.add(counts, 1, out=counts), i, 0, -1)

    return loop(body, (x, jnp.zeros(STEPS, int)))[0]


@pytest.mark.slow
@pytest.mark.parametrize("loop", [by_scan, by_fori, by_cond, by_while])
@pytest.mark.parametrize("pattern", [carried, becomes_constant, starts_constant, beside_integers])
def test_differentiates_like_plain_jax(pattern, loop):
    def derivatives(step):
        def function(x, gain):
            return pattern(step, loop, x, gain)

        value, forward = jax.jvp(function, (X, GAIN), (GAIN, CONSTANT))
        return value, forward, () if loop is by_while else jax.vjp(function, X, GAIN)[1](CONSTANT)

    with jax.numpy_dtype_promotion("standard"), jax.numpy_rank_promotion("allow"):
        expected = jax.jit(lambda: derivatives(plain))()
    result = derivatives(ours)
    assert np.abs(result[1]).max() > 0.1
    assert_close(result, expected, 3e-6)
