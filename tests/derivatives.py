"""Checks of both modes of differentiation against finite differences, in double precision.

Each compiles one program. `jax.test_util.check_grads` compiles several, and takes twice as long.
"""

import jax
import numpy as np

from tests.helpers import inner, noise

STEP = 1e-6
TOLERANCE = 1e-6


def noise_like(tree, seed):
    leaves, structure = jax.tree.flatten(tree)
    return structure.unflatten(noise(x.shape, x.dtype, (seed, i)) for i, x in enumerate(leaves))


def finite_difference(function, args, tangents):
    """Estimate the derivative along the tangents, with the arguments widened to double."""
    wide = [np.asarray(x, np.promote_types(x.dtype, np.float64)) for x in tangents]
    ahead, behind = (
        function(*(np.asarray(x) + step * dx for x, dx in zip(args, wide, strict=True)))
        for step in (STEP, -STEP)
    )
    return jax.tree.map(lambda a, b: (np.asarray(a) - np.asarray(b)) / (2 * STEP), ahead, behind)


def both_modes(function):
    """Make `(args, tangents) -> (value, its tangent, a random cotangent, the args' cotangents)`."""

    @jax.jit
    def program(args, tangents):
        value, pullback = jax.vjp(function, *args)
        cotangent = noise_like(value, seed=1)
        return value, jax.jvp(function, args, tangents)[1], cotangent, pullback(cotangent)

    return program


def check_first_derivatives(function, args):
    args = tuple(map(np.asarray, args))
    tangents, program = noise_like(args, seed=2), both_modes(function)
    expected = finite_difference(lambda *args: program(args, tangents)[0], args, tangents)
    _, pushed, cotangent, pulled = program(args, tangents)
    for actual, wanted in zip(jax.tree.leaves(pushed), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(actual, wanted, TOLERANCE, TOLERANCE, equal_nan=False)
    products = inner(pulled, tangents), inner(cotangent, expected)
    np.testing.assert_allclose(*products, TOLERANCE, TOLERANCE, equal_nan=False)


def check_second_derivatives(function, args):
    """Check the first derivatives, and each mode applied to each."""

    def with_derivatives(*args):
        # The tangents and the cotangent depend on the arguments, and so are differentiated too.
        value, pullback = jax.vjp(function, *args)
        tangents = tuple(x * x for x in args)
        return value, jax.jvp(function, args, tangents)[1], pullback(value)

    check_first_derivatives(with_derivatives, args)
