"""as_strided and as_strided_scatter, against a loop over the elements."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from jax.test_util import check_grads

import jfft
from jfft._primitives.strided.view import View
from tests.helpers import assert_close, compilations, cpu_mesh, lowered, memory_of, noise


def places(shape, strides, offset):
    return np.asarray(offset + np.tensordot(np.array(strides, int), np.indices(shape), 1), int)


def scatter_by_loop(base, src, shape, strides, offset, mode):
    result = base.copy().ravel()
    for place, value in zip(places(shape, strides, offset).flat, src.flat, strict=True):
        result[place] = value if mode == "set" else result[place] + value
    return result.reshape(base.shape)


@st.composite
def views(draw):
    """The size of a base, then a shape, strides and an offset within it."""
    shape = tuple(draw(st.lists(st.integers(1, 5), max_size=4)))
    strides = tuple(draw(st.sampled_from([0, 1, 1, 2, 3, 4, 5, 6, 12, 24, 25])) for _ in shape)
    offset = draw(st.integers(0, 7))
    needed = int(places(shape, strides, offset).max()) + 1
    multiple = draw(st.sampled_from([1, 24]))
    return -(-(needed + draw(st.integers(0, 3))) // multiple) * multiple, shape, strides, offset


def with_examples(test):
    for view in [
        (60, (40, 20), (1, 1), 1),  # Sliding windows too long for slices.
        (200, (18, 70), (3, 1), 2),
        (48, (4, 6, 3, 3), (8, 1, 8, 1), 0),  # Patches of an image.
        (400, (9, 9), (21, 20), 5),  # Irregular.
        (48, (2, 3), (16, 2), 9),  # A box.
        (48, (2, 3), (16, 1), 14),  # Not one, as its rows wrap.
    ]:
        test = example(view)(test)
    return settings(max_examples=60)(given(views())(test))


@with_examples
def test_values_and_gradients_match_the_loop(view):
    size, *view = view
    shape = view[0]
    base, cotangent = (np.arange(size, dtype=np.float32) + start for start in (1000, 1))
    src = np.arange(np.prod(shape, dtype=int), dtype=np.float32).reshape(shape) + 1

    @jax.jit
    def everything(base, src, cotangent):
        value, pullback = jax.vjp(lambda x: jfft.as_strided(x, *view), base)
        results = {"read": (value, *pullback(src))}
        for mode in ("set", "add"):
            scatter = lambda b, s, mode=mode: jfft.as_strided_scatter(b, s, *view, mode=mode)  # noqa: E731
            value, pullback = jax.vjp(scatter, base, src)
            results[mode] = (value, *pullback(cotangent))
        return results

    where, zeros = places(*view), np.zeros_like(base)
    survives = scatter_by_loop(zeros, src, *view, "set")[where] == src
    expected = {
        "read": (base[where], scatter_by_loop(zeros, src, *view, "add")),
        "add": (scatter_by_loop(base, src, *view, "add"), cotangent, cotangent[where]),
        "set": (
            scatter_by_loop(base, src, *view, "set"),
            scatter_by_loop(cotangent, 0 * src, *view, "set"),
            cotangent[where] * survives,
        ),
    }
    jax.tree.map(np.testing.assert_array_equal, everything(base, src, cotangent), expected)


@settings(max_examples=1000)
@given(views())
def test_no_overlap_is_missed(view):
    _, shape, strides, offset = view
    where = places(shape, strides, offset)
    assert View((0,), (offset,), shape, strides).may_overlap or len(np.unique(where)) == where.size


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, jnp.bfloat16, np.complex64])
@pytest.mark.parametrize("mode", ["set", "add"])
def test_any_dtype_is_kept(dtype, mode):
    for view in [
        ((3, 2), (4, 1), 1),
        ((20, 19), (2, 2), 0),
        ((5, 5), (8, 6), 2),
        ((4, 2), (0, 8), 0),
    ]:
        base = (noise((8, 10)) > 0).astype(dtype)
        src = (noise(view[0], seed=1) > 0).astype(dtype)
        result = np.asarray(jfft.as_strided_scatter(base, src, *view, mode=mode))
        np.testing.assert_array_equal(result, scatter_by_loop(base, src, *view, mode), strict=True)


def test_the_last_write_wins_and_alone_has_a_gradient():
    def total(src):
        return jfft.as_strided_scatter(jnp.zeros(3), src, (2, 2), (1, 1)).sum()

    src = jnp.array([[1.0, np.nan], [3.0, 4.0]])
    assert total(src) == 8
    np.testing.assert_array_equal(jax.grad(total)(src), [[1, 0], [1, 1]])


def test_the_base_has_no_gradient_where_it_is_overwritten():
    _, pullback = jax.vjp(
        lambda x: jfft.as_strided_scatter(x, jnp.ones(2), (2,), (2,)), jnp.ones(8)
    )
    np.testing.assert_array_equal(pullback(jnp.arange(1.0, 9))[0], [0, 2, 0, 4, 5, 6, 7, 8])


@pytest.mark.slow
def test_a_chain_of_view_update_and_write_back():
    view = ((3, 4), (3, 1), 1)

    def chain(x, gain):
        patch = jfft.as_strided(x, *view)
        patch = jfft.multiply(patch, jnp.sin(patch) * gain, out=patch)
        x = jfft.as_strided_scatter(x, patch, *view, out=x)
        return jfft.diagonal_scatter(x, jfft.as_strided(x, (3,), (2,)) ** 2, out=x)

    with jax.enable_x64(True):
        check_grads(jax.jit(chain), (noise((3, 4), float), 0.7), 2, eps=1e-6, atol=1e-6, rtol=1e-6)


REGULAR = {
    "a box": ((300, 200), (1000, 1), 5007),
    "a transposed box": ((200, 300), (1, 1000), 5007),
    "a strided box": ((300, 200), (3000, 3), 1),
    "frames": ((1000, 1024), (256, 1), 0),
    "frames of any hop": ((1000, 400), (160, 1), 3),
    "every window": ((2000, 500), (1, 1), 0),
    "patches": ((100, 100, 5, 5), (1000, 1, 1000, 1), 0),
}


@pytest.mark.parametrize("name", REGULAR)
def test_a_regular_view_builds_no_index_table(name):
    view = REGULAR[name]
    base, src = (jax.ShapeDtypeStruct(shape, np.float32) for shape in ((1000, 1000), view[0]))

    def everything(base, src):
        read = jfft.as_strided(base, *view)
        written = (jfft.as_strided_scatter(base, src, *view, mode=m) for m in ("set", "add"))
        return jnp.sin(read).sum() + sum(jnp.sin(x).sum() for x in written)

    program = lowered(jax.value_and_grad(everything, (0, 1)), base, src)
    assert not re.search(r"stablehlo\.(gather|scatter|while)", program)


@pytest.mark.parametrize("name", REGULAR)
@pytest.mark.parametrize("mode", ["set", "add"])
def test_a_donated_base_is_not_copied(name, mode):
    view = REGULAR[name]
    base, src = (jax.ShapeDtypeStruct(shape, np.float32) for shape in ((8000, 1000), view[0]))
    memory = memory_of(
        lambda b, s: jfft.as_strided_scatter(b, s, *view, mode=mode), base, src, donate=0
    )
    assert memory.alias_size_in_bytes == 4 * base.size
    # A box is written where it lies. Other writes go through a copy of the part that they reach.
    assert memory.temp_size_in_bytes < memory.alias_size_in_bytes / 4
    assert memory.temp_size_in_bytes == 0 or (name, mode) != ("a box", "set")


def test_an_empty_view_is_never_out_of_bounds():
    assert jfft.as_strided(jnp.ones(2), (0, 9), (5, 5), 7).shape == (0, 9)
    np.testing.assert_array_equal(jfft.as_strided_scatter(jnp.ones(2), [], (0,), (1,), 7), [1, 1])


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((np.ones(3), (3,), (3,), 2), {}, ValueError, "reach element 8, .* base has 8"),
        ((np.ones(3), (3,), (1, 1)), {}, ValueError, "one stride for each axis"),
        ((np.ones(3), (3,), (-1,), 5), {}, ValueError, "None may be negative"),
        ((np.ones(3), (3,), (1,), -1), {}, ValueError, "None may be negative"),
        ((np.ones(4), (2, 2), (2, 1)), {}, ValueError, r"src has shape \(4,\), but .* \(2, 2\)"),
        ((np.ones(3) * 1j, (3,), (1,)), {}, TypeError, "src has dtype complex64"),
        ((np.ones(3), (3,), (1,)), {"mode": "max"}, ValueError, "mode is 'max'"),
        ((np.ones(3), (3,), (1.0,)), {}, TypeError, "an entry of strides is 1.0"),
    ],
)
def test_bad_arguments_are_named(arguments, options, error, message):
    base = jnp.zeros(8)
    with pytest.raises(error, match=f"jfft.as_strided_scatter: .*{message}"):
        jfft.as_strided_scatter(base, *arguments, **options, out=base)
    assert not base.is_deleted()


@pytest.mark.slow
@settings(max_examples=25)
@given(views(), st.sampled_from(["set", "add"]))
@example((8, (3,), (3,), 1), "set")
def test_an_automatic_mesh_may_split_the_viewed_axis(view, mode):
    size, *view = view
    base, src = noise(-(-size // 4) * 4), noise(view[0], seed=1)

    @jax.jit
    def everything(base, src):
        def both(base, src):
            return jfft.as_strided_scatter(base, src, *view, mode=mode), jfft.as_strided(
                base, *view
            )

        value, pullback = jax.vjp(both, base, src)
        return value, pullback((base, src))

    sharding = jax.NamedSharding(cpu_mesh(jax.sharding.AxisType.Auto, a=4), jax.P("a"))
    assert_close(everything(jax.device_put(base, sharding), src), everything(base, src))


@pytest.mark.parametrize(
    ("shape", "strides"),
    [((2, 3), (16, 1)), ((2, 3), (16, 2)), ((5, 4), (2, 1)), ((3, 3), (21, 20)), ((), ())],
)
def test_a_loop_over_offsets_compiles_each_function_once(shape, strides):
    base, src = noise(128), noise(shape, seed=1)
    with compilations() as compiled:
        for offset in range(40):
            view = shape, strides, offset
            np.testing.assert_array_equal(jfft.as_strided(base, *view), base[places(*view)])
            for mode in ("set", "add"):
                result = jfft.as_strided_scatter(base, src, *view, mode=mode)
                assert_close(result, scatter_by_loop(base, src, *view, mode))
    # A box that runs over the end of a row is a second program.
    assert len(compiled) <= (6 if 16 in strides else 3)
