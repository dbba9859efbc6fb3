"""Transforms along sharded axes: their values, their exchanges and their memory."""

import functools
from typing import NamedTuple

import jax
import numpy as np
import pytest
import scipy.fft
from hypothesis import assume, given
from hypothesis import strategies as st
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import jfft
from jfft import distributed
from tests.helpers import (
    assert_close,
    collectives_in,
    cpu_mesh,
    input_dtype,
    lowered,
    memory_of,
    noise,
    sharded,
    widened,
)


class Row(NamedTuple):
    name: str
    shape: tuple[int, ...]
    mesh: dict
    spec: P
    exchanges: int
    result: P | None = None  # If it is not x's.
    options: dict = {}  # noqa: RUF012
    is_requested: bool = False  # Whether `result` is passed as out_sharding.


POINTER_TABLES = 256  # Bytes, for the pieces of the exchanges.

FOUR, EIGHT, PENCIL, CUBE = {"a": 4}, {"a": 8}, {"a": 2, "b": 4}, {"a": 2, "b": 2, "c": 2}
ROWS = {
    "slab": Row("fftn", (8, 12, 5), FOUR, P("a"), 2),
    "slab left transposed": Row("fftn", (8, 16, 5), EIGHT, P("a"), 1, P(None, "a"), {}, True),
    "slab taken transposed": Row("irfftn", (8, 8, 4), EIGHT, P(None, "a"), 1, P("a"), {}, True),
    "uneven half axis": Row("rfftn", (8, 20), EIGHT, P("a"), 2),
    "uneven half axis, odd": Row("irfftn", (8, 7), FOUR, P("a"), 2, options={"s": (8, 13)}),
    "split half axis": Row("rfftn", (8, 8, 16), FOUR, P(None, None, "a"), 2, P(None, "a")),
    "half axis onto a batch": Row("rfftn", (4, 8), {"a": 2}, P(None, "a"), 1, P("a"), {"axes": 1}),
    "even half axis": Row("irfftn", (6, 8), FOUR, P(None, "a"), 1, P("a"), {"s": (8, 14)}, True),
    "pencil": Row("ifftn", (4, 8, 16), PENCIL, P("a", "b"), 2),
    "thin pencil": Row("fftn", (4, 4, 3), PENCIL, P("a", "b"), 3),
    "plane of blocks": Row("fftn", (8, 16), PENCIL, P("a", "b"), 3, options={"norm": "ortho"}),
    "cube of blocks": Row("rfftn", (8, 8, 8), CUBE, P("a", "b", "c"), 3, P("a", ("b", "c"))),
    "sharded batch": Row("fftn", (2, 8, 4), PENCIL, P("a", "b"), 2, options={"axes": (1, 2)}),
    "cropped and padded": Row("fftn", (8, 9), FOUR, P("a"), 2, options={"s": (12, 7)}),
    "line": Row("fftn", (192,), EIGHT, P("a"), 3),
    "line on two mesh axes": Row("ifftn", (1, 128), PENCIL, P(None, ("b", "a")), 3),
    "padded line": Row("ifftn", (64,), FOUR, P("a"), 3, options={"s": 160, "norm": "forward"}),
    "cropped line": Row("fftn", (96,), FOUR, P("a"), 3, options={"s": 64}),
    "line of a thin real array": Row("rfftn", (64, 3), EIGHT, P("a"), 3),
    "too few lines": Row("fftn", (4, 64), EIGHT, P(None, "a"), 3, options={"axes": 1}),
    "batch of lines": Row("fftn", (4, 12), FOUR, P(None, "a"), 2, options={"axes": 1}),
    "unused mesh axis": Row("fftn", (4, 8), {"a": 1, "b": 2, "c": 4}, P(("a", "c")), 2),
}


@pytest.mark.slow
@pytest.mark.parametrize("axis_type", [AxisType.Explicit, AxisType.Auto], ids=lambda t: t.name)
@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_values_gradients_and_exchanges(row, axis_type):
    mesh = cpu_mesh(axis_type, **row.mesh)
    x = noise(row.shape, input_dtype(row.name, np.float32))
    placement = {"out_sharding": row.result} if row.is_requested else {}
    if axis_type is AxisType.Auto:
        placement["sharding"] = NamedSharding(mesh, row.spec)
    function = functools.partial(getattr(distributed, row.name), **row.options, **placement)
    plain = functools.partial(getattr(jfft, row.name), **row.options)

    expected = getattr(scipy.fft, row.name)(widened(x), **row.options)
    cotangent = noise(expected.shape, np.complex64 if np.iscomplexobj(expected) else np.float32, 1)

    def both(function, x, cotangent):
        y, pullback = jax.vjp(function, x)
        return y, pullback(cotangent)[0]

    args = sharded(x, mesh, row.spec), sharded(cotangent, mesh, row.result or row.spec)
    program = jax.jit(functools.partial(both, function)).lower(*args).compile()
    y, pulled = program(*args)
    assert_close(y, expected)
    assert_close(pulled, jax.jit(functools.partial(both, plain))(x, cotangent)[1])
    assert collectives_in(program) == ["all-to-all"] * 2 * row.exchanges
    assert y.sharding.is_equivalent_to(args[1].sharding, y.ndim)
    assert pulled.sharding.is_equivalent_to(args[0].sharding, y.ndim)


@st.composite
def layouts(draw, rank):
    axes = [draw(st.integers(-1, rank - 1)) for _ in "abc"]
    order = draw(st.permutations(range(3)))
    return P(*(tuple("abc"[i] for i in order if axes[i] == axis) or None for axis in range(rank)))


@given(st.data(), st.sampled_from(["fftn", "ifftn", "rfftn", "irfftn"]), st.integers(2, 4))
def test_any_layout_to_any_other(data, name, rank):
    mesh = cpu_mesh(**CUBE)
    source, target = data.draw(layouts(rank)), data.draw(layouts(rank))

    def length(*specs):
        whole = (8,) * rank
        unit = max(8 // NamedSharding(mesh, spec).shard_shape(whole)[axis] for spec in specs)
        return unit * data.draw(st.integers(1, 5))

    axes = data.draw(st.lists(st.integers(0, rank - 1), min_size=1, unique=True))
    shape, result = [], []
    for axis in range(rank):
        shape.append(length(source) if axis in axes else length(source, target))
        result.append(length(target) if axis in axes else shape[-1])
    s = [result[axis] for axis in axes]
    s[-1] = 2 * s[-1] - 1 if name == "rfftn" else s[-1]
    x = noise(shape, input_dtype(name, np.float32))
    try:
        y = getattr(distributed, name)(sharded(x, mesh, source), s, axes, out_sharding=target)
    except ValueError as error:
        assume("cannot be transformed" not in str(error) and "too small" not in str(error))
        raise
    assert_close(y, getattr(scipy.fft, name)(widened(x), s, axes))
    assert y.sharding.is_equivalent_to(NamedSharding(mesh, target), rank)


@pytest.mark.optimised
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_long_line_keeps_the_accuracy_of_one_fft(precision, x64):
    x = noise(3 * 2**18, input_dtype("fft", precision))
    assert_close(distributed.fftn(sharded(x, cpu_mesh(a=8), P("a"))), scipy.fft.fft(widened(x)))


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize(
    ("name", "shape", "spec", "shards"),
    [
        ("fftn", (128, 128, 128), P(("a", "b")), 4),
        ("ifftn", (128, 128, 128), P("a", "b"), 4),
        ("fftn", (2**21,), P(("a", "b")), 4),
        ("rfftn", (128, 128, 256), P(("a", "b")), 4),
        # Two temporaries are live at a time here too, but XLA lays them out with a gap of a third.
        ("irfftn", (128, 128, 129), P(("a", "b")), 5),
    ],
)
def test_memory_is_a_few_shards_and_halves_when_the_devices_double(name, shape, spec, shards):
    def per_device(mesh):
        dtype = input_dtype(name, np.float32)
        x = jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(mesh, spec))
        sizes = memory_of(getattr(distributed, name), x)
        shard = max(sizes.argument_size_in_bytes, sizes.output_size_in_bytes)
        total = sizes.argument_size_in_bytes + sizes.output_size_in_bytes + sizes.temp_size_in_bytes
        assert total <= shards * shard + POINTER_TABLES
        return total

    assert per_device(cpu_mesh(a=2, b=4)) == pytest.approx(per_device(cpu_mesh(a=2, b=2)) / 2, 0.05)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_an_accelerator_gets_two_ffts_and_two_exchanges(platform):
    x = sharded(noise((8, 8, 8)), cpu_mesh(a=4), P("a"))
    program = lowered(distributed.rfftn, x, platform=platform)
    assert (program.count("stablehlo.fft"), program.count("stablehlo.all_to_all")) == (2, 2)
