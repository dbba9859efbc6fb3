"""The spreading kernel on grids of many tiles, and on points that crowd into one."""

import jax
import numpy as np
import pytest

import jfft
from jfft._primitives.spread.bump import Bump
from jfft._primitives.spread.pair import Grid
from tests import references
from tests.helpers import assert_close, inner, noise

pytestmark = pytest.mark.usefixtures("kernels", "x64")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("modes", "dtype", "eps"),
    [
        ((6200,), np.complex64, 1e-2),
        ((4100,), np.complex128, 1e-9),
        ((50, 81), np.complex64, 1e-5),
        ((3, 48), np.complex128, 1e-13),
        ((25, 16, 9), np.complex64, 1e-3),
        ((5, 24, 17), np.complex128, 1e-6),
        ((4000,), np.complex64, 1e-4),  # These are one tile, and so are not sorted.
        ((30, 7), np.complex128, 1e-9),
        ((15, 4, 9), np.complex64, 1e-3),
    ],
)
def test_tiles_of_every_colour_and_crowded_ones(modes, dtype, eps):
    rng = np.random.default_rng(0)
    spaced, crowded = rng.uniform(-4, 4, (len(modes), 300)), rng.normal(0, 1e-3, (len(modes), 40))
    distinct = np.concatenate([spaced, crowded], 1).astype(np.finfo(dtype).dtype)
    # Repeats of a few points fill several runs, and cost the direct sum nothing.
    index = rng.permutation(np.r_[np.arange(340), rng.integers(300, 340, 18000)])
    c, f = noise((5, len(index)), dtype), noise((5, *modes), dtype)
    totals = np.zeros((340, 5), complex)
    np.add.at(totals, index, c.T)

    spectra = jfft.nufft1(modes, c, *distinct[:, index], eps=eps)
    assert_close(spectra, references.nufft1(modes, totals.T, *distinct), eps)
    np.testing.assert_array_equal(jfft.nufft1(modes, c, *distinct[:, index], eps=eps), spectra)
    values = jfft.nufft2(f, *distinct[:, index], eps=eps)
    assert_close(values, references.nufft2(f, *distinct)[:, index], eps)

    # Points that were sorted beforehand take the same steps.
    prepared = jfft.Nufft(modes, *distinct[:, index], eps=eps, toeplitz=False)
    assert_close((prepared.adjoint(c), prepared.forward(f)), (spectra, values))


def test_sets_of_points_and_none():
    c, x = noise((3, 2, 50), complex), noise((3, 50), float)
    result = jax.vmap(lambda c, x: jfft.nufft1(9, c, x))(c, x)
    assert_close(
        result, np.stack([references.nufft1([9], *one) for one in zip(c, x, strict=True)]), 1e-5
    )
    assert not jfft.nufft1(9, c[..., :0], x[0, :0]).any()


@pytest.mark.parametrize("n", [50, 70], ids=["one tile", "two"])
def test_a_cell_off_the_grid_is_clamped(n):
    grid = Grid((40, n), Bump(4))
    points = (np.int32([[-1, 2**31 - 1], [n, -(2**31)]]), np.zeros((2, 2)))
    edge = (np.int32([[39, 39], [n - 1, n - 1]]), np.zeros((2, 2)))
    c = np.ones(2, complex)
    np.testing.assert_array_equal(grid.spread(c, *points), grid.spread(c, *edge))


def test_a_false_order_stays_within_the_arrays():
    grid, cells = Grid((70, 70), Bump(4)), np.int32([[69, 0, -5, 40], [69, 2**31 - 1, 3, 0]])
    points = cells, np.zeros((2, 4)), np.int32([[3, -1, 99, 0]])
    total = grid.spread(np.ones(4, complex), *points).sum()
    assert total == pytest.approx(4 * grid.bump.spectrum(0) ** 2, rel=1e-2)


def test_interpolation_is_the_transpose_of_spreading():
    grid, c, g = Grid((9, 70), Bump(4)), noise(3, complex), noise((9, 70), complex)
    points = np.int32([[0, 8, 4], [69, 31, 0]]), np.tanh(noise((2, 3), float))
    (pulled,) = jax.linear_transpose(lambda c: grid.spread(c, *points), c)(g)
    assert inner(pulled, c) == pytest.approx(inner(g, grid.spread(c, *points)), rel=1e-13)
