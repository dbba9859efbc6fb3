"""What the waveforms share. Each is a function of time whose phase is found in double precision.

A sweep of a few seconds goes through 100,000 turns, of which float32 keeps two decimals. So times
and parameters reach the formula unrounded, and only the fraction of a turn is rounded.
"""

from collections.abc import Hashable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jfft._core.axes import broadcast_shapes
from jfft._core.dtypes import precision_of
from jfft._ops.double_formulas import Formula, evaluate_in_double


def sample(formula: Formula, operands: dict[str, Any], **options: Hashable) -> Any:
    """Evaluate a formula of the times `operands["t"]`. It gets their precision as `dtype`."""
    broadcast_shapes(**operands)
    dtype = precision_of(operands["t"])
    return evaluate_in_double(formula, *operands.values(), dtype=dtype, **options)


def turns_to_angle(turns: jax.Array, dtype: np.dtype) -> jax.Array:
    """Convert turns to an angle between -pi and pi, which then loses little by rounding."""
    return (2 * np.pi * (turns - jnp.round(turns))).astype(dtype)
