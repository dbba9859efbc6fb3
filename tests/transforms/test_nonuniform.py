"""The non-uniform FFT, against direct sums."""

import functools

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

import jfft
from jfft._transforms.nonuniform import groups
from tests import references
from tests.helpers import (
    assert_close,
    collectives,
    cpu_mesh,
    inner,
    lowered,
    memory_of,
    noise,
    sharded,
)


def scattered(rank, count, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).uniform(-np.pi, np.pi, (rank, count)).astype(dtype)


def assert_both_types(modes, points, dtype, eps, batch=(), **options):
    c, f = noise((*batch, points.shape[1]), dtype), noise((*batch, *modes), dtype, seed=1)
    for name, args in (("nufft1", (modes, c, *points)), ("nufft2", (f, *points))):
        result = getattr(jfft, name)(*args, eps=eps, **options)
        assert result.dtype == dtype
        assert_close(result, getattr(references, name)(*args, **options), eps)


@pytest.mark.usefixtures("x64")
@settings(max_examples=12)
@given(
    st.lists(st.integers(1, 21), min_size=1, max_size=3),
    st.floats(1, 13),
    st.sampled_from([(), (3,), (2, 3)]),
    st.sampled_from([-1, 1]),
    st.sampled_from([0, 1]),
)
def test_meets_eps_for_any_shape_sign_and_order(modes, digits, batch, isign, modeord):
    dtype = np.dtype(np.complex64 if digits < 6 else complex)
    points = scattered(len(modes), 150, np.finfo(dtype).dtype)
    assert_both_types(modes, points, dtype, 10**-digits, batch, isign=isign, modeord=modeord)


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize(("dtype", "eps"), [(np.complex64, 1e-6), (complex, 1e-13)])
@pytest.mark.parametrize("modes", [(10000,), (40, 50), (16, 20, 18)])
def test_meets_the_least_eps_of_each_precision(modes, dtype, eps, x64):
    assert_both_types(modes, scattered(len(modes), 200, np.finfo(dtype).dtype), dtype, eps)


@pytest.mark.parametrize("eps", [1e-2, 1e-4, 1e-7, 1e-12])
def test_meets_eps_on_the_highest_mode_alone(eps, x64):
    f, points = np.zeros((32, 32), complex), scattered(2, 500, float)
    f[0, 0] = 1
    assert_close(jfft.nufft2(f, *points, eps=eps), references.nufft2(f, *points), eps)


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ten_thousand_modes_in_single_precision_under_jit(dtype):
    """Doubles from NumPy keep their digits too, with x64 off."""
    c, (x,) = noise(300, np.complex64), scattered(1, 300, dtype)
    result = jax.jit(lambda c: jfft.nufft1(10000, c, x))(c)
    assert_close(result, references.nufft1((10000,), c, x), 1e-5)


def test_warns_of_an_eps_that_the_precision_cannot_reach():
    f, points = noise(16, np.complex64), scattered(1, 50)
    with pytest.warns(UserWarning, match="float32 cannot reach eps=1e-09.*jax_enable_x64"):
        assert_close(jfft.nufft2(f, *points, eps=1e-9), references.nufft2(f, *points), 1e-6)


@pytest.mark.optimised
def test_points_wrap_and_may_lie_on_cells_and_edges():
    edges = [0, np.pi, -np.pi, 2 * np.pi, -1e-30, np.pi / 16, np.nextafter(np.float32(np.pi), 0)]
    x = np.float32([*edges, *(1e4 * scattered(1, 20)[0])])
    assert_both_types((16,), x[None], np.complex64, 1e-5)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_point_that_is_not_finite_gives_nan(bad):
    x, y = scattered(2, 9)
    f = noise((6, 5), np.complex64)
    expected = references.nufft2(f, x, y)
    x[4] = bad
    assert np.isnan(jfft.nufft1((6, 5), np.ones(9), x, y)).all()
    values = np.asarray(jfft.nufft2(f, x, y))
    assert np.isnan(values[4])
    assert_close(np.delete(values, 4), np.delete(expected, 4), 1e-5)


def test_a_huge_point_is_still_some_point():
    x = np.float32([1e12, -1e20, 1e30])
    assert_close(abs(jfft.nufft2(np.float32([0, 0, 0, 1]), x)), np.ones(3), 1e-5)


def test_no_points_give_zeros():
    none = np.zeros(0)
    np.testing.assert_array_equal(jfft.nufft1(3, np.zeros((2, 0)), none, none), np.zeros((2, 3, 3)))
    assert jfft.nufft2(np.ones((2, 3)), none).shape == (2, 0)


def test_the_two_types_are_adjoint(x64):
    c, f, points = noise(30, complex), noise((5, 8), complex), scattered(2, 30, float)
    left = np.vdot(f, jfft.nufft1((5, 8), c, *points, eps=1e-2))
    assert left == pytest.approx(np.vdot(jfft.nufft2(f, *points, eps=1e-2), c), rel=1e-13)


def test_the_gradient_in_the_points_is_as_accurate_as_the_values():
    f, w, points = noise((30, 20), np.complex64), noise(99, np.complex64), scattered(2, 99)
    gradient = jax.grad(lambda p: (w * jfft.nufft2(f, *p)).real.sum())(points)
    k = np.meshgrid(np.arange(-15, 15), np.arange(-10, 10), indexing="ij")
    expected = [(w * references.nufft2(-1j * each * f, *points)).real for each in k]
    assert_close(gradient, np.stack(expected), 1e-5)
    transposed = jax.grad(lambda p: (f * jfft.nufft1(f.shape, w, *p, isign=-1)).real.sum())(points)
    assert_close(transposed, np.stack(expected), 1e-5)


def test_the_gradient_of_modes_that_sets_of_points_share():
    f, w, points = noise(6, np.complex64), noise((3, 9), np.complex64), scattered(3, 9)

    def loss(f):
        return (w * jax.vmap(jfft.nufft2, (None, 0))(f, points)).real.sum()

    expected = references.nufft1([6], w.ravel(), points.ravel(), isign=-1)
    assert_close(jax.jit(jax.grad(loss))(f), expected, 1e-5)


def test_real_values_get_a_real_gradient():
    c, points = noise(9), scattered(1, 9)
    f, pullback = jax.vjp(lambda c: jfft.nufft1(4, c, *points), c)
    assert pullback(f)[0].dtype == np.float32
    assert inner(pullback(f)[0], c) == pytest.approx(inner(f, f), rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["explicit", "automatic", "shard_map"])
def test_sharded_points_give_the_gradient_of_one_device(how):
    f, points = noise((2, 6, 5), np.complex64), scattered(2, 24)

    def loss(f, x, y, total=lambda part: part):
        back = total(jfft.nufft1((3, 4), jfft.nufft2(f, x, y), x, y))
        return jfft.magnitude(back, 2).sum()

    expected = jax.jit(jax.grad(loss, (0, 1)))(f, *points)
    mesh = cpu_mesh(AxisType.Explicit if how == "explicit" else AxisType.Auto, a=4)
    if how == "shard_map":
        summed = functools.partial(loss, total=lambda part: jax.lax.psum(part, "a"))
        loss = jax.shard_map(summed, mesh=mesh, in_specs=(P(), P("a"), P("a")), out_specs=P())
    args = sharded(f, mesh, P()), *(sharded(x, mesh, P("a")) for x in points)
    gradient = jax.grad(loss, (0, 1))
    assert_close(jax.jit(gradient)(*args), expected, 1e-5)
    if how != "automatic":
        assert set(collectives(gradient, *args)) == {"all-reduce"}


def test_a_sharded_batch_of_sharded_points_stays_so():
    f, (x,), mesh = noise((2, 16), np.complex64), scattered(1, 40), cpu_mesh(a=2, b=2)
    gradient = jax.grad(
        lambda f, x: jfft.magnitude(jfft.nufft1(5, jfft.nufft2(f, x), x), 2).sum(), (0, 1)
    )
    args = sharded(f, mesh, P("a")), sharded(x, mesh, P("b"))
    assert_close(jax.jit(gradient)(*args), jax.jit(gradient)(f, x), 1e-5)
    assert set(collectives(gradient, *args)) == {"all-reduce"}
    none = sharded(x[:0], mesh, P("b"))
    assert not jfft.nufft1(4, jfft.nufft2(args[0], none), none).any()


def test_many_points_in_each_cell_add_up_accurately():
    c, (x,) = np.ones(200_000, np.complex64), scattered(1, 200_000)
    function = jax.jit(lambda c, x: jfft.nufft1(8, c, x, eps=1e-6))
    portable = jax.export.export(function)(c, x).call
    assert_close([function(c, x), portable(c, x)], [references.nufft1([8], c, x)] * 2, 1e-6)


def test_the_portable_lowering_works_in_chunks():
    count, volume = 10**6, 7**3
    specs = [jax.ShapeDtypeStruct((count,), dtype) for dtype in ("complex64", *["float32"] * 3)]

    def there_and_back(c, *points):
        return jfft.nufft2(jfft.nufft1(16, c, *points), *points)

    exported = jax.export.export(jax.jit(there_and_back))(*specs)
    assert memory_of(exported.call, *specs).temp_size_in_bytes < 8 * count * volume / 20
    assert lowered(there_and_back, *specs).count("stablehlo.fft") == 2


def test_chunks_of_the_portable_lowering_add_up():
    c, points = noise((40, 700), np.complex64), scattered(3, 700)

    def both(c):
        f = jfft.nufft1(4, c, *points)
        return f, jfft.nufft2(f, *points)

    f, back = jax.export.export(jax.jit(both))(c).call(c)
    assert_close(f, references.nufft1((4, 4, 4), c, *points), 1e-5)
    assert_close(back, references.nufft2(np.asarray(f), *points), 1e-5)


@pytest.mark.optimised
@pytest.mark.parametrize(
    ("modes", "upsampfac", "dtype", "eps"),
    [
        ((200,), 1.25, np.complex64, 1e-4),
        ((40, 32), 1.25, np.complex64, 1e-3),
        ((16, 16, 20), 1.25, np.complex64, 1e-2),
        ((16, 16, 20), 1.5, np.complex64, 1e-3),
        ((40, 32), 1.25, complex, 1e-7),
    ],
)
def test_a_coarser_grid_meets_eps_on_the_highest_mode_too(modes, upsampfac, dtype, eps, x64):
    points, options = (
        scattered(len(modes), 300, np.finfo(dtype).dtype),
        {"eps": eps, "upsampfac": upsampfac},
    )
    c, f = noise(300, dtype), noise((2, *modes), dtype)
    f[1] = np.arange(f[1].size).reshape(modes) == 0
    assert_close(
        jfft.nufft1(modes, c, *points, **options), references.nufft1(modes, c, *points), eps
    )
    assert_close(list(jfft.nufft2(f, *points, **options)), list(references.nufft2(f, *points)), eps)


def test_a_coarser_grid_warns_of_an_eps_that_it_misses():
    f, points = noise((16, 16), np.complex64), scattered(2, 50)
    with pytest.warns(UserWarning, match=r"upsampfac=1.25.*up to \d.\de-04, above eps=1e-05"):
        assert_close(jfft.nufft2(f, *points, upsampfac=1.25), references.nufft2(f, *points), 1e-3)


def coils(function):
    """Return the GiB of temporaries of a function of 8 x 256^3 modes and a million points."""
    f = jax.ShapeDtypeStruct((8, 256, 256, 256), np.complex64)
    points = [jax.ShapeDtypeStruct((10**6,), np.float32)] * 3
    return memory_of(function, f, *points).temp_size_in_bytes / 2**30


@pytest.mark.slow
@pytest.mark.optimised
def test_eight_coils_share_one_grid(path):
    def gradient(f, *points):
        return jax.grad(lambda f: jfft.magnitude(jfft.nufft2(f, *points), 2).sum())(f)

    assert coils(jfft.nufft2) < 3
    assert coils(gradient) < 3.2  # Without the kernels, spreading holds three grids.
    assert coils(functools.partial(jfft.nufft2, eps=1e-2, upsampfac=1.25)) < 1
    assert coils(jax.vmap(jfft.nufft2, (0, None, None, None))) < 3


@pytest.mark.parametrize("batch", [(2, 3), (5,)])
def test_groups_of_a_batch_give_the_same_values(batch, monkeypatch):
    monkeypatch.setattr(groups, "_BYTES_PER_GROUP", 2 * 8 * 18 * 20)
    assert_both_types((9, 10), scattered(2, 41), np.complex64, 1e-5, batch)
    assert "while" in lowered(
        jfft.nufft2, noise((*batch, 9, 10)), *scattered(2, 41), platform="cpu"
    )


X = np.zeros(5)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: jfft.nufft1(4, X), ValueError, "one to three arrays"),
        (lambda: jfft.nufft1(4, X, X, X, X, X), ValueError, "one to three arrays"),
        (lambda: jfft.nufft1(4, X, X, X[:4]), ValueError, r"shapes \[\(5,\), \(4,\)\]"),
        (lambda: jfft.nufft2(X, np.zeros((2, 5))), ValueError, "separate arguments"),
        (lambda: jfft.nufft1((4, 4), X, X), ValueError, r"n_modes is \(4, 4\)"),
        (lambda: jfft.nufft1(0, X, X), ValueError, "n_modes is 0"),
        (lambda: jfft.nufft1(4, X[:3], X), ValueError, "there are 5 points"),
        (lambda: jfft.nufft2(X, X, X), ValueError, r"f has shape \(5,\)"),
        (lambda: jfft.nufft2(X, X + 0j), TypeError, "points has dtype complex64"),
        (lambda: jfft.nufft2(X, X, eps=0), ValueError, "eps is 0"),
        (lambda: jfft.nufft2(X, X, upsampfac=1), ValueError, "from 1.25 to 2"),
        (lambda: jfft.nufft2(X, X, modeord=2), ValueError, "modeord is 2"),
        (lambda: jax.jit(lambda e: jfft.nufft2(X, X, eps=e))(0.1), TypeError, "eps is traced"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=rf"jfft\.nufft\d: .*{message}"):
        call()
