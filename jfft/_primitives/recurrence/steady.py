"""The steady state of a cascade for a constant input. Sections may be JAX or NumPy arrays."""

import functools
import operator
from typing import Any

import jax.numpy as jnp
import numpy as np


def steady_state(sections: Any) -> Any:
    """Find the state, (..., sections, order), in which an input of 1 gives a constant output."""
    numpy: Any = np if isinstance(sections, np.ndarray) else jnp
    b, a, gains = sections[..., 0, :], sections[..., 1, :], steady_gains(sections)[..., None]
    levels = numpy.concatenate([numpy.ones_like(gains[..., :1, :]), gains[..., :-1, :]], -2)
    return (b - a * gains)[..., :0:-1].cumsum(-1)[..., ::-1] * levels.cumprod(-2)


def steady_gains(sections: Any) -> Any:
    """Find each section's gain at zero frequency."""
    # Summed in order, the terms of a narrow filter cancel exactly.
    sums = functools.reduce(operator.add, (sections[..., i] for i in range(sections.shape[-1])))
    return sums[..., 0] / sums[..., 1]
