"""The strided read and its adjoint, the strided write, under all views and scatters."""
