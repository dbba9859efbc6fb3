"""How a public function is described to the contract tests."""

import dataclasses
import functools
import pkgutil
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

import jfft
from tests.helpers import FFT_ERROR, assert_close, noise

BATCH = 4

# Where each of jfft's modules finds the references that have the names of its functions.
LIBRARIES = {
    "": "scipy.fft",
    "distributed": "scipy.fft",
    "signal": "scipy.signal",
    "signal.windows": "scipy.signal.windows",
    "ndimage": "scipy.ndimage",
    "audio": "librosa",
    "wavelets": "pywt",
}


def imported(path):
    """Return a function that is imported when it is called, since `make gpu` may lack librosa."""
    return lambda *args, **keywords: pkgutil.resolve_name(path)(*args, **keywords)


def is_integer(array):
    return np.issubdtype(jax.dtypes.result_type(array), np.integer)


def floats_in(tree):
    """Return the leaves that can have a derivative."""
    return [leaf for leaf in jax.tree.leaves(tree) if not is_integer(leaf)]


@dataclasses.dataclass(frozen=True)
class Argument:
    """An array that the tests fill with noise, and then trace, map, shard and differentiate."""

    shape: tuple[int, ...]
    _: dataclasses.KW_ONLY
    kind: type = float  # Or complex, or int. Each test chooses the precision.
    has_batch: bool = True  # If so, an axis of independent examples goes before `shape`.
    into_domain: Callable = lambda noise: noise  # Makes values that the function accepts.

    def sample(self, leading, precision, seed):
        dtype = np.promote_types(precision, np.complex64) if self.kind is complex else precision
        values = self.into_domain(noise((*leading, *self.shape), dtype, seed))
        if self.kind is int:
            return jnp.asarray(values.astype(f"i{values.itemsize}"))
        return jnp.asarray(values, dtype)


def unbatched(*shape, **fields):
    """An argument that all the examples share, such as a window."""
    return Argument(shape, has_batch=False, **fields)


def near(*values, within):
    """A scalar or a vector whose entries lie that close to these values."""
    centre = np.float32(values).squeeze()
    return unbatched(*centre.shape, into_domain=lambda x: centre + within * np.tanh(x))


class Case:
    """One row of the contract, written like a call with an `Argument` in place of each array.

    Args:
        name: the function's path from `jfft`.
        args, keywords: what both it and the reference are called with.
        label: tells apart the rows of one function.
        reference: by default, the function of that name in `LIBRARIES`.
        call: runs in place of the function, where one call does not give arrays to compare.
        tolerance_factor: the error that is allowed, as a multiple of that of one FFT.
        tolerance_factor_in_double: the same, for a function that promises less in float64.
        is_linear: whether the function is linear in all its arrays together.
        returns_axes: whether frequencies or times come before the result. They are not compared.
        returns_default_float: whether x64 sets the result's precision, and not the input.
        loops_until_done: whether it has a loop whose length depends on the data. Devices that share
            a batch then exchange one flag at each turn.
    """

    def __init__(
        self,
        name,
        /,
        *args,
        label=None,
        reference=None,
        call=None,
        tolerance_factor=1,
        tolerance_factor_in_double=None,
        is_linear=False,
        returns_axes=False,
        returns_default_float=False,
        loops_until_done=False,
        **keywords,
    ):
        module, _, function = name.rpartition(".")
        self.name, self.id = name, f"{name}:{label}" if label else name
        self.public = functools.reduce(getattr, name.split("."), jfft)
        self.reference = reference or imported(f"{LIBRARIES[module]}:{function}")
        self.call = call or self.public
        self.tolerance_factor = tolerance_factor
        self.tolerance_factor_in_double = tolerance_factor_in_double or tolerance_factor
        self.is_linear = is_linear
        self.returns_axes = returns_axes
        self.returns_default_float = returns_default_float
        self.loops_until_done = loops_until_done
        self.sharding = keywords.get("sharding")
        self.is_split = self.sharding is not None  # It is transformed along a sharded axis.
        self._leaves, self._structure = jax.tree.flatten((args, keywords))
        self.arguments = [leaf for leaf in self._leaves if isinstance(leaf, Argument)]
        self.has_batch = any(argument.has_batch for argument in self.arguments)
        self.is_differentiable = all(argument.kind is not int for argument in self.arguments)

    @property
    def function(self):
        """jfft's function of the arrays. It is a new object each time, which JAX traces afresh."""
        return functools.partial(self._apply, self.call)

    @property
    def differentiated(self):
        """The same function, without the indices and counts in its result."""
        return lambda *arrays: floats_in(self.function(*arrays))

    def expected(self, *arrays):
        """Return the reference's result, computed in double precision."""
        wide = (np.asarray(x, np.promote_types(x.dtype, np.float64)) for x in arrays)
        return self._apply(self.reference, *wide)

    def _apply(self, function, *arrays, **more):
        given = iter(arrays)
        leaves = [next(given) if isinstance(leaf, Argument) else leaf for leaf in self._leaves]
        args, keywords = jax.tree.unflatten(self._structure, leaves)
        result = function(*args, **keywords, **more)
        return result[-1] if self.returns_axes else result

    def inputs(self, precision=np.float32, *, batch=BATCH, leading=(), seed=0):
        """Return an array for each argument. `leading` is the shape of further axes, for `vmap`."""
        return tuple(
            argument.sample((*leading, *(batch,) * argument.has_batch), precision, (seed, position))
            for position, argument in enumerate(self.arguments)
        )

    def assert_close(self, actual, expected):
        for a, b in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
            a = np.asarray(a)
            if is_integer(a):
                np.testing.assert_array_equal(a, b)
                continue
            precision = np.finfo(a.dtype).dtype
            is_double = precision == np.float64
            factor = self.tolerance_factor_in_double if is_double else self.tolerance_factor
            assert_close(a, b, factor * FFT_ERROR[precision])


# A row for a function that chains several transforms or filters, each with its own rounding.
chained = functools.partial(Case, tolerance_factor=3)
