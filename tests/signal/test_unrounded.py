"""Concrete double-precision coefficients keep their digits, though the signal is float32."""

import contextlib
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from jax.sharding import AxisType

import jfft
from jfft import saved_for_backward, signal
from tests import references
from tests.helpers import (
    assert_close,
    collectives,
    compilations,
    cpu_mesh,
    inner,
    noise,
    relative_error,
    sharded,
    widened,
)

on_both_paths = pytest.mark.usefixtures("path")

BAR = 1e-5
B, A = scipy.signal.butter(4, [12, 15], "bandpass", fs=200)
SOS = scipy.signal.butter(4, [0.1, 40], "bandpass", fs=1000, output="sos")
X = noise((4, 3000))


def rounds_badly():
    return pytest.warns(UserWarning, match="float64 NumPy.*through jit")


@pytest.mark.slow
@on_both_paths
@pytest.mark.optimised
@pytest.mark.parametrize("has_x64", [False, True])
@pytest.mark.parametrize(("band", "fs"), [([12, 15], 200), ([58, 62], 500)])
def test_filtfilt_of_a_narrow_band(band, fs, has_x64):
    design = scipy.signal.butter(4, band, "bandpass", fs=fs)
    expected = scipy.signal.filtfilt(*design, widened(X))
    with jax.enable_x64(has_x64):
        with contextlib.nullcontext() if has_x64 else rounds_badly():
            own = signal.butter(4, band, "bandpass", fs=fs)
        for b, a in (design, own, [c.tolist() for c in design]):
            function = functools.partial(signal.filtfilt, b, a)
            for y in (function(X), jax.jit(function)(X)):
                assert y.dtype == np.float32
                assert_close(y, expected, BAR)


@on_both_paths
@pytest.mark.optimised
@pytest.mark.parametrize(
    ("band", "fs"), [([5, 49.999], 100), ([0.1, 40], 1000), ([49.999, 50.001], 10_000)]
)
def test_sections_at_the_edges_of_the_band(band, fs):
    sos, x = scipy.signal.butter(4, band, "band", output="sos", fs=fs), noise(200_000)
    with rounds_badly():
        own = signal.butter(4, band, "band", output="sos", fs=fs)
    assert_close(
        [signal.sosfilt(c, x) for c in (sos, own)], [scipy.signal.sosfilt(sos, x)] * 2, BAR
    )


@on_both_paths
def test_a_tiny_signal_does_not_underflow_between_sections():
    sos, x = scipy.signal.butter(8, 0.005, output="sos"), X * np.float32(1e-21)
    assert_close(signal.sosfilt(sos, x), scipy.signal.sosfilt(sos, x), BAR)


@on_both_paths
def test_a_spike_at_the_end_does_not_spoil_the_middle():
    sos, x = scipy.signal.butter(4, 0.2, output="sos"), X.copy()
    x[:, 0] = 1e9
    expected = scipy.signal.sosfiltfilt(sos, widened(x))
    assert_close(signal.sosfiltfilt(sos, x)[:, 1000:], expected[:, 1000:], BAR)


@on_both_paths
@pytest.mark.parametrize("zero_phase", [False, True])
def test_decimate_by_a_large_factor(zero_phase):
    function = jax.jit(lambda x: signal.decimate(x, 200, zero_phase=zero_phase))
    x = jnp.asarray(noise(30_000))
    with jax.transfer_guard("disallow"):
        y = function(x)
    assert_close(y, scipy.signal.decimate(widened(x), 200, zero_phase=zero_phase), BAR)


LONG = np.convolve(B, np.hanning(20))
BANK = np.stack([SOS, scipy.signal.butter(8, 1e-3, "high", output="sos")])[:, None]
OTHER_ROUTES = {
    "long numerator": (lambda m, x: m.lfilter(LONG, A, x)),
    "long numerator, both ways": (lambda m, x: m.filtfilt(LONG, A, x)),
    "complex coefficients": (lambda m, x: m.lfilter(B * 1j, A, x)),
    "complex signal": (lambda m, x: m.lfilter(B, A, x.astype(np.result_type(x, 1j)) * (1 + 2j))),
    "on the unit circle": (lambda m, x: m.lfilter([1], [1, -2 * np.cos(0.003), 1], x)),
    "integers": (lambda m, x: m.lfilter(B, A, (x * 1024).astype(np.int16))),
}


@pytest.mark.slow
@on_both_paths
@pytest.mark.parametrize("name", OTHER_ROUTES)
def test_other_kinds_of_filter_and_signal(name):
    y = OTHER_ROUTES[name](signal, X)
    assert y.dtype in (np.float32, np.complex64)
    assert_close(y, OTHER_ROUTES[name](scipy.signal, widened(X)), BAR)


@on_both_paths
def test_a_bank_of_filters():
    expected = np.stack([scipy.signal.sosfilt(sos, X) for (sos,) in BANK])
    assert_close(signal.sosfilt(BANK, X), expected, BAR)


@on_both_paths
def test_coefficients_for_each_sample():
    a, sos = (np.broadcast_to(c, (X.shape[-1], *c.shape)) for c in (A[1:], SOS))
    assert_close(signal.allpole(a, X), scipy.signal.lfilter([1], A, X), BAR)
    assert_close(signal.sosfilt_varying(sos, X), scipy.signal.sosfilt(SOS, X), BAR)
    zi = np.zeros((4, 8))
    assert_close(signal.allpole(a, X, zi), references.allpole(a, X, zi), BAR)


@on_both_paths
@pytest.mark.parametrize(("order", "cutoff"), [(4, 0.5), (3, 0.1)])
def test_a_state_that_float32_cannot_hold_stays_double(order, cutoff):
    b, a = scipy.signal.butter(order, cutoff, "high", fs=250)
    x, zi = X[0] + 100, signal.lfilter_zi(b, a)
    assert (type(zi), zi.dtype) == (np.ndarray, np.float64)
    state, parts = zi * x[0], []
    for chunk in np.split(x, 3):
        y, state = signal.lfilter(b, a, chunk, zi=state)
        assert (y.dtype, state.dtype) == (np.float32, np.float64)
        parts.append(y)
    wide = np.longdouble([b, a])
    expected = scipy.signal.lfilter(*wide, x.astype(np.longdouble) - x[0])
    scipys, _ = scipy.signal.lfilter(b, a, x, zi=scipy.signal.lfilter_zi(b, a) * x[0])
    assert_close(np.concatenate(parts), expected, max(BAR, 4 * relative_error(scipys, expected)))


def test_a_state_that_has_to_be_rounded_gets_a_warning():
    b, a = scipy.signal.butter(4, 0.5, "high", fs=250)
    with pytest.warns(UserWarning, match="state to float32.*sosfilt"):
        signal.lfilter(b, a, X[0], zi=jnp.zeros(4))
    with pytest.warns(UserWarning, match="state to float32"):
        jax.jit(lambda x: signal.lfilter(b, a, x, zi=signal.lfilter_zi(b, a)))(X[0])


@on_both_paths
def test_any_other_state_is_single():
    zi = signal.sosfilt_zi(SOS)
    assert (isinstance(zi, jax.Array), zi.dtype) == (True, np.float32)
    assert_close(zi, scipy.signal.sosfilt_zi(SOS), 1e-7)
    y, final = signal.sosfilt(SOS, X[0], zi=scipy.signal.sosfilt_zi(SOS))
    assert (y.dtype, final.dtype) == (np.float32, np.float32)
    assert_close((y, final), scipy.signal.sosfilt(SOS, X[0], zi=scipy.signal.sosfilt_zi(SOS)), BAR)


@pytest.mark.parametrize("points", [2048, np.linspace(11, 16, 50)])
def test_responses(points):
    sos = scipy.signal.butter(4, [12.999, 13.001], "band", fs=200, output="sos")
    for name, design in [("freqz", (B, A)), ("freqz_sos", [sos]), ("freqz_sos", [SOS])]:
        function = functools.partial(getattr(signal, name), *design, points, fs=200)
        for result in (function(), jax.jit(function)()):
            assert [y.dtype for y in result] == [np.float32, np.complex64]
            assert_close(result, getattr(scipy.signal, name)(*design, points, fs=200), BAR)


def test_a_response_is_differentiable_in_its_frequencies():
    def power(module, frequency):
        return abs(module.freqz(B, A, frequency, fs=200)[1][0]) ** 2

    expected = (power(scipy.signal, 12.0 + 1e-4) - power(scipy.signal, 12.0 - 1e-4)) / 2e-4
    assert jax.grad(functools.partial(power, signal))(12.0) == pytest.approx(expected, rel=1e-4)


LINEAR = {
    "lfilter": lambda m, x: m.lfilter(B, A, x),
    "sosfiltfilt": lambda m, x: m.sosfiltfilt(SOS, x),
    "with a state": lambda m, x: m.sosfilt(SOS[3:], x, zi=x[None, ..., :2])[0],
}


@on_both_paths
@pytest.mark.parametrize("name", LINEAR)
def test_transformations_keep_the_digits(name):
    ours, reference = (functools.partial(LINEAR[name], m) for m in (signal, scipy.signal))
    x, g = X[:, :300], X[:, 300:600]
    matrix = reference(np.eye(300))

    def loss(x):
        return (ours(x) ** 2).sum() / 2

    def everything(x, g):
        hessian_product = jax.jvp(jax.grad(loss), [x], [g])[1]
        return jax.vmap(ours, 1)(x.T), jax.linear_transpose(ours, x)(g), hessian_product

    expected = x @ matrix, g @ matrix.T, g @ matrix @ matrix.T
    assert_close(jax.jit(everything)(x, g), expected, BAR)
    assert all(kept.shape != x.shape for kept in saved_for_backward(ours, x))


@pytest.mark.slow
@on_both_paths
def test_a_concrete_state_is_no_part_of_the_derivative():
    x, g = X[:2, :100]

    def filtered(x):
        return signal.sosfilt(SOS[3:], x, zi=np.ones((1, 2)))[0]

    assert_close(jax.jvp(filtered, [x], [g])[1], scipy.signal.sosfilt(SOS[3:], g), BAR)
    assert_close(jax.vjp(filtered, x)[1](g), scipy.signal.sosfilt(SOS[3:], g[::-1])[::-1], BAR)


@pytest.mark.slow
@on_both_paths
@pytest.mark.parametrize("has_x64", [False, True])
def test_a_traced_numerator_leaves_the_denominator_whole(has_x64):
    b, change, g = np.float32(B), noise(9, seed=1), noise(X.shape, seed=2)
    with jax.enable_x64(has_x64):
        y, pullback = jax.vjp(lambda b: signal.lfilter(b, A, X), b)
        (gradient,) = pullback(g)
    assert_close(y, scipy.signal.lfilter(widened(b), A, X), BAR)
    expected = inner(scipy.signal.lfilter(widened(change), A, X), g)
    assert inner(gradient, change) == pytest.approx(expected, rel=1e-4)


@pytest.mark.slow
@on_both_paths
def test_traced_double_sections_with_x64_on(x64):
    change, g = noise(SOS.shape, float) * (np.arange(6) != 3), noise(X.shape, seed=2)
    y, pullback = jax.vjp(signal.sosfilt, SOS, X)
    d_sos, dx = pullback(g)
    assert (y.dtype, d_sos.dtype, dx.dtype) == (np.float32, np.float64, np.float32)
    assert_close(y, scipy.signal.sosfilt(SOS, X), BAR)
    expected = inner(scipy.signal.sosfilt(SOS + 1e-30j * change, X).imag, g) / 1e-30
    assert inner(d_sos, change) == pytest.approx(expected, rel=BAR)


@on_both_paths
def test_a_nan_keeps_to_its_side_in_the_gradient_too():
    x = np.where(np.arange(3000) == 1000, np.float32(np.nan), X[0])
    y, pullback = jax.vjp(functools.partial(signal.sosfilt, SOS), x)
    np.testing.assert_array_equal(np.isnan(y), np.arange(3000) >= 1000)
    np.testing.assert_array_equal(np.isnan(pullback(x)[0]), np.arange(3000) <= 1000)


@pytest.mark.slow
@on_both_paths
@pytest.mark.parametrize("mode", ["explicit", "automatic", "manual"])
def test_a_sharded_batch_stays_local(mode):
    mesh = cpu_mesh(AxisType.Explicit if mode == "explicit" else AxisType.Auto, batch=4)
    function, spec = functools.partial(signal.filtfilt, B, A), jax.P("batch")
    if mode == "manual":
        function = jax.shard_map(function, mesh=mesh, in_specs=spec, out_specs=spec)

    def both(x):
        y, pullback = jax.vjp(function, x)
        return y, pullback(x)

    x, matrix = X[:, :200], scipy.signal.filtfilt(B, A, np.eye(200))
    assert_close(jax.jit(both)(sharded(x, mesh, spec)), (x @ matrix, x @ matrix.T), BAR)
    assert collectives(both, sharded(x, mesh, spec)) == []


@pytest.mark.parametrize("platforms", [["cpu"], ["cuda", "cpu"]])
def test_an_export_keeps_the_digits(platforms):
    def function(module, x):
        return module.lfilter(B, A, 2 * x) + module.sosfilt(SOS[3:], x, zi=x[None, :, :2])[0]

    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("batch, 3000"), np.float32)
    exported = jax.export.export(jax.jit(functools.partial(function, signal)), platforms=platforms)
    loaded = jax.export.deserialize(exported(spec).serialize())
    assert_close(
        loaded.call(jax.device_put(X, jax.devices("cpu")[0])), function(scipy.signal, X), BAR
    )


@on_both_paths
def test_another_design_compiles_nothing():
    signal.filtfilt(B, A, X)
    with compilations() as compiled:
        signal.filtfilt(*scipy.signal.cheby1(4, 1, [0.3, 0.4], "band"), X)
    assert compiled == []


def test_an_unstable_polynomial_points_to_sections():
    b, a = scipy.signal.butter(5, 48, "high", fs=16000)
    with pytest.warns(UserWarning, match="in float32.*unstable.*sosfilt"):
        signal.lfilter(np.float32(b), np.float32(a), X)
    with pytest.warns(UserWarning, match="in float64.*unstable.*sosfilt"):
        signal.lfilter(*scipy.signal.butter(5, 1e-4), X)


def test_sections_that_were_rounded_into_an_integrator_are_named():
    sos = scipy.signal.butter(2, 1, "high", fs=48000, output="sos")
    with pytest.raises(ValueError, match="too low for coefficients in float32"):
        signal.sosfiltfilt(np.float32(sos), X)


def test_a_double_design_with_a_tiny_gain_survives_being_rounded():
    with rounds_badly():
        sos = signal.butter(16, 50, fs=48000, output="sos")
    assert jax.jit(signal.sosfilt)(sos, jnp.ones(40_000))[-1] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("design", [(4, 0.05, "high"), (6, 0.3, "high"), (4, [0.3, 0.6], "band")])
def test_a_float32_design_still_blocks_an_offset(design):
    (b, a), x = signal.butter(*design), X[0] + 10_000
    assert b.dtype == np.float32
    expected = scipy.signal.lfilter(*scipy.signal.butter(*design), x)
    assert_close(signal.lfilter(b, a, x)[1000:], expected[1000:], 1.5e-3)


def test_a_double_steady_state_inside_shard_map():
    mesh, spec = cpu_mesh(batch=4), jax.P("batch")
    with jax.set_mesh(mesh):
        scaled = jax.shard_map(
            lambda x: x * np.float32(signal.lfilter_zi(B, A))[None], out_specs=spec
        )
        result = jax.jit(scaled)(sharded(X[:, :1], mesh, spec))
    assert_close(result, X[:, :1] * scipy.signal.lfilter_zi(B, A), BAR)


def test_the_states_of_a_delay_line_and_of_a_gain():
    a, zi = np.r_[1, np.zeros(799), -0.3], noise(800, float)
    assert_close(
        signal.lfilter([1], a, X[0], zi=zi), scipy.signal.lfilter([1], a, X[0], zi=zi), BAR
    )
    assert signal.lfilter_zi([2.0], [1.0]).shape == (0,)


def test_plans_and_into_say_that_they_round_coefficients():
    with pytest.warns(UserWarning, match=r"jfft\.plan: .*filtfilt.*partial"):
        jfft.plan(signal.filtfilt, B, A, X)
    with pytest.warns(UserWarning, match=r"jfft\.into: .*sosfilt.*partial"):
        jfft.into(jnp.zeros(X.shape), signal.sosfilt, SOS, X)
    planned = jfft.plan(functools.partial(signal.filtfilt, B, A), X)
    assert_close(planned(X), scipy.signal.filtfilt(B, A, widened(X)), BAR)
