import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads

from jfft._primitives.quotient import divide_rows, refined


@pytest.mark.optimised
@pytest.mark.parametrize("ulps", [-2, -1, 0, 1, 2])
def test_a_rough_quotient_becomes_the_nearest_float(ulps):
    x, divisor = np.random.default_rng(0).standard_normal((2, 100_000)).astype(np.float32)
    divisor[:1000] = 1
    exact = x / divisor
    rough = (exact.view(np.int32) + ulps).view(np.float32)
    np.testing.assert_array_equal(jax.jit(refined)(rough, x, divisor), exact)


@pytest.mark.usefixtures("as_gpu")
def test_special_values_divide_as_usual():
    x = np.float32([[0, 1, np.inf, np.nan, 3e38]] * 4)
    divisor = np.float32([[1], [0], [np.inf], [0.5]])
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(divide_rows(x, divisor), x / divisor)


def test_it_is_differentiated_and_mapped_as_a_division():
    x, divisor = jnp.array([[1.0, 2.0], [3.0, -1.0]]), jnp.array([[2.0], [1.5]])
    check_grads(divide_rows, (x, divisor), order=2, eps=1e-2)
    mapped = jax.vmap(divide_rows, (None, 0))(x[0], divisor)
    np.testing.assert_allclose(mapped, x[:1] / divisor, rtol=1e-6)
    (pulled,) = jax.linear_transpose(lambda x: divide_rows(x, divisor), x)(x)
    np.testing.assert_allclose(pulled, x / divisor, rtol=1e-6)
