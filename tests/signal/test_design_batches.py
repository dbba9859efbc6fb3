"""A batch of cut-offs gives the filters that SciPy designs one at a time."""

import warnings

import jax
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from tests.contract.transformations import looped
from tests.helpers import assert_close, collectives, cpu_mesh, noise, sharded

CUTOFFS = np.array([[0.1, 0.3, 0.5], [0.2, 0.7, 0.9]])
PAIRS = np.stack([CUTOFFS, CUTOFFS + 0.05], -1)
DESIGNS = {
    "butter": (lambda m, w: m.butter(3, w, output="sos"), CUTOFFS),
    "cheby1": (lambda m, w: m.cheby1(1, 1, w, "bandstop"), PAIRS),
    "cheby2": (lambda m, w: m.cheby2(3, 40, w, "high", output="zpk"), CUTOFFS),
    "ellip": (lambda m, w: m.ellip(3, 1, 40, w, "band", output="sos"), PAIRS),
    "bessel": (lambda m, w: m.bessel(3, w, analog=True), CUTOFFS),
    "iirnotch": (lambda m, w: m.iirnotch(w, 30 * w), CUTOFFS),
    "iirpeak": (lambda m, w: m.iirpeak(w, 5), CUTOFFS),
    "iircomb": (lambda m, w: m.iircomb(0.25, 30 * w), CUTOFFS),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_leading_axes_are_a_batch(name):
    design, edges = DESIGNS[name]
    expected = looped(looped(lambda w: design(scipy.signal, w)))(edges)
    with warnings.catch_warnings(action="error"):
        assert_close(design(signal, edges), expected, 2e-7)
    assert_close(jax.jit(lambda w: design(signal, w))(edges), expected, 3e-6)


@pytest.mark.parametrize("name", DESIGNS)
def test_a_batch_may_be_empty(name):
    design, edges = DESIGNS[name]
    shapes = [(0, *part.shape[1:]) for part in jax.tree.leaves(design(signal, edges))]
    for result in design(signal, edges[:0]), jax.eval_shape(lambda w: design(signal, w), edges[:0]):
        assert [part.shape for part in jax.tree.leaves(result)] == shapes


def test_each_example_gets_its_own_filter_and_gradient(x64):
    x, cutoffs, step = noise((3, 50), float), CUTOFFS[0], 1e-6

    def energies(cutoffs):
        return (signal.sosfilt(signal.butter(2, cutoffs, output="sos"), x) ** 2).sum(-1)

    def energy(cutoff, row):
        return (scipy.signal.lfilter(*scipy.signal.butter(2, cutoff), row) ** 2).sum()

    ahead, behind = (looped(energy)(cutoffs + change, x) for change in (step, -step))
    assert_close(energies(cutoffs), looped(energy)(cutoffs, x), 1e-12)
    gradient = jax.jit(jax.grad(lambda w: energies(w).sum()))(cutoffs)
    assert_close(gradient, (ahead - behind) / (2 * step), 1e-7)


@pytest.mark.parametrize(
    ("edges", "btype", "batch"),
    [
        ([0.2], "low", ()),
        ([[0.2]], "low", (1, 1)),
        ([[0.2], [0.3]], "high", (2, 1)),
        ([0.3, 0.2], "low", (2,)),
        ([0.2, 0.3], "band", ()),
        ([[0.2, 0.3]], "band", (1,)),
        ([[0.6, 0.7], [0.2, 0.3]], "stop", (2,)),
    ],
)
def test_the_shape_of_the_batch(edges, btype, batch):
    def gain(edges):
        return signal.butter(2, edges, btype, output="zpk")[2]

    assert gain(edges).shape == jax.eval_shape(gain, np.array(edges)).shape == batch


@pytest.mark.parametrize("edges", [CUTOFFS[0, :2], PAIRS])
@pytest.mark.parametrize(
    "design",
    [
        lambda w: signal.butter(2, w),
        lambda w: signal.cheby1(2, 1, w),
        lambda w: signal.cheby2(2, 40, w),
        lambda w: signal.ellip(2, 1, 40, w),
        lambda w: signal.bessel(2, w),
    ],
)
def test_pairs_with_no_btype_are_an_error(design, edges):
    for function in design, jax.jit(design):
        with pytest.raises(ValueError, match=r'btype is left out.*btype="bandpass"'):
            function(edges)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: signal.butter(2, CUTOFFS, "band"), "two frequencies, along the last axis"),
        (lambda: signal.butter(2, [[0.1, 0.2], [0.4, 0.3]], "band"), "increase"),
        (lambda: signal.butter(2, [0.1, 0.2, 1.5]), "Nyquist"),
        (lambda: signal.iirnotch([0.1, 0.2], [1, 2, 3]), "broadcast"),
        (lambda: signal.iircomb([0.1, 0.2], [2, 3, 4]), "broadcast"),
    ],
)
def test_a_bad_batch_is_named(call, message):
    with pytest.raises(ValueError, match=rf"(?s)jfft\.signal\.\w+: .*{message}"):
        call()


@pytest.mark.parametrize("output", ["ba", "zpk", "sos"])
def test_one_fragile_filter_keeps_the_batch_double(output):
    def design(module, edges):
        return module.cheby1(3, 1, edges, "band", output=output)

    edges = np.array([[0.2, 0.6], [0.1, 0.100001]])
    with pytest.warns(UserWarning, match="float64 NumPy"):
        result = design(signal, edges)
    assert_close(result, looped(lambda w: design(scipy.signal, w))(edges), 1e-15)


def test_each_high_pass_filter_of_a_batch_blocks_an_offset_exactly():
    b, _ = signal.butter(5, CUTOFFS, "high")
    assert b.dtype == np.float32
    assert not np.float64(b).sum(-1).any()


def test_a_tiny_gain_is_shared_only_in_the_filter_that_has_it():
    sos = signal.butter(24, [0.01, 0.5], "low", output="sos")
    assert_close(sos[0], signal.butter(24, 0.01, output="sos"), 1e-15)
    assert_close(sos[1], scipy.signal.butter(24, 0.5, output="sos"), 1e-7)


def test_shorter_combs_end_in_zeros():
    short, long = (np.array(scipy.signal.iircomb(w0, 30, fs=300)) for w0 in (60, 50))
    expected = np.stack([np.pad(short, [(0, 0), (0, 1)]), long], 1)
    assert_close(signal.iircomb([60, 50], 30, fs=300), tuple(expected), 1e-7)


def test_a_sharded_batch_is_designed_where_it_lies():
    def design(edges, module=signal):
        return module.butter(3, edges, "band", output="sos")

    edges = sharded(np.float32(PAIRS[:, 0]), cpu_mesh(batch=2), jax.P("batch"))
    sos = jax.jit(design)(edges)
    assert_close(sos, looped(lambda w: design(w, scipy.signal))(PAIRS[:, 0]), 3e-6)
    assert sos.sharding.shard_shape(sos.shape) == (1, 3, 6)
    assert collectives(design, edges) == []
