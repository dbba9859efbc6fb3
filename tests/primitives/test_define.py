"""A primitive is lowered by the rule of the platform that the program is compiled for."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal

from jfft import signal
from jfft._primitives.define import define
from tests.helpers import assert_close, cpu_mesh, lowered, noise, sharded

# Each rule adds its own number, which then shows in the text of the program.
MARKS = {"portable": 7001, "cpu": 7002, "gpu": 7003, "tpu": 7004, "native": 7005}
X = np.arange(8, dtype=np.int32)


def marked(*rules, **options):
    """Return a function that binds a new primitive, and the targets that its rules are given."""
    targets = []

    def rule_of(name):
        def rule(target, x):
            targets.append(target)
            return x + MARKS[name]

        return rule

    primitive = define(
        "jfft_marked",
        result=lambda x: x,
        batch=lambda operands, axes: (primitive.bind(*operands), axes[0]),
        **{name: rule_of(name) for name in ("portable", *rules)},
        **options,
    )
    return lambda x: primitive.bind(x), targets


def rules_in(program):
    return {name for name, mark in MARKS.items() if f"dense<{mark}>" in program}


def exported(function, x, platforms):
    return jax.export.export(jax.jit(function), platforms=platforms)(x)


@pytest.mark.parametrize("is_sharded", [False, True])
@pytest.mark.parametrize(
    ("platform", "name"), [("cpu", "cpu"), ("cuda", "gpu"), ("rocm", "gpu"), ("tpu", "tpu")]
)
def test_a_platform_takes_its_own_rule_or_else_the_portable_one(platform, name, is_sharded):
    x = sharded(X, cpu_mesh(batch=2), jax.P("batch")) if is_sharded else X
    others = {"cpu", "gpu", "tpu"} - {name}
    for rules, expected in (({name, *others}, name), (others, "portable")):
        function, targets = marked(*rules)
        assert rules_in(lowered(function, x, platform=platform)) == {expected}
        assert [(target.platform, target.is_manual) for target in targets] == [(name, is_sharded)]


def test_an_unlisted_platform_takes_the_portable_rule():
    function, targets = marked("cpu", "gpu", "tpu")
    assert rules_in(lowered(function, X, platform="METAL")) == {"portable"}
    assert [target.platform for target in targets] == ["other"]


def test_the_native_rule_is_only_for_a_cpu_and_not_for_an_export(kernels):
    function, _ = marked("cpu", "native")
    assert rules_in(lowered(function, X, platform="cpu")) == {"native"}
    assert rules_in(lowered(function, X, platform="cuda")) == {"portable"}
    assert rules_in(exported(function, X, ["cpu"]).mlir_module()) == {"cpu"}


@pytest.mark.parametrize("uses_doubles", [False, True])
@pytest.mark.parametrize("is_sharded", [False, True])
def test_an_export_holds_the_rule_of_each_of_its_platforms(is_sharded, uses_doubles):
    function, targets = marked("cpu", "gpu", uses_doubles=uses_doubles)
    x = jax.device_put(X, jax.devices("cpu")[0])
    x = sharded(x, cpu_mesh(batch=2), jax.P("batch")) if is_sharded else x
    export = exported(function, x, ["cuda", "tpu", "cpu", "rocm"])
    assert rules_in(export.mlir_module()) == {"cpu", "gpu", "portable"}
    assert {target.platform for target in targets} == {"cpu", "gpu", "tpu"}
    np.testing.assert_array_equal(export.call(x), X + MARKS["cpu"])


def test_a_primitive_inside_a_lowering_keeps_the_platform_in_an_export():
    inner, _ = marked("cpu", "gpu")
    outer = define("jfft_outer", result=lambda x: x, batch=None, portable=lambda _, x: inner(x))
    x = jax.device_put(X, jax.devices("cpu")[0])
    export = exported(lambda x: outer.bind(x), x, ["cuda", "cpu"])
    assert rules_in(export.mlir_module()) == {"cpu", "gpu"}
    np.testing.assert_array_equal(export.call(x), X + MARKS["cpu"])


def test_a_filter_that_uses_doubles_exports_for_every_platform_at_once():
    sos, x = scipy.signal.butter(4, 0.2, output="sos"), noise((2, 300))
    on_cpu = jax.device_put(x, jax.devices("cpu")[0])
    platforms = ["cuda", "rocm", "tpu", "cpu"]
    export = exported(lambda x: signal.sosfiltfilt(jnp.float32(sos), x), on_cpu, platforms)
    assert_close(export.call(on_cpu), scipy.signal.sosfiltfilt(sos, x), 1e-5)


def test_an_integer_convolution_takes_no_fft_on_a_tpu():
    def convolve(x):
        return signal.convolve(x, x, method="fft")

    x = np.ones(2**16, np.int32)
    has_fft = {
        platform: bool(re.search(r"stablehlo\.fft", lowered(convolve, x, platform=platform)))
        for platform in ("cuda", "tpu")
    }
    assert has_fft == {"cuda": True, "tpu": False}
