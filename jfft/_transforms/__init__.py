"""Public transforms: each checks its arguments, then binds a primitive."""
