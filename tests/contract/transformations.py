"""The losses, meshes and models of JAX's transformations that the contract tests share."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec as P

from jfft._kernels import loader
from tests.contract.case import BATCH, floats_in

# The error that is allowed in a gradient in single precision, before a row's `tolerance_factor`.
GRADIENT_ERROR = 3e-6


def loss_of(function):
    """Make a real scalar that depends on every float in the result, and not linearly."""

    def loss(*args):
        leaves = floats_in(function(*args))
        return sum((jnp.sum(jnp.sin(y.real + 1) + jnp.cos(y.imag + 1)) for y in leaves), 0.0)

    return loss


def gradient_of(function):
    """Differentiate the loss in every argument. A function of integers gets no gradients."""

    def gradient(*args):
        if not all(jnp.issubdtype(x.dtype, np.inexact) for x in args):
            return ()
        return jax.grad(loss_of(function), argnums=tuple(range(len(args))))(*args)

    return gradient


def value_and_gradient_of(function):
    """The value comes from a call of its own, since differentiation replaces a fused primitive."""
    return lambda *args: (function(*args), gradient_of(function)(*args))


def looped(function):
    """Compute what `vmap` does, by a Python loop."""
    return lambda *args: jax.tree.map(lambda *ys: np.stack(ys), *map(function, *args))


class Batch:
    """A row's function on a batch, with its results on one device to compare a mesh's with.

    A function that takes no batch gets one from `vmap`.
    """

    def __init__(self, case):
        self._case = case
        if case.has_batch:
            self.function, self.args = case.function, case.inputs()
            value = case.expected(*self.args)
        else:
            self.function, self.args = jax.vmap(case.function), case.inputs(leading=(BATCH,))
            value = looped(case.expected)(*map(np.asarray, self.args))
        self.expected = value, jax.jit(gradient_of(self.function))(*self.args)

    def specs_on(self, mesh):
        if self._case.has_batch:
            return tuple(P("batch") if x.has_batch else P() for x in self._case.arguments)
        # Under a `vmap` over an explicit axis, JAX cannot join a mapped array to a constant.
        return (P() if mesh.explicit_axes else P("batch"),) * len(self.args)


# The tests of one row run together, and compile its gradient once.
batch_of = functools.lru_cache(maxsize=1)(Batch)


def stays_local_on(mesh):
    """XLA's FFT gathers on an automatic mesh before JAX 0.12, which the docs list as a limit."""
    has_kernels = loader.load().library is not None
    return bool(mesh.explicit_axes) or has_kernels or jax.__version_info__ >= (0, 12)
