"""The decorator that every public function, method and class has."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from jfft._core.errors import PUBLIC_NAME

_Member = TypeVar("_Member", bound=Callable[..., Any])


def public(member: _Member) -> _Member:
    """Give a function or a class the name under which users import it.

    That is its own name in the nearest package that is not private, such as `jfft.signal.hilbert`
    for a function in `jfft.signal._spectral.hilbert`. `help` and `pickle` report this name, and
    while a function runs, jfft's errors and warnings start with it.
    """
    member.__module__ = member.__module__.partition("._")[0]
    if inspect.isclass(member):
        return member
    name = f"{member.__module__}.{member.__qualname__.removesuffix('.__init__')}"

    @functools.wraps(member)
    def named(*args: Any, **kwargs: Any) -> Any:
        # Every eager call comes this way, and `running_as` would take twice as long.
        token = PUBLIC_NAME.set(name)
        try:
            return member(*args, **kwargs)
        finally:
            PUBLIC_NAME.reset(token)

    return cast(_Member, named)
