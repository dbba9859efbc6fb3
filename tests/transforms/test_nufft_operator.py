"""`Nufft`, the operator for fixed points."""

import pickle

import jax
import numpy as np
import pytest

import jfft
from tests import references
from tests.helpers import assert_close, compilations, lowered, memory_of, noise
from tests.transforms.test_nonuniform import scattered


def radial(spokes, samples):
    angles, radii = (
        np.pi * np.arange(spokes) / spokes,
        np.pi * (2 * np.arange(samples) + 1 - samples) / samples,
    )
    return np.float32([np.outer(np.cos(angles), radii), np.outer(np.sin(angles), radii)])


def blob(n):
    x, y = np.mgrid[:n, :n] - n / 2
    return np.float32(np.exp(-((x - 3) ** 2 + (y + 2) ** 2 / 2) / 8))


@pytest.mark.parametrize(
    ("modes", "dtype", "eps", "options"),
    [
        ((5001,), np.complex64, 1e-5, {}),
        ((35, 48), np.complex64, 1e-4, {"modeord": 1}),
        ((7, 17, 1), complex, 1e-11, {}),
        ((11, 6, 5), np.complex64, 1e-3, {"upsampfac": 1.5, "modeord": 1}),
        ((35, 48), np.complex64, 1e-4, {"toeplitz": False}),
    ],
)
def test_all_three_meet_eps(modes, dtype, eps, options, path, x64):
    points, order = (
        scattered(len(modes), 120, np.finfo(dtype).dtype),
        {"modeord": options.get("modeord", 0)},
    )
    c, f, weights = noise((2, 120), dtype), noise((2, *modes), dtype), np.linspace(1, 3, 20)
    nufft = jfft.Nufft(modes, *points.reshape(-1, 6, 20), eps=eps, weights=weights, **options)
    values = references.nufft2(f, *points, **order)
    assert_close(nufft.forward(f), values.reshape(2, 6, 20), eps)
    assert_close(
        nufft.adjoint(c.reshape(2, 6, 20)), references.nufft1(modes, c, *points, **order), eps
    )
    assert_close(
        nufft.normal(f),
        references.nufft1(modes, np.tile(weights, 6) * values, *points, **order),
        eps,
    )


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize("eps", [1e-3, 1e-5])
def test_normal_meets_eps_far_from_the_crowd_of_a_radial_scan(eps):
    directions, window = noise((3, 800, 1)), np.hanning(32)
    points = (
        directions / np.linalg.norm(directions, axis=0) * np.linspace(-3.14, 3.14, 64, dtype="f")
    )
    f = np.einsum("i,j,k", window * np.cos(2.2 * np.arange(32)), window, window)
    with jax.enable_x64(True):
        exact = jfft.Nufft(32, *points.astype(float), eps=1e-9, toeplitz=False).normal(f)
    assert_close(jfft.Nufft(32, *points, eps=eps).normal(np.float32(f)), np.asarray(exact), eps)


def test_it_is_an_argument_of_jit_and_solves_by_conjugate_gradients():
    @jax.jit
    def solve(nufft, measured):
        return jax.scipy.sparse.linalg.cg(nufft.normal, nufft.adjoint(measured), maxiter=60)[0]

    f = noise((8, 8), np.complex64)
    first, second = (jfft.Nufft(8, *scattered(2, 600, seed=seed)) for seed in (0, 1))
    assert_close(solve(first, first.forward(f)), f, 1e-4)
    with compilations() as compiled:
        assert_close(solve(pickle.loads(pickle.dumps(second)), second.forward(f)), f, 1e-4)
    assert compiled == []


def test_a_call_sorts_nothing_and_normal_spreads_nothing():
    nufft, f = jfft.Nufft(40, *radial(9, 9)), noise((40, 40), np.complex64)
    assert "sort" not in lowered(jfft.Nufft.forward, nufft, f).replace("sorted", "")
    program = lowered(jfft.Nufft.normal, nufft, f)
    assert "scatter" not in program
    assert "gather" not in program


def test_the_gradient_in_the_points_through_a_solve(x64):
    points, f = scattered(1, 30, float)[0], noise(4, complex)

    def loss(x):
        nufft = jfft.Nufft(4, x, eps=1e-12)
        solution, _ = jax.scipy.sparse.linalg.cg(nufft.normal, nufft.adjoint(x), tol=1e-12)
        return (solution * f).real.sum()

    def by_matrix(x):
        return (np.linalg.lstsq(np.exp(-1j * np.outer(x, np.arange(-2, 2))), x)[0] * f).real.sum()

    expected = [
        (by_matrix(points + step) - by_matrix(points - step)) / 2e-6 for step in 1e-6 * np.eye(30)
    ]
    assert_close(jax.jit(jax.grad(loss))(points), np.array(expected), 1e-6)


def test_operators_stack_under_vmap():
    points, f = scattered(3, 20), noise(70, np.complex64)
    nuffts = jax.vmap(lambda x: jfft.Nufft(70, x))(points)
    expected = np.stack([references.nufft2(f, x) for x in points])
    assert_close(jax.vmap(lambda nufft: nufft.forward(f))(nuffts), expected, 1e-5)
    with pytest.raises(ValueError, match="a stack of"):
        nuffts.normal(f)


def test_density_compensation_makes_the_adjoint_an_inverse(path):
    image, nufft = blob(32), jfft.Nufft(32, *radial(52, 64), toeplitz=False)
    weights = nufft.density_compensation()
    assert weights.shape == nufft.points_shape
    assert_close(nufft.adjoint(weights.astype("F") * nufft.forward(image)), image, 0.03)


def test_an_even_grid_has_even_weights_that_add_up_to_one():
    nufft = jfft.Nufft((16, 20), *np.meshgrid(*(2 * np.pi * np.fft.fftfreq(n) for n in (16, 20))))
    np.testing.assert_allclose(nufft.density_compensation(), 1 / 320, rtol=0.02)


@pytest.mark.optimised
def test_the_normal_operator_takes_coils_one_at_a_time(path):
    points = [jax.ShapeDtypeStruct((1000,), np.float32)] * 3
    nufft = jax.eval_shape(lambda *points: jfft.Nufft(256, *points), *points)
    f = jax.ShapeDtypeStruct((8, 256, 256, 256), np.complex64)
    assert memory_of(jfft.Nufft.normal, nufft, f).temp_size_in_bytes < 3.1 * 2**30  # Three grids.


def test_single_data_warns_of_an_eps_that_only_the_points_reach(x64):
    nufft = jfft.Nufft(4, *scattered(1, 9, float), eps=1e-9)
    with pytest.warns(UserWarning, match="float32 cannot reach"):
        assert nufft.forward(noise(4)).dtype == nufft.normal(noise(4)).dtype == np.complex64


X = np.zeros((2, 3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jfft.Nufft(4), "one to three arrays"),
        (lambda: jfft.Nufft(4, X, X.T), r"shapes \[\(2, 3\), \(3, 2\)\]"),
        (lambda: jfft.Nufft(4, (X, X)), r"as in \*points"),
        (lambda: jfft.Nufft(4, X[:0]), "not empty"),
        (lambda: jfft.Nufft((4, 4), X), "n_modes is"),
        (lambda: jfft.Nufft(4, X, weights=np.ones(2)), "weights has shape"),
        (lambda: jfft.Nufft(4, X, weights=np.ones((5, 2, 3))), r"a shape of \(2, 3\)"),
        (lambda: jfft.Nufft(4, X).forward(np.ones(5)), r"last axes are \(4,\)"),
        (lambda: jfft.Nufft(4, X).adjoint(np.ones(6)), r"last axes are \(2, 3\)"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=rf"jfft\.Nufft.*{message}"):
        call()
