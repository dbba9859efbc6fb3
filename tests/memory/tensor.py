"""A stand-in for another library's array."""

import numpy as np


class Tensor:
    """Like PyTorch's, it converts to NumPy with no copy, can change, and is hashed by identity."""

    def __init__(self, values):
        self.values = np.array(values, np.float32)

    def __array__(self, dtype=None, copy=None):
        return self.values
