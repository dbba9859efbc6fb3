"""What every layer uses: checks of arguments, dtypes, errors, and the unstable names of JAX."""
