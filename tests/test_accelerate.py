"""`jfft.accelerate` changes which FFT runs under `jnp.fft`, and nothing else."""

import concurrent.futures
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.fft
from jax import lax
from jax.sharding import AxisType

import jfft
from jfft._kernels import loader
from jfft._primitives.fourier import dft
from tests.helpers import (
    assert_close,
    collectives,
    compilations,
    cpu_mesh,
    fft_types,
    input_dtype,
    lowered,
    noise,
    run_python,
    sharded,
    widened,
)

KERNEL = "@jfft_dft"


@pytest.fixture
def accelerated(kernels):
    with jfft.accelerate():
        yield


def on_cpu(function, *args):
    return lowered(function, *args, platform="cpu")


def filtered(x):
    """Use each of the four types of `lax.fft`, with something that is not linear between them."""
    spectrum = jnp.fft.rfft2(jnp.sin(x))
    return jnp.fft.irfft2(jnp.fft.ifft(jnp.fft.fft(spectrum) ** 2 / 100), x.shape[-2:])


def fft_that_runs(transform):
    """Tell the two FFTs apart by their rounding, which also works where no program can be read."""
    x = noise((3, 210), np.complex64)
    is_kernel = np.array_equal(transform(x), jfft.fft(x))
    assert_close(transform(x), np.fft.fft(widened(x)))
    return "kernel" if is_kernel else "XLA"


CALLS = [
    *((name, {}) for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")),
    *((name, {}) for name in ("fft2", "ifft2", "rfft2", "irfft2")),
    *((name, {"axes": (1, 2, 3)}) for name in ("fftn", "ifftn", "rfftn", "irfftn")),
    ("fftn", {}),
    ("irfftn", {"s": (2, 4, 5, 9)}),
    ("rfftn", {"s": (6, 8), "axes": (2, 0), "norm": "ortho"}),
    ("ifft", {"n": 101, "axis": 1, "norm": "forward"}),
    ("rfft", {"n": 1}),
    ("irfft", {"n": 1}),
    ("irfft", {"n": 13}),
    ("irfft2", {"s": (4, 2)}),
]


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_every_function_matches_scipy_on_the_kernel(precision, accelerated):
    """The inverse real transforms get noise, which is not Hermitian."""
    inputs = [noise((2, 4, 5, 7), input_dtype(name, precision)) for name, _ in CALLS]

    def every(library, inputs):
        calls = zip(CALLS, inputs, strict=True)
        return [getattr(library, name)(x, **options) for (name, options), x in calls]

    with jax.enable_x64(precision is np.float64):
        program = jax.jit(functools.partial(every, jnp.fft)).lower(inputs)
        results = program.compile()(inputs)
    assert fft_types(program.as_text()) == []
    assert {np.finfo(y.dtype).dtype for y in results} == {np.dtype(precision)}
    assert_close(results, every(scipy.fft, map(widened, inputs)))


def test_rows_of_silence_extreme_scales_and_nan_stay_apart(accelerated):
    x = noise((4, 96)) * np.float32([[0], [1e30], [1e-25], [1]])
    x[3, 5] = np.nan
    y = np.asarray(jax.jit(lambda x: jnp.fft.irfft(jnp.fft.rfft(x)))(x))
    assert not y[0].any()
    assert_close(list(y[1:3]), list(widened(x[1:3])))
    assert np.isnan(y[3]).all()


def test_doubles_inside_a_program_of_singles_stay_double(accelerated):
    def round_trip_error(x):
        with jax.enable_x64(True):
            wide = x.astype(np.float64)
            return lax.convert_element_type(jnp.fft.irfft(jnp.fft.rfft(wide)) - wide, np.float32)

    assert KERNEL in on_cpu(round_trip_error, x := noise(60))
    assert abs(np.asarray(jax.jit(round_trip_error)(x))).max() < 1e-14


def test_derivatives_and_vmap_agree_with_xla(kernels):
    def everything(x, t):
        gradient = jax.grad(lambda x: jnp.sum(filtered(x) ** 2))
        return jax.jvp(gradient, (x,), (t,)), jax.vmap(filtered, 1)(x)

    x, t = noise((2, 3, 6, 9))
    expected = jax.jit(everything)(x, t)
    with jfft.accelerate():
        program = jax.jit(everything).lower(x, t)
    assert fft_types(program.as_text()) == []
    assert_close(program.compile()(x, t), expected, 2e-6)


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
def test_a_sharded_batch_stays_on_its_devices(axis_type, accelerated):
    x = sharded(noise((4, 6, 10)), cpu_mesh(axis_type, batch=4), jax.P("batch"))
    y = jax.jit(jnp.fft.rfft2)(x)
    assert_close(y, np.fft.rfft2(widened(x)))
    assert y.sharding.is_equivalent_to(x.sharding, 3)
    assert KERNEL in on_cpu(jnp.fft.rfft2, x)
    assert collectives(jnp.fft.rfft2, x) == []


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto])
def test_a_transformed_axis_may_be_sharded(axis_type, accelerated):
    mesh = cpu_mesh(axis_type, batch=2, rows=2)
    x = sharded(noise((2, 8, 12), np.complex64), mesh, jax.P("batch", "rows"))
    assert_close(jax.jit(jnp.fft.fft2)(x), np.fft.fft2(widened(x)))


def test_gradients_pass_through_shard_map(kernels):
    mapped = jax.shard_map(filtered, mesh=(mesh := cpu_mesh(batch=2)), out_specs=jax.P("batch"))
    x = noise((2, 6, 10))

    def pulled_back(function, x):
        y, pull = jax.vjp(function, x)
        return y, pull(y)

    expected = jax.jit(functools.partial(pulled_back, filtered))(x)
    with jfft.accelerate():
        x = sharded(x, mesh, jax.P("batch"))
        program = jax.jit(functools.partial(pulled_back, mapped)).lower(x)
    assert fft_types(program.as_text()) == []
    assert_close(program.compile()(x), expected, 2e-6)


def test_an_empty_batch_is_legal(accelerated):
    assert jax.jit(filtered)(np.ones((0, 4, 6), np.float32)).shape == (0, 4, 6)


def test_a_spectrum_of_the_wrong_length_is_still_refused(accelerated):
    with pytest.raises(Exception, match="IRFFT requires"):
        lax.fft(np.ones(3, np.complex64), lax.FftType.IRFFT, (64,))


@pytest.mark.parametrize("wrap", [jax.jit, lambda function: function], ids=["jitted", "eager"])
def test_a_function_that_has_run_switches_both_ways(wrap, kernels):
    transform = wrap(jnp.fft.fft)
    assert fft_that_runs(transform) == "XLA"
    with jfft.accelerate():
        assert fft_that_runs(transform) == "kernel"
        with jfft.accelerate(False):
            assert fft_that_runs(transform) == "XLA"
        assert fft_that_runs(transform) == "kernel"
    assert fft_that_runs(transform) == "XLA"


def test_a_plain_call_lasts_and_applies_to_every_thread(kernels):
    with jfft.accelerate(False), concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(jfft.accelerate).result()
        assert fft_that_runs(jnp.fft.fft) == "kernel"
        jfft.accelerate(False)
        assert pool.submit(fft_that_runs, jnp.fft.fft).result() == "XLA"


def test_an_error_restores_the_setting_that_show_config_reports(capsys):
    def fail():
        with jfft.accelerate():
            jfft.show_config()
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert "accelerate   on\n" in capsys.readouterr().out
    jfft.show_config()
    assert "accelerate   off\n" in capsys.readouterr().out


def test_switching_drops_no_program(accelerated):
    def run_both_ways():
        for enabled in (True, False):
            with jfft.accelerate(enabled):
                jnp.fft.rfft(np.ones(12, np.float32))

    run_both_ways()
    with compilations() as compiled:
        run_both_ways()
    assert compiled == []


def test_a_held_plan_stays_as_it_is_and_a_new_one_switches(kernels):
    spec = jax.ShapeDtypeStruct((3, 210), np.complex64)
    before = jfft.plan(jnp.fft.fft, spec)
    with jfft.accelerate():
        during = jfft.plan(jnp.fft.fft, spec)
        jfft.accelerate()
        assert jfft.plan(jnp.fft.fft, spec) is during
        assert fft_that_runs(before) == "XLA"
    assert fft_that_runs(during) == "kernel"


def test_into_switches(kernels):
    def transform(x):
        return jfft.into(jnp.zeros_like(x), jnp.fft.fft, x)

    assert fft_that_runs(transform) == "XLA"
    with jfft.accelerate():
        assert fft_that_runs(transform) == "kernel"


def test_switching_inside_a_transformation_is_refused():
    def switching(x):
        with jfft.accelerate():
            return jnp.fft.fft(x)

    with pytest.raises(ValueError, match=r"jfft\.accelerate: .* outside the transformation"):
        jax.jit(switching)(np.ones(4, np.complex64))


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_programs_for_other_platforms_do_not_change(platform, kernels):
    before = lowered(filtered, x := noise((4, 6)), platform=platform)
    with jfft.accelerate():
        assert lowered(filtered, x, platform=platform) == before


def test_nothing_changes_without_the_kernels(monkeypatch):
    monkeypatch.setattr(loader, "load", lambda: loader.Kernels("off: for a test"))
    before = on_cpu(filtered, x := noise((4, 14)))
    with jfft.accelerate():
        assert on_cpu(filtered, x) == before


@pytest.mark.parametrize(("shape", "platforms"), [("2, 4, 6", None), ("b, 4, 6", ("cpu", "cuda"))])
def test_exports_hold_no_kernel(shape, platforms, accelerated):
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape), np.float32)
    exported = jax.export.export(jitted := jax.jit(filtered), platforms=platforms)(spec)
    assert KERNEL not in exported.mlir_module()
    assert_close(exported.call(x := noise((2, 4, 6))), jitted(x), 2e-6)


def test_a_shape_that_is_routed_to_xla_stays_there(accelerated, monkeypatch):
    """It is routed once, so a second attempt on one of its steps would take the kernel."""
    monkeypatch.setattr(dft, "xla_is_faster", lambda _, shape, axes, is_real: len(axes) in (2, 4))
    x = noise((2, 3, 4, 11), np.complex64)
    for function, reference in ((jnp.fft.ifft2, np.fft.ifft2), (jfft.fftn, np.fft.fftn)):
        assert KERNEL not in on_cpu(function, x)
        assert_close(function(x), reference(widened(x)))


def test_integers_still_convolve_exactly(accelerated):
    x = np.random.default_rng(0).integers(-(2**31), 2**31, 3001, np.int32)
    np.testing.assert_array_equal(jfft.signal.convolve(x, x, method="fft"), np.convolve(x, x))


def test_import_leaves_it_off_and_the_persistent_cache_keeps_both_programs(tmp_path, kernels):
    script = """
        import jax, jfft, numpy as np
        x = np.exp(1j * np.arange(210) ** 2).astype(np.complex64)
        runs_kernel = lambda: np.array_equal(jax.numpy.fft.fft(x), jfft.fft(x))
        print(runs_kernel())
        for enabled in (True, False, True):
            jfft.accelerate(enabled)
            print(runs_kernel())
            jax.clear_caches()
    """
    output = run_python(
        script,
        JAX_COMPILATION_CACHE_DIR=str(tmp_path),
        JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0",
    )
    assert output.split() == ["False", "True", "False", "True"]
    assert len(list(tmp_path.glob("jit_fft-*cache"))) == 2
