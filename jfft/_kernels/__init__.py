"""The optional CPU kernels: their C++ source, their loader, and the way to call one."""
