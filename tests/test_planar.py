import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jfft import planar
from tests.helpers import assert_close, noise


@pytest.mark.parametrize("mode", [jax.jacrev, jax.jacfwd])
def test_two_ffts_in_one_graph_keep_their_gradients_apart(mode, x64):
    zeros = jnp.zeros((3, 2))

    def both(x1, x2):
        return planar.fft(x1, zeros)[0] + planar.fft(x2, zeros)[0]

    args = [noise((3, 2), np.float64, seed) for seed in (1, 2)]
    step = 1e-5
    for position, jacobian in enumerate(mode(both, argnums=(0, 1))(*args)):
        for index in np.ndindex(3, 2):
            above, below = [x.copy() for x in args], [x.copy() for x in args]
            above[position][index] += step
            below[position][index] -= step
            difference = (both(*above) - both(*below)) / (2 * step)
            assert np.abs(difference).max() > 0.5
            np.testing.assert_allclose(jacobian[(..., *index)], difference, atol=1e-9)


@pytest.mark.parametrize(("real", "imag"), [((3, 4), ()), ((4,), (3, 1)), ((), (2, 4))])
def test_parts_broadcast(real, imag):
    real, imag = noise(real), noise(imag, seed=1)
    expected = np.fft.fft(real.astype(float) + 1j * imag)
    assert_close(planar.fft(real, imag), (expected.real, expected.imag))


@pytest.mark.parametrize(
    ("real", "imag", "expected"),
    [
        (np.ones(4, np.float32), 0.0, np.float32),
        (np.ones(4, np.float32), np.zeros(4, np.int32), np.float32),
        (np.ones(4, np.float32), np.zeros(4, np.int64), np.float32),
        (np.ones(4, np.float32), np.zeros(4, np.float64), np.float64),
        (np.ones(4, np.float16), np.zeros(4, jnp.bfloat16), np.float32),
        (np.ones(4, jnp.float8_e4m3fn), np.zeros(4, np.float32), np.float32),
        (np.ones(4, np.int32), 0, np.float64),
    ],
)
def test_the_wider_part_sets_the_precision(real, imag, expected, x64):
    assert [part.dtype for part in planar.fft(real, imag)] == [expected, expected]


def test_bad_parts_are_named():
    with pytest.raises(TypeError, match=r"planar\.ifft2: imag has dtype complex64.* jfft\.ifft2"):
        planar.ifft2(np.ones((2, 2)), np.ones((2, 2), np.complex64))
    with pytest.raises(ValueError, match=r"real has shape \(3,\) and imag has shape \(4,\)"):
        planar.fft(np.ones(3), np.ones(4))
    with pytest.raises(TypeError, match="imag is None"):
        planar.fft(np.ones(3), None)
