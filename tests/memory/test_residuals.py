import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jfft

X = jax.ShapeDtypeStruct((8, 64), np.float32)
Z = jax.ShapeDtypeStruct((8, 64), np.complex64)
HALF = jax.ShapeDtypeStruct((8, 33), np.complex64)


def product(a, b):
    return jfft.multiply(a, b)


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit], ids=["plain", "jit"])
@pytest.mark.parametrize(
    ("function", "args", "expected"),
    [
        (lambda x: jfft.irfft(jfft.rfft(x, 100)), [X], []),
        (lambda z: jfft.fft(z, out=z), [Z], []),
        (lambda x, out: jfft.rfft(x, out=out), [X, HALF], []),
        (lambda x: jfft.as_strided(x, (5, 4), (2, 1)), [X], []),
        (lambda x, y: jfft.as_strided_scatter(x, y, (8, 64), (32, 1)), [X, X], []),
        (lambda x, y: jfft.select_scatter(x, y[0], 0, 3), [X, X], []),
        (jfft.add, [X, X], []),
        (product, [X, X], [X, X]),
        (lambda a, b: jfft.multiply(a, b, out=a), [Z, Z], [Z, Z]),
        (lambda x: product(x, x), [X], [X]),
        (lambda a, b: product(a, b) + jax.jit(product)(b, a), [X, X], [X, X]),
        (lambda a, b: jfft.irfft(product(jfft.rfft(a), jfft.rfft(b))), [X, X], [HALF, HALF]),
        (lambda x: jax.jit(lambda s: product(s, s) + product(s, s))(jfft.rfft(x)), [X], [HALF]),
        (jax.checkpoint(lambda x: jfft.magnitude(jfft.rfft(x))), [X], [X]),
    ],
)
def test_keeps_each_array_once(function, args, expected, wrap):
    assert jfft.saved_for_backward(wrap(function), *args) == expected


def test_counts_what_is_closed_over_and_consumes_nothing():
    gain, x = jnp.ones(HALF.shape, HALF.dtype), jnp.ones(HALF.shape, HALF.dtype)
    assert jfft.saved_for_backward(lambda x: jfft.multiply(x, gain, out=x), x) == [HALF]
    assert not x.is_deleted()


def test_passes_static_arguments_on():
    assert jfft.saved_for_backward(jfft.fft, Z, 32, 0, "ortho") == []
