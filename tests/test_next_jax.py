"""jfft keeps working through the changes that JAX has announced."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from jax.extend.core import Jaxpr

import jfft
from jfft import audio, signal
from tests.helpers import (
    address,
    assert_close,
    collectives_in,
    cpu_mesh,
    noise,
    owned,
    run_python,
    sharded,
)

needs_the_flag = pytest.mark.skipif(
    not hasattr(jax.config, "jax_partitioning"), reason="this JAX has no jax_partitioning"
)

SOS = scipy.signal.butter(4, 0.2, output="sos")


def sections_from(x):
    """Return traced sections for each row of x, so that they are differentiated too."""
    return np.float32(SOS)[None] * (1 + 0 * x[:, :1, None])


def state_from(x):
    return jnp.stack([x[:, :2]] * len(SOS))


# Each function takes a batch of signals. Its key names primitives that its program must use.
FUNCTIONS = {
    "dft radius": lambda x: jfft.magnitude(jfft.rfft(x)),
    "cosine": jfft.dct,
    "strided_read strided_write": lambda x: signal.frame(x, 16, 4),
    "short_time": lambda x: audio.stft(x, n_fft=32),
    "spectrogram": lambda x: signal.welch(jax.lax.stop_gradient(x), nperseg=32)[1] * x[:, :1],
    "fir lags": lambda x: signal.convolve(x, x[:, :5], method="direct", axes=-1),
    "chosen": lambda x: signal.lfilter(np.ones(4097, np.float32) / 64, 1, jnp.tile(x, (1, 64))),
    "block_fir": lambda x: signal.oaconvolve(jnp.tile(x, (1, 16)), x[:, :33], axes=-1),
    "piecewise_trend": lambda x: signal.detrend(x, bp=range(16, 256, 16)),
    "recurrence recurrence_pullback": lambda x: signal.sosfilt(sections_from(x), x),
    "recurrence_with_state": lambda x: signal.sosfilt(jnp.float32(SOS), x, zi=state_from(x)),
    "settled_recurrence": lambda x: signal.sosfiltfilt(jnp.float32(SOS), x),
    "in_double": lambda x: signal.sosfilt(SOS, x, zi=state_from(x)),
    "varying_recurrence": lambda x: signal.allpole(jnp.sin(x)[..., None] / 2, x),
    "parametric": lambda x: jax.vmap(lambda x: jfft.nufft1(16, x, jnp.sin(x)))(x),
    "route": lambda x: jfft.distributed.fftn(x),
}


def with_gradient(function):
    def loss(x):
        return sum(jnp.sin(y.real + y.imag).sum() for y in jax.tree.leaves(function(x)))

    return lambda x: (function(x), jax.grad(loss)(x))


@pytest.fixture
def mesh():
    with jax.set_mesh(mesh := cpu_mesh(batch=4)):
        yield mesh


@needs_the_flag
@pytest.mark.parametrize("primitives", FUNCTIONS)
def test_values_and_gradients_are_the_same_under_jax_partitioning(primitives, mesh):
    function = with_gradient(FUNCTIONS[primitives])
    x = sharded(noise((4, 256)), mesh, jax.P("batch"))
    plain = jax.jit(function).lower(x).compile()
    with mesh.abstract_mesh.jax_partitioning():
        traced = jax.jit(function).trace(x)
        flagged = traced.lower().compile()
    for name in primitives.split():
        assert f"jfft_{name}" in str(traced.jaxpr)
    assert_close(flagged(x), plain(x), 1e-5)
    assert set(collectives_in(flagged)) <= set(collectives_in(plain))


@needs_the_flag
def test_a_concrete_filter_works_under_jax_partitioning(mesh, path):
    """Without the kernels, it has a primitive of its own."""
    x = noise((4, 256))
    with mesh.abstract_mesh.jax_partitioning():
        y, pull = jax.vjp(lambda x: signal.sosfilt(SOS, x), sharded(x, mesh, jax.P("batch")))
        (gradient,) = pull(y)
    assert_close(y, expected := scipy.signal.sosfilt(SOS, x), 1e-6)
    assert_close(gradient, scipy.signal.sosfilt(SOS, expected[:, ::-1])[:, ::-1], 1e-6)


@needs_the_flag
def test_integers_convolve_exactly_under_jax_partitioning(mesh):
    x = np.arange(4 * 4096, dtype=np.int32).reshape(4, -1) % 97
    with mesh.abstract_mesh.jax_partitioning():
        rows = sharded(x, mesh, jax.P("batch"))
        result = signal.convolve(rows, rows, method="fft", axes=-1)
    np.testing.assert_array_equal(result, [np.convolve(row, row) for row in x])


@needs_the_flag
def test_out_and_shard_map_work_under_jax_partitioning(mesh):
    x = noise((4, 64), np.complex64)
    with mesh.abstract_mesh.jax_partitioning():
        z = owned(sharded(x, mesh, jax.P("batch")))
        mapped = jax.jit(jax.shard_map(jfft.fft, out_specs=jax.P("batch")))(z)
        mapped, before = mapped.block_until_ready(), address(z)
        in_place = jfft.fft(z, out=z)
    assert address(in_place) == before
    assert_close((mapped, in_place), (np.fft.fft(x),) * 2)


def test_jfft_works_without_jet():
    run_python(
        """
        import sys
        sys.modules["jax.experimental.jet"] = None  # Importing it now raises ImportError.
        import jax, jfft, numpy as np
        gradient = jax.grad(lambda x: jfft.magnitude(jfft.rfft(x))[0])(np.ones(8, np.float32))
        np.testing.assert_allclose(gradient, 1, rtol=1e-6)
        """
    )


@pytest.mark.skipif(not hasattr(Jaxpr, "jaxpr"), reason="this JAX has no such legacy accessor")
def test_jaxprs_are_read_without_the_accessor_that_is_marked_for_removal(monkeypatch):
    def jaxpr(self):
        assert not sys._getframe(1).f_globals["__name__"].startswith("jfft")
        return self

    monkeypatch.setattr(Jaxpr, "jaxpr", property(jaxpr))
    x = noise((3, 50), np.complex64)
    z = owned(x)
    assert_close(jfft.ifft(z, out=z), np.fft.ifft(x))
    kept = jfft.saved_for_backward(jax.jit(lambda x: jfft.fft(x * x)), x)
    assert [y.shape for y in kept] == [x.shape]
