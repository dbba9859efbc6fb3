"""Removal of trends, against SciPy in double precision."""

import jax
import numpy as np
import pytest
import scipy.signal
from jax.sharding import AxisType

from jfft import signal
from tests.helpers import (
    assert_close,
    collectives_in,
    compilations,
    cpu_mesh,
    noise,
    sharded,
    widened,
)

# More breakpoints than are sliced out one by one.
MANY = [*range(10, 20)]


def test_new_breakpoints_compile_nothing():
    x, rng = noise((3001, 2), np.complex64), np.random.default_rng(0)
    with compilations() as events:
        for count in (100, 100, 90):
            bp = rng.choice(3002, count)
            assert_close(signal.detrend(x, 0, bp=bp), scipy.signal.detrend(widened(x), 0, bp=bp))
    assert len(events) == 1


@pytest.mark.optimised
@pytest.mark.parametrize(
    "options", [{}, {"type": "constant"}, {"bp": [1, 3, 30_000]}, {"bp": [1, 3, *MANY, 30_000]}]
)
@pytest.mark.parametrize("scale", [1, 1e-21, 1e19])
def test_a_large_offset_leaves_nothing_behind(options, scale):
    x = (noise(100_000) + np.float32(1e5)) * np.float32(scale)
    assert_close(signal.detrend(x, **options), scipy.signal.detrend(widened(x), **options))


@pytest.mark.parametrize("bp", [[100], MANY])
def test_breakpoints_pass_a_transfer_guard(bp):
    x = noise((2, 300))
    on_device = sharded(x, cpu_mesh(AxisType.Auto, batch=2), jax.P("batch"))
    with jax.transfer_guard("disallow"):
        y = signal.detrend(on_device, bp=bp)
    assert_close(y, scipy.signal.detrend(widened(x), bp=bp))


@pytest.mark.parametrize("bp", [[300, 600], [*MANY, 300, 600]])
def test_a_nan_stays_in_its_piece(bp):
    x = np.where(np.arange(900) == 400, np.nan, noise(900))
    assert np.flatnonzero(np.isnan(signal.detrend(x, bp=bp))).tolist() == [*range(300, 600)]


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto], ids=lambda t: t.name)
@pytest.mark.parametrize("bp", [[7, 300], [*MANY, 300]])
def test_pieces_differentiate_and_keep_a_batch_local(bp, axis_type):
    # The gradient of half the squared norm of a projection is that projection.
    gradient = jax.vmap(jax.grad(lambda x: (signal.detrend(x, bp=bp) ** 2).sum() / 2))
    x = noise((4, 600))
    split = sharded(x, cpu_mesh(axis_type, batch=4), jax.P("batch"))
    program = jax.jit(gradient).lower(split).compile()
    assert_close(program(split), scipy.signal.detrend(widened(x), bp=bp))
    assert collectives_in(program) == []
