"""Peak finding against SciPy. The programs are slow to compile, so most tests share a few."""

import functools
import operator

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from jax.extend.core import subjaxprs

from jfft import signal
from tests.contract.peak_cases import padded, padded_peaks
from tests.derivatives import finite_difference
from tests.helpers import compilations, cpu_mesh, noise, sharded

pytestmark = pytest.mark.filterwarnings("ignore:.*some peaks have a")

LONG = 5000  # A CPU takes the peaks of this many samples in several chunks.
OPEN = (-np.inf, np.inf)
# Every condition, with values that drop no peak with finite properties.
ALL = {"distance": 1, "wlen": 2 * LONG} | dict.fromkeys(
    ["plateau_size", "height", "threshold", "prominence", "width"], OPEN
)


def with_gaps(x, rng):
    x[rng.integers(len(x), size=12)] = [np.nan, np.inf, -np.inf] * 4
    return x


SIGNALS = {
    "noise": lambda rng, n: rng.normal(size=n),
    "walk": lambda rng, n: rng.normal(size=n).cumsum() / 4,
    "quantised": lambda rng, n: rng.integers(0, 6, n),
    "plateaus": lambda rng, n: rng.integers(0, 4, n).repeat(rng.integers(1, 80, n))[:n],
    "offset": lambda rng, n: 1e9 + rng.normal(size=n),
    "gaps": lambda rng, n: with_gaps(rng.normal(size=n), rng),
    "swelling": lambda rng, n: np.sin(1.9 * np.arange(n)) * np.linspace(1, 9, n),
    "falling comb": lambda rng, n: np.arange(n) % 2 * np.linspace(9, 1, n),
    "level comb": lambda rng, n: np.arange(n) % 2,
}


@pytest.fixture
def _stable_ties(monkeypatch):
    """SciPy ranks equal peaks by an unstable sort, so thin them by the greedy rule written out."""

    def greedy(peaks, heights, distance):
        keep = np.ones(len(peaks), bool)
        for i in np.argsort(heights, kind="stable")[::-1]:
            if keep[i]:
                keep &= (abs(peaks - peaks[i]) >= distance) | (peaks == peaks[i])
        return keep

    monkeypatch.setattr(scipy.signal._peak_finding, "_select_by_peak_distance", greedy)


def assert_same(actual, expected):
    """Indices are equal, and floats are SciPy's doubles rounded once."""
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for a, b in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert isinstance(a, jax.Array)
        np.testing.assert_array_equal(a, b.astype(jax.dtypes.result_type(b)), strict=True)


def random_conditions(rng, x):
    middle = np.nanmedian(x)
    choices = {
        "plateau_size": (rng.integers(1, 3), 60),
        "height": (middle, middle + 3),
        "threshold": (rng.choice([0, 0.2]), 3),
        "distance": rng.choice([2, 3.5, 17, 300, 3000]),
        "prominence": (rng.choice([0.5, 1, 3]), 5),
        "width": (rng.choice([1, 2.5]), 100),
        "wlen": rng.choice([2, 5, 32.5, 701]),
        "rel_height": rng.choice([0, 0.2, 0.8, 1, 1.5]),
    }
    return ALL | {name: value for name, value in choices.items() if rng.random() < 0.4}


@pytest.mark.optimised  # Only then can a product fuse with a sum.
@pytest.mark.usefixtures("_stable_ties")
@pytest.mark.parametrize("kind", SIGNALS)
def test_find_peaks_gives_scipys_peaks_and_properties(kind):
    rng = np.random.default_rng(0)
    for _ in range(15):
        x = SIGNALS[kind](rng, rng.integers(LONG - 500, LONG))
        conditions = random_conditions(rng, x)
        actual, expected = (m.find_peaks(x, **conditions) for m in (signal, scipy.signal))
        assert_same(actual, expected)
        assert list(actual[1]) == list(expected[1])


@pytest.mark.parametrize("kind", SIGNALS)
def test_any_index_gets_scipys_prominence_and_width(kind):
    rng = np.random.default_rng(1)
    for wlen, rel_height in [(None, 0.5), (None, 1), (2, 0.5), (9.5, 0.8), (400, 2)]:
        x = SIGNALS[kind](rng, LONG)
        peaks = np.r_[0, LONG - 1, rng.integers(LONG, size=1500)]
        data = signal.peak_prominences(x, peaks, wlen)
        assert_same(data, scipy.signal.peak_prominences(x, peaks, wlen))
        expected = scipy.signal.peak_widths(x, peaks, rel_height, wlen=wlen)
        assert_same(signal.peak_widths(x, peaks, rel_height, data), expected)


def test_given_prominences_set_the_levels():
    x = noise(LONG, float)
    peaks, _ = scipy.signal.find_peaks(x)
    _, *bases = scipy.signal.peak_prominences(x, peaks)
    heights = abs(x[peaks]).astype(np.float32)
    expected = scipy.signal.peak_widths(x, peaks, 0.5, (heights.astype(float), *bases))
    assert_same(signal.peak_widths(x, peaks, 0.5, (heights, *bases)), expected)


@pytest.mark.usefixtures("_stable_ties")
def test_traced_conditions_and_a_size_under_vmap():
    xs = np.stack([SIGNALS[kind](np.random.default_rng(2), LONG) for kind in SIGNALS])
    xs = xs.astype(np.float32)
    floors = noise(xs.shape)
    distances = np.arange(1, len(xs) + 1) ** 3

    def find(find_peaks, x, floor, distance):
        return find_peaks(x, height=(floor, None), distance=distance, prominence=1.5, size=40)

    mapped = jax.jit(jax.vmap(lambda *args: find(signal.find_peaks, *args)))
    actual = mapped(xs, floors, distances)
    rows = [find(padded_peaks, *args) for args in zip(xs, floors, distances, strict=True)]
    assert_same(actual, jax.tree.map(lambda *ys: np.stack(ys), *rows))
    assert actual[1]["count"].min() < 40 < actual[1]["count"].max()


@pytest.mark.usefixtures("_stable_ties")
def test_the_program_for_a_gpu_takes_enough_steps(monkeypatch):
    monkeypatch.setattr(jax.lax, "platform_dependent", lambda cpu, default: default())
    rng, length = np.random.default_rng(3), 4095
    # From the first peak of this one, a walk climbs through every level and comes down again.
    longest_walk = np.r_[0, 1, 2, np.linspace(1, 0, length - 5), 3, 0]
    for x in [longest_walk, longest_walk[::-1], *(make(rng, length) for make in SIGNALS.values())]:
        for distance in (1, 3, 2000):
            options = {"height": OPEN, "distance": distance, "prominence": OPEN, "size": 2047}
            assert_same(signal.find_peaks(x, **options), padded_peaks(x, **options))


def test_a_batch_stays_sharded_under_vmap_on_an_explicit_mesh():
    xs, mesh = noise((4, 12)), cpu_mesh(batch=4)
    expected = np.stack([padded(scipy.signal.find_peaks(x)[0], 5, -1) for x in xs])
    for function in (signal.find_peaks, signal.argrelmax):
        mapped = jax.vmap(functools.partial(function, size=5))
        peaks = jax.jit(mapped)(sharded(xs, mesh, jax.P("batch")))[0]
        assert_same(peaks, expected)
        assert peaks.sharding.shard_shape(peaks.shape) == (1, 5)


def test_doubles_and_bounds_are_compared_unrounded():
    x = 1 + 1e-12 * np.array([0, 2, 1, 3, 3.5, 0])
    assert signal.find_peaks(x, height=x[1])[0].tolist() == [1, 4]
    assert signal.find_peaks(x, height=np.nextafter(x[1], 2))[0].tolist() == [4]
    assert signal.argrelmax(x)[0].tolist() == [1, 4]
    assert signal.argrelmax(2**60 + np.array([0, 2, 1, 3, 4, 0]))[0].tolist() == [1, 4]
    closed_over = jax.jit(lambda height: signal.find_peaks(x, height, size=3)[0])
    assert closed_over(0.0).tolist() == [1, 4, -1]
    # In float32 this sample is just below 0.7.
    assert signal.find_peaks(jnp.array([0, 0.7, 0]), height=0.7, size=1)[0].tolist() == [-1]


def test_the_forms_of_a_condition():
    x = [0, 1, 0, 2, 0, 3, 0]
    for height in [2, [2], np.array([0, 9, 0, 0, 0, 0, 0]), jnp.array([2, 3]), np.array([2, None])]:
        assert signal.find_peaks(x, height)[0].tolist() == [3, 5]


@pytest.mark.parametrize("x", [[], [1], [1, 2], [1, 2, 2], [2, 2, 1], [0, np.nan, 0], jnp.zeros(0)])
def test_a_signal_without_peaks(x):
    assert_same(signal.find_peaks(x, height=0), scipy.signal.find_peaks(x, height=0))
    assert_same(signal.argrelmax(x), scipy.signal.argrelmax(np.asarray(x)))
    assert_same(signal.peak_widths(x, []), scipy.signal.peak_widths(x, []))


def test_new_counts_lengths_and_values_compile_nothing():
    def measure(length, height):
        x = noise(length, float, seed=length)
        peaks, _ = signal.find_peaks(x, height)
        signal.peak_widths(x, peaks, height)
        return len(peaks)

    measure(1000, 0)
    with compilations() as compiled:
        counts = {measure(100 * i, i / 5) for i in range(1, 10)}
    assert len(counts) > 5
    assert compiled == []


def test_padding_passes_through_and_has_no_gradient():
    x = jnp.array([np.nan, 0, 4, 1, 2, 0, np.inf])

    def total(x):
        peaks, _ = signal.find_peaks(x, size=4)
        data = signal.peak_prominences(x, peaks)
        widths = signal.peak_widths(x, peaks, prominence_data=data)
        return data[0].sum() + widths[0].sum(), (data, widths)

    def expected_total(x):
        prominences, *_ = scipy.signal.peak_prominences(x, [2, 4])
        return prominences.sum() + scipy.signal.peak_widths(x, [2, 4])[0].sum()

    gradient, (data, widths) = jax.jit(jax.grad(total, has_aux=True))(x)
    assert [y.tolist() for y in data] == [[4, 1, 0, 0], [1, 3, -1, -1], [5, 5, -1, -1]]
    assert_same(widths, tuple(padded(y, 4, 0) for y in scipy.signal.peak_widths(x, [2, 4])))
    slopes = [finite_difference(expected_total, [x], [unit]) for unit in np.eye(len(x))]
    np.testing.assert_allclose(gradient, slopes, atol=1e-5)


def test_a_traced_index_out_of_range_gets_nan():
    measure = jax.jit(signal.peak_prominences)
    prominences, bases, _ = measure(jnp.array([0, 2, 1]), jnp.array([3, -2, -1, 1]))
    np.testing.assert_array_equal(prominences, [np.nan, np.nan, 0, 1])
    assert bases.tolist() == [-1, -1, -1, 0]


def test_a_measure_of_zero_gets_a_warning_but_padding_does_not(recwarn):
    signal.peak_widths([0, 1, 0], [1, -1])
    assert not recwarn
    with pytest.warns(UserWarning, match="peak_widths: some peaks have a width of 0"):
        signal.peak_widths([0, 1, 0], [0])


def test_memory_is_linear_and_no_loop_counts_through_the_peaks():
    def parts(jaxpr):
        yield from jaxpr.eqns
        for inner in subjaxprs(jaxpr):
            yield from parts(inner)

    length = 2**20
    with jax.enable_x64(True):  # With it off, the search is hidden in a primitive.
        find = jax.jit(lambda x: signal.find_peaks(x, **ALL | {"distance": 1000}, size=100))
        equations = list(parts(find.trace(jax.ShapeDtypeStruct((length,), float)).jaxpr.jaxpr))
    assert max(y.aval.size for each in equations for y in each.outvars) <= 2 * length
    steps = [each.params["length"] for each in equations if each.primitive.name == "scan"]
    assert max(steps) <= 4 * length.bit_length()


@pytest.mark.parametrize(
    ("comparator", "axis", "order", "mode"),
    [
        (np.greater, 0, 1, "clip"),
        (np.greater_equal, 1, 3, "clip"),
        (operator.lt, -1, 6, "wrap"),
        (np.less_equal, 0, 50, "wrap"),
        (np.not_equal, 1, 2.0, "clip"),
        (lambda a, b: a > b + 1, 1, 2, "wrap"),
    ],
)
def test_argrelextrema_gives_scipys_indices(comparator, axis, order, mode):
    data = np.round(3 * noise((7, 40)))
    data[2, 5] = np.nan
    expected = scipy.signal.argrelextrema(data, comparator, axis, int(order), mode)
    assert len(expected[0]) > 3
    assert_same(signal.argrelextrema(data, comparator, axis, order, mode), expected)
    sized = jax.jit(lambda x: signal.argrelextrema(x, comparator, axis, order, mode, size=30))
    assert_same(sized(data), tuple(padded(each, 30, -1) for each in expected))


@pytest.mark.parametrize("transform", [jax.jit, jax.vmap, jax.grad])
@pytest.mark.parametrize("function", [signal.find_peaks, signal.argrelmin])
def test_a_transformation_needs_a_size(transform, function):
    x = jnp.ones((2, 5) if transform is jax.vmap else 5)
    with pytest.raises(TypeError, match=f"{function.__name__}: size is None.* size=100"):
        transform(function)(x)


def test_constants_under_jit_need_no_size():
    at_peaks = jax.jit(lambda y: y[signal.find_peaks([0, 1, 0, 2, 0], height=0)[0]])
    assert at_peaks(jnp.arange(5)).tolist() == [1, 3]


X = np.arange(5.0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.find_peaks(np.ones((2, 3))), ValueError, r"\(2, 3\).* 1-D .*vmap"),
        (lambda: signal.find_peaks(1j * X), TypeError, "x is complex"),
        (lambda: signal.find_peaks(X, distance=0.5), ValueError, "distance is 0.5.* at least 1"),
        (lambda: signal.find_peaks(X, distance=[1, 2]), TypeError, "distance has shape"),
        (lambda: signal.find_peaks(X, height=X[:3]), ValueError, r"height .*\(3,\).* length 5"),
        (lambda: signal.find_peaks(X, width=1, wlen=1), ValueError, "wlen is 1.* above 1"),
        (lambda: signal.find_peaks(X, size=0), ValueError, "size is 0"),
        (lambda: jax.jit(signal.find_peaks)(X, size=2), TypeError, "size is traced"),
        (lambda: signal.peak_prominences(X, [5]), ValueError, "peak 5 is not a valid index"),
        (lambda: signal.peak_prominences(X, [-2]), ValueError, "peak -2 is not a valid index"),
        (lambda: signal.peak_prominences(X, [1.0]), TypeError, "peaks has dtype float64"),
        (lambda: signal.peak_widths(X, [1], -1), ValueError, "rel_height is -1"),
        (lambda: signal.peak_widths(X, [1], 1, ([1], [0])), TypeError, "three arrays"),
        (lambda: signal.peak_widths(X, [1], 1, ([1], [2], [3])), ValueError, "invalid for peak 1"),
        (lambda: signal.peak_widths(X, [1], 1, ([1], [0], [])), ValueError, "shape of peaks"),
        (lambda: signal.argrelmax(X, order=0), ValueError, "order is 0"),
        (lambda: signal.argrelmax(X, mode="raise"), ValueError, "mode is 'raise'"),
        (lambda: signal.argrelmax(X, axis=1), ValueError, "axis 1 is out of range"),
        (lambda: signal.argrelextrema(X, "greater"), TypeError, "comparator is 'greater'"),
        (
            lambda: jax.jit(lambda x: signal.argrelextrema(x, np.isclose, size=1))(X),
            TypeError,
            "calls NumPy on traced data",
        ),
    ],
)
def test_bad_arguments_are_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()
