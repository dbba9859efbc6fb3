"""Two real processes, which exchange over the loopback interface."""

import concurrent.futures
import re
import socket
import textwrap
from pathlib import Path

import pytest

from tests.helpers import run_python

HOST = """
    import jax, numpy as np
    import jfft
    from tests.helpers import assert_close, noise, sharded

    jax.config.update("jax_cpu_collectives_implementation", "gloo")
    jax.distributed.initialize(sys.argv[1], 2, int(sys.argv[3]), initialization_timeout=120)
    mesh = jax.make_mesh((2, 2), ("hosts", "devices"))
    field, weights = noise((8, 6, 10)), noise((8, 6, 6), seed=1)
    x, w = (sharded(each, mesh, jax.P("hosts", "devices")) for each in (field, weights))
    assert not x.is_fully_addressable

    def loss(x, w):
        return (w * jfft.magnitude(jfft.distributed.rfftn(x), 2)).sum()

    spectrum = np.fft.rfftn(field.astype(float))
    gradient = 2 * np.fft.fftn(weights * spectrum.conj(), field.shape, (0, 1, 2)).real
    results = jfft.distributed.rfftn(x), jax.jit(jax.grad(loss))(x, w)
    for y, expected in zip(results, (spectrum, gradient)):
        assert len(y.addressable_shards) == 2
        for shard in y.addressable_shards:
            assert_close(shard.data, expected[shard.index], 1e-6)
    print("host", jax.process_index(), "of", jax.process_count())
"""


def on_two_hosts(source):
    """The last line that each prints."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def run(host):
        arguments = f"import sys; sys.argv[1:] = {[address, '2', str(host)]}\n"
        return run_python(
            arguments + textwrap.dedent(source),
            JAX_COORDINATOR_BIND_ADDRESS=address,
            JAX_NUM_CPU_DEVICES="2",
            PYTHONHASHSEED=str(host + 1),  # A route must not depend on the order of a set.
        )

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        return [text.splitlines()[-1] for text in pool.map(run, range(2))]


@pytest.mark.slow
def test_a_real_transform_and_its_gradient():
    assert on_two_hosts(HOST) == ["host 0 of 2", "host 1 of 2"]


@pytest.mark.slow
def test_the_launch_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/distributed.md").read_text()
    (script,) = re.findall(r"^```py\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert on_two_hosts(script) == ["host 0: mean power 1.0", "host 1: mean power 1.0"]
