"""A batch of filters in `lfilter`, `filtfilt` and `lfilter_zi`, against a loop over SciPy's."""

import jax
import numpy as np
import pytest
import scipy.signal
from jax.sharding import AxisType

from jfft import signal
from tests.helpers import assert_close, collectives, cpu_mesh, inner, noise, sharded, widened

BAR = 1e-5

# Rounding to float32 would ruin each of these.
BANDS = [scipy.signal.butter(4, [low, low + 3], "bandpass", fs=200) for low in (12, 20, 45)]
B, A = map(np.stack, zip(*BANDS, strict=True))
MILD = np.array([[2, 1, 0.5], [1, -0.5, 0], [-4, 1, 1]])
X = noise((3, 300))

lfilter = np.vectorize(scipy.signal.lfilter, signature="(m),(n),(t)->(t)")
filtfilt = np.vectorize(scipy.signal.filtfilt, signature="(m),(n),(t)->(t)")
lfilter_zi = np.vectorize(scipy.signal.lfilter_zi, signature="(m),(n)->(k)")
lfilter_from = np.vectorize(
    lambda b, a, x, zi: scipy.signal.lfilter(b, a, x, zi=zi), signature="(m),(n),(t),(k)->(t),(k)"
)

BANKS = {
    "one signal": (B, A, X[0]),
    "all pairs": (B[0], A[:, None], X[:2]),
    "finite": (noise((3, 20), float), [[2], [1], [-4]], X),
    "long numerators": (noise((2, 1, 20), float), MILD, X[0]),
}


@pytest.mark.parametrize("name", BANKS)
def test_batch_axes_broadcast(name):
    b, a, x = BANKS[name]
    results = signal.lfilter(b, a, x), signal.filtfilt(b, a, x)
    assert [y.dtype for y in results] == [np.float32] * 2
    assert_close(results, (lfilter(b, a, widened(x)), filtfilt(b, a, widened(x))), BAR)


def test_the_time_axis_is_counted_in_the_signal():
    b, x = noise((2, 1, 3), float), X.T
    zi = noise((2, 3, 2), float)
    expected = [y.mT for y in lfilter_from(b, MILD, widened(X), zi)]
    assert_close(signal.lfilter(b, MILD, x, 0, zi.mT), expected, BAR)
    assert_close(signal.lfilter(b, MILD, x, 0), lfilter(b, MILD, widened(X)).mT, BAR)
    assert_close(signal.filtfilt(b, MILD, x, 0), filtfilt(b, MILD, widened(X)).mT, BAR)


@pytest.mark.parametrize("name", ["one signal", "finite", "long numerators"])
def test_chunks_from_the_steady_state_equal_one_pass(name):
    b, a, x = BANKS[name]
    state = signal.lfilter_zi(b, a)
    assert_close(state, lfilter_zi(b, a), BAR)
    expected = lfilter_from(b, a, widened(x), lfilter_zi(b, a))
    parts = []
    for chunk in np.split(x, 2, -1):
        y, state = signal.lfilter(b, a, chunk, zi=state)
        parts.append(y)
    assert_close((np.concatenate(parts, -1), state), expected, BAR)


@pytest.mark.parametrize("a", [[1], [1, 0.5]])
def test_an_empty_bank_and_an_empty_signal(a):
    assert signal.lfilter(np.ones((0, 2)), a, X[0]).shape == (0, 300)
    y, final = signal.lfilter(np.ones((3, 2)), a, [], zi=[[7]])
    assert (y.shape, final.tolist()) == ((3, 0), [[7]] * 3)


def test_each_filter_of_a_sharded_bank_gets_its_own_gradient():
    b, a, x = noise((2, 3)), np.float32(MILD[:2]), X[0, :40]
    g, changes = noise((2, 40), seed=1), (noise((2, 3), seed=2), noise((2, 3), seed=3))

    def gradients(b, a, g):
        return jax.vjp(lambda b, a: signal.lfilter(b, a, x), b, a)[1](g)

    args = [sharded(y, cpu_mesh(AxisType.Explicit, batch=2), jax.P("batch")) for y in (b, a, g)]
    moved = (c + 1e-30j * widened(change) for c, change in zip((b, a), changes, strict=True))
    expected = inner(lfilter(*moved, x).imag, g) / 1e-30
    assert inner(jax.jit(gradients)(*args), changes) == pytest.approx(expected, rel=BAR)
    assert collectives(gradients, *args) == []


def test_one_unstable_filter_in_a_bank_gets_a_warning():
    with pytest.warns(UserWarning, match="radius of 2.0000"):
        signal.lfilter(B, [A[0], np.poly([2] + [0.5] * 7), A[2]], X[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: signal.lfilter(B[:2], A, X), r"b has \(2,\) and a has \(3,\)"),
        (lambda: signal.lfilter(B, A, X[:2]), r"x has \(2,\)"),
        (lambda: signal.filtfilt(B, A, X[:2]), r"x has \(2,\)"),
        (lambda: signal.lfilter(1, [[1, 0], [0, 1]], X[0]), r"a\[\.\.\., 0\] holds a 0"),
        (lambda: signal.lfilter(1, MILD, X[0], zi=[0, 0]), r"state of shape \(3, 2\)"),
        (lambda: signal.lfilter_zi(1, [[1, 0], [1, -1]]), "no steady state"),
        (lambda: signal.lfilter_zi(np.ones((2, 0)), 1), r"b has shape \(2, 0\)"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=rf"jfft\.signal\.\w+: .*{message}"):
        call()


def test_a_bank_keeps_its_digits_under_jit(path):
    result = jax.jit(lambda x: signal.lfilter(B, A, x))(X)
    assert_close(result, lfilter(B, A, widened(X)), BAR)
