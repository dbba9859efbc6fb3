import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jfft
from tests.helpers import address, compilations, memory_of, noise, owned

NAMES = ["add", "subtract", "multiply", "divide"]


@pytest.fixture
def _strict_promotion():
    """These follow the user's settings for promotion, as jnp's do."""


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("position", [0, 1])
def test_works_in_place_on_either_operand(name, position):
    function = getattr(jfft, name)
    originals = [noise((64, 32), np.complex64), noise(32, seed=1)][:: 1 - 2 * position]
    operands = [owned(x) for x in originals]
    before = address(operands[position])
    result = function(*operands, out=operands[position])
    np.testing.assert_allclose(result, getattr(np, name)(*originals), rtol=1e-6)
    assert address(result) == before
    np.testing.assert_array_equal(operands[1 - position], originals[1 - position])
    memory = memory_of(lambda *x: function(*x, out=x[position]), *originals, donate=position)
    assert memory.temp_size_in_bytes < result.nbytes // 16


def test_out_may_be_both_operands():
    x = jnp.array([2.0, 3.0])
    np.testing.assert_array_equal(jfft.multiply(x, x, out=x), [4, 9])


def test_scalars_keep_the_dtype_and_do_not_recompile():
    x = jfft.add(y := jnp.zeros(2, np.int8), 1, out=y)
    with compilations() as compiled:
        x = jfft.add(x, 2, out=x)
    assert compiled == []
    np.testing.assert_array_equal(np.asarray(x), np.int8([3, 3]), strict=True)


@pytest.mark.parametrize(
    ("name", "dtype", "other"),
    [("divide", np.int32, 2), ("add", np.int32, 0.5), ("multiply", np.float32, 1j)],
)
def test_a_change_of_dtype_is_refused(name, dtype, other):
    x = jnp.ones(3, dtype)
    with pytest.raises(TypeError, match=rf"jfft\.{name}: out has dtype {np.dtype(dtype)}"):
        getattr(jfft, name)(x, other, out=x)
    np.testing.assert_array_equal(x, 1)


def test_a_result_that_outgrows_out_is_refused():
    x = jnp.ones(3)
    with pytest.raises(
        ValueError, match=r"out has shape \(3,\), but the result has shape \(2, 3\)"
    ):
        jfft.add(x, jnp.ones((2, 3)), out=x)
    with pytest.raises(ValueError, match=r"x1 has shape \(3,\) and x2 has shape \(2,\)"):
        jfft.add(x, jnp.ones(2), out=x)


def test_a_product_in_place_has_both_gradients():
    x, y = jnp.array([1.0, 2.0]), jnp.array([3.0, 4.0])
    gradients = jax.grad(lambda x, y: jfft.multiply(x, y, out=x).sum(), (0, 1))(x, y)
    np.testing.assert_array_equal(gradients, [y, x])
