"""Every route through the cosine kernel."""

import itertools

import jax
import numpy as np
import pytest
import scipy.fft

import jfft
from tests.helpers import assert_close, noise, widened

pytestmark = pytest.mark.usefixtures("kernels", "x64")

ROUTES = {
    "rows across lanes": ((67, 48), 1),
    "rows of odd length": ((35, 45), 1),
    "one short line": ((7,), 0),
    "one line on several threads": ((3 * 2**15,), 0),
    "one odd line": ((3**7,), 0),
    "columns": ((3, 40, 21), 1),
    "columns in wide panels": ((251, 1100), 0),
    "few columns": ((50, 30, 2), 1),
}


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("route", ROUTES)
def test_route(route, precision):
    shape, axis = ROUTES[route]

    def every_kind(module, x):
        kinds = itertools.product([module.dct, module.dst], [1, 2, 3, 4], [None, "ortho"])
        return [transform(x, type, axis=axis, norm=norm) for transform, type, norm in kinds]

    x = noise(shape, precision)
    assert_close(jax.jit(lambda x: every_kind(jfft, x))(x), every_kind(scipy.fft, widened(x)))
