"""Strided views and scatters: each checks its arguments, then binds a strided primitive."""
