import itertools

import jax
import numpy as np
import pytest
import scipy.fft
from hypothesis import given, settings
from hypothesis import strategies as st

import jfft
from tests.helpers import (
    address,
    assert_close,
    fft_types,
    inner,
    lowered,
    memory_of,
    noise,
    owned,
    widened,
)

KINDS = list(itertools.product(["dct", "dst"], [1, 2, 3, 4]))
every_kind = pytest.mark.parametrize(("name", "type"), KINDS)
norms = st.sampled_from([None, "backward", "ortho", "forward"])


@settings(max_examples=80)
@given(
    st.data(),
    st.sampled_from(["dct", "idct", "dst", "idst"]),
    st.integers(1, 4),
    st.lists(st.integers(2, 9), min_size=1, max_size=3),
    norms,
    st.sampled_from([None, True, False]),
    st.sampled_from([np.float32, np.float64, np.complex64]),
)
def test_matches_scipy(x64, data, name, type, shape, norm, orthogonalize, dtype):
    x = noise(shape, dtype)
    axes = data.draw(st.permutations(range(-len(shape), 0)))[
        : data.draw(st.integers(1, len(shape)))
    ]
    s = data.draw(st.none() | st.tuples(*[st.integers(2, 12)] * len(axes)))
    options = {"norm": norm, "orthogonalize": orthogonalize}
    for function, args in [(name + "n", (s, axes)), (name, (s and s[0], axes[0]))]:
        reference = getattr(scipy.fft, function)
        # SciPy drops `orthogonalize` for complex input, so the parts go in one by one.
        real, imag = (reference(widened(part), type, *args, **options) for part in (x.real, x.imag))
        assert_close(getattr(jfft, function)(x, type, *args, **options), real + 1j * imag)


@every_kind
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_every_kind_of_length(name, type, precision, x64):
    lengths = [*range(2 if (name, type) == ("dct", 1) else 1, 20), 97, 100, 1024, 70001]
    xs = [noise((17 if n < 2000 else 1, n), precision) for n in lengths]
    results = jax.jit(lambda xs: [getattr(jfft, name)(x, type) for x in xs])(xs)
    for x, result in zip(xs, results, strict=True):
        assert_close(result, getattr(scipy.fft, name)(widened(x), type))


@every_kind
@pytest.mark.parametrize("norm", [None, "ortho"])
def test_transpose_is_the_adjoint(name, type, norm, x64):
    x, y = noise((3, 7), float), noise((3, 7), float, seed=1)
    value, pullback = jax.vjp(lambda x: getattr(jfft, name)(x, type, norm=norm), x)
    assert inner(pullback(y), x) == pytest.approx(inner(y, value), rel=1e-12)
    assert jax.tree.leaves(pullback) == []


@every_kind
@pytest.mark.parametrize("n", [12, 15])
def test_cuda_runs_one_fft_with_no_index_table(name, type, n):
    program = lowered(lambda x: getattr(jfft, name)(x, type), noise((4, n)))
    assert len(fft_types(program)) == 1
    assert fft_types(program) != ["FFT"] or (type, n) == (4, 12)
    assert "gather" not in program
    assert "transpose" not in program


def test_works_in_place(kernels):
    def transform(x):
        return jfft.dctn(x, norm="ortho", out=x)

    original = noise((200, 300))
    assert memory_of(transform, original, donate=0).temp_size_in_bytes == 0
    x = owned(original)
    before = address(x)
    y = transform(x)
    assert address(y) == before
    assert_close(y, scipy.fft.dctn(widened(original), norm="ortho"))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: jfft.dct(np.ones(4), 5), ValueError, "type is 5"),
        (lambda: jfft.idct(np.ones(1), 1), ValueError, "type 1 needs at least 2"),
        (lambda: jfft.dst(np.ones(0)), ValueError, "length 0"),
        (lambda: jfft.dstn(np.ones(4), norm="unit"), ValueError, "norm is 'unit'"),
        (lambda: jax.jit(jfft.dct)(np.ones(4), 2), TypeError, "type is traced"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.i?d[cs]tn?: .*{message}"):
        call()
