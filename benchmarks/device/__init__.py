"""`make gpu`: checks and times jfft on JAX's default device, with whatever is installed."""
