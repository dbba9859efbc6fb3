"""Short descriptions of arrays and sizes, for the errors and the repr of a plan."""

from typing import Any

import jax


def describe_arrays(tree: Any) -> str:
    """Return the pytree as text, with each array written like `float32[4,256]`."""

    def describe(x: Any) -> str:
        if not hasattr(x, "shape"):
            return type(x).__name__
        return f"{x.dtype}[{','.join(map(str, x.shape))}]"

    return str(jax.tree.map(describe, tree)).replace("'", "")


def describe_bytes(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"
