"""The kernels' tables stay bounded, and running out of memory is survivable."""

import ctypes
import os
import sys

import numpy as np
import pytest

import jfft
from tests.helpers import assert_close, noise, run_python


class Usage(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_size_t) for name in ("plans", "bytes", "max_plans", "max_bytes")
    )


def usage(kernels):
    result = Usage()
    kernels.library.jfft_table_usage(ctypes.byref(result))
    return result


def test_tables_are_reused_bounded_and_rebuilt(kernels):
    kernels.library.jfft_clear_tables()
    x = noise((20, 48), np.complex64)
    for rows in (20, 20, 19, 18):
        jfft.fft(x[:rows]).block_until_ready()
    assert usage(kernels).plans == 1

    # Each of these needs a plan for each axis.
    for n in range(2, 2 + usage(kernels).max_plans, 2):
        jfft.fft2(np.ones((n, n + 1), np.complex64)).block_until_ready()
    full = usage(kernels)
    assert full.plans == full.max_plans
    assert 0 < full.bytes <= full.max_bytes
    assert_close(jfft.fft(x), np.fft.fft(x.astype(complex)))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan aborts instead")
def test_a_failed_allocation_is_a_python_error(kernels):
    output = run_python(
        """
        import resource
        import jax, jax.numpy as jnp, jfft

        x = jnp.ones(8_388_617, jnp.complex64)  # A prime, whose tables take about a gigabyte.
        compiled = jax.jit(jfft.fft).lower(x).compile()
        jfft.fft(x[:2**20]).block_until_ready()

        with open("/proc/self/statm") as statm:
            in_use = int(statm.read().split()[0]) * resource.getpagesize()
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 3 * x.nbytes, hard))
        try:
            compiled(x).block_until_ready()
        except jax.errors.JaxRuntimeError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
        print("then", jfft.fft(jnp.ones(8))[0].real)
        """
    )
    assert "RESOURCE_EXHAUSTED: jfft: out of memory" in output
    assert "then 8.0" in output
