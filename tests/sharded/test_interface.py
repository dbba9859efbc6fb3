"""Sharded transforms with the rest of JAX and of jfft, and what they say when they cannot split."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.fft
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P
from jax.test_util import check_grads

import jfft
from jfft import distributed
from tests.helpers import (
    address,
    assert_close,
    collectives,
    collectives_in,
    compilations,
    cpu_mesh,
    noise,
    owned,
    sharded,
    widened,
)

FIELD = noise((8, 12), np.complex64)
SPECTRUM = scipy.fft.fftn(widened(FIELD))


@pytest.fixture(params=[AxisType.Explicit, AxisType.Auto], ids=lambda t: t.name)
def mesh(request):
    return cpu_mesh(request.param, a=4)


def is_split(y, mesh, spec):
    return y.sharding.is_equivalent_to(NamedSharding(mesh, spec), y.ndim)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["fft2", "irfftn", "hfft2"])
def test_the_plain_functions_exchange_what_they_see_split(name, mesh):
    x = sharded(FIELD, mesh, P("a"))
    function = getattr(jfft, name)
    plan = jfft.plan(function, x)
    for y in (function(x), plan(x), jfft.into(function(x), function, x)):
        assert_close(y, getattr(scipy.fft, name)(widened(FIELD)))
        assert is_split(y, mesh, P("a"))
    assert collectives_in(plan._program) == ["all-to-all"] * 2


def test_planar_transforms_do_too(mesh):
    real, imag = jfft.planar.fft2(
        sharded(0 * FIELD.real, mesh, P()), sharded(FIELD.real, mesh, P("a"))
    )
    assert_close(np.asarray(real) + 1j * np.asarray(imag), scipy.fft.fft2(1j * widened(FIELD.real)))
    assert is_split(real, mesh, P("a"))


def test_the_plain_functions_gather_what_they_cannot_split_and_warn_each_time(mesh):
    x = sharded(FIELD[0], mesh, P("a"))
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"jfft\.fft: x is gathered.*such as 16 or 32") as seen:
            assert_close(jfft.fft(x), scipy.fft.fft(widened(FIELD[0])))
        assert seen[0].filename == __file__


def test_an_eager_call_compiles_once(mesh):
    x = sharded(FIELD, mesh, P("a"))
    distributed.ifftn(x)
    with compilations() as events:
        distributed.ifftn(x)
    assert events == []


def test_an_eager_derivative_sees_the_sharding(mesh):
    x = sharded(FIELD, mesh, P("a"))
    y, tangent = jax.jvp(distributed.fftn, (x,), (x,))
    assert_close((y, tangent, jax.vjp(distributed.fftn, x)[1](x)), [SPECTRUM] * 3)
    assert is_split(tangent, mesh, P("a"))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "shape"), [("rfftn", (4, 6)), ("fftn", (16,))])
def test_derivatives_to_second_order(name, shape, x64):
    sharding = NamedSharding(cpu_mesh(AxisType.Auto, a=4), P("a"))
    function = jax.jit(functools.partial(getattr(distributed, name), sharding=sharding))
    check_grads(function, (noise(shape, np.float64),), 2, atol=1e-6, rtol=1e-6)


def test_the_backward_pass_keeps_nothing():
    x = sharded(noise(2**12, np.complex64), cpu_mesh(a=4), P("a"))
    assert jfft.saved_for_backward(distributed.fftn, x) == []


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto], ids=lambda t: t.name)
@pytest.mark.parametrize("batch", [None, "b"])
def test_vmap(axis_type, batch):
    mesh = cpu_mesh(axis_type, a=4, b=2)
    x = sharded(np.stack([FIELD, 2 * FIELD], 1), mesh, P("a", batch))
    function = functools.partial(distributed.fftn, sharding=NamedSharding(mesh, P("a")))
    mapped = jax.vmap(function, 1, spmd_axis_name=batch if axis_type is AxisType.Auto else None)
    assert_close(mapped(x), np.stack([SPECTRUM, 2 * SPECTRUM]))
    assert collectives(mapped, x) == ["all-to-all"] * 2
    pulled = jax.jit(lambda x: jax.vjp(mapped, x)[1](mapped(x))[0])(x)
    assert_close(pulled, np.stack([scipy.fft.fftn(k * SPECTRUM) for k in (1, 2)], 1))


def test_inside_shard_map_over_another_mesh_axis():
    mesh = cpu_mesh(a=4, b=2)
    x = sharded(np.stack([FIELD, 2 * FIELD]), mesh, P("b", "a"))
    function = jax.shard_map(jfft.fft2, mesh=mesh, out_specs=P("b"), axis_names={"b"})
    assert_close(jax.jit(function)(x), np.stack([SPECTRUM, 2 * SPECTRUM]))
    assert collectives(function, x).count("all-to-all") == 2


def test_a_mesh_with_both_kinds_of_axis():
    types = (AxisType.Explicit, AxisType.Auto)
    mesh = jax.make_mesh((2, 2), ("a", "b"), types, devices=jax.devices("cpu")[:4])
    y = distributed.fftn(sharded(FIELD, mesh, P("a", "b")))
    assert_close(y, SPECTRUM)
    assert is_split(y, mesh, P("a", "b"))


def test_sharding_places_an_array_that_is_on_no_mesh(mesh):
    for x in (FIELD, FIELD.tolist(), jnp.asarray(FIELD)):
        y = distributed.fftn(x, sharding=NamedSharding(mesh, P("a")))
        assert_close(y, SPECTRUM)
        assert is_split(y, mesh, P("a"))
    with jax.set_mesh(mesh):
        function = functools.partial(distributed.fftn, sharding=P(None, "a"))
        assert all(is_split(f(FIELD), mesh, P(None, "a")) for f in (function, jax.jit(function)))


def test_a_real_line_can_be_gathered_and_split_again_on_request(mesh):
    x = sharded(noise(64), mesh, P("a"))
    spectrum = distributed.rfftn(x, out_sharding=P())
    back = distributed.irfftn(spectrum, out_sharding=P("a"))
    assert_close(back, np.asarray(x))
    assert is_split(spectrum, mesh, P())
    assert is_split(back, mesh, P("a"))


def test_an_empty_or_symbolic_batch():
    mesh = cpu_mesh(a=4)
    assert jfft.rfft2(sharded(noise((0, 8, 8)), mesh, P(None, "a"))).shape == (0, 8, 5)
    x = sharded(FIELD[None], mesh, P(None, "a"))
    shape = jax.export.symbolic_shape("batch, 8, 12")
    spec = jax.ShapeDtypeStruct(shape, x.dtype, sharding=x.sharding)
    with pytest.warns(UserWarning, match="gathered.*symbolic"):
        exported = jax.export.export(jax.jit(jfft.fft2))(spec)
    assert_close(exported.call(x), SPECTRUM[None])


@pytest.mark.parametrize("spec", [P("a"), P(None, "a")])
def test_out_keeps_every_shard(mesh, spec):
    x, buffer = (owned(sharded(FIELD, mesh, each)) for each in (P("a"), spec))
    for out in (buffer, x) if spec == P("a") else (buffer,):
        before = address(out)
        y = distributed.fftn(x, out_sharding=spec, out=out)
        assert_close(y, SPECTRUM)
        assert address(y) == before


def test_a_ref_is_read_and_written(mesh):
    ref = jax.new_ref(sharded(FIELD, mesh, P("a")))
    assert_close(distributed.fftn(ref, out=ref)[...], SPECTRUM)


def test_an_out_that_lies_otherwise_is_refused_and_kept(mesh):
    x = owned(sharded(FIELD, mesh, P("a")))
    with pytest.raises(ValueError, match=r"distributed\.fftn: out has sharding"):
        distributed.fftn(x, out_sharding=P(None, "a"), out=x)
    assert not x.is_deleted()


def test_plans(mesh):
    x = owned(sharded(FIELD, mesh, P("a")))
    transposed = jfft.plan(distributed.fftn, x, out_sharding=P(None, "a"))
    assert is_split(transposed(x), mesh, P(None, "a"))
    assert_close(jax.jvp(transposed, (x,), (x,)), [SPECTRUM] * 2)
    before = address(x)
    y = jfft.plan(distributed.fftn, x, inplace=True)(x)
    assert_close(y, SPECTRUM)
    assert address(y) == before
    with pytest.raises(ValueError, match="in place the result lies like the first argument"):
        jfft.plan(distributed.fftn, y, inplace=True, out_sharding=P(None, "a"))


def test_into_sees_the_sharding(mesh):
    x = owned(sharded(FIELD, mesh, P("a")))
    assert_close(jfft.into(x, distributed.fftn, x), SPECTRUM)


def test_a_mesh_axis_that_the_result_adds_splits_the_work():
    x = sharded(noise((32, 32, 32), np.complex64), cpu_mesh(a=2, b=4), P("a"))
    function = functools.partial(distributed.fftn, out_sharding=P(None, "b"))
    assert_close(function(x), scipy.fft.fftn(widened(x)))
    assert "c64[32,32,32]" not in jax.jit(function).lower(x).compile().as_text()


def test_inside_shard_map_it_transforms_each_part_and_refuses_a_manual_axis():
    x = sharded(np.stack([FIELD] * 4), cpu_mesh(a=4), P("a"))
    mapped = functools.partial(jax.shard_map, mesh=x.sharding.mesh, out_specs=P("a"))
    assert_close(jax.jit(mapped(distributed.fftn))(x), np.stack([SPECTRUM] * 4))
    with pytest.raises(ValueError, match="Call it outside the shard_map"):
        jax.jit(mapped(functools.partial(distributed.fftn, sharding=P("a"))))(x)


@pytest.mark.parametrize("spec", [P(None, "a"), P(None, None, "a")])
def test_frequencies_lie_like_the_spectrum(mesh, spec):
    spectrum = sharded(noise((3, 8, 4), np.complex64), mesh, spec)
    expected = np.fft.fftfreq(8, 0.5).reshape(1, 8, 1), np.fft.rfftfreq(7, 2).reshape(1, 1, 4)
    described = jax.ShapeDtypeStruct(spectrum.shape, spectrum.dtype, sharding=spectrum.sharding)
    for like in (spectrum, described):
        grids = distributed.frequencies(like, (8, 7), (0.5, 2))
        assert_close(grids, expected)
        assert is_split(grids[len(spec) - 2], mesh, spec)

    def smoothed(spectrum, d):
        ky, kx = distributed.frequencies(spectrum, (8, 7), d)
        return spectrum.real * jnp.exp(-(kx**2 + ky**2))

    assert collectives(smoothed, spectrum, 0.5) == []
    slope = jax.jvp(lambda d: distributed.frequencies(spectrum, (8, 7), d)[0], (0.5,), (1.0,))[1]
    assert_close(slope, -2 * expected[0])


def test_frequencies_follow_the_axes_and_precision_of_the_spectrum(x64):
    kx, kz = distributed.frequencies(np.ones((5, 2, 4), np.complex64), (4, 9), axes=(2, 0))
    assert_close((kx[0, 0], kz[:, 0, 0]), (np.fft.fftfreq(4), np.fft.rfftfreq(9)))
    assert kx.dtype == np.float32


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: distributed.fftn(x, s=(10, 12)), "axis 0 cannot.*4 devices.*such as 8 or 12"),
        (lambda x: distributed.fftn(x[:, :1]), "multiple of 16, such as 16 or 32"),
        (lambda x: distributed.rfftn(x[:, 0].real), "5 bins.*Use the complex transform"),
        (lambda x: distributed.irfftn(x[:, 0], 16), "Use the complex transform"),
        (lambda x: distributed.rfftn(x[:, :6].real, axes=0), "axis 1 a length.*such as 4 or 8"),
        (lambda x: distributed.rfftn(x.real, out_sharding=P(None, "a")), "length such as 14"),
        (lambda x: distributed.fftn(FIELD[:6], sharding=x.sharding), "x has.*such as 4 or 8"),
        (lambda x: distributed.fftn(x, out_sharding=P("z")), "out_sharding is .*does not fit"),
        (lambda x: distributed.fftn(x, sharding=P(None, None, "a")), "at most 2 axes"),
        (lambda x: distributed.fftn(FIELD, sharding=P("a")), "x is on no mesh"),
        (
            lambda x: distributed.fftn(x, out_sharding=NamedSharding(cpu_mesh(b=2), P("b"))),
            "different meshes",
        ),
        (lambda x: jax.jit(distributed.fftn)(x), "automatic mesh.*Pass sharding="),
        (lambda x: distributed.frequencies(x, (8, 10)), "12 bins on axis 1"),
        (lambda x: distributed.frequencies(x, (8, 12), (1, 2, 3)), "one for each of the 2 axes"),
    ],
)
def test_errors_name_the_remedy(call, message):
    with pytest.raises(ValueError, match=rf"jfft\.distributed\.\w+: .*{message}"):
        call(sharded(FIELD, cpu_mesh(AxisType.Auto, a=4), P("a")))


def test_a_long_loop_in_place_does_not_outrun_the_devices():
    x = owned(sharded(FIELD, cpu_mesh(a=8), P("a")))
    plan = jfft.plan(distributed.fftn, x, inplace=True, norm="ortho")
    for _ in range(400):
        x = plan(x)
        assert x.is_ready()
    assert_close(x, FIELD, 400 * 6e-7)
