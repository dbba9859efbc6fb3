"""The type 3 transform, against direct sums."""

import jax
import numpy as np
import pytest

import jfft
from tests import references
from tests.derivatives import check_second_derivatives
from tests.helpers import assert_close, compilations, noise


def box(centres, reaches, count, dtype=float, seed=0):
    """Points in a box, with two of them on its corners."""
    unit = np.random.default_rng(seed).uniform(-1, 1, (count, len(centres)))
    unit[:2] = [[-1], [1]]
    return tuple((unit * reaches + centres).astype(dtype).T)


@pytest.mark.optimised
@pytest.mark.parametrize(
    ("dtype", "eps"), [(np.complex64, 1e-2), (np.complex64, 1e-6), (complex, 1e-13)]
)
@pytest.mark.parametrize(
    ("sources", "targets"),
    [
        (([3], [50]), ([-20], [40])),
        (([0, 9], [1e-3, 6]), ([5, 0], [2e4, 7])),
        (([1, 2, 3], [3, 1, 2]), ([0, -4, 0], [4, 5, 1e-3])),
    ],
)
def test_meets_eps(sources, targets, dtype, eps, x64):
    x, t = (
        box(*sources, 90, np.finfo(dtype).dtype),
        box(*targets, 70, np.finfo(dtype).dtype, seed=1),
    )
    c, sign = noise((2, 90), dtype), (-1) ** len(x)
    result = jfft.nufft3(c, x, t, eps=eps, isign=sign)
    assert result.dtype == dtype
    assert_close(result, references.nufft3(c, x, t, sign), eps)


def test_meets_eps_with_every_point_near_an_end():
    rng, c = np.random.default_rng(0), noise(200, np.complex64)
    x, t = (reach * rng.choice([-1, 1], 200) * rng.uniform(0.98, 1, 200) for reach in (150, 8))
    assert_close(jfft.nufft3(c, (x,), (t,), eps=6e-3), references.nufft3(c, [x], [t]), 6e-3)


@pytest.mark.optimised
def test_doubles_far_from_zero_keep_their_digits_with_x64_off(path):
    x, t, c = box([5e4], [30], 50), box([700], [9], 40), noise(50)
    expected = references.nufft3(c, x, t)
    assert_close(jax.jit(lambda c: jfft.nufft3(c, x, t))(c), expected, 1e-5)


@pytest.mark.parametrize(
    ("x", "t"), [([2.0], [0.0, 5.0]), ([1.0, 9.0], [3.0]), ([0.0], [0.0]), ([], [1.0]), ([1.0], [])]
)
def test_sets_with_no_width_or_no_points(x, t):
    c = np.ones(len(x), np.float32)
    assert_close(jfft.nufft3(c, (x,), (t,)), references.nufft3(c, [x], [t]), 1e-5)


def test_timestamps():
    seconds, c, t = (
        np.arange(1_700_000_000, 1_700_000_030, dtype=np.int32),
        noise(30),
        box([0], [0.1], 9),
    )
    assert_close(jfft.nufft3(c, (seconds,), t), references.nufft3(c, [seconds], t), 1e-5)
    x, t = box([1.7e9] * 2, [0.5] * 2, 30), box([0] * 2, [50] * 2, 9)
    with pytest.warns(UserWarning, match="Subtract an origin"):
        assert_close(jfft.nufft3(c, x, t), references.nufft3(c, x, t), 1e-3)


def test_a_single_may_be_rounded_past_its_bound(x64):
    x, c = np.float32([-np.pi, np.pi]), noise(2, float)
    result = jfft.nufft3(c, (x,), (x,), bounds=np.array([[-np.pi, np.pi]] * 2))
    assert_close(result, references.nufft3(c, [x], [x]), 1e-5)


def test_points_of_about_the_same_extent_compile_nothing():
    c, t = noise(30), box([0], [10], 20)
    jfft.nufft3(c, box([5], [10], 30), t)
    with compilations() as compiled:
        jfft.nufft3(c, box([77], [10.1], 30, seed=1), t)
    assert compiled == []


@pytest.mark.slow
def test_derivatives_in_values_sources_and_targets(x64):
    arguments = (
        noise(5, complex),
        np.array(box([1, 0], [1, 2], 5)),
        np.array(box([0, 2], [2, 1], 4)),
    )

    def transform(c, x, t):
        return jfft.nufft3(c, tuple(x), tuple(t), eps=1e-12, isign=-1, bounds=[(-4, 4)] * 2)

    def direct(c, x, t):
        return c @ jax.numpy.exp(-1j * (x.T @ t).astype(complex))

    gradients = (
        jax.jit(jax.grad(lambda *args, f=f: abs(f(*args)).sum(), (0, 1, 2)))(*arguments)
        for f in (transform, direct)
    )
    assert_close(*gradients, 1e-10)
    check_second_derivatives(lambda c, x, t: transform(c, x[:1], t[:1]), arguments)


def test_a_point_outside_its_bounds_or_not_finite_gives_nan():
    transform = jax.jit(lambda x, t: jfft.nufft3(np.ones(2), (x,), (t,), bounds=((0, 1), (0, 5))))
    inside = np.float32([0, 1])
    assert np.isnan(transform(np.float32([0, 1.1]), inside)).all()
    assert np.isnan(transform(inside, np.float32([5, 5.1]))).tolist() == [False, True]
    assert np.isnan(jfft.nufft3(np.ones(2), (inside,), ([2, np.inf],))).tolist() == [False, True]


X = np.arange(3.0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: jfft.nufft3(X, (X * 1e3,) * 3, (X * 50,) * 3), ValueError, r"1.27e\+05 x .* GiB"),
        (lambda: jfft.nufft3(X, X, X), TypeError, r"as \(x,\)"),
        (lambda: jfft.nufft3(X, (X, X), (X,)), ValueError, "Pass as many"),
        (lambda: jfft.nufft3(X, (X,), (X, X[:2])), ValueError, "targets has shapes"),
        (lambda: jfft.nufft3(X[:2], (X,), (X,)), ValueError, "3 sources"),
        (lambda: jfft.nufft3(X, (X + 0j,), (X,)), TypeError, "Pass real values"),
        (lambda: jfft.nufft3(X, (X,), (X,), bounds=3), TypeError, "Pass a pair"),
        (lambda: jfft.nufft3(X, (X,), (X,), bounds=([(0, 3), 1], 0)), ValueError, "Pass a finite"),
        (lambda: jfft.nufft3(X, (X,), (X,), bounds=(0, 3)), ValueError, "Pass a finite"),
        (lambda: jfft.nufft3(X, (X,), (X,), bounds=(None, (0, 1))), ValueError, "outside their"),
        (lambda: jax.jit(lambda x: jfft.nufft3(X, (x,), (X,)))(X), TypeError, "sources are traced"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=rf"jfft\.nufft3: .*{message}"):
        call()
