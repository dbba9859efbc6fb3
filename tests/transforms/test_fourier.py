"""The 18 transforms: SciPy's semantics, dtypes and errors."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.fft
from hypothesis import given
from hypothesis import strategies as st

import jfft
from tests.helpers import FAMILIES, assert_close, gives_real, input_dtype, noise, takes_real

NORMS = st.sampled_from([None, "backward", "ortho", "forward"])
PRECISIONS = st.sampled_from([np.float32, np.float64])


def shapes(min_rank, max_rank):
    return st.lists(st.integers(1, 7), min_size=min_rank, max_size=max_rank).map(tuple)


def assert_as_scipy(name, x, **options):
    try:
        # From one bin, SciPy's irfft refuses the default length of zero, and its irfftn takes one.
        if gives_real(name) and name[-1] in "2n" and "s" not in options:
            scipy.fft.irfft(x, axis=options.get("axes", [-1])[-1])
        expected = getattr(scipy.fft, name)(x.astype(np.promote_types(x.dtype, float)), **options)
    except ValueError:
        with pytest.raises(ValueError, match=f"^jfft.{name}: "):
            getattr(jfft, name)(x, **options)
        return
    result = getattr(jfft, name)(x, **options)
    assert result.dtype == getattr(scipy.fft, name)(x, **options).dtype
    # A few points of a cropped input can cancel, so the error is relative to the data instead.
    scale = max(np.abs(expected).max(), 1)
    np.testing.assert_allclose(result, expected, rtol=0, atol=8 * np.finfo(x.dtype).eps * scale)


@pytest.mark.parametrize("name", FAMILIES)
@given(st.data(), shapes(1, 3), st.none() | st.integers(1, 40), NORMS, PRECISIONS)
def test_one_axis_matches_scipy(x64, name, data, shape, n, norm, precision):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    dtype = data.draw(st.sampled_from([precision, input_dtype(name, precision)]))
    assert_as_scipy(name, noise(shape, dtype), n=n, axis=axis, norm=norm)


@pytest.mark.parametrize("family", FAMILIES)
@given(st.data(), shapes(1, 5), NORMS, PRECISIONS, st.sampled_from("2n"))
def test_several_axes_match_scipy(x64, family, data, shape, norm, precision, suffix):
    rank = len(shape)
    count = data.draw(st.integers(1, rank))
    options = {"norm": norm}
    if data.draw(st.booleans()):
        axes = data.draw(st.permutations(range(rank)))[:count]
        options["axes"] = [axis - rank * data.draw(st.booleans()) for axis in axes]
    if data.draw(st.booleans()):
        options["s"] = [data.draw(st.integers(1, 9) | st.just(-1)) for _ in range(count)]
    assert_as_scipy(family + suffix, noise(shape, input_dtype(family, precision)), **options)


def test_minus_one_keeps_an_axis():
    assert_as_scipy("fftn", noise((3, 6), np.complex64), s=(-1, 4), axes=(0, 1))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shape", [(3, 4, 2, 5), (2, 3, 2, 2, 3, 2, 4)])
def test_more_axes_than_xla_takes(family, shape):
    assert_as_scipy(f"{family}n", noise(shape, input_dtype(family, np.float32)))


def test_s_and_axes_may_be_scalars_or_arrays():
    x = noise((3, 6), np.complex64)
    expected = scipy.fft.fft(x.astype(complex), 4, axis=0)
    for s, axes in [(4, 0), (np.int64(4), np.array(0)), (np.array([4]), jnp.array([0]))]:
        assert_close(jfft.fftn(x, s, axes), expected)


def test_no_axes_is_the_identity():
    x = noise((3, 2), np.complex64)
    np.testing.assert_array_equal(jfft.fftn(x, axes=()), x)


@pytest.mark.parametrize("dtype", [jnp.float16, jnp.bfloat16, jnp.float8_e4m3fn])
def test_narrow_floats_compute_in_single_precision(dtype, x64):
    x = jnp.asarray(noise(24)).astype(dtype)
    for name in FAMILIES:
        result = getattr(jfft, name)(x)
        assert result.dtype == (np.float32 if gives_real(name) else np.complex64)
        assert_close(result, getattr(scipy.fft, name)(np.asarray(x).astype(float)))


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, np.int32, np.int64])
@pytest.mark.parametrize("has_x64", [False, True])
def test_integers_take_the_default_float(dtype, has_x64):
    x = np.array([1, 0, 1, 1, 0], dtype)
    with jax.enable_x64(has_x64):
        for array in (x, jnp.asarray(x)):
            result = jfft.rfft(array)
            assert result.dtype == (np.complex128 if has_x64 else np.complex64)
            assert_close(result, np.fft.rfft(x.astype(float)))


def test_large_integers_do_not_wrap():
    assert_close(jfft.fft([2**40, 1]), np.fft.fft([2.0**40, 1]))
    assert_close(jfft.fft(np.array([2**63, 1], np.uint64)), np.fft.fft([2.0**63, 1]))


def test_a_list_may_hold_tracers():
    result = jax.jit(lambda a: jfft.fft([a, 2 * a, 0.0]))(1.0)
    assert_close(result, np.fft.fft([1, 2, 0]))


def test_inverse_real_transform_ignores_an_imaginary_mean():
    half = np.zeros(4097, np.complex64)
    half[0] = 1 + 100j
    np.testing.assert_allclose(jfft.irfft(half, norm="forward"), 1, rtol=1e-6)


def test_irfft2_of_arbitrary_data_leaves_its_input_intact():
    original = noise((32, 17), np.complex64)
    half = jnp.array(original)
    for _ in range(2):
        assert_close(jfft.irfft2(half), np.fft.irfft2(original.astype(complex)))
    np.testing.assert_array_equal(half, original)


def test_an_empty_axis_can_be_padded():
    np.testing.assert_array_equal(jfft.fft(np.zeros((2, 0)), n=3), np.zeros((2, 3)))


@pytest.mark.parametrize("name", FAMILIES)
def test_a_nan_stays_in_its_row_of_a_large_batch(name):
    x = noise((37, 60), input_dtype(name, np.float32))
    expected = getattr(scipy.fft, name)(x.astype(float if takes_real(name) else complex))
    x[5, 3], x[36, 7] = np.nan, np.inf
    for result in (getattr(jfft, name)(x), getattr(jfft, name)(x.T.copy(), axis=0).T):
        assert np.isnan(result[5]).all()
        assert_close(np.delete(result, [5, 36], 0), np.delete(expected, [5, 36], 0))


ONES = np.ones((4, 6), np.float32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: jfft.fft(np.zeros(0)), ValueError, r"jfft.fft: .* length 0 on axis 0"),
        (lambda: jfft.rfft(np.zeros(0)), ValueError, r"jfft.rfft: .* length 0 on axis 0"),
        (lambda: jfft.irfft(np.zeros(0)), ValueError, r"jfft.irfft: .* length 0"),
        (lambda: jfft.irfft(np.ones(1)), ValueError, r"jfft.irfft: .* length .* is 0.* with n"),
        (lambda: jfft.hfft2(np.ones((3, 1))), ValueError, r"jfft.hfft2: .* is 0.* with s"),
        (lambda: jfft.fft(ONES, n=0), ValueError, r"n is 0"),
        (lambda: jfft.fft(ONES, n=-1), ValueError, r"n is -1"),
        (lambda: jfft.fft(ONES, n=4.0), TypeError, r"n is 4.0. Pass an integer"),
        (lambda: jfft.fft(ONES, axis=2), np.exceptions.AxisError, r"axis 2 .* from -2 to 1"),
        (lambda: jfft.fft(ONES, axis=0.5), TypeError, r"axis is 0.5"),
        (lambda: jfft.fft(1.0), np.exceptions.AxisError, r"not a scalar"),
        (lambda: jfft.fft2(np.ones(4)), np.exceptions.AxisError, r"axis -2 .* at least 2 axes"),
        (lambda: jfft.fft(ONES, norm="unitary"), ValueError, r"norm is 'unitary'"),
        (lambda: jfft.fft(ONES, norm=["ortho"]), ValueError, r"norm is \['ortho'\]"),
        (lambda: jfft.fftn(ONES, axes=(0, -2)), ValueError, r"repeats an axis"),
        (lambda: jfft.fftn(ONES, s=(0, 2)), ValueError, r"s is \(0, 2\)"),
        (lambda: jfft.fftn(ONES, s=(2, 2, 2)), ValueError, r"at most 2 lengths"),
        (lambda: jfft.fftn(ONES, s=(2,), axes=(0, 1)), ValueError, r"one length for each axis"),
        (lambda: jfft.fftn(ONES, s=(2, None)), TypeError, r"an entry of s is None"),
        (lambda: jfft.rfftn(ONES, axes=()), ValueError, r"no axis to transform"),
        (lambda: jfft.rfft(ONES + 0j), TypeError, r"takes real input"),
        (lambda: jfft.ihfft2(ONES + 0j), TypeError, r"takes real input"),
        (lambda: jfft.fft(["a", "b"]), TypeError, r"x has dtype <U1"),
        (lambda: jfft.fft(None), TypeError, r"x is None"),
        (lambda: jfft.fft([[1, 2], [3]]), ValueError, r"x is not a rectangular array"),
        (lambda: jfft.fft(jax.random.split(jax.random.key(0))), TypeError, r"x has dtype key"),
        (lambda: jax.jit(jfft.fft)(ONES, 4), TypeError, r"n is traced.* static"),
        (lambda: jax.jit(jfft.fft)(ONES, axis=0), TypeError, r"axis is traced.* static"),
        (lambda: jax.jit(jfft.fftn)(ONES, (4, 4)), TypeError, r"of s is traced.* static"),
        (lambda: jax.jit(jfft.fftn)(ONES, jnp.array([4, 4])), TypeError, r"s is traced.* static"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_symbolic_length_is_refused():
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    with pytest.raises(TypeError, match="Only batch axes may be symbolic"):
        jax.export.export(jax.jit(jfft.fft))(spec)


def test_a_python_integer_beyond_int32_does_not_wrap():
    assert jfft.fft([2**40, 0])[1].real == jfft.magnitude(-(2**40)) == 2.0**40


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize("n", [None, 6])
def test_no_axis_means_what_it_does_in_jax(name, n):
    x = noise((3, 4), input_dtype(name, np.float32))
    assert_close(getattr(jfft, name)(x, n, None), getattr(jnp.fft, name)(x, n, None))
