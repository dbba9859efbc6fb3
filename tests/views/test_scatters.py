"""The slice, select and diagonal scatters, and the batching and sharding of all scatters."""

import itertools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import jfft
from tests.helpers import (
    assert_close,
    collectives,
    compilations,
    cpu_mesh,
    lowered,
    memory_of,
    noise,
)


def shapes(min_rank=1):
    return st.lists(st.integers(0, 5), min_size=min_rank, max_size=4).map(tuple)


def axis_of(shape):
    return st.integers(-len(shape), len(shape) - 1)


def assigned(base, src, axis, index):
    result = np.array(base)
    result[(slice(None),) * (axis % result.ndim) + (index,)] = src
    return result


@given(st.data(), shapes(), *[st.none() | st.integers(-7, 7)] * 2, st.integers(-3, 4).filter(bool))
def test_slice_scatter_is_assignment_to_a_slice(data, shape, start, stop, step):
    axis, base = data.draw(axis_of(shape)), noise(shape)
    places = slice(start, stop, step)
    src = noise(base.take(range(shape[axis])[places], axis).shape, seed=1)
    result = jfft.slice_scatter(base, src, axis, start, stop, step)
    np.testing.assert_array_equal(result, assigned(base, src, axis, places))


@given(st.data(), shapes())
def test_select_scatter_is_assignment_to_an_index(data, shape):
    axis, base = data.draw(axis_of(shape)), noise(shape)
    src = noise(np.delete(shape, axis), seed=1)
    for index in range(-shape[axis] - 2, shape[axis] + 2):
        result = jfft.select_scatter(base, src, axis, jnp.asarray(index))
        if -shape[axis] <= index < shape[axis]:
            np.testing.assert_array_equal(result, assigned(base, src, axis, index))
            np.testing.assert_array_equal(jfft.select_scatter(base, src, axis, index), result)
        else:
            np.testing.assert_array_equal(result, base)
            with pytest.raises(IndexError, match=f"index is {index}"):
                jfft.select_scatter(base, src, axis, index)


@given(st.data(), shapes(2), st.integers(-6, 6))
def test_diagonal_scatter_is_assignment_to_a_diagonal(data, shape, offset):
    axes = data.draw(st.permutations(range(-len(shape), 0)))[:2]
    expected = noise(shape)
    base, diagonal = expected.copy(), expected.diagonal(offset, *axes)
    diagonal.flags.writeable = True
    diagonal[...] = src = noise(diagonal.shape, seed=1)
    np.testing.assert_array_equal(jfft.diagonal_scatter(base, src, offset, *axes), expected)


@pytest.mark.parametrize(
    ("index", "dtype", "expected"),
    [(-1, np.int8, 299), (200, np.uint8, 200), (2**32 - 1, np.uint32, None), (-(2**31), int, None)],
)
def test_an_index_of_any_integer_type(index, dtype, expected):
    result = jfft.select_scatter(jnp.zeros(300), 1.0, 0, jnp.asarray(np.array(index, dtype)))
    assert np.flatnonzero(result).tolist() == ([] if expected is None else [expected])


def test_an_index_out_of_range_passes_the_gradient_to_the_base():
    def gradients(index):
        return jax.grad(lambda b, s: jfft.select_scatter(b, s, 0, index).sum(), (0, 1))(
            jnp.ones(2), 1.0
        )

    indices = jnp.array([1, 2, -3])
    for base, src in (jax.vmap(gradients)(indices), jax.lax.map(gradients, indices)):
        np.testing.assert_array_equal(base, [[1, 0], [1, 1], [1, 1]])
        np.testing.assert_array_equal(src, [1, 0, 0])


def test_a_loop_over_indices_compiles_once():
    base = jnp.zeros(7)
    with compilations() as compiled:
        for index in range(7):
            base = jfft.select_scatter(base, float(index), 0, index, out=base)
    assert len(compiled) == 1
    np.testing.assert_array_equal(base, range(7))


def test_src_is_cast_to_the_base_if_it_loses_only_precision():
    assert jfft.slice_scatter(jnp.zeros(2, jnp.bfloat16), np.ones(2)).dtype == jnp.bfloat16
    assert jfft.slice_scatter(jnp.zeros(2, np.complex64), [1, 2]).dtype == np.complex64
    with pytest.raises(TypeError, match="src has dtype float32, which base's dtype int32"):
        jfft.slice_scatter(jnp.zeros(2, int), [0.5, 1.5])


def test_an_integer_that_does_not_fit_the_base_wraps():
    assert jfft.slice_scatter(jnp.zeros(2, np.uint8), [300, -1]).tolist() == [44, 255]


BASE = np.zeros((3, 4), np.float32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: jfft.slice_scatter(BASE, BASE, stop=2), ValueError, r"view has shape \(2, 4\)"),
        (lambda: jfft.slice_scatter(BASE, BASE, step=0), ValueError, "step is 0"),
        (lambda: jfft.slice_scatter(BASE, BASE, axis=2), IndexError, "axis 2 is out of range"),
        (lambda: jax.jit(jfft.slice_scatter)(BASE, BASE, start=0), TypeError, "start is traced"),
        (lambda: jfft.select_scatter(BASE, BASE[0, :1], 0, 0), ValueError, r"src has shape \(1,\)"),
        (lambda: jfft.select_scatter(BASE, BASE[0], 0, 1.0), TypeError, "index is 1.0"),
        (lambda: jfft.select_scatter(BASE, BASE[0], 0, jnp.ones(())), TypeError, "dtype float32"),
        (lambda: jfft.select_scatter(BASE, BASE[0], 0, jnp.ones(2, int)), TypeError, "one integer"),
        (lambda: jfft.diagonal_scatter(BASE, BASE[0]), ValueError, r"view has shape \(3,\)"),
        (lambda: jfft.diagonal_scatter(BASE, BASE[0], 0, 1, -1), ValueError, "repeats an axis"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=rf"jfft\.\w+_scatter: .*{message}"):
        call()


# Each takes a base of shape (4, 6, 8), a source, and an index that only one of them uses.
SCATTERS = {
    "slice": (lambda b, s, i: jfft.slice_scatter(b, s, 1, 1, 4), (4, 3, 8)),
    "strided slice": (lambda b, s, i: jfft.slice_scatter(b, s, 2, 1, None, 3), (4, 6, 3)),
    "select": (lambda b, s, i: jfft.select_scatter(b, s, 1, i), (4, 8)),
    "diagonal": (lambda b, s, i: jfft.diagonal_scatter(b, s, 1, 2, 1), (4, 5)),
    "windows": (lambda b, s, i: jfft.as_strided_scatter(b, s, (4, 3), (2, 1), 5), (4, 3)),
    "irregular": (
        lambda b, s, i: jfft.as_strided_scatter(b, s, (4, 9), (11, 10), mode="add"),
        (4, 9),
    ),
}
every_scatter = pytest.mark.parametrize("name", SCATTERS)


def operands(name, *leading):
    indices = np.random.default_rng(0).integers(-8, 8, leading, np.int32)
    return noise((*leading, 4, 6, 8)), noise((*leading, *SCATTERS[name][1]), seed=1), indices


def with_gradients(scatter):
    def both(base, src, index):
        value, pullback = jax.vjp(lambda b, s: scatter(b, s, index), base, src)
        return value, *pullback(jnp.sin(value))

    return both


def mapped_combinations(name):
    choices = itertools.product([True, False], repeat=3)
    return [c for c in choices if any(c) and (name == "select" or not c[2])]


@pytest.mark.slow
@every_scatter
def test_nested_vmap_of_every_combination_at_any_axis(name):
    one = jax.jit(with_gradients(SCATTERS[name][0]))
    rng, full = np.random.default_rng(1), operands(name, 2, 3)
    combinations = mapped_combinations(name)
    for k, outer in enumerate(combinations):
        for inner in (outer, combinations[(k + 1) % len(combinations)]):
            given, in_axes = [], []
            for x, by_outer, by_inner in zip(full, outer, inner, strict=True):
                rank = x.ndim - 2
                second = int(rng.integers(rank + 1)) if by_inner else None
                first = int(rng.integers(rank + by_inner + 1)) if by_outer else None
                x = np.moveaxis(x, 1, second + 1) if by_inner else x[:, 0]
                given.append(np.moveaxis(x, 0, first) if by_outer else x[0])
                in_axes.append((first, second))
            firsts, seconds = zip(*in_axes, strict=True)
            result = jax.jit(jax.vmap(jax.vmap(one, seconds), firsts))(*given)
            for i, j in np.ndindex(2, 3):
                example = (x[i * a, j * b] for x, a, b in zip(full, outer, inner, strict=True))
                assert_close([np.asarray(y)[i, j] for y in result], one(*example))


@every_scatter
def test_vmap_is_one_primitive_with_no_loop(name):
    mapped = jax.vmap(SCATTERS[name][0])
    assert str(jax.make_jaxpr(mapped)(*operands(name, 5))).count("jfft_strided_write") == 1
    assert "stablehlo.while" not in lowered(mapped, *operands(name, 5))


@pytest.mark.parametrize("name", ["slice", "strided slice", "select"])
def test_slices_and_one_index_need_no_table(name):
    program = lowered(with_gradients(SCATTERS[name][0]), *operands(name))
    assert not re.search(r"stablehlo\.(gather|scatter)", program)


@every_scatter
def test_a_donated_batch_is_updated_in_place(name):
    base, src, index = operands(name, 500)
    memory = memory_of(jax.vmap(SCATTERS[name][0]), base, src, index, donate=0)
    assert memory.alias_size_in_bytes == base.nbytes
    assert memory.temp_size_in_bytes < base.nbytes


@every_scatter
@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
def test_keeps_the_sharding_of_the_base(name, axis_type):
    scatter, args = SCATTERS[name][0], operands(name)
    for spec in (P("a"), P(None, "a"), P(None, None, "a")):
        sharding = NamedSharding(cpu_mesh(axis_type, a=2), spec)
        result = scatter(jax.device_put(args[0], sharding), *args[1:])
        assert_close(result, scatter(*args))
        assert result.sharding.is_equivalent_to(sharding, 3)


@pytest.mark.slow
@every_scatter
def test_vmap_over_a_sharded_axis_of_some_operands(name):
    both, full = with_gradients(SCATTERS[name][0]), operands(name, 4)
    sharding = NamedSharding(cpu_mesh(a=4), P("a"))
    for mapped in mapped_combinations(name):
        function = jax.jit(jax.vmap(both, [0 if m else None for m in mapped]))
        args = [x if m else x[0] for x, m in zip(full, mapped, strict=True)]
        sharded = [
            jax.device_put(x, sharding) if m else x for x, m in zip(args, mapped, strict=True)
        ]
        assert_close(function(*sharded), function(*args))
        assert collectives(function, *sharded) == []


@pytest.mark.slow
@every_scatter
@pytest.mark.parametrize(
    "varying", [(True, False, False), (False, True, False), (False, True, True)]
)
def test_a_replicated_operand_sums_its_gradient_over_devices(name, varying):
    scatter, full = SCATTERS[name][0], operands(name, 4)
    args = [x if varies else x[0] for x, varies in zip(full, varying, strict=True)]
    local = jax.shard_map(
        lambda *xs: scatter(*(x[0] if v else x for x, v in zip(xs, varying, strict=True)))[None],
        mesh=cpu_mesh(AxisType.Auto, a=4),
        in_specs=tuple(P("a") if varies else P() for varies in varying),
        out_specs=P("a"),
    )
    expected = jax.jit(with_gradients(jax.vmap(scatter, [0 if v else None for v in varying])))(
        *args
    )
    assert_close(jax.jit(with_gradients(local))(*args), expected)


def test_keeps_the_sharding_of_the_base_against_that_of_the_source():
    mesh = cpu_mesh(AxisType.Auto, a=2)
    whole, split = (jax.device_put(noise((4, 8)), NamedSharding(mesh, s)) for s in (P(), P("a")))
    for base, src in [(whole, split), (split, whole)]:
        assert jfft.slice_scatter(base, src).sharding == base.sharding


@pytest.mark.parametrize("step", [1, 3, -2])
def test_a_loop_over_starts_compiles_once(step):
    expected, src = noise((2, 120)), noise((2, 4), seed=1)
    base = jnp.array(expected)
    with compilations() as compiled:
        for start in range(10, 110):
            base = jfft.slice_scatter(base, src, 1, start, start + 4 * step, step, out=base)
            expected[:, start : start + 4 * step : step] = src
    assert len(compiled) == 1
    np.testing.assert_array_equal(base, expected)


def test_an_eager_gradient_at_a_new_start_compiles_nothing():
    base, src, weights = jnp.ones(9), jnp.ones(2), jnp.arange(9.0)

    def gradient(start):
        scatter = lambda src: jfft.slice_scatter(base, src, 0, start, start + 2)  # noqa: E731
        return jax.vjp(scatter, src)[1](weights)[0].tolist()

    gradient(0)
    with compilations() as compiled:
        assert [gradient(start) for start in (3, 7)] == [[3, 4], [7, 8]]
    assert compiled == []


def test_a_loop_over_diagonals_of_one_length_compiles_once():
    base, src = np.zeros((3, 11), np.float32), np.ones(3, np.float32)
    with compilations() as compiled:
        for offset in range(9):
            result = jfft.diagonal_scatter(base, src, offset)
            np.testing.assert_array_equal(result, np.eye(3, 11, offset))
    assert len(compiled) == 1
