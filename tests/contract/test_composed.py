"""What every public function of arrays promises. Most tests compile one program a row."""

import functools
import inspect
import re

import chex
import jax
import numpy as np
import pytest
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

from tests.contract.case import BATCH, floats_in, is_integer
from tests.contract.cases import COMPOSED
from tests.contract.transformations import (
    GRADIENT_ERROR,
    batch_of,
    looped,
    stays_local_on,
    value_and_gradient_of,
)
from tests.derivatives import both_modes, finite_difference, noise_like
from tests.helpers import (
    address,
    assert_close,
    collectives_in,
    compilations,
    cpu_mesh,
    inner,
    owned,
    sharded,
)

batched = pytest.mark.rows(where=lambda case: case.has_batch)
differentiable = pytest.mark.rows(where=lambda case: case.is_differentiable)
single_calls = pytest.mark.rows(where=lambda case: case.call is case.public)
# jfft.distributed has to be told a sharding that is hidden, and tests/sharded tests that.
not_distributed = pytest.mark.rows(where=lambda case: not case.name.startswith("distributed."))
# A split signal is on a mesh of its own, so tests/sharded has its batches, Refs and exports.
not_split = pytest.mark.rows(where=lambda case: not case.is_split)


def check_derivatives_against_reference(case, precision, error):
    """Compare both modes with finite differences of the reference."""
    args = case.inputs(precision)
    tangents = noise_like(args, seed=2)
    expected = finite_difference(lambda *args: floats_in(case.expected(*args)), args, tangents)
    _, pushed, cotangent, pulled = both_modes(case.differentiated)(args, tangents)
    assert_close(pushed, expected, error)
    chex.assert_trees_all_equal_shapes_and_dtypes(pulled, args)
    # A product with unit noise is typically as large as the norm of its other factor.
    norm = np.sqrt(sum(np.sum(abs(y) ** 2) for y in expected))
    assert inner(pulled, tangents) == pytest.approx(inner(cotangent, expected), error, error * norm)


def check_sharded_batch(case, mesh, is_manual=False):
    batch = batch_of(case)
    specs = batch.specs_on(mesh)
    function = batch.function
    if is_manual:
        function = jax.shard_map(function, mesh=mesh, in_specs=specs, out_specs=P("batch"))
    args = [sharded(x, mesh, spec) for x, spec in zip(batch.args, specs, strict=True)]
    program = jax.jit(value_and_gradient_of(function)).lower(*args).compile()
    value, gradients = result = program(*args)
    assert_close(result, batch.expected, case.tolerance_factor * GRADIENT_ERROR)
    if P("batch") in specs and (is_manual or stays_local_on(mesh)):
        # The gradient of what the examples share is a sum over them.
        if case.loops_until_done and not is_manual:
            assert set(collectives_in(program)) == {"all-reduce"}
            assert set(re.findall(r"= (\S+) all-reduce\(", program.as_text())) == {"pred[]"}
        else:
            assert set(collectives_in(program)) == ({"all-reduce"} if P() in specs else set())
        own = [y for y, spec in zip(gradients, specs, strict=False) if spec != P()]
        # An argument that only selects indices has a constant zero gradient, on every device.
        local = jax.tree.leaves((value, [y for y in own if np.asarray(y).any()]))
        assert all(y.sharding.shard_shape(y.shape)[0] == 1 for y in local)


class TestComposed:
    cases = COMPOSED

    @pytest.mark.optimised
    @pytest.mark.parametrize(
        "precision", [np.float32, pytest.param(np.float64, marks=pytest.mark.slow)]
    )
    def test_matches_its_reference_in_the_precision_of_its_input(self, case, precision, x64):
        args = case.inputs(precision)
        copies = [np.array(x) for x in args]
        result = case.function(*args)
        case.assert_close(result, case.expected(*args))
        chex.assert_trees_all_equal(list(args), copies)
        wanted = np.float64 if case.returns_default_float else copies[0].real.dtype
        integers = np.int64 if case.is_differentiable else wanted  # Indices, or else integer data.
        for y in jax.tree.leaves(result):
            assert isinstance(y, float) or not y.weak_type
            assert np.asarray(y).real.dtype == (integers if is_integer(y) else wanted)

    @pytest.mark.slow
    def test_agrees_under_jit(self, case):
        args = case.inputs()
        case.assert_close(jax.jit(case.function)(*args), case.expected(*args))

    def test_agrees_with_a_loop_under_vmap(self, case):
        args = [np.asarray(x) for x in case.inputs(leading=(3,))]
        mapped = jax.vmap(case.function, in_axes=-1)
        result = jax.jit(mapped)(*(np.moveaxis(x, 0, -1) for x in args))
        case.assert_close(result, looped(case.expected)(*args))

    @differentiable
    def test_first_derivatives_match_finite_differences(self, case, x64):
        check_derivatives_against_reference(case, np.float64, 1e-6)

    @pytest.mark.slow
    @not_split
    def test_a_batch_stays_local_on_an_explicit_mesh(self, case):
        check_sharded_batch(case, cpu_mesh(AxisType.Explicit, batch=BATCH))

    @pytest.mark.slow
    @not_distributed
    def test_a_batch_stays_local_on_an_automatic_mesh(self, case):
        check_sharded_batch(case, cpu_mesh(AxisType.Auto, batch=BATCH))

    @pytest.mark.slow
    @not_split
    def test_a_batch_stays_local_inside_shard_map(self, case):
        check_sharded_batch(case, cpu_mesh(AxisType.Auto, batch=BATCH), is_manual=True)

    @single_calls
    def test_an_eager_call_is_one_cached_program(self, case):
        first, second = case.inputs(), case.inputs(seed=1)
        # JAX has programs of its own that place a table from the host and that shard an input.
        # Compiling those here keeps the count the same whichever tests ran before.
        jax.eval_shape(case.function, *first)
        jax.device_put(first, case.sharding)
        with compilations() as compiled:
            case.function(*first)
        assert len(compiled) <= 1
        with compilations() as compiled:
            case.function(*second)
        assert compiled == []

    @pytest.mark.slow
    def test_takes_lists_and_any_numpy_layout(self, case):
        args = [np.asarray(x) for x in case.inputs()]
        expected = case.expected(*args)
        for convert in (
            np.ndarray.tolist,
            lambda x: x.astype(x.dtype.newbyteorder()),
            lambda x: np.stack([x, x], axis=-1)[..., 0],
            lambda x: x.astype(np.promote_types(x.dtype, np.longdouble)),
        ):
            case.assert_close(case.function(*map(convert, args)), expected)

    @pytest.mark.slow
    @not_split
    def test_takes_refs(self, case):
        args = case.inputs()
        case.assert_close(case.function(*map(jax.new_ref, args)), case.expected(*args))

    @pytest.mark.rows(where=lambda case: "out" in inspect.signature(case.public).parameters)
    def test_the_result_takes_the_memory_of_out(self, case):
        args = case.inputs()
        out = jax.tree.map(owned, case.function(*case.inputs(seed=1)))
        before = sorted(map(address, jax.tree.leaves(out)))
        result = case.function(*args, out=out)
        case.assert_close(result, case.expected(*args))
        assert sorted(map(address, jax.tree.leaves(result))) == before
        assert all(x.is_deleted() for x in jax.tree.leaves(out))

    @batched
    @differentiable
    @pytest.mark.rows(where=lambda case: case.name != "signal.biquad")  # It refuses a NaN.
    def test_a_nan_stays_in_its_example(self, case):
        args = [np.array(x) for x in case.inputs()]
        expected = case.expected(*args)
        args[[argument.has_batch for argument in case.arguments].index(True)][1] = np.nan
        result = case.function(*args)
        others = functools.partial(jax.tree.map, lambda y: np.delete(np.asarray(y), 1, axis=0))
        case.assert_close(others(result), others(expected))
        assert all(np.isnan(np.asarray(y)[1]).any() for y in jax.tree.leaves(result))

    @pytest.mark.slow
    @batched
    def test_an_empty_batch_is_legal(self, case):
        shapes = [y.shape for y in jax.tree.leaves(case.expected(*case.inputs()))]
        result = case.function(*case.inputs(batch=0))
        assert [y.shape for y in jax.tree.leaves(result)] == [(0, *shape[1:]) for shape in shapes]

    @pytest.mark.slow
    @not_split
    def test_exports_with_a_symbolic_batch_and_no_trace_of_jfft(self, case):
        args = case.inputs()
        (batch,) = jax.export.symbolic_shape("batch")
        specs = [
            jax.ShapeDtypeStruct((*(batch,) * argument.has_batch, *argument.shape), x.dtype)
            for argument, x in zip(case.arguments, args, strict=True)
        ]
        exported = jax.export.export(jax.jit(case.function))(*specs)
        assert "@jfft" not in exported.mlir_module()
        loaded = jax.export.deserialize(exported.serialize())
        case.assert_close(loaded.call(*args), case.expected(*args))

    @pytest.mark.slow
    @pytest.mark.rows(where=lambda case: case.is_linear)
    def test_linear_transpose_is_the_adjoint(self, case, x64):
        args = case.inputs(np.float64)
        result = case.function(*args)
        cotangent = noise_like(result, seed=1)
        pulled = jax.linear_transpose(case.function, *args)(cotangent)
        chex.assert_trees_all_equal_shapes_and_dtypes(pulled, args)
        assert inner(pulled, args) == pytest.approx(inner(cotangent, result), rel=1e-12)

    @pytest.mark.slow
    def test_lowers_for_accelerators_with_no_custom_call(self, case):
        traced = jax.jit(value_and_gradient_of(case.function)).trace(*case.inputs())
        for platform in ("cuda", "tpu"):
            assert "custom_call" not in traced.lower(lowering_platforms=(platform,)).as_text()
