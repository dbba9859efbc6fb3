"""The DFT primitive: its definition, its rules, and the programs that it lowers to."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.experimental.jet import jet
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import jfft
from jfft._kernels import loader
from jfft._primitives.define import Target
from jfft._primitives.fourier import dft as primitive
from jfft._primitives.fourier.dft import Dft, Kind
from tests.helpers import (
    FAMILIES,
    assert_close,
    collectives,
    cpu_mesh,
    fft_types,
    inner,
    input_dtype,
    lowered,
    noise,
)

ACCELERATOR = Target("gpu", is_partitioned=False)


@st.composite
def problems(draw):
    shape = draw(st.lists(st.integers(1, 6), min_size=1, max_size=5))
    axes = tuple(draw(st.permutations(range(len(shape))))[: draw(st.integers(1, len(shape)))])
    kind, n = draw(st.sampled_from(Kind)), shape[axes[-1]]
    weight = 1 if kind is Kind.COMPLEX else draw(st.sampled_from([1, 2]))
    dft = Dft(
        kind, axes, n, draw(st.sampled_from([-1, 1])), draw(st.sampled_from([1, 0.3])), weight
    )
    if kind is Kind.HALF_TO_REAL:
        shape[axes[-1]] = n // 2 + 1
    return dft, noise(shape, float if kind is Kind.REAL_TO_HALF else complex)


def direct_sum(dft, x):
    for axis in dft.axes:
        n = dft.n if axis == dft.axes[-1] else x.shape[axis]
        matrix = np.exp(dft.sign * 2j * np.pi * (np.outer(range(n), range(n)) % n) / n)
        if axis == dft.axes[-1] and dft.kind is not Kind.COMPLEX:
            bins = np.arange(n // 2 + 1)
            matrix = matrix[bins] * np.where(2 * bins % n == 0, 1, dft.interior_weight)[:, None]
            matrix = matrix.T if dft.kind is Kind.HALF_TO_REAL else matrix
        x = np.moveaxis(np.tensordot(matrix, x, (1, axis)), 0, axis)
    return dft.scale * (x.real if dft.kind is Kind.HALF_TO_REAL else x)


@given(problems())
def test_each_lowering_computes_the_definition(x64, problem):
    dft, x = problem
    expected = direct_sum(dft, x)
    for_accelerators = jax.jit(lambda x: primitive._portable(ACCELERATOR, x, dft=dft))
    for result in (dft(jnp.asarray(x)), for_accelerators(x)):
        np.testing.assert_allclose(result, expected, atol=1e-12)


@given(problems())
def test_transpose_is_the_adjoint(x64, problem):
    dft, x = problem
    y = direct_sum(dft, x)
    cotangent = noise(y.shape, y.dtype, seed=1)
    (pulled,) = jax.linear_transpose(dft, x)(cotangent)
    assert inner(pulled, x) == pytest.approx(inner(cotangent, y), abs=1e-10)


@pytest.mark.parametrize("shape", [(1,), (6,), (7,), (4, 6), (3, 5), (2, 3, 4)])
def test_accelerators_are_handed_only_hermitian_spectra(shape, monkeypatch):
    def strict_fft(half, fft_type, lengths):
        signal = np.fft.irfftn(half, lengths, range(len(lengths)))
        np.testing.assert_allclose(half, np.fft.rfftn(signal), atol=1e-5)
        return jnp.asarray(signal)

    monkeypatch.setattr(primitive.lax, "fft", strict_fft)
    half = noise((*shape[:-1], shape[-1] // 2 + 1), np.complex64)
    dft = Dft(Kind.HALF_TO_REAL, tuple(range(len(shape))), shape[-1], +1, 1 / np.prod(shape), 2)
    assert_close(
        primitive._portable(ACCELERATOR, jnp.asarray(half), dft=dft), direct_sum(dft, half)
    )


@pytest.mark.parametrize("n", [6, 7])
def test_both_modes_agree_through_a_spectrum_that_is_not_hermitian(n):
    def filtered(x):
        return jfft.irfft(jfft.rfft(x) * (1 + 2j), n)

    expected = np.fft.irfft(np.fft.rfft(np.eye(n), axis=0) * (1 + 2j), n, axis=0)
    for mode in (jax.jacfwd, jax.jacrev):
        assert_close(mode(filtered)(noise(n)), expected)


@pytest.mark.parametrize("name", FAMILIES)
def test_gradients_follow_the_convention_of_jax(name):
    x = noise((3, 8), input_dtype(name, np.float32))
    y, pullback = jax.vjp(getattr(jfft, name), x)
    cotangent = noise(y.shape, y.dtype, seed=1)
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        expected = jax.vjp(getattr(jnp.fft, name), x)[1](cotangent)
    assert_close(pullback(cotangent), expected)


def test_real_input_to_a_complex_transform_gets_a_real_gradient():
    assert jax.grad(lambda x: jfft.fft(x)[1].imag)(noise(4)).dtype == np.float32


@pytest.mark.parametrize("suffix", ["", "2"])
@pytest.mark.parametrize(
    ("family", "forward", "backward"),
    [
        ("fft", "FFT", "FFT"),
        ("ifft", "IFFT", "IFFT"),
        ("rfft", "RFFT", "IRFFT"),
        ("irfft", "IRFFT", "RFFT"),
        ("hfft", "IRFFT", "RFFT"),
        ("ihfft", "RFFT", "IRFFT"),
    ],
)
def test_cuda_runs_one_fft_each_way_and_saves_nothing(family, suffix, forward, backward):
    function = getattr(jfft, family + suffix)
    x = noise((3, 8, 10), input_dtype(family, np.float32))
    y, pullback = jax.vjp(function, x)
    assert jax.tree.leaves(pullback) == []
    for program, expected in [(lowered(function, x), forward), (lowered(pullback, y), backward)]:
        # JAX 0.10 itself runs the outer axes of an inverse real transform apart.
        is_split = suffix and expected == "IRFFT" and jax.__version_info__ < (0, 12)
        assert fft_types(program) == [expected] or (
            is_split and fft_types(program) == ["IFFT", expected]
        )
        assert is_split or "transpose" not in program
        assert "gather" not in program


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "fftn", "ifft2", "rfft2"])
def test_a_plain_transform_on_cuda_is_the_fft_alone(name):
    program = lowered(getattr(jfft, name), noise((4, 6, 8), input_dtype(name, np.float32)))
    assert program.count("stablehlo.") == program.count("stablehlo.fft") == 1


def test_vmap_moves_no_data():
    jaxpr = jax.make_jaxpr(jax.vmap(jfft.rfft2, 1, 1))(noise((4, 3, 6)))
    assert [equation.primitive for equation in jaxpr.eqns] == [primitive.dft_p]


def test_a_filter_between_two_kernels_is_one_pass(kernels):
    """With nothing fused into or copied around the kernels, one jit is no slower than three."""
    x = noise((64, 64), np.complex64)
    compiled = jax.jit(lambda x, k: jfft.ifft2(jfft.fft2(x) * k)).lower(x, x).compile().as_text()
    entry = compiled[compiled.index("ENTRY") :]
    assert entry.count(" custom-call(") == 2
    assert entry.count(" fusion(") + entry.count(" multiply(") == 1
    assert " copy(" not in entry
    assert " transpose(" not in compiled


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
def test_a_sharded_transform_axis_gives_the_right_bins(axis_type):
    x = noise((4, 8))
    sharded = jax.device_put(x, NamedSharding(cpu_mesh(axis_type, bins=2), P(None, "bins")))
    assert_close(jfft.rfft(sharded), np.fft.rfft(x.astype(float)))
    gradient = jax.grad(lambda x: jfft.magnitude(jfft.rfft(x), 2).sum())
    assert_close(jax.jit(gradient)(sharded), gradient(x))


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
def test_batch_axes_on_both_sides_stay_local(axis_type):
    x = noise((4, 6, 2))
    sharding = NamedSharding(cpu_mesh(axis_type, a=2, b=2), P("a", None, "b"))
    sharded = jax.device_put(x, sharding)
    for function in (lambda x: jfft.rfft(x, axis=1), jax.vmap(jfft.rfft, 2, 2)):
        result = function(sharded)
        assert_close(result, np.fft.rfft(x.astype(float), axis=1))
        if axis_type is AxisType.Explicit or loader.load().library:
            assert collectives(function, sharded) == []
            assert result.sharding.is_equivalent_to(sharding, 3)


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
def test_inside_a_partly_manual_mesh(axis_type):
    x = noise((4, 2, 6))
    mesh = cpu_mesh(axis_type, a=2, b=2)
    mapped = jax.shard_map(
        jfft.rfft, mesh=mesh, in_specs=P("a"), out_specs=P("a"), axis_names={"a"}
    )
    result = jax.jit(mapped)(jax.device_put(x, NamedSharding(mesh, P("a", "b"))))
    assert_close(result, np.fft.rfft(x.astype(float)))


def test_takes_an_array_that_is_marked_as_reduced():
    x, mesh = noise((4, 6)), cpu_mesh(a=2, b=2)
    with jax.set_mesh(mesh):
        marked = jax.device_put(x, P("a", reduced={"b"}))
        assert_close(jfft.rfft(marked), np.fft.rfft(x.astype(float)))


def test_taylor_mode_transforms_each_term():
    x, terms = noise(6), [noise(6, seed=seed) for seed in (1, 2)]
    value, series = jet(lambda x: jfft.rfft(x), (x,), (terms,))
    assert_close([value, *series], [np.fft.rfft(term.astype(float)) for term in (x, *terms)])


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
def test_between_two_gathers(axis_type):
    x, mesh = noise((4, 6, 8), np.complex64), cpu_mesh(axis_type, a=2)
    whole = NamedSharding(mesh, P())
    result = jax.jit(jfft.fft2, out_shardings=whole)(
        jax.device_put(x, NamedSharding(mesh, P(None, "a")))
    )
    assert_close(result, np.fft.fft2(x.astype(complex)))
