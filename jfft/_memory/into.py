"""`out=` for any function."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from jfft import _arguments
from jfft._memory.run import Programs
from jfft._memory.task import Task, UserCall, check_hashable

_Out = TypeVar("_Out")


@functools.lru_cache(maxsize=64)
def programs_of(fn: Callable[..., Any]) -> Programs:
    """Bounded, since each holds on to its function and to all that it closes over."""
    return Programs()


def into(out: _Out, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> _Out:
    """`fn(*args, **kwargs)`, written into `out`'s memory. Every `out=` in jfft works this way.

    In eager code `out` is consumed, so go on with the result. Under a JAX transformation nothing is
    consumed, and `fn` is differentiable as usual. docs/memory.md has the rules.

    Args:
        out: a JAX array with the result's shape, dtype and sharding, which may be one of the
            arguments; or a `jax.Ref`, which is written and returned; or a pytree of either.
        fn: a function that `jax.jit` can trace. It is compiled once for each function object, so
            define it outside a loop. The last 64 are kept, until `jfft.plan_cache.clear()`.
        args: arrays and floats are traced, and `fn` gets the value of a Ref. Anything else is
            static, and must be hashable.
        kwargs: the same, except that floats are static too.

    Examples:
        >>> def smooth(x, width):
        ...     return jfft.irfft(jfft.rfft(x) * jnp.exp(-width * jfft.rfftfreq(8)))
        >>> old = jnp.arange(8.0)
        >>> new = jfft.into(old, smooth, old, 2.0)
        >>> old.is_deleted()
        True
    """
    caller = "jfft.into"
    call, operands = UserCall.split(caller, fn, args, kwargs)
    check_hashable(caller, "fn", fn)
    for leaf in filter(None, call.leaves):
        check_hashable(caller, "an argument", leaf[1])
    operands = [_arguments.as_array(caller, "an argument", operand) for operand in operands]
    return programs_of(fn).run(Task(caller, call), operands, out)
