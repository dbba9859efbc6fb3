"""The PDE steppers of exponax, which never imports jfft, with `jfft.accelerate` and without."""

from collections.abc import Iterator
from typing import Any

import exponax
import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.accelerate import compared, smooth_fields
from benchmarks.harness import Group, Workload


def rollouts(label: str, stepper: Any, count: int, steps: int) -> Iterator[Workload]:
    """The last state of a batch of rollouts, and the gradient of its energy in the first."""
    shape = (stepper.num_points,) * stepper.num_spatial_dims
    states = np.stack(np.split(smooth_fields(count * stepper.num_channels, shape), count))
    solve = jax.vmap(exponax.repeat(stepper, steps))
    yield compared(label, solve, states)
    yield compared(f"{label}, grad", jax.grad(lambda u: jnp.sum(solve(u) ** 2)), states)


def steppers() -> Iterator[Workload]:
    kinds = exponax.stepper
    yield from rollouts("KS, 32 x 2048", kinds.KuramotoSivashinsky(1, 400.0, 2048, 0.05), 32, 20)
    flow = kinds.NavierStokesVorticity(2, 2 * np.pi, 512, 0.01)
    yield from rollouts("Vorticity, 512 x 512", flow, 1, 4)
    burgers = kinds.Burgers(3, 2 * np.pi, 64, 0.005)
    yield from rollouts("Burgers, 64 x 64 x 64", burgers, 1, 2)


GROUPS = {"exponax": Group("exponax, accelerated", steppers, target=1.0)}
