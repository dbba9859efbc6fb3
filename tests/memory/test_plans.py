import concurrent.futures
import contextlib
import copy
import gc
import pickle
import signal
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.extend.backend import get_backend
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import jfft
from tests.helpers import address, assert_close, compilations, cpu_mesh, noise, owned
from tests.kernels.test_memory import usage
from tests.memory.tensor import Tensor

SIGNAL = noise((16, 256), np.complex64)
SPECTRUM = np.fft.fft(SIGNAL.astype(complex))
SPEC = jax.ShapeDtypeStruct(SIGNAL.shape, SIGNAL.dtype)


def test_never_retraces_or_recompiles():
    traces = []

    def pipeline(x, gain, *, norm):
        traces.append(norm)
        return jfft.fft(x, norm=norm) * gain

    plan = jfft.plan(pipeline, SPEC, SPEC, norm="backward")
    x, gain, buffer, second = owned(SIGNAL), owned(SIGNAL), owned(SIGNAL), owned(SIGNAL)
    with compilations() as compiled:
        results = [plan(x, gain), plan(SIGNAL, gain)]
        for args, out in [((x, gain), buffer), ((x, second), second), ((x, gain), x)]:
            before = address(out)
            results.append(plan(*args, out=out))
            assert address(results[-1]) == before
            assert out.is_deleted()
    assert compiled == []
    results.append(jax.jit(plan)(SIGNAL, SIGNAL))
    assert traces == ["backward"]
    assert_close(results, [SPECTRUM * SIGNAL] * 6)


def test_survives_clearing_the_caches():
    plan = jfft.plan(jfft.fft, SPEC)
    jax.clear_caches()
    jfft.plan_cache.clear()
    with compilations() as compiled:
        assert_close(plan(SIGNAL), SPECTRUM)
    assert compiled == []


@pytest.mark.parametrize(
    "fn", [jfft.fft, lambda x: jfft.fft(x), lambda x, out: jfft.fft(x, out=out)]
)
def test_an_in_place_plan_consumes_its_first_argument(fn):
    example = owned(SIGNAL)
    plan = jfft.plan(fn, example, inplace=True)
    np.testing.assert_array_equal(example, SIGNAL)
    before = address(example)
    result = plan(example)
    assert example.is_deleted()
    assert address(result) == before
    assert_close(result, SPECTRUM)


def test_reports_its_memory(kernels):
    size = SIGNAL.nbytes
    assert jfft.plan(jfft.fft, SPEC).memory == (size, size, 0, 0)
    memory = jfft.plan(jfft.fft, SPEC, inplace=True).memory
    assert (memory.argument, memory.output, memory.temporary, memory.aliased) == (
        size,
        size,
        0,
        size,
    )


def test_is_warm(kernels):
    jfft.plan_cache.clear()
    assert usage(kernels).plans == 0
    jfft.plan(jfft.fft, SPEC)
    assert usage(kernels).plans == 1


def test_does_not_run_side_effects_to_warm():
    seen = []
    plan = jfft.plan(lambda x: jax.debug.callback(seen.append, x) or x, 1.0)
    plan(2.0)
    jax.effects_barrier()
    assert seen == [2.0]


def test_prints_readably(kernels):
    assert repr(jfft.plan(jfft.fft, SPEC, inplace=True, norm="ortho")) == (
        "<Plan fft(complex64[16,256], norm='ortho') -> complex64[16,256] in place on 1 x cpu; "
        "argument 32 KiB, output 32 KiB, temporary 0 B, aliased 32 KiB>"
    )


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize(
    "transformation",
    [
        lambda f, x: jax.jit(f)(x),
        lambda f, x: jax.jit(lambda: f(x))(),
        lambda f, x: jax.grad(lambda x: (f(x) * x).real.sum())(x),
        lambda f, x: jax.jvp(f, (x,), (x,)),
        lambda f, x: jax.vmap(f, in_axes=1)(jnp.stack([x, 2 * x], 1)),
    ],
)
def test_works_under_transformations(transformation, inplace):
    x = owned(SIGNAL)
    result = transformation(jfft.plan(jfft.fft, SPEC, inplace=inplace), x)
    assert_close(result, transformation(jfft.fft, x))
    assert not x.is_deleted()


def test_can_be_made_under_jit():
    assert_close(jax.jit(lambda x: jfft.plan(jfft.fft, x)(x))(SIGNAL), SPECTRUM)
    assert_close(jfft.plan(jfft.fft, SPEC)(SIGNAL), SPECTRUM)
    assert jfft.plan_cache.info().hits == 1


def test_takes_refs():
    ref = jax.new_ref(owned(SIGNAL))
    assert_close(jfft.plan(jfft.fft, ref)(ref), SPECTRUM)
    assert jfft.plan(jfft.fft, SPEC, inplace=True)(ref) is ref
    assert jfft.plan(jfft.ifft, SPEC)(2 * ref[...], out=ref) is ref
    assert_close(ref[...], 2 * SIGNAL)


def test_takes_pytrees_and_scalars():
    def step(state, rate):
        return {"u": state["u"] + rate * state["v"], "v": -state["v"]}

    state = {"u": jnp.zeros(3), "v": jnp.ones(3)}
    plan = jfft.plan(step, state, 0.1, inplace=True)
    with compilations() as compiled:
        state = plan(plan(state, 2.0), 0.5)
    assert compiled == []
    np.testing.assert_array_equal([state["u"], state["v"]], [[1.5] * 3, [1] * 3])


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
def test_keeps_a_sharding(axis_type):
    sharding = NamedSharding(cpu_mesh(axis_type, rows=4), P("rows"))
    x = owned(jax.device_put(SIGNAL, sharding))
    plan = jfft.plan(jfft.multiply, x, 1.0)
    assert plan.memory.output == SIGNAL.nbytes // 4
    with pytest.raises(ValueError, match=r"argument 0 is on .* but it was planned for"):
        plan(jax.device_put(SIGNAL, NamedSharding(sharding.mesh, P(None, "rows"))), 2.0)
    with pytest.raises(ValueError, match="out has sharding"):
        plan(x, 2.0, out=jax.device_put(SIGNAL, NamedSharding(sharding.mesh, P())))
    with pytest.raises(ValueError, match="out has sharding"):
        plan(x, 2.0, out=owned(SIGNAL))
    before = address(x)
    result = plan(x, 2.0, out=x)
    assert address(result) == before
    assert_close(result, 2 * SIGNAL)


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit], ids=["eager", "jit"])
@pytest.mark.parametrize("inplace", [False, True])
def test_refuses_other_arguments(wrap, inplace):
    plan = wrap(jfft.plan(jfft.fft, SPEC, inplace=inplace))
    short, real = owned(SIGNAL[:3]), owned(SIGNAL.real)
    with pytest.raises(
        ValueError, match=r"jfft.plan\(fft\): argument 0 is complex64\[3,256\], but"
    ):
        plan(short)
    with pytest.raises(
        TypeError, match=r"is float32\[16,256\], .* planned for complex64\[16,256\]"
    ):
        plan(real)
    with pytest.raises(TypeError, match=r"the arguments are \(.*, .*\), but it was planned for"):
        plan(short, real)
    assert not short.is_deleted()
    assert not real.is_deleted()


def test_refuses_a_bad_out():
    plan, x = jfft.plan(jfft.fft, SPEC), owned(SIGNAL)
    for out, error, message in [
        (jnp.zeros(3, np.complex64), ValueError, r"out has shape \(3,\)"),
        (jnp.zeros(SPEC.shape), TypeError, "out has dtype float32"),
        (SIGNAL, TypeError, "out has type numpy.ndarray"),
        ([x], ValueError, "the result is one array"),
    ]:
        with pytest.raises(error, match=message):
            plan(x, out=out)
    with pytest.raises(ValueError, match="planned with inplace=True"):
        jfft.plan(jfft.fft, SPEC, inplace=True)(x, out=owned(SIGNAL))
    assert not x.is_deleted()


def test_refuses_requests_that_cannot_work():
    with pytest.raises(ValueError, match=r"first argument, which is float32\[8\], but the result"):
        jfft.plan(jfft.rfft, jnp.ones(8), inplace=True)
    with pytest.raises(TypeError, match="Pass it when you call the plan"):
        jfft.plan(jfft.fft, SPEC, out=owned(SIGNAL))
    with pytest.raises(TypeError, match="axes has type set"):
        jfft.plan(jfft.fftn, SPEC, axes={0})
    with pytest.raises(ValueError, match=r"jfft\.fft: n is 0"):
        jfft.plan(jfft.fft, SPEC, n=0)
    assert jfft.plan_cache.info().currsize == 0


def test_threads_share_a_plan():
    def work(seed):
        plan = jfft.plan(jfft.fft, SPEC)
        for step in range(20):
            original = noise(SPEC.shape, SPEC.dtype, (seed, step))
            x = owned(original)
            assert_close(plan(x, out=x if step % 2 else None), np.fft.fft(original.astype(complex)))
        return plan

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(work, range(8)))) == 1


def test_equal_requests_share_a_plan_and_others_do_not():
    def scale(x, *, by, axes=()):
        return x * jnp.asarray(by, x.dtype)

    x = jnp.ones(4)
    first = jfft.plan(scale, x, by=np.arange(4.0), axes=[0])
    for same in (
        np.zeros(4),
        jax.device_put(x, jax.devices()[0]),
        jax.ShapeDtypeStruct((4,), float),
    ):
        assert jfft.plan(scale, same, axes=[0], by=np.arange(4.0)) is first
    assert jfft.plan_cache.info() == (3, 1, 64, 1)

    plans = [jfft.plan(scale, x, by=by) for by in (np.ones(4), np.arange(4.0), 1, 1.0)]
    plans.append(jfft.plan(scale, x, by=1, inplace=True))
    with jax.enable_x64(True):
        plans.append(jfft.plan(scale, x, by=1))
    assert len(set(plans)) == 6


def test_the_cache_drops_the_least_recently_requested():
    jfft.plan_cache.resize(2)
    a, b = (jfft.plan(jfft.fft, SPEC, n=n) for n in (1, 2))
    assert jfft.plan(jfft.fft, SPEC, n=1) is a
    jfft.plan(jfft.fft, SPEC, n=3)
    assert jfft.plan(jfft.fft, SPEC, n=1) is a
    assert jfft.plan(jfft.fft, SPEC, n=2) is not b
    jfft.plan_cache.resize(0)
    assert jfft.plan(jfft.fft, SPEC, n=1)(SIGNAL).shape == (16, 1)
    assert jfft.plan_cache.info().currsize == 0
    with pytest.raises(ValueError, match="n is -1"):
        jfft.plan_cache.resize(-1)


def test_clearing_releases_programs_and_constants():
    def live():
        gc.collect()
        return len(get_backend().live_executables())

    def request():
        gain = jnp.array(SIGNAL)
        plan = jfft.plan(lambda x: jfft.fft(x) * gain, SPEC)
        plan(owned(SIGNAL), out=owned(SIGNAL))
        jax.vmap(plan)(SIGNAL[None])
        jfft.into(owned(SIGNAL), lambda x: x * gain, SIGNAL)
        return weakref.ref(plan), weakref.ref(gain)

    request()  # Compiles what makes the arrays.
    jfft.plan_cache.clear()
    before = live()
    references = request()
    assert live() > before
    jfft.plan_cache.clear()
    assert live() == before
    assert [reference() for reference in references] == [None, None]


@pytest.mark.parametrize("array", [np.array, jnp.array])
def test_keeps_its_own_copy_of_a_static_array(array):
    x, gains = jnp.arange(4.0), array([1, 2, 3, 4], np.float32)
    plan = jfft.plan(jfft.multiply, x, x2=gains)
    gains.fill(0) if array is np.array else gains.delete()
    np.testing.assert_array_equal(jax.grad(lambda x: plan(x).sum())(x), [1, 2, 3, 4])


def test_is_found_by_the_value_of_a_random_key():
    def noisy(x, *, key):
        return x + jax.random.uniform(key, x.shape)

    x, key = jnp.ones(4), jax.random.key(0)
    plan = jfft.plan(noisy, x, key=key)
    assert_close(plan(x), noisy(x, key=key))
    assert_close(jax.jit(lambda x: jfft.plan(noisy, x, key=key)(x))(x), plan(x))
    assert jfft.plan(noisy, x, key=jax.random.key(0)) is plan
    assert jfft.plan(noisy, x, key=jax.random.key(1)) is not plan


@pytest.mark.parametrize("a", [np.array([1, -0.999j]), [1, -0.999j]])
def test_warns_that_it_rounds_the_imaginary_part_of_a_pole(a):
    with pytest.warns(UserWarning, match="rounds the coefficients of lfilter"):
        jfft.plan(jfft.signal.lfilter, [1.0], a, jnp.ones(8))


def test_works_inside_shard_map():
    gains = jnp.arange(256.0).astype(np.complex64)[None]
    plan = jfft.plan(lambda x: jfft.fft(x) * gains, SIGNAL[:8])
    mesh = cpu_mesh(AxisType.Auto, rows=2)
    mapped = jax.shard_map(plan, mesh=mesh, in_specs=P("rows"), out_specs=P("rows"))
    assert_close(jax.jit(mapped)(SIGNAL), SPECTRUM * np.arange(256))


def test_in_place_keeps_a_sharding_that_the_compiler_would_drop():
    sharding = NamedSharding(cpu_mesh(AxisType.Auto, a=2), P(None, "a"))
    base, src = owned(jax.device_put(np.zeros((4, 8), np.float32), sharding)), jnp.ones(2)
    plan = jfft.plan(jfft.as_strided_scatter, base, src, shape=2, strides=3, inplace=True)
    assert plan(base, src).sharding == sharding


def test_takes_numpy_arrays_as_the_function_does():
    x = noise(8)
    plan = jfft.plan(jfft.rfft, x)
    for given in (x.astype(">f4"), x.astype(">f8"), Tensor(x), np.ma.array(x, mask=False)):
        assert_close(plan(given), np.fft.rfft(x.astype(float)))
    with pytest.warns(UserWarning, match="argument 0 .* underflows"):
        plan(x.astype(float) * 1e-50)


def test_does_not_wrap_wide_integers():
    wide = np.array([2**32 + 1, 0, 0, 0])
    plan = jfft.plan(jfft.rfft, wide - wide % 2)
    with pytest.warns(UserWarning, match="argument 0 .* rounded to float32"):
        assert_close(plan(wide), np.fft.rfft(wide))
    assert_close(plan(wide // 2), np.fft.rfft(wide // 2))
    with pytest.raises(ValueError, match="argument 0 has integers that int32 cannot hold"):
        jfft.plan(jfft.rfft, np.arange(4))(wide)


def test_is_found_by_the_values_of_a_mutable_array():
    x, gain = jnp.ones(2), Tensor([1, 2])
    first = jfft.plan(jfft.multiply, x, x2=gain)
    gain.values *= 3
    assert jfft.plan(jfft.multiply, x, x2=gain)(x).tolist() == [3, 6]
    assert first(x).tolist() == [1, 2]
    assert jax.jit(first)(x).tolist() == [1, 2]


@pytest.mark.parametrize("example", [1e-3, np.float32(1e-3)])
def test_takes_any_real_number_for_a_float(example):
    x = jnp.ones(2)
    plan = jfft.plan(jfft.add, x, example)
    for number in (0, True, np.int64(3), np.float64(0.5), 2**40):
        np.testing.assert_array_equal(plan(x, number), np.float32([1.0 + number] * 2))
    assert jax.jit(plan)(x, 2).tolist() == [3, 3]
    with pytest.raises(TypeError, match="argument 1 is complex64"):
        plan(x, 1j)
    with pytest.raises(TypeError, match=r"is float32\[\], but it was planned for int32"):
        jfft.plan(jfft.add, jnp.ones(2, int), 1)(jnp.ones(2, int), 0.5)


def test_can_be_copied_and_pickled():
    plan = jfft.plan(jfft.fft, SPEC, inplace=True, norm="forward")
    assert copy.copy(plan) is plan
    assert copy.deepcopy({"step": plan})["step"] is plan
    stored = pickle.dumps(plan)
    jfft.plan_cache.clear()
    loaded, x = pickle.loads(stored), owned(SIGNAL)
    assert loaded is not plan
    assert_close(loaded(x), SPECTRUM / 256)
    assert x.is_deleted()


def step_with_diagnostics(state, gain):
    u, v = state
    return (v * gain, u), {"before": u, "after": v * gain}, u.sum()


@pytest.mark.parametrize("is_sharded", [False, True])
def test_in_place_may_return_more_than_its_state(is_sharded):
    sharding = NamedSharding(cpu_mesh(AxisType.Auto, a=2), P("a")) if is_sharded else None
    u, v = noise((2, 4))
    state = tuple(owned(jax.device_put(x, sharding)) for x in (u, v))
    plan = jfft.plan(step_with_diagnostics, state, 1.0, inplace=True)
    expected = step_with_diagnostics((u, v), 2.0)
    assert_close(jax.jit(plan)(state, 2.0), expected)
    assert_close(jax.grad(lambda gain: plan(state, gain)[1]["after"].sum())(2.0), v.sum())

    before = list(map(address, state))
    result = plan(state, 2.0)
    assert list(map(address, result[0])) == before
    assert all(x.is_deleted() for x in state)
    assert_close(result, expected)


def test_in_place_returns_more_than_its_state_with_refs():
    plan = jfft.plan(lambda x, gain: (x * gain, x.sum()), jnp.ones(2), jnp.ones(2), inplace=True)
    ref = jax.new_ref(jnp.array([1.0, 2.0]))
    state, total = plan(ref, jnp.array([2.0, 2.0]))
    assert state is ref
    assert (ref[...].tolist(), total) == ([2, 4], 3)
    state, total = plan(jnp.array([1.0, 2.0]), ref)
    assert (state.tolist(), total) == ([2, 8], 3)
    with pytest.raises(ValueError, match="alone or first in a tuple"):
        jfft.plan(lambda x: (x.sum(), x), jnp.ones(2), inplace=True)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer that signals")
@pytest.mark.parametrize("is_planned", [True, False])
def test_an_interrupted_loop_keeps_its_state(is_planned):
    def transform(z, out=None):
        return jfft.fft2(z, norm="ortho", out=out)

    start = noise((512, 512), np.complex64)
    step = jfft.plan(transform, start, inplace=True) if is_planned else lambda z: transform(z, z)
    step(step(owned(start)))
    survivors = []
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(12):
            z = owned(start).block_until_ready()
            with contextlib.suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
                for _ in range(1000):
                    z = step(z)
                pytest.fail("the loop was not interrupted")
            survivors += [] if z.is_deleted() else [np.linalg.norm(z)]
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
    # A signal may still fall in the instant before the assignment.
    assert len(survivors) >= 9
    np.testing.assert_allclose(survivors, np.linalg.norm(start), rtol=1e-3)
