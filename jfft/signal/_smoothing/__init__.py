"""Smoothing by local polynomials, medians and local variances."""
