"""Makes plans, and shares them between equal requests."""

from __future__ import annotations

import functools
import hashlib
import inspect
from collections.abc import Callable, Hashable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import make_single_device_sharding

from jfft._core import compat
from jfft._core.arrays import as_array, as_operand, is_array_like
from jfft._core.errors import type_error, value_error
from jfft._core.program_cache import ProgramCache
from jfft._core.public import public
from jfft._dispatch.placement import default_device, spec_of
from jfft._dispatch.rounding import warn_if_rounded
from jfft._memory.plan import Plan
from jfft._memory.user_call import check_callable, check_hashable

CACHE: ProgramCache[Plan] = ProgramCache(capacity=64)


@public
def plan(fn: Callable[..., Any], /, *specs: Any, inplace: bool = False, **static: Any) -> Plan:
    """Compile `fn` for fixed shapes and run it once on zeros, so that later calls only compute.

    Equal requests get the same plan, from `jfft.plan_cache`. As with `jax.jit`, a value that `fn`
    closes over is therefore read only once.

    Args:
        fn: A jfft function, or any hashable function that `jax.jit` can trace.
        *specs: An array, a `jax.ShapeDtypeStruct` or a pytree of them for each positional argument
            of `fn`. Only their shapes, dtypes and shardings are used.
        inplace: Whether a call writes its result into its first argument, and so consumes it. `fn`
            may also return a tuple such as `(state, diagnostics)`, whose first item is written
            there.
        **static: Fixed keyword arguments for `fn`, each a hashable value, a concrete array or a
            pytree of them. Arrays are copied.

    Returns:
        A `jfft.Plan`, which is called with one argument for each spec. It takes `out=`, and can be
        called under `jit`, `grad` and `vmap`.

    Examples:
        >>> spec = jax.ShapeDtypeStruct((8, 1024), jnp.complex64)
        >>> forward = jfft.plan(jfft.fft, spec, inplace=True, norm="ortho")
        >>> forward.memory.aliased
        65536
        >>> forward(jnp.ones(spec.shape, spec.dtype))[0, 0].real
        Array(32., dtype=float32)
    """
    check_callable(fn)
    check_hashable("fn", fn)
    if "out" in static:
        raise type_error("out is not fixed in a plan. Pass it when you call the plan.")
    warn_if_rounded(fn, specs)
    specs = jax.tree.map(_as_spec, specs)
    if inplace and specs:
        _check_keeps_sharding(specs[0], static.get("out_sharding"))
    static = {name: _with_numpy_arrays(name, value) for name, value in static.items()}
    frozen = tuple(sorted((name, _freeze(name, value)) for name, value in static.items()))
    leaves, structure = jax.tree.flatten(specs)
    key = (fn, tuple(leaves), structure, bool(inplace), frozen, _settings())
    return CACHE.find_or_make(key, _make, fn, specs, bool(inplace), static)


def _make(
    fn: Callable[..., Any], specs: tuple[Any, ...], inplace: bool, static: dict[str, Any]
) -> Plan:
    passes_out = inplace and _requires_out(fn)
    name = getattr(getattr(fn, "func", fn), "__name__", type(fn).__name__)
    options = ", ".join(f"{k}={'...' if _is_array(v) else repr(v)}" for k, v in static.items())
    with compat.outside_transformations():
        # The plan is found by the values of these, so the caller must not change or consume them.
        copies = jax.tree.map(lambda leaf: leaf.copy() if _is_array(leaf) else leaf, static)

        def bound(*args: Any) -> Any:
            return fn(*args, **copies, **({"out": args[0]} if passes_out else {}))

        made = Plan(name, bound, specs, options, inplace)
    made._request = functools.partial(plan, fn, *specs, inplace=inplace, **copies)
    return made


def _check_keeps_sharding(spec: Any, wanted: Any) -> None:
    """Raise if an in-place plan asks for an `out_sharding` that its first argument does not have.

    On an automatic mesh, the compiler would silently move the result back.
    """
    has = getattr(spec, "sharding", None)
    if isinstance(has, jax.NamedSharding) and isinstance(wanted, jax.P | jax.NamedSharding):
        wanted = has.update(spec=wanted) if isinstance(wanted, jax.P) else wanted
        if not has.is_equivalent_to(wanted, spec.ndim):
            raise value_error(
                f"out_sharding is {wanted.spec}, but in place the result lies like the "
                f"first argument, as {has.spec}. Leave out out_sharding, or inplace."
            )


def _requires_out(fn: Callable[..., Any]) -> bool:
    try:
        parameter = inspect.signature(fn).parameters["out"]
    except (KeyError, ValueError):
        return False
    return parameter.default is parameter.empty


def _as_spec(leaf: Any) -> jax.ShapeDtypeStruct:
    is_spec = isinstance(leaf, jax.ShapeDtypeStruct)
    spec = leaf if is_spec else spec_of(as_operand("a spec", leaf))
    is_default = spec.sharding == make_single_device_sharding(default_device())
    return jax.ShapeDtypeStruct(
        spec.shape,
        jax.dtypes.canonicalize_dtype(spec.dtype, allow_extended_dtype=True),
        sharding=None if is_default else spec.sharding,
        weak_type=spec.weak_type,
    )


def _with_numpy_arrays(name: str, value: Any) -> Any:
    """Convert other libraries' arrays, so that a plan is found by their values and not their id."""

    def convert(leaf: Any) -> Any:
        is_text = isinstance(leaf, np.ndarray) and leaf.dtype.kind in "SU"
        is_converted = is_array_like(leaf) and not is_text
        return as_array(name, leaf) if is_converted else leaf

    return jax.tree.map(convert, value)


def _freeze(name: str, value: Any) -> Hashable:
    """Return a cache key that is equal for equal values of the same type."""

    def freeze(leaf: Any) -> tuple[Any, ...]:
        if compat.is_traced(leaf):
            raise type_error(
                f"{name} is traced, but keyword arguments are fixed in the plan. "
                f"Make it a positional argument of fn."
            )
        if _is_array(leaf):
            return leaf.shape, leaf.dtype, _digest(leaf)
        check_hashable(name, leaf)
        return type(leaf), leaf

    leaves, structure = jax.tree.flatten(value)
    return tuple(map(freeze, leaves)), structure


def _digest(array: Any) -> bytes:
    """Return a hash of the values of a concrete array, which may hold random keys."""
    if jnp.issubdtype(array.dtype, jax.dtypes.prng_key):
        with compat.outside_transformations():
            array = jax.random.key_data(array)
    return hashlib.sha256(np.asarray(array).tobytes()).digest()


def _is_array(value: Any) -> bool:
    return isinstance(value, jax.Array | np.ndarray)


def _settings() -> Hashable:
    """Return the global settings of JAX that change the compiled program."""
    config: Any = jax.config
    mesh = jax.sharding.get_abstract_mesh()
    return config.jax_enable_x64, config.jax_default_matmul_precision, default_device(), mesh
