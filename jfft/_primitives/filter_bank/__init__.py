"""A bank of one or two filters along any axis, for the discrete wavelet transforms."""
