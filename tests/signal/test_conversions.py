"""Conversions between a filter's forms, and the bilinear transform, against SciPy."""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests.contract.transformations import gradient_of, looped
from tests.derivatives import check_first_derivatives
from tests.helpers import assert_close, cpu_mesh, noise, sharded

ERROR = 1e-12


def roots(count, seed, is_paired=True):
    values = noise(count, complex, seed)
    half = values[: count // 2]
    return np.r_[half, half.conj(), values[: count % 2].real] if is_paired else values


# Each draws arguments from a seed.
CALLS = {
    "real roots": ("zpk2tf", lambda i: (noise(2, float, i), noise(3, float, i + 9), 2.5)),
    "paired roots": ("zpk2tf", lambda i: (roots(4, i), roots(5, i + 9), -0.3)),
    "complex roots": ("zpk2tf", lambda i: (roots(2, i, False), roots(3, i + 9, False), 1 + 2j)),
    "no roots": ("zpk2tf", lambda i: (np.zeros(0), np.zeros(0), i + 1)),
    "scalar roots": ("zpk2tf", lambda i: (i, 0.5, np.array([2.0]))),
    "rows of zeros": ("zpk2tf", lambda i: (noise((3, 2), float, i), roots(2, i), np.arange(3.0))),
    "sections": ("sos2tf", lambda i: (noise((4, 6), float, i),)),
    "complex sections": ("sos2tf", lambda i: (noise((1, 6), complex, i),)),
    "whole sections": ("sos2tf", lambda i: (np.arange(1, 13).reshape(2, 6) + i,)),
    "proper": ("bilinear", lambda i: (noise(3, float, i), noise(6, float, i + 9), 0.7)),
    "improper": ("bilinear", lambda i: (noise(3, complex, i), 2, 10)),
    "fewer zeros": ("bilinear_zpk", lambda i: (roots(2, i), roots(5, i + 9), -3.0, 0.4)),
    "complex": ("bilinear_zpk", lambda i: (roots(2, i, False), roots(2, i + 9, False), 2j, 3)),
}


@pytest.mark.parametrize("label", CALLS)
def test_matches_scipy(label, x64):
    name, draw = CALLS[label]
    function = getattr(signal, name)
    traced = jax.jit(function)
    for args in map(draw, range(8)):
        expected = getattr(scipy.signal, name)(*args)
        for result in function(*args), traced(*args):
            assert [part.dtype for part in result] == [np.asarray(x).dtype for x in expected]
            assert_close(result, expected, ERROR)


BATCHES = {
    "zpk2tf": (signal.zpk2tf, lambda w: scipy.signal.cheby2(3, 20, w, output="zpk")),
    "sos2tf": (signal.sos2tf, lambda w: (scipy.signal.cheby2(3, 20, w, output="sos"),)),
    "bilinear": (signal.bilinear, lambda w: scipy.signal.cheby2(3, 20, 3 * w, analog=True)),
    "bilinear_zpk": (
        signal.bilinear_zpk,
        lambda w: scipy.signal.cheby2(3, 20, w, "l", True, "zpk"),
    ),
}


@pytest.mark.parametrize("name", BATCHES)
def test_leading_axes_are_a_batch(name):
    function, design = BATCHES[name]
    options = {"fs": 1} if "bilinear" in name else {}
    args = looped(design)(np.array([0.2, 0.4, 0.7]))
    expected = looped(lambda *one: getattr(scipy.signal, name)(*one, **options))(*args)
    with warnings.catch_warnings(action="error"):
        assert_close(function(*args, **options), expected, 2e-7)
    assert_close(jax.jit(function)(*args, **options), expected, 1e-6)
    empty = function(*(x[:0] for x in args), **options)
    assert [part.shape for part in empty] == [(0, *part.shape[1:]) for part in expected]


@pytest.mark.parametrize("name", BATCHES)
def test_the_gradient_of_a_sharded_batch_is_sharded_alike(name):
    function, design = BATCHES[name]
    options = {"fs": 1} if "bilinear" in name else {}
    mesh = cpu_mesh(batch=2)
    args = [sharded(x, mesh, jax.P("batch")) for x in looped(design)([0.2, 0.4])]
    gradients = jax.eval_shape(gradient_of(lambda *args: function(*args, **options)), *args)
    assert [gradient.sharding.spec[0] for gradient in gradients] == ["batch"] * len(args)


def test_conjugate_pairs_are_differentiable(x64):
    def polynomials(pole, gain):
        pair = jnp.stack([pole, pole.conj()])
        return signal.zpk2tf(*signal.bilinear_zpk([], pair, gain, 2))

    check_first_derivatives(polynomials, (-1 + 2j, 3.0))


def test_traced_roots_without_conjugates_give_nan_unless_the_gain_is_complex():
    poles = np.complex64([[0.5j, -0.5j], [0.5j, 0.1]])
    _, a = jax.jit(signal.zpk2tf)(np.zeros(0), poles, 1.0)
    np.testing.assert_array_equal(a, [[1, 0, 0.25], [np.nan] * 3])
    _, a = jax.jit(signal.zpk2tf)(np.zeros(0), poles, 1 + 0j)
    assert_close(a, looped(np.poly)(poles))


def test_concrete_roots_without_conjugates_are_complex_beside_a_traced_gain():
    result = jax.jit(lambda k: signal.zpk2tf([1j], [0.5j, -0.5j], k))(2.0)
    assert [part.dtype for part in result] == [np.complex64, np.float32]
    assert_close(result, scipy.signal.zpk2tf([1j], [0.5j, -0.5j], 2.0))


def test_sections_keep_their_delay():
    sos, x = [[0, 1, 0.5, 1, -0.5, 0], [1, 2, 1, 1, 0, 0.25]], noise(20, float)
    b, a = map(np.array, signal.sos2tf(sos))
    assert_close(scipy.signal.lfilter(b, a, x), scipy.signal.sosfilt(sos, x), ERROR)


def test_leading_zeros_do_not_raise_the_order():
    b, a = [0, 0, 0, 0, 1], [0, 1, 2, 3]
    assert_close(signal.bilinear(b, a, 4), scipy.signal.bilinear(b, a, 4), 1e-7)


@pytest.mark.parametrize(("name", "output"), [("bilinear", "ba"), ("bilinear_zpk", "zpk")])
def test_an_audio_rate_does_not_overflow_single_precision(name, output):
    analog = scipy.signal.butter(8, 3e4, analog=True, output=output)
    reference = getattr(scipy.signal, name)
    expected = reference(*analog, 48000)

    def total(result):
        return sum(part.real.sum() / abs(x).max() for part, x in zip(result, expected, strict=True))

    def total_and_result(fs, analog):
        result = getattr(signal, name)(*analog, fs)
        return total(result), result

    slope, result = jax.jit(jax.grad(total_and_result, has_aux=True))(48000.0, analog)
    ahead, behind = (total(reference(*analog, fs)) for fs in (48001, 47999))
    assert_close(result, expected, 3e-6)
    assert slope == pytest.approx((ahead - behind) / 2, rel=1e-3)


FRAGILE = {
    "digital": lambda m: m.zpk2tf(*scipy.signal.butter(4, [0.12, 0.15], "band", output="zpk")),
    "near Nyquist": lambda m: m.sos2tf(scipy.signal.butter(6, 0.97, output="sos")),
    "analog": lambda m: m.zpk2tf(*scipy.signal.butter(6, [100, 101], "band", True, "zpk")),
    "slow analog": lambda m: m.zpk2tf(*scipy.signal.butter(4, [0.1, 0.101], "band", True, "zpk")),
    "from beyond float32": lambda m: m.bilinear(*scipy.signal.butter(10, 1e4, analog=True), 96000),
    "roots": lambda m: m.bilinear_zpk([], [-0.01], 0.01, 48000),
}
STURDY = {
    "digital": lambda m: m.sos2tf(scipy.signal.butter(4, 0.2, output="sos")),
    "prototype": lambda m: m.zpk2tf(*scipy.signal.buttap(5)),
    "finite": lambda m: m.zpk2tf([1, -1, 0.3], [], 0.7),
    "gain": lambda m: m.zpk2tf([], [], 0.7),
    "integrator": lambda m: m.bilinear([3, 1], [1, 0], 100),
    "differentiator": lambda m: m.bilinear([0.3, 0], [1], 100),
    "analog integrator": lambda m: m.zpk2tf([-0.3], [0], 0.7),
}


@pytest.mark.parametrize("name", FRAGILE)
def test_a_result_that_float32_cannot_hold_stays_double(name):
    with pytest.warns(UserWarning, match="float64 NumPy") as caught:
        result = FRAGILE[name](signal)
    assert len(caught) == 1
    assert_close(result, FRAGILE[name](scipy.signal), ERROR)


@pytest.mark.parametrize("name", STURDY)
def test_any_other_result_is_a_jax_array(name):
    with warnings.catch_warnings(action="error"):
        result = STURDY[name](signal)
    assert all(isinstance(part, jax.Array) for part in result)
    assert_close(result, STURDY[name](scipy.signal), 1e-7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: signal.sos2tf(np.ones(6)), r"sos has shape \(6,\)"),
        (lambda: signal.zpk2tf(np.ones((2, 1)), [1], [1, 2, 3]), r"z has \(2,\)"),
        (lambda: signal.bilinear([], [1]), "at least one coefficient"),
        (lambda: signal.bilinear([1], [0, 0]), "a is"),
        (lambda: signal.bilinear([1], [1, -2]), "not be causal"),
        (lambda: signal.bilinear([1], [1, 1], 0), "fs is 0"),
        (lambda: signal.bilinear_zpk([1, 2], [1], 1, 10), "z has 2 zeros"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=rf"jfft\.signal\.\w+: .*{message}"):
        call()
