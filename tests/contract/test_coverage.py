"""No public function, primitive or kernel is left out of the contract."""

import functools
import inspect
import re

import jax
from jax.extend.core import subjaxprs

import jfft
from jfft._kernels import loader
from tests.contract.cases import CASES, NOT_ARRAY_FUNCTIONS, PRIMITIVE
from tests.contract.transformations import value_and_gradient_of
from tests.contract.window_cases import CONSTANT_WINDOWS, SHAPED_WINDOWS
from tests.helpers import run_python

# The rows' jaxprs do not hold these, because lowerings bind them: a native one binds the custom
# call, that of `jfft_parametric` the spreading, that of `jfft_chosen` a convolution's method, and
# those of the time-varying filters their recurrence. They are looked for in the lowered programs.
BOUND_BY_LOWERINGS = {
    *("jfft_kernel", "jfft_spread", "jfft_guarded", "jfft_limbs", "jfft_varying_recurrence"),
}

# The portable lowering of the DFT binds this one, and so only a program without kernels has it.
XLA_FFT = "jfft_xla_fft"


def public_functions(module=jfft, prefix=""):
    for name in module.__all__:
        member = getattr(module, name)
        if inspect.ismodule(member):
            yield from public_functions(member, f"{prefix}{name}.")
        elif callable(member):
            yield prefix + name, member


def defined_primitives():
    """Search a fresh process, where neither the tests nor the docs have defined any."""
    script = """
        import gc, importlib, pkgutil
        from jax.extend.core import Primitive
        import jfft
        for module in pkgutil.walk_packages(jfft.__path__, "jfft."):
            if not module.name.endswith("__main__") and ".libjfft" not in module.name:
                importlib.import_module(module.name)
        print(*(each.name for each in gc.get_objects() if issubclass(type(each), Primitive)))
    """
    return {name for name in run_python(script).split() if name.startswith("jfft_")}


def primitives_in(jaxpr):
    own = {equation.primitive.name for equation in jaxpr.eqns}
    return own.union(*map(primitives_in, subjaxprs(jaxpr)))


@functools.cache
def traced(case):
    """Trace the value and the derivatives in both modes, with x64 off."""

    def everything(*args):
        pushed = jax.jvp(case.function, args, args) if case.is_differentiable else None
        return value_and_gradient_of(case.function)(*args), pushed

    return jax.jit(everything).trace(*case.inputs())


def test_every_public_function_has_a_row():
    assert jfft.signal.windows.get_window is jfft.signal.get_window
    windows = {
        f"signal.windows.{name}" for name in (*SHAPED_WINDOWS, *CONSTANT_WINDOWS, "get_window")
    }
    covered = {case.name for case in CASES} | windows | NOT_ARRAY_FUNCTIONS
    assert dict(public_functions()).keys() == covered


def test_every_primitive_is_in_a_row_that_gets_the_whole_contract():
    reached = set().union(*(primitives_in(traced(case).jaxpr.jaxpr) for case in PRIMITIVE))
    assert defined_primitives() - reached == BOUND_BY_LOWERINGS | {XLA_FFT}


def test_every_kernel_and_what_lowerings_bind_are_in_such_a_row(kernels):
    lowered = (traced(case).lower(lowering_platforms=("cpu",)) for case in PRIMITIVE)
    text = "".join(program.as_text(debug_info=True) for program in lowered)
    assert set(re.findall(r"custom_call @(jfft_\w+)", text)) == set(loader._handlers)
    assert set(re.findall(r"jfft_\w+", text)) >= BOUND_BY_LOWERINGS


def test_xla_fft_is_in_such_a_row_without_the_kernels():
    exports = (
        jax.export.export(jax.jit(case.function), platforms=["cpu"])(*case.inputs())
        for case in PRIMITIVE
    )
    assert any(XLA_FFT in exported.mlir_module() for exported in exports)
