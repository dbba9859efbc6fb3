"""Routes on meshes too large to simulate, as docs/distributed.md gives them."""

import jax
import pytest

from jfft._ops.fourier import RFFT
from jfft._sharded.route import Exchange
from jfft._sharded.search import find_route

CUBE = (4096, 4096, 4096)
SLABS, PENCILS = (("a", "b"), (), ()), (("a",), ("b",), ())


def layouts_along(shape, sizes, source, target=None):
    problem = RFFT.over(None, None).problem(shape)
    route = find_route(problem, jax.sharding.AbstractMesh(sizes, ("a", "b")), source, target)
    return [step.target for step in route.steps if isinstance(step, Exchange)]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (SLABS, None, [((), ("a", "b"), ()), SLABS]),
        (SLABS, ((), ("a", "b"), ()), [((), ("a", "b"), ())]),
        (PENCILS, None, [((), (), ("a", "b")), PENCILS]),
    ],
)
def test_a_cube_on_256_devices(source, target, expected):
    assert layouts_along(CUBE, (16, 16), source, target) == expected


def test_more_devices_than_planes_move_one_mesh_axis_at_a_time():
    assert len(layouts_along((64, 64, 64), (16, 16), PENCILS)) == 4
