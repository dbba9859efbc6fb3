"""The dispatcher takes pytrees and None, as a wavelet transform's coefficients are."""

import jax
import jax.numpy as jnp
import numpy as np

from jfft._dispatch.run import run
from tests.helpers import address, compilations, owned


def weighted_sum(levels, offset, *, gain):
    approximation, details = levels
    total = approximation + sum(band for band in details.values() if band is not None)
    return gain * total if offset is None else gain * total + offset


def levels_of(approximation, detail):
    return [approximation, {"horizontal": detail, "vertical": None, "diagonal": 0.5}]


def test_leaves_may_be_arrays_numbers_refs_or_none():
    x = np.float32([1, 2])
    for detail in (x, jnp.asarray(x), jax.new_ref(jnp.asarray(x))):
        assert run(weighted_sum, levels_of(x, detail), None, gain=2).tolist() == [5, 9]
        assert run(weighted_sum, levels_of(x, detail), x, gain=2).tolist() == [6, 11]


def test_new_values_in_the_same_structure_compile_nothing():
    first, second = jnp.ones(3), jnp.zeros(3)
    run(weighted_sum, levels_of(first, first), None, gain=1)
    with compilations() as events:
        result = run(weighted_sum, levels_of(second, first), None, gain=1)
    assert (events, result.tolist()) == ([], [1.5] * 3)


def test_a_leaf_may_be_the_out():
    detail = owned(np.float32([1, 2]))
    before = address(detail)
    result = run(weighted_sum, levels_of(jnp.ones(2), detail), None, out=detail, gain=1)
    assert (result.tolist(), address(result)) == ([2.5, 3.5], before)


def test_a_gradient_has_the_structure_of_the_operand():
    gradient = jax.grad(lambda levels: run(weighted_sum, levels, None, gain=3))(levels_of(1.0, 2.0))
    assert gradient == [3, {"horizontal": 3, "vertical": None, "diagonal": 3}]
