"""`out=` and `into`. The contract test also runs `out=` on every function that takes it."""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import jfft
from tests.helpers import (
    address,
    assert_close,
    collectives,
    compilations,
    cpu_mesh,
    lowered,
    memory_of,
    noise,
    owned,
)
from tests.memory.tensor import Tensor

SIGNAL = noise((64, 256), np.complex64)
SPECTRUM = np.fft.fft(SIGNAL.astype(complex))
GAIN = noise((1, 256), np.complex64, seed=1)


def filtered(x, gain):
    return jfft.ifft(jfft.fft(x) * gain)


def test_out_may_be_the_input():
    x = owned(SIGNAL)
    before = address(x)
    y = jfft.fft(x, out=x)
    assert x.is_deleted()
    assert address(y) == before
    assert_close(y, SPECTRUM)


def test_out_may_be_a_second_object_on_the_inputs_buffer():
    x = owned(SIGNAL)
    twin = jax.device_put(x, x.sharding)
    assert twin is not x
    assert address(twin) == address(x)
    assert_close(jfft.fft(x, out=twin), SPECTRUM)


def test_a_loop_compiles_once_and_keeps_its_address():
    x = owned(SIGNAL)
    x = jfft.into(x, filtered, x, GAIN)
    before = address(x)
    with compilations() as compiled:
        for _ in range(3):
            x = jfft.into(x, filtered, x, GAIN)
    assert compiled == []
    assert address(x) == before
    assert_close(x, np.fft.ifft(SPECTRUM * GAIN**4), 2e-6)


@pytest.mark.parametrize(
    "update",
    [
        lambda x: jfft.fft(x, out=x),
        lambda x: jfft.ifft2(x, norm="ortho", out=x),
        lambda x: jfft.fft(x, axis=0, out=x),
        lambda x: jfft.into(x, filtered, x, GAIN),
        lambda x: jfft.into(x, jax.jit(filtered), x, GAIN),
        jax.vmap(lambda x: jfft.fft(x, out=x)),
        lambda x: jax.lax.fori_loop(0, 3, lambda _, x: jfft.into(x, filtered, x, GAIN), x),
    ],
)
def test_in_place_needs_no_temporary(update, kernels):
    memory = memory_of(update, SIGNAL, donate=0)
    assert memory.alias_size_in_bytes == SIGNAL.nbytes
    assert memory.temp_size_in_bytes < SIGNAL.nbytes // 16


def test_an_operand_that_is_needed_again_is_not_overwritten(kernels):
    def both(x, other):
        return jfft.fft(other) + jfft.fft(x) + x

    program = lowered(lambda x, y: jfft.into(x, both, x, y), SIGNAL, SIGNAL, platform="cpu")
    assert "output_operand_alias<" not in program


def test_derivatives_do_not_work_in_place(kernels):
    def transform(x):
        return jfft.fft(x, out=x)

    assert "output_operand_alias<" in lowered(transform, SIGNAL, platform="cpu")
    program = lowered(lambda x: jax.jvp(transform, (x,), (x,)), SIGNAL, platform="cpu")
    assert "output_operand_alias<" not in program


def test_a_callers_donation_carries_through_jit():
    step = jax.jit(lambda x, buffer: jfft.fft(x, out=buffer), donate_argnums=1)
    buffer = jnp.zeros_like(SIGNAL)
    before = address(buffer)
    y = step(SIGNAL, buffer)
    assert address(y) == before
    assert_close(y, SPECTRUM)


def test_jit_without_donation_consumes_nothing():
    x, buffer = owned(SIGNAL), jnp.zeros_like(SIGNAL)
    assert_close(jax.jit(lambda x: jfft.fft(x, out=x))(x), SPECTRUM)
    assert_close(jax.jit(lambda: jfft.fft(x, out=buffer))(), SPECTRUM)
    np.testing.assert_array_equal(x, SIGNAL)
    np.testing.assert_array_equal(buffer, 0)


TRANSFORMATIONS = {
    "grad": lambda f, x: jax.grad(lambda x: (f(x) * x).real.sum())(x),
    "jvp": lambda f, x: jax.jvp(f, (x,), (x,)),
    "vmap": lambda f, x: jax.vmap(f)(jnp.stack([x, x])),
    "linearize": lambda f, x: jax.linearize(f, x)[1](x),
    "linear_transpose": lambda f, x: jax.linear_transpose(f, x)(x),
    "checkpoint": lambda f, x: jax.grad(lambda x: (jax.checkpoint(f)(x) * x).real.sum())(x),
}


@pytest.mark.parametrize("name", TRANSFORMATIONS)
def test_a_transformation_loses_nothing(name):
    transformation = TRANSFORMATIONS[name]
    x, buffer = owned(SIGNAL), jnp.zeros_like(SIGNAL)
    expected = transformation(jfft.fft, x)
    for function in (lambda x: jfft.fft(x, out=x), lambda x: jfft.fft(x, out=buffer)):
        assert_close(transformation(function, x), expected)
    np.testing.assert_array_equal(x, SIGNAL)
    np.testing.assert_array_equal(buffer, 0)


def test_a_residual_survives_where_no_argument_is_a_tracer():
    x, y = owned(SIGNAL), owned(SIGNAL)
    gradient = jax.grad(lambda x: (x * y).real.sum() + jfft.fft(y, out=y).real.sum())(x)
    np.testing.assert_array_equal(gradient, SIGNAL)


def test_out_has_no_gradient():
    gradient = jax.grad(lambda out: jfft.fft(SIGNAL, out=out).real.sum())(owned(SIGNAL))
    np.testing.assert_array_equal(gradient, 0)


def test_vmap_over_out_alone():
    buffers = jnp.zeros((2, *SIGNAL.shape), SIGNAL.dtype)
    assert_close(jax.vmap(lambda out: jfft.fft(SIGNAL, out=out))(buffers), np.stack([SPECTRUM] * 2))


@pytest.mark.parametrize("mode", [jax.disable_jit, jax.debug_nans])
def test_debugging_modes_consume_nothing(mode):
    x = owned(SIGNAL)
    with mode():
        assert_close(jfft.fft(x, out=x), SPECTRUM)
    assert not x.is_deleted()


def test_a_ref_is_written_and_returned():
    ref = jax.new_ref(jnp.zeros_like(SIGNAL))
    holder, before = ref, address(ref)
    assert jfft.fft(SIGNAL, out=ref) is ref
    assert_close(holder[...], SPECTRUM)
    assert jfft.ifft(ref, out=ref) is ref
    assert_close(holder[...], SIGNAL)
    assert address(ref) == before


def test_a_ref_under_jit_and_grad():
    ref = jax.new_ref(owned(SIGNAL))
    jax.jit(lambda ref: jfft.fft(ref, out=ref)[0, 0])(ref)
    jax.jit(lambda: jfft.multiply(ref, 2.0, out=ref)[0, 0])()
    assert_close(ref[...], 2 * SPECTRUM)

    def through_a_ref(x):
        ref = jax.new_ref(x)
        return jfft.magnitude(jfft.fft(ref, norm="ortho", out=ref), 2).sum()

    assert_close(jax.grad(through_a_ref)(owned(SIGNAL)), 2 * SIGNAL.conj())


def test_a_ref_is_transformed_in_place(kernels):
    memory = memory_of(lambda ref: jfft.fft(ref, out=ref)[0, 0], jax.new_ref(owned(SIGNAL)))
    assert memory.temp_size_in_bytes < SIGNAL.nbytes // 16


def test_one_ref_may_be_several_arguments():
    ref = jax.new_ref(jnp.array([1.0, 2.0]))
    np.testing.assert_array_equal(jfft.add(ref, ref), [2, 4])
    np.testing.assert_array_equal(jfft.multiply(ref, ref, out=ref)[...], [1, 4])


def test_a_live_numpy_view_gets_the_right_result_and_a_warning():
    x = jax.device_put(owned(SIGNAL), jax.devices("cpu")[0]) + 0
    view = np.asarray(x)
    with pytest.warns(UserWarning, match=r"jfft\.fft: .*shared with a NumPy array") as caught:
        y = jfft.fft(x, out=x)
    assert caught[0].filename == __file__
    assert_close(y, SPECTRUM)
    assert x.is_deleted()
    np.testing.assert_array_equal(view, SIGNAL)


def test_a_view_that_is_gone_does_not_matter():
    x = owned(SIGNAL)
    np.testing.assert_array_equal(np.asarray(x), SIGNAL)
    with warnings.catch_warnings(action="error"):
        jfft.fft(x, out=x)


def consumed():
    x = owned(SIGNAL)
    jfft.fft(x, out=x)
    return x


@pytest.mark.parametrize(
    ("make_out", "error", "message"),
    [
        (lambda: jnp.zeros((64, 255), np.complex64), ValueError, r"shape \(64, 255\), but .*256"),
        (lambda: jnp.zeros((1, 64, 256), np.complex64), ValueError, r"shape \(1, 64, 256\)"),
        (lambda: jnp.zeros((64, 256)), TypeError, "dtype float32, but .* complex64"),
        (lambda: jax.new_ref(jnp.zeros(3, np.complex64)), ValueError, r"shape \(3,\)"),
        (lambda: jax.new_ref(jnp.zeros((64, 256))), TypeError, "dtype float32"),
        (lambda: np.zeros_like(SIGNAL), TypeError, r"type numpy.ndarray.* jnp.array\(out\)"),
        (lambda: 0, TypeError, "type int"),
        (lambda: (owned(SIGNAL),), ValueError, r"is \(array,\), but the result is one array"),
        (consumed, ValueError, "has been consumed"),
    ],
)
@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit], ids=["eager", "jit"])
def test_a_bad_out_is_named_and_nothing_is_lost(make_out, error, message, wrap):
    x, out = owned(SIGNAL), make_out()
    was_deleted = isinstance(out, jax.Array) and out.is_deleted()
    with pytest.raises(error, match=rf"jfft\.fft: out .*{message}"):
        wrap(lambda x: jfft.fft(x, out=out))(x)
    assert not x.is_deleted()
    assert not isinstance(out, jax.Array) or out.is_deleted() == was_deleted


def test_other_errors_come_before_donation():
    x = owned(SIGNAL)
    with pytest.raises(ValueError, match="axis 5"):
        jfft.fft(x, axis=5, out=x)
    with pytest.raises(ValueError, match="an argument has been consumed"):
        jfft.fft(consumed(), out=x)
    with pytest.raises(ZeroDivisionError):
        jfft.into(x, lambda x: 1 / 0, x)
    assert not x.is_deleted()


def test_a_wrong_length_suggests_n():
    message = (
        r"^jfft.irfft: out has shape \(8, 510\), but the result has shape \(8, 512\). "
        r"Pass n=510, or an out of shape \(8, 512\).$"
    )
    with pytest.raises(ValueError, match=message):
        jfft.irfft(jnp.ones((8, 257)), out=jnp.zeros((8, 510)))


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
def test_a_sharded_out_keeps_every_shard(axis_type):
    sharding = NamedSharding(cpu_mesh(axis_type, rows=4), P("rows"))
    x, buffer = (owned(jax.device_put(SIGNAL, sharding)) for _ in range(2))
    for out in (buffer, x):
        before = address(out)
        y = jfft.fft(x, out=out)
        assert address(y) == before
        assert y.sharding.is_equivalent_to(sharding, 2)
        assert_close(y, SPECTRUM)
    if axis_type is AxisType.Explicit:
        assert collectives(lambda x: jfft.fft(x, out=x), y) == []


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
@pytest.mark.parametrize(
    ("given", "wanted"),
    [(P("a"), P()), (P("a"), P(None, "a")), (P("a"), 0), (0, P("a")), (None, P("a")), (0, 1)],
)
def test_a_wrong_sharding_is_named(axis_type, given, wanted):
    def place(where):
        if isinstance(where, P):
            return jax.device_put(SIGNAL, NamedSharding(cpu_mesh(axis_type, a=4), where))
        return SIGNAL if where is None else jax.device_put(SIGNAL, jax.devices("cpu")[where])

    x, out = place(given), place(wanted)
    with pytest.raises(ValueError, match=r"jfft\.multiply: out has sharding .* but the result"):
        jfft.multiply(x, 2.0, out=out)
    np.testing.assert_array_equal(x, out)


def test_into_takes_pytrees_and_static_arguments():
    def step(state, rate, count, *, scale, mode):
        assert (count, scale, mode) == (2, 0.5, "swap")
        return {"u": state["v"] * rate, "v": state["u"] * scale}

    state = {"u": jnp.ones(3), "v": jnp.full(3, 2.0, float)}
    state = jfft.into(state, step, state, 3.0, 2, scale=0.5, mode="swap")
    before = sorted(map(address, state.values()))
    with compilations() as compiled:
        state = jfft.into(state, step, state, 4.0, 2, scale=0.5, mode="swap")
    assert compiled == []
    assert sorted(map(address, state.values())) == before
    np.testing.assert_array_equal([state["u"], state["v"]], [[2] * 3, [3] * 3])


def test_into_tells_static_values_of_different_types_apart():
    def describe(*, value):
        return jnp.full(1, len(repr(value)), int)

    results = [jfft.into(jnp.zeros(1, int), describe, value=v)[0] for v in (1, 1.0, True)]
    assert results == [1, 3, 4]


def test_into_consumes_an_argument_that_fn_ignores():
    x = jnp.zeros(1000)
    before = address(x)
    assert address(jfft.into(x, jnp.ones_like, x)) == before


def test_into_refuses_what_it_cannot_use():
    x = jnp.zeros(3)
    with pytest.raises(TypeError, match="fn has type int"):
        jfft.into(x, 3)
    with pytest.raises(TypeError, match="an argument has type set"):
        jfft.into(x, lambda x, s: x, x, {1})
    with pytest.raises(ValueError, match="one buffer twice"):
        jfft.into((x, x), lambda x: (x, x), x)
    with pytest.raises(TypeError, match="both arrays and Refs"):
        jfft.into((x, jax.new_ref(jnp.zeros(3))), lambda x: (x, x), x)
    assert not x.is_deleted()


def test_an_operand_may_share_one_shard_with_out():
    x = jnp.ones((4, 8))
    replicated = jax.device_put(x, NamedSharding(cpu_mesh(AxisType.Auto, a=2), P()))
    np.testing.assert_array_equal(jfft.add(replicated, x, out=replicated), 2)


def test_a_consumed_argument_is_named_where_there_is_no_out():
    for function in (jfft.fft, jfft.plan(jfft.fft, SIGNAL)):
        with pytest.raises(ValueError, match="an argument has been consumed"):
            function(consumed())


def test_an_uncommitted_out_stays_on_its_device():
    first, second = jax.devices("cpu")[:2]
    with jax.default_device(second):
        x = jnp.zeros(8)
    with jax.default_device(first), warnings.catch_warnings(action="error"):
        assert jfft.add(x, 1, out=x).devices() == {second}
        with pytest.raises(ValueError, match="out has sharding"):
            jfft.add(jax.device_put(np.ones(8), second), 1, out=jnp.zeros(8))


def test_a_part_of_a_ref_is_refused():
    with pytest.raises(TypeError, match="out is a part of a Ref"):
        jax.jit(lambda ref: jfft.add(jnp.ones(2), 1, out=ref.at[0]))(jax.new_ref(jnp.zeros((3, 2))))


def test_into_reads_a_mutable_array_again():
    x, gain = Tensor([1, 2]), Tensor([1, 1])
    for expected in ([1, 2], [4, 8]):
        np.testing.assert_array_equal(jfft.into(jnp.zeros(2), jfft.multiply, x, x2=gain), expected)
        x.values *= 2
        gain.values *= 2


def test_into_does_not_wrap_wide_integers():
    x = np.array([2**32 + 1, 0, 0, 0])
    with pytest.warns(UserWarning, match="rounded to float32"):
        assert_close(jfft.into(jnp.zeros(3, np.complex64), jfft.rfft, x), np.fft.rfft(x))
    assert jfft.into(jnp.zeros(2, int), jfft.fftshift, np.array([1, 2])).tolist() == [2, 1]
