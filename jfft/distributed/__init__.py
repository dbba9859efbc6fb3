"""Fourier transforms of arrays that are sharded along the transformed axes, over devices or hosts.

Devices transform the axes that they hold whole, and exchange data with as few all-to-alls as the
shape allows. A result is sharded like the input by default. Leaving a spectrum split along another
axis, with `out_sharding`, saves an exchange in each direction.
"""

from jfft.distributed._transforms import fftn, frequencies, ifftn, irfftn, rfftn

__all__ = ["fftn", "frequencies", "ifftn", "irfftn", "rfftn"]
