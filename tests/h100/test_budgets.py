"""The programs of `make gpu-counts` stay within their budgets on an H100.

A budget is the most launches, traffic and MB of temporaries. It leaves a little room above the
count, unless it is the program's target. A change that needs more has to say why.
"""

import pytest
from jax.sharding import AxisType

from benchmarks import h100
from benchmarks.gpu_counts import Sizes, programs
from tests.helpers import cpu_mesh

BUDGETS = {
    "sosfilt, concrete": (16, 5.5, 16),
    "sosfilt, traced": (56, 6.3, 16),
    "sosfilt, gradient": (115, 18, 42),
    "lfilter, concrete, order 8": (18, 5.5, 16),
    "sosfilt_varying": (330, 16, 240),
    "allpole, order 16": (800, 52, 175),
    "allpole, order 26": (880, 77, 275),
    "convolve, 31 taps": (2, 2, 1),
    "convolve, taps' gradient": (20, 12, 12),
    "nufft1, 2-D": (20, 103, 110),
    "nufft2, 2-D": (20, 19, 90),
    "nufft1, 3-D": (20, 110, 305),
    "nufft2, 3-D": (20, 110, 415),
    "Nufft.adjoint, 2-D": (8, 14, 83),
    "Nufft.normal, 2-D": (6, 0.6, 5),
    "nufft2, 8 x 256^3": (68, 52, 2390),
    "nufft3, 2-D": (27, 35, 107),
    "rfft": (1, 1.05, 1),
    "irfft": (2, 2.1, 11),
    "fftn": (1, 1.05, 1),
    "dct": (4, 3.3, 12),
    "stft": (3, 4.5, 45),
    "mel": (9, 18, 90),
    "mel, gradient": (14, 25, 113),
    "STFT loss": (39, 128, 345),
    "STFT loss, gradient": (50, 150, 710),
    "savgol_filter, 51 taps": (8, 1.1, 1),
    "medfilt, 7": (2, 2.7, 11),
    "medfilt, 151": (480, 450, 56),
    "gaussian_filter, sigma 2": (5, 5.4, 5),
    "find_peaks": (1800, 3600, 145),
    "multitaper": (44, 27, 39),
    "lombscargle, even grid": (20, 90, 41),
    "wavedec, 5 levels": (11, 7.8, 22),
    "wavedec2 and back, 2 levels": (11, 7.3, 12),
    "swt, 3 levels": (7, 3.2, 22),
    "cwt, 100 scales": (135, 14, 12),
    "mel loss, gradient": (125, 190, 575),
    "fbank": (8, 21, 72),
    "cqt": (28, 17.5, 30),
    "yin": (22, 56, 105),
    "pitch_shift": (40, 56, 138),
    "svf": (25, 24, 164),
    "compressor": (184, 104, 54),
    "compressor, gradient": (202, 114, 61),
    "rfftn on 4 devices": (9, 8.6, 37),
}

# A method that suits only round numbers would fail at these sizes. The signals here are no whole
# number of blocks, so a recursive filter pads them and crops its result.
NEARBY = Sizes(
    batch=12, samples=176_400, allpole_samples=44_100, points=1_200_000, image=200, volume=96
)
NEARBY_BUDGETS = {
    "sosfilt, concrete": (17, 6, 22),
    "sosfilt, traced": (58, 8.3, 22),
    "sosfilt, gradient": (124, 27, 55),
    "lfilter, concrete, order 8": (19, 6.4, 22),
    "sosfilt_varying": (330, 16, 195),
    "allpole, order 16": (760, 50, 120),
    "allpole, order 26": (840, 76, 190),
    "convolve, 31 taps": (2, 2, 1),
    "convolve, taps' gradient": (20, 12, 10),
    "nufft1, 2-D": (20, 103, 132),
    "nufft2, 2-D": (20, 19, 107),
    # Spreading moves the same bytes for each point, which is a larger multiple of a smaller volume.
    "nufft1, 3-D": (20, 135, 237),
    "nufft2, 3-D": (20, 110, 225),
}


def check_budget(name, sizes, budget):
    program = programs(sizes, h100.mesh(AxisType.Auto, slab=4))[name]
    cost, budget = h100.cost(program.ours, *program.arguments), h100.Cost(*budget)
    assert all(spent <= most for spent, most in zip(cost, budget, strict=True)), (cost, budget)


@pytest.mark.h100
@pytest.mark.slow
@pytest.mark.optimised
class TestBudgets:
    @pytest.mark.parametrize("name", BUDGETS)
    def test_at_the_sizes_of_the_table(self, name):
        check_budget(name, Sizes(), BUDGETS[name])

    @pytest.mark.parametrize("name", NEARBY_BUDGETS)
    def test_at_nearby_sizes(self, name):
        check_budget(name, NEARBY, NEARBY_BUDGETS[name])


def test_every_program_has_a_budget_that_meets_its_target():
    rows = programs(Sizes(), cpu_mesh(AxisType.Auto, slab=4))
    targets = {name: program.target for name, program in rows.items() if program.target}
    assert BUDGETS.keys() == rows.keys()
    assert NEARBY_BUDGETS.keys() == targets.keys()
    for name, target in targets.items():
        launches, traffic, _ = BUDGETS[name]
        assert launches <= target.launches, name
        assert traffic <= target.traffic, name
