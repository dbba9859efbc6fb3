"""Changes of the sampling rate."""
