"""The decorator that gives a public function, method or class its public name."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast, get_type_hints

from jfft._core import errors

_Member = TypeVar("_Member", bound=Callable[..., Any])


def public(member: _Member) -> _Member:
    """Give a function or a class the name under which users import it.

    That is its own name in the nearest package that is not private, such as `jfft.signal.hilbert`
    for a function in `jfft.signal._spectral.hilbert`. `help` and `pickle` report this name, and
    while a function runs, jfft's errors and warnings start with it. If it calls another public
    function, that one's name holds until it returns.
    """
    if inspect.isclass(member):
        member.__annotations__ = get_type_hints(member)  # The public module could not resolve them.
    member.__module__ = member.__module__.partition("._")[0]
    if inspect.isclass(member):
        return member
    name = f"{member.__module__}.{member.__qualname__.removesuffix('.__init__')}"

    @functools.wraps(member, (*functools.WRAPPER_ASSIGNMENTS, "__defaults__", "__kwdefaults__"))
    def named(*args: Any, **kwargs: Any) -> Any:
        # This is `running_as`, in half the time. cloudpickle can copy a reference to the module
        # `errors`, but not the variable itself.
        token = errors.PUBLIC_NAME.set(name)
        try:
            return member(*args, **kwargs)
        finally:
            errors.PUBLIC_NAME.reset(token)

    vars(named)["__signature__"] = inspect.signature(member)  # `getfullargspec` reads only this.
    return cast(_Member, named)
