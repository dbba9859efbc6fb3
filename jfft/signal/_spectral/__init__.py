"""Spectra, short-time transforms, the chirp-z transform and the analytic signal."""
