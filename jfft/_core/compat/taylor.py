"""Supports Taylor-mode differentiation, for as long as JAX has `jax.experimental.jet`."""

from collections.abc import Callable, Sequence
from typing import Any

from jax.extend.core import Primitive


def define_taylor_rule(primitive: Primitive, rule: Callable[..., Any]) -> None:
    """Register `rule(primals, series, **params) -> (result, terms)` as the rule for `jet`."""
    try:
        from jax.experimental.jet import jet_rules
    except ImportError:  # Without `jet`, nothing can call the rule.
        return
    jet_rules[primitive] = rule


def taylor_series(function: Callable[..., Any], point: Sequence[Any], series: Sequence[Any]) -> Any:
    """Return the Taylor coefficients of a function's result, inside a rule for `jet`."""
    from jax.experimental.jet import jet

    return jet(function, point, series, factorial_scaled=False)[1]
