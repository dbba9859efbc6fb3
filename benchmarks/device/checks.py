"""Checks the value and the gradient of every function of arrays, in single precision.

The calls are the rows of the contract tests. The reference runs on the host in double precision,
and its finite differences check the gradient. Where the reference's library is absent, jfft itself
on the CPU in double precision stands in, which the tests hold to that library.
"""

import concurrent.futures
import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from benchmarks.harness import one_line
from tests import references
from tests.contract.case import Argument, chained, floats_in, unbatched
from tests.contract.filter_cases import DESIGN, SOS, linear, sections_case
from tests.derivatives import finite_difference, noise_like
from tests.helpers import FFT_ERROR, inner, relative_error

VALUE_ERROR = FFT_ERROR[np.dtype(np.float32)]
GRADIENT_ERROR = 1e-5  # Both limits are multiplied by a row's `tolerance_factor`.

# The contract's signals are one block long. These reach the carries between blocks and chunks.
LONG = Argument((5000,))
LONG_CASES = [
    sections_case("sosfilt", SOS, LONG, label="long"),
    linear("signal.sosfiltfilt", DESIGN, LONG, label="long"),
    chained(
        "signal.allpole",
        *(Argument((5000, 4), into_domain=lambda x: np.tanh(x) / 5), LONG),
        reference=references.allpole,
        label="long",
    ),
    chained("signal.upfirdn", unbatched(200), LONG, up=3, down=7, label="long"),
]


class Result(NamedTuple):
    problems: list[str]
    has_stand_in: bool = False


def on_cpu_in_double(function: Callable[..., Any], *arrays: Any) -> Any:
    with jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]):
        wide = (np.asarray(x, np.promote_types(x.dtype, np.float64)) for x in arrays)
        return jax.device_get(function(*wide))


def check(case: Any) -> Result:
    args = case.inputs()
    try:
        reference, expected, has_stand_in = case.expected, case.expected(*args), False
    except ImportError:
        reference = functools.partial(on_cpu_in_double, case.function)
        expected, has_stand_in = reference(*args), True

    @jax.jit
    def program(*args: jax.Array) -> Any:
        # The value has a call of its own, since differentiation replaces a fused primitive.
        value = case.function(*args)
        if not case.is_differentiable:
            return value, None, None
        floats, pullback = jax.vjp(case.differentiated, *args)
        cotangent = noise_like(floats, seed=1)
        return value, cotangent, pullback(cotangent)

    value, cotangent, gradient = program(*args)
    pairs = zip(jax.tree.leaves(value), jax.tree.leaves(expected), strict=True)
    errors = [("the value", relative_error(a, b), VALUE_ERROR) for a, b in pairs]
    if case.is_differentiable:
        tangents = noise_like(args, seed=2)
        slopes = finite_difference(lambda *xs: floats_in(reference(*xs)), args, tangents)
        # A product with unit noise is typically as large as the norm of its other factor.
        size = np.sqrt(sum(np.sum(abs(slope) ** 2) for slope in slopes))
        difference = inner(gradient, tangents) - inner(cotangent, slopes)
        errors.append(("the gradient", abs(difference) / (size or 1), GRADIENT_ERROR))
    problems = [
        f"{what} is off by {error:.1e}, and {limit * case.tolerance_factor:.1e} is allowed"
        for what, error, limit in errors
        if not error <= limit * case.tolerance_factor
    ]
    return Result(problems, has_stand_in)


def check_or_explain(case: Any) -> Result:
    try:
        return check(case)
    except Exception as error:
        return Result([one_line(error)])


def main() -> int:
    jax.config.update("jax_num_cpu_devices", 4)
    from tests.contract.cases import CASES  # It makes a mesh of those devices.

    cases = [*LONG_CASES, *(case for case in CASES if not case.is_split)]
    names = {case.name for case in cases}
    print(f"\n## Checks\n\n{len(cases)} calls of {len(names)} functions, with their gradients.\n")
    failed = stand_ins = 0
    # Nearly all of the time goes into compiling, which threads can do side by side.
    with concurrent.futures.ThreadPoolExecutor() as pool:
        futures = {pool.submit(check_or_explain, case): case for case in cases}
        for count, future in enumerate(concurrent.futures.as_completed(futures), 1):
            case, result = futures[future], future.result()
            failed += bool(result.problems)
            stand_ins += result.has_stand_in
            for problem in result.problems:
                print(f"- FAILED `{case.id}`: {problem}")
            if count % 25 == 0:
                print(f"- {count} are done.")
    print(f"\n{len(cases) - failed} passed, and {failed} failed.")
    if stand_ins:
        print(
            f"{stand_ins} lack librosa or PyWavelets, and were compared with jfft in CPU doubles."
        )
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
