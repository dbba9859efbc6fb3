"""Windows by name and from `jfft.signal.windows`, with concrete and traced parameters."""

import inspect
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from jax.test_util import check_grads

from jfft import signal
from jfft.signal import windows
from tests.contract.window_cases import CONSTANT_WINDOWS
from tests.helpers import assert_close, compilations, run_python


@pytest.mark.parametrize("fftbins", [True, False])
@pytest.mark.parametrize(
    "window",
    ["hann", "flattop", "hamming_symmetric", 4.0, ("dpss", 2), ("general_cosine", [0.6, 0.4])],
)
def test_takes_scipys_windows(window, fftbins):
    expected = scipy.signal.get_window(window, 9, fftbins)
    np.testing.assert_allclose(signal.get_window(window, 9, fftbins), expected, atol=1e-7)


PARAMETERS = {"kaiser": [0, -3, 8.6, 300], "gaussian": [0.4, 7], "tukey": [-1, 0, 0.3, 0.5, 1, 2]}


@pytest.mark.slow
@pytest.mark.parametrize("name", PARAMETERS)
@pytest.mark.parametrize(("n", "fftbins"), [(1, True), (2, False), (16, True), (21, False)])
def test_a_traced_parameter_gives_the_same_window_and_a_finite_gradient(name, n, fftbins):
    def window(parameter):
        return signal.get_window((name, parameter), n, fftbins)

    parameters = jnp.array(PARAMETERS[name], float)
    expected = [scipy.signal.get_window((name, p), n, fftbins) for p in PARAMETERS[name]]
    np.testing.assert_allclose(jax.vmap(window)(parameters), expected, atol=2e-5)
    assert jnp.isfinite(jax.vmap(jax.jacrev(window))(parameters)).all()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "value"), [("kaiser", 5.0), ("gaussian", 3.0), ("tukey", 0.43)])
def test_the_parameter_is_differentiable_through_a_transform(name, value, x64):
    x = jnp.sin(jnp.arange(80.0))
    power = jax.jit(lambda p: signal.welch(x, window=(name, p), nperseg=16)[1])
    check_grads(power, (value,), 2, eps=1e-6, atol=1e-6, rtol=1e-6)


def traced(name, value, *others):
    return jax.jit(lambda p: signal.get_window((name, p, *others), 8))(value)


def test_a_kaiser_window_is_flat_in_beta_at_zero():
    np.testing.assert_array_equal(jax.jacrev(lambda beta: signal.get_window(beta, 5))(0.0), 0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.get_window("han n", 4), ValueError, "window is .*han n"),
        (lambda: signal.get_window("kaiser", 4), ValueError, "SciPy refuses"),
        (lambda: signal.get_window("hann", 0), ValueError, "Nx is 0"),
        (lambda: signal.get_window(None, 4), TypeError, "window is None"),
        (lambda: signal.get_window(("tukey", jnp.ones(2)), 4), ValueError, "Pass a scalar"),
        (lambda: jax.jit(lambda p: signal.get_window(("dpss", p), 9))(2.0), TypeError, "is traced"),
        (lambda: traced("ggs", 2.0), ValueError, r"1 parameters. Pass .'general_gaussian', p, sig"),
        (lambda: traced("kbd", 2.0), ValueError, "periodic .* Ask for a symmetric one"),
        (lambda: traced("poisson_symmetric", 2.0), ValueError, "Pass center=None"),
        (lambda: traced("taylor", 4, 30), TypeError, "nbar of the taylor window is traced"),
        (lambda: traced("general_cosine", 0.5), ValueError, "Pass a list of weights"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=f"jfft.signal.get_window: .*{message}"):
        call()


# Values for the parameters of each window, with a row for each call.
SHAPES = {
    "chebwin": [[45], [-60], [100], [250]],
    "exponential": [[0, 3], [-2.5, 40], [7, 0.3]],
    "gaussian": [[0.2], [7], [-300]],
    "general_cosine": [[[0.5, 0.5, 0, 0]], [[1, 1.9, 1.3, -0.4]]],
    "general_gaussian": [[1, 3], [0.3, -2], [60, 2.2], [1.5, 500], [0, 1]],
    "general_hamming": [[0.54], [0], [1.5]],
    "kaiser": [[0], [14], [200]],
    "kaiser_bessel_derived": [[0], [4 * np.pi], [200]],
    "taylor": [[13], [35], [120]],
    "tukey": [[0], [0.25], [1]],
}


def window_of(module, name, length, sym):
    """Return the window as a function of its shape parameters."""
    sym = {"exponential": False, "kaiser_bessel_derived": True}.get(name, sym)
    length += length % 2 * (name == "kaiser_bessel_derived")
    static = [6] if name == "taylor" else []
    return lambda *parameters: getattr(module, name)(length, *static, *parameters, sym=sym)


def test_the_module_imports_without_scipy_signal():
    script = """
        import sys
        import jfft.signal.windows
        from jfft.signal.windows import hann
        print("scipy.signal" in sys.modules, hann(3).tolist())
    """
    assert run_python(script).strip() == "False [0.0, 1.0, 0.0]"


@pytest.mark.parametrize("name", scipy.signal.windows.__all__)
def test_has_each_of_scipys_functions_with_its_signature(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in found if p.name not in ("xp", "device")]

    assert parameters(windows) == parameters(scipy.signal.windows)
    assert pickle.loads(pickle.dumps(getattr(windows, name))) is getattr(windows, name)


@pytest.mark.parametrize("name", sorted({*CONSTANT_WINDOWS, *SHAPES} - {"dpss"}))
def test_concrete_parameters_give_scipys_window_rounded_once(name):
    for length, sym in [(0, True), (1, False), (8, True), (8, False), (np.int64(9), True)]:
        ours, theirs = (window_of(m, name, length, sym) for m in (windows, scipy.signal.windows))
        for parameters in SHAPES.get(name, [[]]):
            expected = np.float32(theirs(*parameters))
            np.testing.assert_array_equal(ours(*parameters), expected, strict=True)


def test_a_length_may_be_a_whole_float():
    assert windows.hann(0.25 * 32).shape == (8,)


def test_a_window_is_a_constant_under_jit_and_follows_x64(x64):
    def windowed(x):
        return x * np.asarray(windows.kaiser(5, np.float32(3.5)))

    np.testing.assert_array_equal(jax.jit(windowed)(1.0), scipy.signal.windows.kaiser(5, 3.5))


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.filterwarnings("ignore:overflow encountered in power")  # In SciPy's reference.
@pytest.mark.parametrize("name", SHAPES)
def test_traced_parameters_give_scipys_window_and_finite_gradients(name):
    ours, theirs = (window_of(m, name, 4095, False) for m in (windows, scipy.signal.windows))
    columns = [np.float32(column) for column in zip(*SHAPES[name], strict=True)]

    @jax.jit
    @jax.vmap
    def with_gradient(*parameters):
        window, pullback = jax.vjp(ours, *parameters)
        return window, pullback(window)

    results, gradients = with_gradient(*columns)
    for result, *parameters in zip(results, *columns, strict=True):
        expected = theirs(*(p.tolist() for p in parameters))
        np.testing.assert_allclose(result, expected, atol=1e-5 * abs(expected).max())
    assert all(np.isfinite(gradient).all() for gradient in gradients)


@pytest.mark.parametrize("length", [2, 3])
def test_the_shortest_traced_windows(length):
    def windows_of(module, last_rows):
        return [window_of(module, name, length, True)(*row) for name, row in last_rows.items()]

    last_rows = {name: rows[-1] for name, rows in sorted(SHAPES.items())}
    results = jax.jit(lambda rows: windows_of(windows, rows))(last_rows)
    for result, expected in zip(results, windows_of(scipy.signal.windows, last_rows), strict=True):
        np.testing.assert_allclose(result, expected, atol=1e-6)


@pytest.mark.parametrize(
    "make",
    [
        lambda p: ("cheb", 20 * p),
        lambda p: ("poisson", None, p),
        lambda p: ("exponential", p),
        lambda p: ("general cosine", [0.5, p, 0.1]),
        lambda p: ("ggs", 1.5, p),
        lambda p: ("general hamming_symmetric", p),
        lambda p: ("kbd_symmetric", p),
        lambda p: ("taylorwin", 1, 10 * p),
        lambda p: ("taylor", 200, 10 * p, False),
    ],
)
def test_a_tuple_may_mix_traced_and_concrete_parameters(make):
    result = jax.jit(lambda p: signal.get_window(make(p), 12))(3.0)
    assert_close(result, scipy.signal.get_window(make(3.0), 12), 2e-5)


def test_the_traced_parameters_set_the_precision(x64):
    window = jax.eval_shape(lambda p: windows.general_gaussian(4, p, np.float64(2)), np.float32(1))
    assert window.dtype == np.float32
    assert jax.eval_shape(lambda beta: windows.kaiser(0, beta), 1).dtype == np.float64


def test_a_new_traced_value_compiles_nothing():
    slope = jax.grad(lambda sig: windows.general_gaussian(8, 2, sig)[0])
    slope(2.0)
    with compilations() as compiled:
        assert float(slope(3.0)) > 0
    assert compiled == []


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"Kmax": 3, "sym": False, "return_ratios": True},
        {"Kmax": 1, "norm": "subsample"},
        {"norm": 2, "return_ratios": True},
    ],
)
@pytest.mark.parametrize("length", [1, 16])
def test_dpss(length, options):
    expected = scipy.signal.windows.dpss(length, 2.5, **options)
    assert_close(windows.dpss(length, 2.5, **options), expected)


def test_chebwin_passes_on_scipys_warning_each_time():
    for _ in range(2):
        with pytest.warns(UserWarning, match="not suitable for spectral analysis"):
            windows.chebwin(8, 30)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: windows.hann(-1), ValueError, "hann: M is -1"),
        (lambda: windows.hann(2.5), ValueError, "hann: M is 2.5. Pass a whole number"),
        (lambda: jax.jit(windows.hann)(4), TypeError, "hann: M is traced"),
        (lambda: windows.kaiser(4, [1, 2]), ValueError, r"kaiser: beta .* shape \(2,\).*vmap"),
        (lambda: windows.kaiser(4, None), TypeError, "kaiser: beta .* is None"),
        (lambda: windows.gaussian(4, 1j), TypeError, "gaussian: std .* is complex"),
        (lambda: windows.exponential(4, 1), ValueError, "exponential: center is 1.*sym=False"),
        (lambda: windows.kaiser_bessel_derived(5, 1), ValueError, ".* length 5 .* even length"),
        (lambda: windows.taylor(8, 0), ValueError, "taylor: nbar .* is 0"),
        (lambda: windows.dpss(8, 4), ValueError, "dpss: NW is 4.0"),
        (lambda: windows.dpss(8, 2, 9), ValueError, "dpss: Kmax is 9"),
        (lambda: windows.dpss(8, 2, norm=1), ValueError, "dpss: norm is 1"),
        (lambda: jax.jit(lambda nw: windows.dpss(8, nw))(2.0), TypeError, "dpss: NW is traced"),
    ],
)
def test_bad_arguments_of_the_functions_are_named(call, error, message):
    with pytest.raises(error, match=f"jfft.signal.windows.{message}"):
        call()
