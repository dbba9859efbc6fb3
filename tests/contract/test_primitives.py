"""The whole contract, for the rows that bind the primitives, with the kernels and without."""

import itertools

import jax
import numpy as np
import pytest
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

from tests.contract import test_composed
from tests.contract.case import BATCH
from tests.contract.cases import PRIMITIVE
from tests.contract.test_composed import check_derivatives_against_reference, differentiable
from tests.contract.transformations import GRADIENT_ERROR, gradient_of, looped, loss_of
from tests.derivatives import check_second_derivatives
from tests.helpers import assert_close, cpu_mesh, sharded

# The second derivatives of these rows bind a few large portable lowerings many times. Without jit,
# each is compiled once. The run with the kernels still takes the same derivative rules through jit.
COMPILED_BY_PRIMITIVE = ("signal.lfilter", "signal.sosfiltfilt")


@pytest.mark.usefixtures("path")
@pytest.mark.parametrize(
    "path", ["kernels", pytest.param("portable", marks=pytest.mark.slow)], indirect=True
)
class TestPrimitives(test_composed.TestComposed):
    """It inherits every test of a composed function."""

    cases = PRIMITIVE

    @pytest.mark.slow
    def test_agrees_with_jit_disabled(self, case):
        args = case.inputs()
        with jax.disable_jit():
            case.assert_close(case.function(*args), case.expected(*args))

    @pytest.mark.slow
    @differentiable
    def test_debug_nans_reports_only_real_ones(self, case):
        args = case.inputs()
        poisoned = [x * np.nan for x in args]
        with jax.debug_nans():
            jax.jit(gradient_of(case.function))(*args)
            if case.is_linear:
                with pytest.raises(FloatingPointError):
                    case.function(*poisoned)

    @pytest.mark.slow
    def test_nested_vmap_on_any_axis(self, case):
        args = case.inputs(leading=(2, 3))
        expected = looped(looped(case.expected))(*map(np.asarray, args))
        rank = min(x.ndim for x in args)
        for outer, inner in [(0, 0), (rank - 1, (rank - 1) // 2), (1, rank - 2)]:
            moved = [np.moveaxis(np.moveaxis(x, 1, inner + 1), 0, outer) for x in args]
            mapped = jax.vmap(jax.vmap(case.function, in_axes=inner), in_axes=outer)
            case.assert_close(jax.jit(mapped)(*moved), expected)

    @pytest.mark.slow
    @pytest.mark.rows(where=lambda case: len(case.arguments) > 1)
    def test_vmap_over_some_arguments(self, case):
        args = [np.asarray(x) for x in case.inputs(leading=(3,))]
        for axes in itertools.product([0, None], repeat=len(args)):
            if len(set(axes)) == 1:
                continue
            tied = [x if axis == 0 else x[[0, 0, 0]] for x, axis in zip(args, axes, strict=True)]
            given = [x if axis == 0 else x[0] for x, axis in zip(args, axes, strict=True)]
            result = jax.jit(jax.vmap(case.function, in_axes=axes))(*given)
            case.assert_close(result, looped(case.expected)(*tied))

    @differentiable
    def test_first_derivatives_match_finite_differences_with_x64_off(self, case):
        """Some primitives are bound only then, or only for a signal in single precision."""
        check_derivatives_against_reference(
            case, np.float32, case.tolerance_factor * GRADIENT_ERROR
        )

    @pytest.mark.slow
    @differentiable
    def test_second_derivatives_match_finite_differences(self, case, x64, path):
        with jax.disable_jit(path == "portable" and case.id in COMPILED_BY_PRIMITIVE):
            check_second_derivatives(case.function, case.inputs(np.float64, batch=1))

    @pytest.mark.slow
    @differentiable
    def test_differentiates_through_scan_and_checkpoint(self, case):
        args = case.inputs(leading=(2,))

        def scanned(*args):
            step = jax.checkpoint(lambda _, slices: (None, case.function(*slices)))
            return jax.lax.scan(step, None, args)[1]

        expected = jax.jit(gradient_of(jax.vmap(case.function)))(*args)
        gradient = jax.jit(gradient_of(scanned))(*args)
        assert_close(gradient, expected, case.tolerance_factor * GRADIENT_ERROR)

    @pytest.mark.slow
    @differentiable
    @pytest.mark.rows(where=lambda case: sum(x.has_batch for x in case.arguments) > 1)
    def test_any_operand_may_be_replicated_inside_shard_map(self, case):
        """Its gradient is the sum over the devices, which a primitive can silently leave out."""
        mesh, args = cpu_mesh(AxisType.Auto, batch=BATCH), case.inputs()
        batched = [i for i, argument in enumerate(case.arguments) if argument.has_batch]
        for shared in batched:
            specs = [P("batch") if i in batched and i != shared else P() for i in range(len(args))]
            given = [x[:1] if i == shared else x for i, x in enumerate(args)]

            def repeated(*arrays, shared=shared):
                return case.function(
                    *(x.repeat(BATCH, 0) if i == shared else x for i, x in enumerate(arrays))
                )

            def loss(*arrays):
                return jax.lax.psum(loss_of(case.function)(*arrays), "batch")

            total = jax.shard_map(loss, mesh=mesh, in_specs=tuple(specs), out_specs=P())
            placed = [sharded(x, mesh, spec) for x, spec in zip(given, specs, strict=True)]
            gradient = jax.jit(jax.grad(total, shared))(*placed)
            expected = jax.jit(jax.grad(loss_of(repeated), shared))(*given)
            assert_close(gradient, expected, case.tolerance_factor * GRADIENT_ERROR)
