"""What every public function promises under JAX's transformations."""

import functools
import inspect
import itertools

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P
from jax.test_util import check_grads

import jfft
from jfft._kernels import loader
from tests.contract.case import BATCH
from tests.contract.cases import CASES, NOT_ARRAY_FUNCTIONS
from tests.helpers import (
    address,
    assert_close,
    collectives_in,
    cpu_mesh,
    inner,
    lowered,
    noise,
    owned,
    sharded,
)


def over(cases, siblings=pytest.mark.exhaustive):
    """The rows that share most of their code with another get that mark."""
    rows = [pytest.param(c, id=c.name, marks=[siblings] * c.is_sibling) for c in cases]
    return pytest.mark.parametrize("case", rows)


every_case = over(CASES)
every_case_in_ci = over(CASES, pytest.mark.slow)
linear_cases = over([case for case in CASES if case.is_linear])
BATCHED = [case for case in CASES if any(a.has_batch for a in case.arguments)]
batched_cases = over(BATCHED)

# For results that went through several steps, in single precision.
CHAINED_ERROR = 3e-6


def public_functions(module=jfft, prefix=""):
    for name in module.__all__:
        member = getattr(module, name)
        if inspect.ismodule(member):
            yield from public_functions(member, f"{prefix}{name}.")
        elif callable(member):
            yield prefix + name, member


def loss_of(function):
    """A real scalar that depends on every part of the result, and not linearly."""

    def loss(*args):
        leaves = jax.tree.leaves(function(*args))
        return sum(jnp.sum(jnp.sin(y.real + 1) + jnp.cos(y.imag + 1)) for y in leaves)

    return loss


def gradient_of(function, args):
    return jax.grad(loss_of(function), argnums=tuple(range(len(args))))


def looped(function):
    """What vmap computes, by a Python loop."""
    return lambda *args: jax.tree.map(lambda *ys: np.stack(ys), *map(function, *args))


def test_every_public_function_has_a_case():
    assert dict(public_functions()).keys() == {case.name for case in CASES} | NOT_ARRAY_FUNCTIONS


def test_every_public_function_has_an_example():
    assert [name for name, f in public_functions() if ">>>" not in (f.__doc__ or "")] == []


@pytest.mark.optimised
@every_case_in_ci
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_matches_its_reference_in_the_precision_of_its_input(case, precision, x64):
    args = case.inputs(precision)
    copies = [np.array(x) for x in args]
    result = case.function(*args)
    case.assert_close(result, case.expected(*args))
    chex.assert_trees_all_equal(list(args), copies)
    for y in jax.tree.leaves(result):
        assert not y.weak_type
        assert jnp.finfo(y.dtype).dtype == (np.float64 if "fftfreq" in case.name else precision)


@every_case
def test_takes_lists_and_any_numpy_layout(case):
    args = [np.asarray(x) for x in case.inputs()]
    for convert in (
        np.ndarray.tolist,
        lambda x: x.astype(x.dtype.newbyteorder()),
        lambda x: np.stack([x, x], axis=-1)[..., 0],
        lambda x: x.astype(np.promote_types(x.dtype, np.longdouble)),
    ):
        case.assert_close(case.function(*map(convert, args)), case.expected(*args))


@over([case for case in CASES if "out" in inspect.signature(case.public).parameters])
def test_the_result_takes_the_memory_of_out(case):
    args = case.inputs()
    out = jax.tree.map(owned, case.function(*case.inputs(seed=1)))
    before = sorted(map(address, jax.tree.leaves(out)))
    result = case.function(*args, out=out)
    case.assert_close(result, case.expected(*args))
    assert sorted(map(address, jax.tree.leaves(result))) == before
    assert all(x.is_deleted() for x in jax.tree.leaves(out))


@every_case
def test_takes_refs(case):
    args = case.inputs()
    case.assert_close(case.function(*map(jax.new_ref, args)), case.expected(*args))


@every_case
def test_agrees_under_jit_and_without_it(case):
    args = case.inputs()
    expected = case.expected(*args)
    case.assert_close(jax.jit(case.function)(*args), expected)
    with jax.disable_jit():
        case.assert_close(case.function(*args), expected)


@over([case for case in CASES if case.call is None])
def test_an_eager_call_is_one_cached_program(case, caplog):
    first, second = case.inputs(batch=3), case.inputs(batch=3, seed=1)
    with jax.log_compiles():
        case.function(*first)
        assert caplog.text.count("Finished XLA compilation") <= 1
        caplog.clear()
        case.function(*second)
        assert caplog.text == ""


@every_case
def test_debug_nans_reports_only_real_ones(case):
    args = case.inputs()
    poisoned = [x * np.nan for x in args]
    with jax.debug_nans():
        jax.jit(gradient_of(case.function, args))(*args)
        if case.is_linear:
            with pytest.raises(FloatingPointError):
                case.function(*poisoned)


@every_case
def test_nested_vmap_on_any_axis(case):
    args = case.inputs(leading=(2, 3))
    expected = looped(looped(case.expected))(*map(np.asarray, args))
    rank = min(x.ndim for x in args)
    for outer, inner_axis in [(0, 0), (rank - 1, (rank - 1) // 2), (1, rank - 2)]:
        moved = [np.moveaxis(np.moveaxis(x, 1, inner_axis + 1), 0, outer) for x in args]
        mapped = jax.vmap(jax.vmap(case.function, in_axes=inner_axis), in_axes=outer)
        case.assert_close(jax.jit(mapped)(*moved), expected)


@over([case for case in CASES if len(case.arguments) > 1])
def test_vmap_over_some_arguments(case):
    args = [np.asarray(x) for x in case.inputs(leading=(3,))]
    for axes in itertools.product([0, None], repeat=len(args)):
        if len(set(axes)) == 1:
            continue
        tied = [x if axis == 0 else x[[0, 0, 0]] for x, axis in zip(args, axes, strict=True)]
        given = [x if axis == 0 else x[0] for x, axis in zip(args, axes, strict=True)]
        result = jax.jit(jax.vmap(case.function, in_axes=axes))(*given)
        case.assert_close(result, looped(case.expected)(*tied))


@every_case
def test_derivatives_match_finite_differences_to_second_order(case, x64):
    function = jax.jit(case.function)
    check_grads(function, case.inputs(np.float64, batch=1), 2, eps=1e-6, atol=1e-6, rtol=1e-6)


@linear_cases
def test_linear_transpose_is_the_adjoint(case, x64):
    args = case.inputs(np.float64)
    result = case.function(*args)
    cotangent = jax.tree.map(lambda y: noise(y.shape, y.dtype, seed=1), result)
    pulled = jax.linear_transpose(case.function, *args)(cotangent)
    chex.assert_trees_all_equal_shapes_and_dtypes(pulled, args)
    assert inner(pulled, args) == pytest.approx(inner(cotangent, result), rel=1e-12)


@every_case
def test_differentiates_through_scan_and_checkpoint(case):
    args = case.inputs(leading=(2,))

    def scanned(*args):
        step = jax.checkpoint(lambda _, slices: (None, case.function(*slices)))
        return jax.lax.scan(step, None, args)[1]

    expected = jax.jit(gradient_of(jax.vmap(case.function), args))(*args)
    assert_close(jax.jit(gradient_of(scanned, args))(*args), expected, case.steps * CHAINED_ERROR)


@batched_cases
def test_an_empty_batch_is_legal(case):
    shapes = [y.shape for y in jax.tree.leaves(case.expected(*case.inputs()))]
    result = case.function(*case.inputs(batch=0))
    assert [y.shape for y in jax.tree.leaves(result)] == [(0, *shape[1:]) for shape in shapes]


@batched_cases
def test_a_nan_stays_in_its_example(case):
    args = [np.array(x) for x in case.inputs()]
    expected = case.expected(*args)
    args[[argument.has_batch for argument in case.arguments].index(True)][1] = np.nan
    result = case.function(*args)
    others = functools.partial(jax.tree.map, lambda y: np.delete(np.asarray(y), 1, axis=0))
    case.assert_close(others(result), others(expected))
    assert all(np.isnan(y[1]).any() for y in jax.tree.leaves(result))


@every_case
def test_exports_with_a_symbolic_batch_and_no_trace_of_jfft(case):
    args = case.inputs()
    (batch,) = jax.export.symbolic_shape("batch")
    specs = [
        jax.ShapeDtypeStruct((*(batch,) * argument.has_batch, *argument.shape), x.dtype)
        for argument, x in zip(case.arguments, args, strict=True)
    ]
    exported = jax.export.export(jax.jit(case.function))(*specs)
    assert "@jfft" not in exported.mlir_module()
    case.assert_close(
        jax.export.deserialize(exported.serialize()).call(*args), case.expected(*args)
    )


@every_case
@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_lowers_for_accelerators_with_no_custom_call(case, platform):
    args = case.inputs()
    program = lowered(gradient_of(case.function, args), *args, platform=platform)
    assert "custom_call" not in program


def batch_specs(case):
    return tuple(P("batch") if argument.has_batch else P() for argument in case.arguments)


def stays_local_on(mesh):
    """XLA's FFT gathers on an automatic mesh before JAX 0.12, which the docs list as a limit."""
    has_kernels = loader.load().library is not None
    return bool(mesh.explicit_axes) or has_kernels or jax.__version_info__ >= (0, 12)


def shard(args, mesh, specs):
    return [sharded(x, mesh, s) for x, s in zip(args, specs, strict=True)]


# jfft.distributed has to be told a sharding that is hidden, and so has such tests of its own.
@over([case for case in BATCHED if "distributed" not in case.name])
@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto], ids=lambda t: t.name)
def test_a_sharded_batch_stays_local(case, axis_type):
    args = case.inputs()
    expected = case.expected(*args), jax.jit(gradient_of(case.function, args))(*args)
    mesh = cpu_mesh(axis_type, batch=BATCH)
    args = shard(args, mesh, batch_specs(case))

    def both(*args):
        return case.function(*args), gradient_of(case.function, args)(*args)

    program = jax.jit(both)
    program = program.lower(*args).compile()
    result = program(*args)
    assert_close(result, expected, case.steps * CHAINED_ERROR)
    if stays_local_on(mesh):
        # The gradient of what the examples share is a sum over them.
        is_shared = [not argument.has_batch for argument in case.arguments]
        assert set(collectives_in(program)) <= ({"all-reduce"} if any(is_shared) else set())
        value, gradients = result
        own = [y for y, shared in zip(gradients, is_shared, strict=True) if not shared]
        assert all(y.sharding.shard_shape(y.shape)[0] == 1 for y in jax.tree.leaves((value, own)))


@batched_cases
def test_differentiates_through_shard_map(case):
    args = case.inputs()
    expected = jax.jit(gradient_of(case.function, args))(*args)
    mesh, specs = cpu_mesh(AxisType.Auto, batch=BATCH), batch_specs(case)
    mapped = jax.shard_map(case.function, mesh=mesh, in_specs=specs, out_specs=P("batch"))
    gradient = jax.jit(gradient_of(mapped, args))(*shard(args, mesh, specs))
    assert_close(gradient, expected, case.steps * CHAINED_ERROR)


@over([case for case in CASES if sum(a.has_batch for a in case.arguments) > 1])
def test_any_operand_may_be_replicated_inside_shard_map(case):
    """Its gradient is the sum over the devices, which a primitive can silently leave out."""
    mesh, args = cpu_mesh(AxisType.Auto, batch=BATCH), case.inputs()
    for shared in (i for i, argument in enumerate(case.arguments) if argument.has_batch):
        specs = tuple(P() if i == shared else spec for i, spec in enumerate(batch_specs(case)))
        given = [x[:1] if i == shared else x for i, x in enumerate(args)]

        def repeated(*arrays, shared=shared):
            return case.function(
                *(x.repeat(BATCH, 0) if i == shared else x for i, x in enumerate(arrays))
            )

        def loss(*arrays):
            return jax.lax.psum(loss_of(case.function)(*arrays), "batch")

        total = jax.shard_map(loss, mesh=mesh, in_specs=specs, out_specs=P())
        gradient = jax.jit(jax.grad(total, shared))(*shard(given, mesh, specs))
        expected = jax.jit(jax.grad(loss_of(repeated), shared))(*given)
        assert_close(gradient, expected, case.steps * CHAINED_ERROR)


def two_chunks(operation, x):
    first, second = jnp.split(x, 2, -1)
    state, _ = operation.step(operation.init(first), first)
    return operation.step(state, second)[1]


# Functions of a batch and of a shared parameter that have no reference to match, and so no Case.
OTHERS = {
    "biquad": lambda x, p: jfft.signal.biquad("peaking", 2 + jnp.tanh(x), 1 + p[0] ** 2, fs=10),
    "audio.resample": lambda x, p: jfft.audio.resample(x * p[0], orig_sr=3, target_sr=2),
    "stream.convolve": lambda x, p: two_chunks(jfft.stream.convolve(p), x),
    "stream.resample_poly": lambda x, p: two_chunks(jfft.stream.resample_poly(2, 3, p), x),
    "stream.stft": lambda x, p: two_chunks(jfft.stream.stft(8, 3, window=p), x),
    "stream.istft": lambda x, p: two_chunks(
        jfft.stream.istft(8, 3, window=2 + jnp.tanh(p)), x.reshape(len(x), 5, 12)
    ),
}


@pytest.mark.parametrize("function", OTHERS.values(), ids=OTHERS)
def test_designs_and_streams_keep_a_batch_local_too(function):
    args, specs = (noise((BATCH, 60)), noise(8, seed=1)), (P("batch"), P())
    expected = jax.jit(gradient_of(function, args))(*args)
    explicit, automatic = (cpu_mesh(t, batch=BATCH) for t in (AxisType.Explicit, AxisType.Auto))
    mapped = jax.shard_map(function, mesh=automatic, in_specs=specs, out_specs=P("batch"))
    for each, mesh in [(function, explicit), (function, automatic), (mapped, automatic)]:
        given = shard(args, mesh, specs)
        program = jax.jit(gradient_of(each, args)).lower(*given).compile()
        assert_close(program(*given), expected, 3 * CHAINED_ERROR)
        if each is mapped or stays_local_on(mesh):
            assert set(collectives_in(program)) == {"all-reduce"}
