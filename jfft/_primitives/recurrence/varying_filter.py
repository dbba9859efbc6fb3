"""Defines the primitive of a whole time-varying filter, so that kernels run it and its gradient.

Its operands are the signal, real coefficients as the user gave them, and the state. Its results are
the outputs, of shape (..., stages, T), and the final state. The outputs are those of every stage if
the parameter `keeps` is true, and otherwise of the last one. The derivative takes every stage's as
a fourth operand, so the backward pass filters nothing again, and reads the coefficients once.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.interpreters import ad

from jfft._core.dtypes import to_complex
from jfft._kernels.call import call_kernel
from jfft._kernels.loader import Handler
from jfft._primitives.batches import align_batches, with_core, zeros_core
from jfft._primitives.define import Rule, Target, bind, define, jvp_in, nonzero
from jfft._primitives.recurrence.pair import define_pair, pull_at_zero, pull_by_steps
from jfft._primitives.recurrence.sharing import are_shared, batch_cascade, first_if_shared
from jfft._primitives.tie import instantiate_tangents


class Form(NamedTuple):
    """A kind of filter. Its rules also receive the options of a call, as keywords."""

    name: str
    rank: int  # Of the coefficients' core, which starts with time. The state's is one less.
    steps: Rule  # `(x, coefficients, state, keeps) -> results`, in differentiable operations.
    tangents: Rule  # The `steps` of `define_pair`.
    loops: Rule  # What `steps` computes, as a function of `varying_loops.py`.
    pullback_loops: Rule  # Its pullback, from the same file.
    handler: Handler
    pullback_handler: Handler


def _suits_loops(target: Target, x: jax.Array) -> bool:
    """Return whether to loop over the rows, which would gather a batch that is yet to be split."""
    return not target.is_partitioned and 0 not in x.shape


def define_varying_filter(form: Form) -> Rule:
    """Return `(x, coefficients, state, **options) -> (y, final state)`, whose batches broadcast."""
    cores = 1, form.rank, form.rank - 1

    def steps(*operands: jax.Array, is_shared: bool, **params: Any) -> list[jax.Array]:
        return form.steps(*operands, **params)

    def tangent_steps(*args: Any, is_shared: bool, **params: Any) -> list[jax.Array]:
        return form.tangents(*args, **params)

    def result(x: Any, coefficients: Any, state: Any, *, keeps: bool, **params: Any) -> list[Any]:
        stages = state.shape[-2] if keeps and form.rank > 2 else 1
        return [with_core(x, 1, [stages, x.shape[-1]], x.dtype), state.update(weak_type=False)]

    def native(target: Target, *operands: jax.Array, **params: Any) -> list[jax.Array]:
        (x, coefficients, state), results = operands, result(*map(jax.typeof, operands), **params)
        coefficients = first_if_shared(target, coefficients, params["is_shared"], form.rank)
        arrays = x, coefficients, state
        return call_kernel(form.handler, results, *arrays, batch_rank=x.ndim - 1, attributes={})

    def pull_native(
        target: Target, *operands: jax.Array, moving: tuple[int, ...], **params: Any
    ) -> list[jax.Array]:
        x, coefficients, state, outputs, cotangent, final = operands
        distinct = first_if_shared(target, coefficients, params["is_shared"], form.rank)
        gradients = call_kernel(
            form.pullback_handler,
            [x, state, coefficients] if 1 in moving else [x, state],
            *(cotangent, distinct, final),
            *((x, state, outputs) if 1 in moving else ()),
            batch_rank=x.ndim - 1,
            attributes={},
        )
        by_position = dict(zip((0, 2, 1), gradients, strict=False))
        return [by_position[i] for i in moving]

    def by_rows(loops: Rule, target: Target, operands: Any, is_shared: bool) -> list[jax.Array]:
        """Call `loops` with the batch axes joined into one."""
        x, coefficients, *others = operands
        batch, distinct = x.shape[:-1], first_if_shared(target, coefficients, is_shared, form.rank)
        rows = (lax.collapse(values[None], 0, len(batch) + 1) for values in (x, distinct, *others))
        return [values.reshape(*batch, *values.shape[1:]) for values in loops(*rows)]

    def on_cpu(target: Target, *operands: jax.Array, **params: Any) -> list[jax.Array]:
        if not _suits_loops(target, operands[0]):
            return steps(*operands, **params)
        loops = functools.partial(form.loops, keeps=params["keeps"])
        return by_rows(loops, target, operands, params["is_shared"])

    def pull_on_cpu(
        target: Target, *operands: jax.Array, moving: tuple[int, ...], **params: Any
    ) -> list[jax.Array]:
        if not _suits_loops(target, operands[0]):
            return pull_by_steps(tangent_steps, operands[:4], operands[4:], moving, **params)
        gradients = by_rows(form.pullback_loops, target, operands, params["is_shared"])
        return [gradients[i] for i in moving]

    def jvp(primals: Sequence[Any], tangents: Sequence[Any], keeps: bool, **params: Any) -> Any:
        moving = nonzero(tangents)
        if keeps:  # This is a higher derivative.
            return jvp_in(functools.partial(steps, keeps=True, **params), primals, moving)
        if 1 in moving:
            outputs, final = bind(primitive, *primals, keeps=True, **params)
            dy, d_final = derivative([*primals, outputs], moving, **params)
            return [outputs[..., -1:, :], final], [dy[..., None, :], d_final]
        # The filter is linear in the signal and the state together, so neither has to be kept.
        dx, d_state = instantiate_tangents(tangents[0], tangents[2])
        run = functools.partial(bind, primitive, keeps=False, **params)
        return run(*primals), run(dx, primals[1], d_state)

    def transpose(cotangents: Sequence[Any], *operands: Any, keeps: bool, **params: Any) -> Any:
        """Transpose the derivative at zero, which equals the filter because that is linear."""
        g, g_final = map(ad.instantiate_zeros, cotangents)
        if keeps:
            return pull_at_zero(
                functools.partial(steps, keeps=True, **params), operands, [g, g_final]
            )
        is_linear = list(map(ad.is_undefined_primal, operands))
        x, state = zeros_core(g, 2, g.shape[-1:]), jnp.zeros_like(g_final)
        outputs = result(*map(jax.typeof, (x, operands[1], state)), keeps=True)[0]
        at = [x, operands[1], state, zeros_core(x, 1, outputs.shape[-2:])]
        linear = {i: at[i] for i in (0, 2) if is_linear[i]}
        transposed = jax.linear_transpose(lambda moving: derivative(at, moving, **params), linear)
        (pulled,) = transposed([g[..., 0, :], g_final])
        return [pulled.get(i) for i in range(len(operands))]

    def filtered(
        x: jax.Array, coefficients: jax.Array, state: jax.Array, **options: Any
    ) -> tuple[jax.Array, jax.Array]:
        params = options | {"keeps": False, "is_shared": are_shared(coefficients, form.rank)}
        x, coefficients, state = align_batches(*zip((x, coefficients, state), cores, strict=True))
        if jnp.iscomplexobj(coefficients):
            y, final = steps(to_complex(x), coefficients, to_complex(state), **params)
            return y[..., 0, :], final
        y, final = bind(primitive, x.real, coefficients, state.real, **params)
        if jnp.iscomplexobj(x) or jnp.iscomplexobj(state):
            imaginary = bind(primitive, x.imag, coefficients, state.imag, **params)
            y, final = map(lax.complex, (y, final), imaginary)
        return y[..., 0, :], final

    primitive: Any = define(
        form.name,
        result=result,
        batch=batch_cascade(lambda: primitive, cores),
        portable=lambda target, *operands, **params: steps(*operands, **params),
        cpu=on_cpu,
        native=native,
        several=True,
        uses_doubles=True,
    )
    ad.primitive_jvps[primitive] = jvp
    ad.primitive_transposes[primitive] = transpose
    derivative = define_pair(
        form.name, (*cores, 2), tangent_steps, cpu=pull_on_cpu, native=pull_native
    )
    return filtered
