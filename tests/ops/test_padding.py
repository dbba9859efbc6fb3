import jax
import numpy as np
import pytest
import scipy.signal
from jax.sharding import AxisType

from jfft._ops.padding import extend
from tests.helpers import assert_close, collectives_in, cpu_mesh, noise, sharded

MODES = [
    "constant",
    "symmetric",
    "reflect",
    "edge",
    "wrap",
    "smooth",
    "antisymmetric",
    "antireflect",
    "line",
]


def extended_by_scipy(x, before, after, mode):
    """A delayed impulse makes upfirdn show how it extends the signal."""
    margin = max(before, after)
    y = scipy.signal.upfirdn(np.eye(2 * margin + 1)[margin], x, mode=mode)
    return y[..., margin - before : margin + x.shape[-1] + after]


@pytest.mark.parametrize("mode", MODES)
def test_extends_as_upfirdn_does_by_any_widths(mode):
    x, widths = noise((2, 5)), [(0, 3), (4, 1), (5, 6), (17, 0), (2, 23)]
    results = jax.jit(lambda x: [extend(x, *pair, mode) for pair in widths])(x)
    assert_close(results, [extended_by_scipy(x.astype(float), *pair, mode) for pair in widths])


@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto], ids=lambda t: t.name)
def test_every_mode_keeps_a_sharded_batch_local(axis_type):
    def extensions(x):
        modes = [*MODES, "linear_ramp"]
        return [extend(x, *pair, mode) for mode in modes for pair in [(2, 0), (7, 12)]]

    x = noise((4, 5))
    split = sharded(x, cpu_mesh(axis_type, batch=4), jax.P("batch"))
    program = jax.jit(extensions).lower(split).compile()
    assert_close(program(split), jax.jit(extensions)(x))
    assert collectives_in(program) == []
