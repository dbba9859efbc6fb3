"""The kernel of the continuous wavelet transform, across groups of filters, blocks and threads."""

import numpy as np
import pytest
import scipy.signal

from jfft import wavelets
from jfft.wavelets._mothers import as_mother
from tests.helpers import assert_close, lowered, noise

pytestmark = pytest.mark.usefixtures("kernels", "x64")


@pytest.mark.parametrize(("name", "dtype"), [("gaus3", np.float32), ("cgau2", np.float64)])
@pytest.mark.parametrize(
    ("shape", "count", "largest"), [((5,), 1, 0.1), ((40, 33), 19, 30), ((2, 30_001), 35, 25)]
)
def test_each_scale_is_a_convolution(name, dtype, shape, count, largest):
    x, scales = noise(shape, dtype), np.geomspace(largest, 0.93, count).astype(dtype)
    assert "jfft_many" in lowered(lambda x: wavelets.cwt(x, scales, name), x, platform="cpu")
    t = np.arange(160, -161, -1) / scales.astype(float)[:, None]
    taps = np.where(abs(t) <= 5, as_mother(name).at(np, t), 0).conj() / np.sqrt(scales)[:, None]
    rows = np.atleast_2d(x).astype(float)
    expected = [scipy.signal.fftconvolve(rows, h[None], "same").reshape(shape) for h in taps]
    assert_close(wavelets.cwt(x, scales, name)[0], np.stack(expected), 20 * np.finfo(dtype).eps)
