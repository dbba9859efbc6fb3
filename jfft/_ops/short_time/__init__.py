"""The short-time transforms that the conventions of SciPy and librosa share."""
