"""`out=` for any function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from jfft._core.arrays import as_operand
from jfft._core.errors import PUBLIC_NAME
from jfft._core.public import public
from jfft._dispatch.rounding import warn_if_rounded
from jfft._dispatch.run import Programs
from jfft._dispatch.task import Task
from jfft._memory.user_call import UserCall, check_hashable

_Out = TypeVar("_Out")

# This cache is smaller than that of jfft's own functions, since each program keeps alive everything
# that the user's function closes over.
PROGRAMS = Programs(capacity=64)


@public
def into(out: _Out, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> _Out:
    """Compute `fn(*args, **kwargs)` and write the result into the memory of `out`.

    Every `out=` in jfft works this way. In eager code `out` is consumed, so go on with the returned
    value. Under a JAX transformation nothing is consumed, and `fn` is differentiable as usual. If
    `out` does not fit the result, the call raises and every argument stays usable.

    If `out` shares its memory with a NumPy array, the result is in new memory, with a warning. Do
    not pass an `out` that the pullback of an earlier `jax.vjp` still holds, and do not call this in
    a `jax.custom_jvp` or `jax.custom_vjp` function that is differentiated outside `jit`. JAX needs
    the consumed array there.

    Args:
        out: A JAX array with the result's shape, dtype and sharding, which may be one of the
            arguments. It may also be a `jax.Ref`, which is written and returned, or a pytree of
            arrays or of Refs.
        fn: A function that `jax.jit` can trace. It is compiled for each function object and set of
            shapes, so define it outside a loop. The last 64 programs are kept, until
            `jfft.plan_cache.clear()`.
        *args: The positional arguments of `fn`. Floats and the arrays of any library are traced,
            and `fn` gets the value of a Ref. With `jax_enable_x64` off, NumPy's int64 becomes the
            first of int32, uint32 and float32 that has the range. Anything else is static, and must
            be hashable and never change.
        **kwargs: The keyword arguments of `fn`. Arrays and Refs are traced. Anything else,
            including a float, is static, and must be hashable and never change.

    Returns:
        The result of `fn`, with the structure, shapes and dtypes of `out`. If `out` holds Refs, it
        is `out` itself.

    Examples:
        >>> def smooth(x, width):
        ...     return jfft.irfft(jfft.rfft(x) * jnp.exp(-width * jfft.rfftfreq(8)))
        >>> old = jnp.arange(8.0)
        >>> new = jfft.into(old, smooth, old, 2.0)
        >>> old.is_deleted()
        True
    """
    call, operands = UserCall.split(fn, args, kwargs)
    check_hashable("fn", fn)
    warn_if_rounded(fn, args)
    for leaf in filter(None, call.leaves):
        check_hashable("an argument", leaf[1])
    operands = [as_operand("an argument", operand) for operand in operands]
    return PROGRAMS.run(Task(PUBLIC_NAME.get(), call), operands, out)
