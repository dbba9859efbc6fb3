"""The plain JAX in the table of counts computes what jfft does. These need no GPU compiler."""

import jax
import numpy as np
import pytest
from jax.sharding import AxisType

from benchmarks.gpu_counts import Sizes, programs, spectrograms
from tests.contract.filter_cases import stable
from tests.helpers import assert_close, cpu_mesh, noise, widened

SMALL = Sizes(batch=2, samples=32, allpole_samples=50, points=40, image=16, volume=8)
PROGRAMS = programs(SMALL, cpu_mesh(AxisType.Auto, slab=4))
PROGRAMS |= spectrograms(SMALL._replace(samples=2100))  # Their frames are longer.


def inputs_of(name):
    specs = PROGRAMS[name].arguments
    first, *others = (widened(noise(x.shape, x.dtype, seed)) for seed, x in enumerate(specs))
    if name.startswith("sosfilt") and others:
        first = np.apply_along_axis(stable, -1, first)
    if name.startswith("allpole"):
        first = np.tanh(first) / first.shape[-1]
    return first, *others


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*exceeds the shape")
@pytest.mark.parametrize("name", [name for name in PROGRAMS if PROGRAMS[name].plain])
def test_a_peer_computes_the_same_values(name, x64):
    ours, plain, *_ = PROGRAMS[name]
    inputs = inputs_of(name)
    # In double precision, the largest difference is that of the NUFFTs, whose eps is 1e-5.
    assert_close(jax.jit(plain)(*inputs), jax.jit(ours)(*inputs), 1e-4)
