"""The median kernel, across tiles and threads, on keys that strain its sort."""

import numpy as np
import pytest

from jfft._primitives.median.places import Window, median_places

pytestmark = pytest.mark.usefixtures("kernels", "x64")


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
@pytest.mark.parametrize(
    ("window", "samples"),
    [
        (Window((0,), (28,)), 28),
        (Window((3,), (151,)), 9000),
        (Window((0,), (700,)), 5000),
        (Window((0, 50, 100, 150, 200, 250), (6,) * 6), 3000),
        (Window(tuple(range(1, 120, 4)), (1, 2, 3) * 10), 400),
    ],
)
def test_each_place_is_the_middle_of_a_stable_sort(window, samples, dtype):
    uniform = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=samples, dtype=dtype)
    ramp = np.arange(samples, dtype=dtype)
    # Keys of every size, ties, one shared value, ramps, and a median that jumps at each step.
    keys = np.stack([uniform, uniform % 3, 0 * ramp, ramp, ~ramp, np.where(ramp % 2, ramp, ~ramp)])
    places = np.arange(window.outputs(samples))[:, None] + window.offsets
    middle = np.argsort(keys[:, places], stable=True)[..., len(window.offsets) // 2]
    expected = np.arange(len(places)) + window.offsets[middle]
    np.testing.assert_array_equal(median_places(keys, window), expected)
