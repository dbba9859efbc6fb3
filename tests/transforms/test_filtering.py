"""`fft_filter` and `rfft_filter`: arguments, broadcasting, derivatives, memory and sharding."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

import jfft
from tests import references
from tests.derivatives import noise_like
from tests.helpers import (
    assert_close,
    collectives_in,
    cpu_mesh,
    inner,
    noise,
    sharded,
    widened,
)

ERROR = 1.2e-6  # That of two FFTs.

# The shape of x, s and axes, and the shapes of a whole response and of a half one.
CALLS = {
    "all axes": ((9, 17), None, None, (9, 17), (9, 9)),
    "padded and cropped": ((2, 9, 20), (16, 18), None, (16, 18), (16, 10)),
    "axes in another order": ((8, 16), (20, 10), (1, 0), (10, 20), (6, 20)),
    "channels last": ((2, 6, 7, 3), None, (1, 2), (6, 7, 1), (6, 4, 1)),
    "a response along one axis": ((8, 16), None, None, (8, 1), (8, 1)),
    "a scalar": ((10,), 12, None, (), ()),
    "a bank of filters": ((1, 10), 12, -1, (2, 3, 12), (2, 3, 7)),
    "a bank along the first axis": ((10, 1), None, 0, (2, 10, 3), (2, 6, 3)),
    "a large prime": ((2, 1009), None, 1, (1009,), (505,)),
    "one sample": ((3, 1), None, 1, (1,), (1,)),
}


@pytest.mark.parametrize("call", CALLS)
def test_matches_the_three_steps(call, path):
    shape, s, axes, whole, half = CALLS[call]
    for name, bins in [("fft_filter", whole), ("rfft_filter", half)]:
        x, response = 100 + noise(shape), noise(bins, np.complex128, seed=1)
        with jax.numpy_rank_promotion("raise"):
            y = getattr(jfft, name)(x, response, s, axes)
        assert y.dtype == (np.complex64 if name == "fft_filter" else np.float32)
        assert_close(y, getattr(references, name)(widened(x), response, s, axes), ERROR)


def test_the_signal_sets_the_precision(x64):
    assert jfft.rfft_filter(noise(8), np.ones(5)).dtype == np.float32
    assert jfft.fft_filter(np.arange(8), noise(8)).dtype == np.complex128
    assert jfft.rfft_filter(noise(8).astype(jnp.bfloat16), np.arange(5) < 2).dtype == np.float32


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((noise(8), noise(8)), ValueError, r"response has shape \(8,\), but .* shape \(5,\)"),
        ((noise((3, 8)), noise((2, 5)), 8), ValueError, r"spectrum of x has shape \(3, 5\)"),
        ((noise(1), noise(4)), ValueError, r"spectrum of x has shape \(1,\)"),
        ((noise(8, np.complex64), noise(5)), TypeError, "use jfft.fft_filter"),
        ((noise(8), None), TypeError, "response is None"),
        ((noise(0), noise(1)), ValueError, "length 0"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=rf"jfft.rfft_filter: .*{message}"):
        jfft.rfft_filter(*arguments)


def test_an_empty_signal_may_be_padded(path):
    assert jfft.rfft_filter(noise((2, 0)), noise(5), 8).shape == (2, 0)


@pytest.mark.parametrize("name", ["fft_filter", "rfft_filter"])
@pytest.mark.parametrize("response_dtype", [np.float64, np.complex128])
def test_each_argument_has_its_adjoint(name, response_dtype, x64):
    is_real = name == "rfft_filter"
    x = noise((2, 9, 12), np.float64 if is_real else np.complex128)
    response = noise((14, 10 if is_real else 18), response_dtype, seed=1)

    def filtered(x, response):
        return getattr(jfft, name)(x, response, (14, 18))

    y = filtered(x, response)
    cotangent = noise_like(y, seed=2)
    for linear, given in [
        (lambda x: filtered(x, response), x),
        (lambda h: filtered(x, h), response),
    ]:
        (pulled,) = jax.linear_transpose(linear, given)(cotangent)
        assert pulled.dtype == given.dtype
        assert inner(pulled, given) == pytest.approx(inner(cotangent, y), rel=1e-12)


@pytest.mark.parametrize(("argnums", "transforms"), [(0, 4), (1, 3), ((0, 1), 4)])
@pytest.mark.parametrize("path", ["portable"], indirect=True)
def test_a_gradient_repeats_no_transform(argnums, transforms, path):
    gradient = jax.grad(lambda x, h: (jfft.rfft_filter(x, h) ** 2).sum(), argnums)
    program = jax.jit(gradient).lower(noise(16), noise(9)).compile()
    assert program.as_text().count(" fft(") == transforms


def test_the_gradient_in_the_signal_keeps_only_the_response():
    response = jnp.asarray(noise((32, 17)))
    _, pull = jax.vjp(lambda x: jfft.rfft_filter(x, response, (32, 32)), noise((4, 32, 32)))
    assert sum(leaf.size for leaf in jax.tree.leaves(pull)) == response.size


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
@pytest.mark.parametrize(("name", "bins"), [("fft_filter", 16), ("rfft_filter", 9)])
def test_a_sharded_axis_is_not_gathered(name, bins, axis_type):
    x, response = noise((8, 12)), noise((16, bins), np.complex64, seed=1)
    split = sharded(x, cpu_mesh(axis_type, rows=4), P("rows"))
    y = getattr(jfft, name)(split, response, (16, 16))
    assert_close(y, getattr(references, name)(widened(x), response, (16, 16)), ERROR)
    assert y.sharding.is_equivalent_to(split.sharding, 2)
    if axis_type is AxisType.Explicit:
        program = jax.jit(getattr(jfft, name)).lower(split, response[:8, : 12 if bins == 16 else 7])
        assert set(collectives_in(program.compile())) == {"all-to-all"}
