"""The counter, on programs whose launches and traffic can be worked out on paper."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from benchmarks import h100, hlo

X = jax.ShapeDtypeStruct((1024, 1024), np.float32)

# The computations that the programs below may call. An f32[100] has 400 bytes.
CALLEES = """
%negated (p: f32[100]) -> f32[100] {
  %p = f32[100]{0} parameter(0)
  ROOT %n = f32[100]{0} negate(%p)
}
%sliced (p: f32[100]) -> f32[10] {
  %p = f32[100]{0} parameter(0)
  ROOT %s = f32[10]{0} slice(%p), slice={[0:10]}
}
%updated (p: f32[100], i: s32[]) -> f32[100] {
  %p = f32[100]{0} parameter(0)
  %i = s32[] parameter(1)
  %u = f32[10]{0} iota(), iota_dimension=0
  ROOT %d = f32[100]{0} dynamic-update-slice(%p, %u, %i)
}
%once (p: f32[100]) -> f32[100] {
  %p = f32[100]{0} parameter(0)
  ROOT %f = f32[100]{0} fusion(%p), kind=kLoop, calls=%negated
}
%twice (p: f32[100]) -> f32[100] {
  %p = f32[100]{0} parameter(0)
  %c = f32[100]{0} copy(%p)
  ROOT %f = f32[100]{0} fusion(%c), kind=kLoop, calls=%negated
}
%below_five (i: s32[]) -> pred[] {
  %i = s32[] parameter(0)
  %five = s32[] constant(5)
  ROOT %c = pred[] compare(%i, %five), direction=LT
}
%unbounded (p: pred[]) -> pred[] {
  ROOT %p = pred[] parameter(0)
}
ENTRY %main (x: f32[100], i: s32[]) -> f32[100] {
  %x = f32[100]{0} parameter(0)
  %i = s32[] parameter(1)
"""
SEVEN_STEPS = 'backend_config={"known_trip_count":{"n":"7"}}'

# The instructions of a program, its launches, and the bytes that they move.
PROGRAMS = {
    "bitcast": (["f32[10,10]{1,0} bitcast(%x)"], 0, 0),
    "fft": (["c64[51]{0} fft(%x), fft_type=RFFT, fft_length={100}"], 1, 400 + 408),
    "fusion": (["f32[100]{0} fusion(%x), kind=kLoop, calls=%negated"], 1, 800),
    "slice": (["f32[10]{0} fusion(%x), kind=kLoop, calls=%sliced"], 1, 80),
    "update in place": (["f32[100]{0} fusion(%x, %i), kind=kLoop, calls=%updated"], 1, 40 + 4),
    "workspace": (
        ['(f32[], s8[4096]{0}) custom-call(%x, %x), custom_call_target="__cublas$gemm"'],
        *(1, 800 + 4),
    ),
    "call": (["f32[100]{0} call(%x), to_apply=%twice"], 2, 1600),
    "counted loop": (
        [f"f32[100]{{0}} while(%x), condition=%unbounded, body=%twice, {SEVEN_STEPS}"],
        *(7 * 2, 7 * 1600),
    ),
    "bounded loop": (["f32[100]{0} while(%x), condition=%below_five, body=%once"], 5, 5 * 800),
    "two branches": (
        ["f32[100]{0} conditional(%i, %x, %x), true_computation=%twice, false_computation=%once"],
        *(1, 800),
    ),
    "a list of branches": (
        ["f32[100]{0} conditional(%i, %x, %x), branch_computations={%twice, %once}"],
        *(1, 800),
    ),
    "asynchronous fusion": (
        [
            "((f32[100]{0}), f32[10]{0}, u32[]) fusion-start(%x), kind=kLoop, calls=%sliced",
            "f32[10]{0} fusion-done(%y0)",
        ],
        *(1, 80),
    ),
    "asynchronous collective": (
        [
            "((f32[100]{0}), f32[100]{0}) all-to-all-start(%x), dimensions={0}",
            "f32[100]{0} all-to-all-done(%y0)",
        ],
        *(1, 800),
    ),
}


def text_of(instructions):
    return CALLEES + "".join(f"  %y{n} = {line}\n" for n, line in enumerate(instructions)) + "}"


@pytest.mark.parametrize("name", PROGRAMS)
def test_counts_a_written_program(name):
    instructions, launches, bytes_moved = PROGRAMS[name]
    assert hlo.count(text_of(instructions)) == (launches, bytes_moved)


@pytest.mark.parametrize(
    ("instruction", "message"),
    [
        ("f32[100]{0} while(%x), condition=%unbounded, body=%once", "depends on the data"),
        ("a syntax that XLA has yet to invent", "cannot be read"),
    ],
)
def test_refuses_what_it_cannot_count(instruction, message):
    with pytest.raises(ValueError, match=message):
        hlo.count(text_of([instruction]))


def three_passes(x):
    for _ in range(3):
        x = lax.optimization_barrier(jnp.sin(x))
    return x


@pytest.mark.h100
@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "launches", "traffic"),
    [
        (lambda x: jnp.sin(x) * 2 + x, 1, 1),
        (three_passes, 3, 3),
        # Half of the input is read, and as much is written.
        (lambda x: -x[:512], 1, 1 / 1.5),
        # Each step launches its work, and an increment of the counter. The input is copied first.
        (lambda x: lax.fori_loop(0, 10, lambda _, y: jnp.sin(y), x), 2 + 2 * 10, 1 + 10),
        # The predicate takes a launch of its own.
        (lambda x: lax.cond(x[0, 0] > 0, three_passes, jnp.cos, x), 2, 1),
    ],
    ids=["fused", "three passes", "slice", "loop", "conditional"],
)
def test_counts_a_compiled_program(function, launches, traffic):
    cost = h100.cost(function, X)
    assert (cost.launches, cost.traffic) == (launches, pytest.approx(traffic, rel=1e-3))


@pytest.mark.h100
@pytest.mark.slow
def test_a_spectrum_that_is_not_returned_is_a_temporary():
    cost = h100.cost(lambda x: abs(jnp.fft.rfft(x)), X)
    assert cost.temporaries == pytest.approx(1024 * 513 * 8 / 1e6, rel=1e-3)
