"""The method of a convolution follows the platform that is compiled for."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jfft
from jfft._ops.convolution import Span, _Method
from jfft._primitives.convolution.chosen import Choice, Chosen

RANDOM = np.random.default_rng(0)
SPANS = (Span(9, 4, 0, 12),)


def noise(shape, dtype=np.float32):
    real, imag = RANDOM.standard_normal((2, *shape))
    return jnp.asarray(real + 1j * imag if dtype == np.complex64 else real, dtype)


def chosen(name, x, h):
    """Convolve by the named method, through the primitive."""
    used, unused = Choice(_Method(name, SPANS)), Choice(None)
    dtypes = x.dtype, h.dtype, np.promote_types(x.dtype, h.dtype)
    choices = (unused, used, used) if jax.default_backend() != "cpu" else (used, unused, used)
    return Chosen(*choices, ((9,), (4,), (12,)), dtypes)(x, h)


def plain(x, h):
    x, h = (a.astype(np.promote_types(x.dtype, h.dtype)) for a in (x, h))
    return sum(jnp.pad(x, [(0, 0), (k, 3 - k)]) * h[:, k : k + 1] for k in range(4))


def derivatives(convolve, x, h):
    """Return first and second derivatives, and gradients for each of several kernels."""
    gradient = jax.grad(lambda x, h: (abs(convolve(x, h)) ** 2).sum(), (0, 1))
    second = jax.grad(lambda x, h: sum((abs(g) ** 2).sum() for g in gradient(x, h)), (0, 1))
    y, pull = jax.vjp(convolve, x, h)
    mapped = jax.vmap(lambda h: jax.vjp(convolve, x, h)[1](y))(jnp.stack([h, 2 * h]))
    return y, pull(y), second(x, h), mapped, jax.linear_transpose(lambda x: convolve(x, h), x)(y)


def assert_trees_close(actual, expected):
    for a, b in zip(*map(jax.tree.leaves, (actual, expected)), strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        np.testing.assert_allclose(a, b, atol=1e-5 * abs(np.asarray(b)).max())


@pytest.mark.parametrize(
    ("name", "rows", "dtypes"),
    [
        ("fft", (3, 1), (np.float32, np.float32)),
        ("fft", (1, 3), (np.complex64, np.float32)),
        ("direct", (3, 3), (np.float32, np.complex64)),
    ],
)
def test_derivatives_match_the_plain_sum(name, rows, dtypes):
    x, h = noise((rows[0], 9), dtypes[0]), noise((rows[1], 4), dtypes[1])
    run = jax.jit(derivatives, static_argnums=0)
    assert_trees_close(run(functools.partial(chosen, name), x, h), run(plain, x, h))


@pytest.mark.parametrize("kind", ["explicit", "manual"])
@pytest.mark.parametrize("rows", [(4, 1), (1, 4), (4, 4)])
def test_gradients_with_a_sharded_batch(kind, rows):
    x, h = noise((rows[0], 9)), noise((rows[1], 4))
    mesh = jax.make_mesh((2,), ("d",), axis_types=(jax.sharding.AxisType.Explicit,))
    specs = (jax.P("d"), jax.P()) if rows[0] == 4 else (jax.P(), jax.P("d"))
    convolve = functools.partial(chosen, "fft")
    if kind == "manual":
        specs = tuple(jax.P("d") if count == 4 else jax.P() for count in rows)
        convolve = jax.shard_map(convolve, mesh=mesh, in_specs=specs, out_specs=jax.P("d"))

    def gradient(convolve):
        return jax.jit(jax.grad(lambda x, h: (convolve(x, h) ** 2).sum(), (0, 1)))

    expected = gradient(plain)(x, h)
    with jax.set_mesh(mesh):
        assert_trees_close(gradient(convolve)(*map(jax.device_put, (x, h), specs)), expected)


def test_one_trace_gives_each_platform_its_own_method():
    convolve = jax.jit(lambda x, h: jfft.signal.convolve(x, h, axes=-1))
    shapes = [jax.ShapeDtypeStruct(shape, np.float32) for shape in [(16, 160_000), (63,)]]
    traced = convolve.trace(*shapes)
    assert "stablehlo.fft" not in traced.lower(lowering_platforms=("cuda",)).as_text()
    assert "stablehlo.fft" in traced.lower(lowering_platforms=("tpu",)).as_text()


def test_an_export_with_a_symbolic_batch_holds_both_methods():
    shapes = [jax.ShapeDtypeStruct(jax.export.symbolic_shape(s), "f4") for s in ["b, 3000", "63"]]
    gradient = jax.grad(lambda x, h: jfft.signal.convolve(x, h, axes=-1).sum(), 1)
    exported = jax.export.export(jax.jit(gradient), platforms=("cpu", "cuda", "tpu"))(*shapes)
    x = abs(noise((2, 3000)))
    np.testing.assert_allclose(exported.call(x, noise((63,))), np.full(63, x.sum()), rtol=1e-5)
