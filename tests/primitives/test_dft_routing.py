import numpy as np
import pytest

import jfft
from jfft._kernels import loader
from jfft._primitives.fourier.dft_routing import xla_is_faster
from tests.helpers import lowered, noise


@pytest.mark.parametrize(
    ("shape", "axes", "is_real", "losers"),
    [
        ((1000, 4, 4), (1, 2), False, {"baseline", "avx2", "avx512"}),
        ((456, 261, 4), (1, 2), False, {"baseline", "avx2", "avx512"}),
        ((100_000, 4), (0, 1), False, set()),
        ((4, 4, 1000), (0, 1), False, set()),
        ((500, 1023), (1,), True, {"baseline", "avx2"}),
        ((500, 1009), (1,), True, set()),
        ((2, 1023), (1,), True, set()),
        ((500, 1024), (1,), False, {"baseline"}),
        ((2**20,), (0,), False, set()),
    ],
)
def test_which_kernels_step_aside(shape, axes, is_real, losers):
    sets = loader.INSTRUCTION_SETS
    assert {name for name in sets if xla_is_faster(name, shape, axes, is_real=is_real)} == losers


def test_a_shape_that_loses_runs_on_xla():
    program = lowered(jfft.fft2, noise((100, 4, 4), np.complex64), platform="cpu")
    assert "stablehlo.fft" in program
    assert "custom_call" not in program
