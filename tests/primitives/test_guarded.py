"""A NaN, an infinity or an outlier spoils only the outputs that depend on it."""

import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from jax.experimental.jet import jet
from jax.sharding import AxisType

from jfft import signal, stream
from jfft._ops import convolution
from jfft._primitives.convolution import damage
from jfft.signal._filter import convolve
from tests.helpers import (
    assert_close,
    collectives_in,
    cpu_mesh,
    fft_types,
    lowered,
    noise,
    sharded,
    widened,
)

# With damage, the first takes the direct sum and the second takes FFTs of layers.
SHORT, LONG = 300, 8000
LENGTH = 20_000

DAMAGE = [
    {},
    {250: np.nan},
    {200: np.inf, 240: -np.inf},
    {250: 1e12},
    {250: 1e30, 100: -1e12, 290: np.nan},
    dict.fromkeys(range(100, 200), 1e12),
]


def spoilt(x, changes, start=0):
    x = x.copy()
    for index, value in changes.items():
        x[..., start + index] = value
    return x


def assert_local(actual, direct, x, h):
    """Compare with a direct sum in double precision, wherever no outlier is among its terms."""
    with np.errstate(invalid="ignore"):
        expected = direct(widened(x), widened(h))
    actual, is_finite = np.asarray(actual), np.isfinite(expected)
    np.testing.assert_array_equal(np.isfinite(actual), is_finite)
    if np.isrealobj(expected):
        np.testing.assert_array_equal(actual[~is_finite], expected[~is_finite])
    ordinary = direct(*(widened(np.where(abs(a) < 100, a, 0)) for a in (x, h)))
    is_clean = is_finite & np.isclose(expected, ordinary, rtol=0, atol=1e-9)
    assert abs(actual[is_clean] - expected[is_clean]).max() < 1e-5 * abs(ordinary).max()
    is_large = is_finite & ~is_clean
    error = abs(actual[is_large] - expected[is_large]).max(initial=0)
    assert error <= 1e-5 * abs(expected[is_large]).max(initial=0)


def portable(function, *args):
    """An export takes the lowerings that a GPU does."""
    return jax.jit(jax.export.export(jax.jit(function))(*args).call)


def causal(x, h):
    return np.convolve(x, h)[: len(x)]


def lfilter(x, h):
    return signal.lfilter(h, 1, x)


@pytest.mark.parametrize("is_portable", [False, True])
@pytest.mark.parametrize("taps", [SHORT, LONG])
def test_damage_in_either_operand_stays_local(taps, is_portable):
    x, h = noise(LENGTH), noise(taps, seed=1)
    assert ("direct=None" in str(jax.make_jaxpr(lfilter)(x, h))) == (taps == LONG)
    assert fft_types(lowered(lfilter, x, h, platform="tpu"))
    function = portable(lfilter, x, h) if is_portable else jax.jit(lfilter)
    for changes in DAMAGE:
        # A short kernel has no outliers.
        in_kernel = {i: v for i, v in changes.items() if taps == LONG or not np.isfinite(v)}
        for pair in [(spoilt(x, changes, 5000), h), (x, spoilt(h, in_kernel))]:
            assert_local(function(*pair), causal, *pair)


def test_an_outlier_stays_local_in_a_signal_shorter_than_the_kernel():
    x, h = spoilt(noise(3000), {2000: 1e12}), noise(LONG, seed=1)
    assert_local(jax.jit(lfilter)(x, h), causal, x, h)


def test_a_nan_reaches_exactly_as_far_as_the_taps():
    y = signal.lfilter(signal.firwin(101, 0.1), 1, spoilt(noise(200_000), {10_000: np.nan}))
    assert np.flatnonzero(np.isnan(y)).tolist() == [*range(10_000, 10_101)]


def test_an_outlier_in_silence_stays_local():
    x, h = spoilt(noise(LENGTH) * (np.arange(LENGTH) > 6000), {250: 1e12}), noise(LONG, seed=1)
    assert_local(jax.jit(lfilter)(x, h), causal, x, h)


@pytest.mark.parametrize(("size", "taps"), [(128, 5), (128, 15), (96, 64)])
@pytest.mark.parametrize("name", ["convolve2d", "correlate2d"])
def test_a_bad_pixel_stays_local(name, size, taps):
    h = np.ones((taps, taps), np.float32) / taps**2
    for value in (np.nan, np.inf, 1e12):
        x = np.ones((size, size), np.float32)
        x[10, 20] = value
        direct = functools.partial(getattr(scipy.signal, name), mode="same")
        assert_local(getattr(signal, name)(x, h, "same"), direct, x, h)


def test_a_bad_pixel_stays_local_in_an_image_smaller_than_the_kernel():
    x, h = noise((4, 5)), noise((6, 7), seed=1)
    x[1, 2] = np.nan
    assert_local(signal.convolve2d(x, h), scipy.signal.convolve2d, x, h)


def one_chunk(x, h):
    operation = stream.convolve(h)
    return operation.step(operation.init(x), x)[1]


@pytest.mark.parametrize(
    ("function", "direct", "dtypes"),
    [
        (signal.convolve, np.convolve, "fF"),
        (lambda x, h: signal.correlate(h, x), lambda x, h: np.correlate(h, x, "full"), "FF"),
        (lambda x, h: signal.upfirdn(h, x), np.convolve, "Ff"),
        (one_chunk, causal, "ff"),
    ],
)
def test_every_function_whose_reference_is_direct(function, direct, dtypes):
    x, h = noise(LENGTH, dtypes[0]), noise(1000, dtypes[1], seed=1)
    x = spoilt(x, {1000: np.nan, 7000: 1e12})
    assert_local(function(x, h), direct, x, h)


@pytest.mark.parametrize("is_portable", [False, True])
def test_the_direct_sum_does_not_multiply_a_nan_by_its_padding(is_portable):
    x, h = spoilt(noise(40), {20: np.nan}), noise(300, seed=1)
    function = functools.partial(signal.convolve, method="direct")
    assert_local((portable(function, x, h) if is_portable else function)(x, h), np.convolve, x, h)


@pytest.mark.parametrize("taps", [SHORT, LONG])
def test_damage_in_a_cotangent_stays_local(taps):
    x, h = noise(LENGTH), noise(taps, seed=1)
    cotangent = spoilt(noise(LENGTH, seed=2), {100: np.nan, 200: 1e12})
    dx, dh = jax.jit(lambda y: jax.vjp(lfilter, x, h)[1](y))(cotangent)
    assert_local(dx, lambda y, h: causal(y[::-1], h)[::-1], cotangent, h)
    assert_local(dh, lambda y, x: np.correlate(np.pad(y, (0, taps - 1)), x), cotangent, x)


@pytest.mark.parametrize("has_direct", [False, True])
def test_derivatives_to_second_order_with_batches_that_broadcast(has_direct, x64):
    spans = (convolution.Span(9, 4, 2, 8),)
    fast, direct = (convolution._Method(name, spans) for name in ("fft", "direct"))
    guarded = convolution.Guarded(fast, direct if has_direct else None, ((9,), (4,), (8,)))

    def derivatives(function, x, h):
        gradient = jax.grad(lambda x, h: (function(x, h) ** 3).sum(), (0, 1))
        return jax.grad(lambda x, h: sum((d**2).sum() for d in gradient(x, h)), (0, 1))(x, h)

    x, h = noise((2, 1, 9), float), noise((1, 3, 4) if has_direct else (1, 1, 4), float, seed=1)
    actual, expected = (jax.jit(functools.partial(derivatives, f))(x, h) for f in (guarded, fast))
    for a, b in zip(actual, expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-9)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [(signal.convolve2d, [(128, 128), (9, 9)]), (signal.convolve, [4000, 1000])],
)
def test_taylor_series_follow_the_product_rule(function, shapes):
    (x, dx), (h, dh) = ([noise(shape, seed=seed) for seed in (0, 1)] for shape in shapes)
    assert "Guarded(" in str(jax.make_jaxpr(function)(x, h))
    value, (first, second) = jet(function, (x, h), ((dx, 0 * dx), (dh, 0 * dh)))
    assert_close(value, function(x, h))
    assert_close(first, function(dx, h) + function(x, dh))
    assert_close(second, 2 * function(dx, dh))
    assert_close(jet(lambda x: function(x, h), (x,), ((dx,),))[1][0], function(dx, h))


def test_vmap_keeps_the_branch():
    x, h = noise((2, LENGTH)), noise((2, LONG), seed=1)
    x[1, 5000] = np.nan
    assert "stablehlo.case" in lowered(jax.vmap(lfilter), x, h)
    for row, pair in zip(jax.jit(jax.vmap(lfilter))(x, h), zip(x, h, strict=True), strict=True):
        assert_local(row, causal, *pair)


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto], ids=lambda t: t.name)
@pytest.mark.parametrize("taps", [SHORT, LONG])
def test_a_sharded_batch_needs_no_collective(taps, axis_type):
    x, h = noise((2, LENGTH)), noise(taps, seed=1)
    x[1] = spoilt(x[1], {1000: np.nan, 6000: 1e12})
    split = sharded(x, cpu_mesh(axis_type, batch=2), jax.P("batch"))
    program = jax.jit(lfilter).lower(split, h).compile()
    for actual, row in zip(np.asarray(program(split, h)), x, strict=True):
        assert_local(actual, causal, row, h)
    if axis_type == AxisType.Explicit or "@jfft" in lowered(lfilter, x, h, platform="cpu"):
        assert collectives_in(program) == []


TIMES = np.arange(LENGTH)
CLEAN = {
    "silence": np.zeros(LENGTH),
    "pauses": noise(LENGTH) * (TIMES // 1000 % 2),
    "a decay to zero": noise(LENGTH) * np.exp(-TIMES / 100) * (TIMES > 500),
    "a slow tone": np.sin(2 * np.pi * TIMES / 8000),
    "an impulse": TIMES == 100,
    "a Gaussian": scipy.signal.windows.gaussian(LENGTH, 300),
    "a windowed sinc": scipy.signal.firwin(LENGTH, 0.1, window="blackman"),
    "tiny": noise(LENGTH) * 1e-21,
    "huge": noise(LENGTH) * 1e19,
}


@pytest.mark.parametrize("name", CLEAN)
def test_clean_signals_take_the_fast_route(name):
    x = jnp.asarray(CLEAN[name], np.float32)
    assert not jax.jit(damage.is_damaged, static_argnums=1)(x, 1)


@pytest.mark.parametrize("rank", [1, 2])
def test_steep_kernels_take_the_fast_route_forwards_and_backwards(rank):
    spans = (convolution.Span(128, 31, 15, 128),) * rank
    fast, shapes = convolution._Method("fft", spans), tuple((n,) * rank for n in (128, 31, 128))
    guarded = convolution.Guarded(fast, lambda x, h: fast(x, h) * np.nan, shapes)

    @jax.jit
    def is_fast(x, h):
        y, pull_back = jax.vjp(guarded, x, h)
        return jnp.array([jnp.isfinite(a).all() for a in (y, *pull_back(x))])

    x, offsets = noise(shapes[0]), np.arange(-15, 16)
    for taps in (np.exp(-(offsets**2) / 8), np.exp(-3.0 * abs(offsets)), np.sinc(offsets)):
        h = (np.outer(taps, taps) if rank == 2 else taps).astype(np.float32)
        assert is_fast(x, h).all()
    x.flat[50] = 1e12
    assert not is_fast(x, h).any()


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_auto_is_local_wherever_scipy_takes_the_direct_sum(mode):
    sizes = np.geomspace(1, 10**7, 60).astype(int).tolist()
    for n, m in itertools.product(sizes, sizes):
        for pair in [(n, m), (n + m, m)]:
            if (
                scipy.signal.choose_conv_method(*(np.broadcast_to(0.0, k) for k in pair), mode)
                != "fft"
            ):
                assert convolve._is_local((convolve.span_of_mode(*pair, mode),))


def test_an_fft_that_may_spread_damage_does_not_look_for_it():
    def has_branch(taps, method):
        function = functools.partial(signal.convolve, method=method)
        program = lowered(function, x, noise(taps), platform="tpu")
        assert fft_types(program)
        return "stablehlo.case" in program

    x = noise(LENGTH)
    assert has_branch(1024, "auto")
    assert not has_branch(1025, "auto")
    assert not has_branch(1024, "fft")
