"""Every route through the DFT kernel. These run for each instruction set, and under sanitizers."""

import concurrent.futures

import jax
import numpy as np
import pytest
import scipy.fft
from hypothesis import given, settings
from hypothesis import strategies as st

import jfft
from tests.helpers import (
    FAMILIES,
    address,
    assert_close,
    input_dtype,
    lowered,
    noise,
    owned,
    run_python,
    widened,
)

pytestmark = pytest.mark.usefixtures("kernels", "x64")

ROUTES = {
    "rows across lanes": ((67, 48), (1,)),
    "rows of odd length": ((35, 45), (1,)),
    "rows on several threads": ((1030, 128), (1,)),
    "rows by Rader": ((33, 34 * 23), (1,)),
    "one short line": ((360,), (0,)),
    "lines one by one": ((3, 9000), (1,)),
    "one line on several threads": ((3 * 2**16,), (0,)),
    "one odd line": ((3**9,), (0,)),
    "a chirp": ((2, 2 * 4099), (1,)),
    "a chirp on several threads": ((65539,), (0,)),
    "columns": ((3, 40, 21), (1,)),
    "columns in wide panels": ((250, 1100), (0,)),
    "few columns": ((50, 30, 2), (1,)),
    "long columns": ((70000, 3), (0,)),
    "many small planes": ((300, 12, 10), (1, 2)),
    "one large plane": ((520, 600), (0, 1)),
    "a volume": ((40, 50, 66), (0, 1, 2)),
    "the real axis first": ((18, 5, 20), (2, 0)),
    "axes of length one": ((1, 4, 1, 2), (0, 2, 3)),
}


def check(family, shape, axes, precision):
    s = [shape[axis] for axis in axes]
    points = list(shape)
    if family in ("irfft", "hfft"):
        points[axes[-1]] = s[-1] // 2 + 1
    x = noise(points, input_dtype(family, precision))
    expected = getattr(scipy.fft, f"{family}n")(widened(x), s, axes, "ortho")
    assert_close(getattr(jfft, f"{family}n")(x, s, axes, "ortho"), expected)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("route", ROUTES)
def test_route(route, precision):
    for family in FAMILIES:
        check(family, *ROUTES[route], precision)


@settings(max_examples=150)
@given(
    st.data(),
    st.sampled_from(FAMILIES),
    st.lists(st.integers(2, 70), min_size=1, max_size=3),
    st.sampled_from([np.float32, np.float64]),
)
def test_any_shape_and_axes(data, family, shape, precision):
    axes = data.draw(st.permutations(range(len(shape))))
    check(family, shape, axes[: data.draw(st.integers(1, len(shape)))], precision)


# Long lines are split around a square, which can be transposed where it lies.
LONG_LINES = {f"a line of {n}": ((n,), (0,)) for n in (2**20, 2**21, 3 * 2**19, 3**12, 1021020)}


@pytest.mark.parametrize("route", ROUTES | LONG_LINES)
def test_works_in_place(route):
    shape, axes = (ROUTES | LONG_LINES)[route]
    original = noise(shape, np.complex64)
    x = owned(original)
    before = address(x)
    y = jfft.fftn(x, axes=axes, out=x)
    assert address(y) == before
    assert_close(y, scipy.fft.fftn(original.astype(complex), axes=axes))
    assert_close(jfft.ifftn(y, axes=axes, out=y), original)


def test_the_kernel_takes_any_axes_with_no_transpose():
    program = lowered(lambda x: jfft.rfftn(x, axes=(2, 0)), noise((32, 5, 48)), platform="cpu")
    assert "@jfft_dft_v1" in program
    assert "transpose" not in program


def test_eight_threads_neither_hang_nor_mix_results():
    shapes = [(96, 1024), (2**17,), (1009, 40), (300, 400)]

    def work(seed):
        with jax.default_device(jax.devices("cpu")[seed % 4]):
            for step in range(12):
                x = noise(shapes[(seed + step) % len(shapes)], np.complex64, (seed, step))
                assert_close(jfft.fftn(x), np.fft.fftn(x.astype(complex)))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        for future in [pool.submit(work, seed) for seed in range(8)]:
            future.result()


def test_kernels_that_fill_the_thread_pool_do_not_wait_for_each_other():
    xs = [noise((128, 512), np.complex64, seed) for seed in range(16)]
    results = jax.jit(lambda xs: [jfft.fft2(x) for x in xs])(xs)
    assert_close(results, [np.fft.fft2(x.astype(complex)) for x in xs])


def test_runs_with_no_thread_pool():
    run_python(
        """
        import jax, jfft, numpy as np
        x = np.ones((3, 256, 1024), np.float32)
        assert jfft.rfft(x)[2, 255, 0] == 1024
        assert jax.lax.map(jfft.rfft, x)[2, 255, 0] == 1024
        """,
        XLA_FLAGS="--xla_cpu_multi_thread_eigen=false",
        NPROC="1",
    )
