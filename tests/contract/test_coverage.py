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
from tests.helpers import run_python

# No jaxpr of a public function can hold these, because only lowerings bind them: a native one binds
# the custom call, and that of `jfft_parametric` binds the spreading. Each kernel is looked for in
# the lowered programs instead.
BOUND_BY_LOWERINGS = {"jfft_kernel", "jfft_spread"}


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
    assert dict(public_functions()).keys() == {case.name for case in CASES} | NOT_ARRAY_FUNCTIONS


def test_every_public_function_has_an_example():
    assert [name for name, f in public_functions() if ">>>" not in (f.__doc__ or "")] == []


def test_every_primitive_is_in_a_row_that_gets_the_whole_contract():
    reached = set().union(*(primitives_in(traced(case).jaxpr.jaxpr) for case in PRIMITIVE))
    assert defined_primitives() - reached == BOUND_BY_LOWERINGS


def test_every_kernel_is_in_a_row_that_gets_the_whole_contract(kernels):
    programs = (traced(case).lower(lowering_platforms=("cpu",)).as_text() for case in PRIMITIVE)
    called = set(re.findall(r"custom_call @(jfft_\w+)", "".join(programs)))
    assert called == set(loader.HANDLERS.values())
