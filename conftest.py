"""Settings for the tests and for the examples in docstrings."""

import gc
import os

# Test processes run side by side. Each would claim most of a GPU, and the idle threads of its BLAS
# would spin on the others' cores. NumPy reads its setting when it is imported.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# They fill the cores, so XLA gains nothing by compiling one program in parts.
os.environ["XLA_FLAGS"] = f"--xla_cpu_parallel_codegen_split_count=1 {os.getenv('XLA_FLAGS', '')}"
# Each keeps its own copy of librosa's compiled functions. If two write Numba's cache at once, a
# later process can crash on what it loads.
os.environ["NUMBA_CACHE_DIR"] = os.path.join(
    os.path.dirname(__file__), "build", "numba", os.getenv("PYTEST_XDIST_WORKER", "main")
)

import hypothesis
import jax
import jax.numpy as jnp
import pytest

import jfft

jax.config.update("jax_num_cpu_devices", 8)
jax.config.update("jax_traceback_in_locations_limit", 0)  # Recording them slows every lowering.

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=10,  # Each example compiles a program or more.
    suppress_health_check=[
        hypothesis.HealthCheck.too_slow,
        hypothesis.HealthCheck.function_scoped_fixture,
    ],
)
hypothesis.settings.load_profile("seeded")

# XLA's GPU compiler may not exist for the newest JAX, so CI runs the suite in two environments.
# Each test is in exactly one of these parts.
PARTS = {"without-h100": "not h100", "h100": "h100"}


def pytest_addoption(parser):
    parser.addoption(
        "--every-test",
        choices=PARTS,
        help="run every test that is, or is not, marked h100: include the slow ones, draw more "
        "examples, refuse any further selection, and count a skip as a failure",
    )


def pytest_configure(config):
    if config.option.every_test:
        for name in ("file_or_dir", "keyword", "deselect", "ignore", "ignore_glob"):
            if value := config.getoption(name):
                raise pytest.UsageError(f"--every-test allows no selection, but got {value!r}.")
        config.option.markexpr = PARTS[config.option.every_test]
        config.pluginmanager.register(_NoSkips())
        hypothesis.settings.register_profile("thorough", hypothesis.settings(), max_examples=25)
        hypothesis.settings.load_profile("thorough")


def pytest_collection_finish():
    """Tracing makes many small objects, and collecting them by default takes a tenth of a run."""
    gc.freeze()
    gc.set_threshold(50_000)


class _NoSkips:
    """A plugin that fails each test and each file that is skipped."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self):
        return self._failed_if_skipped((yield))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self):
        return self._failed_if_skipped((yield))

    def _failed_if_skipped(self, report):
        if report.skipped:
            report.outcome = "failed"
            report.longrepr = f"--every-test allows no skip: {report.longrepr}"
            vars(report).pop("wasxfail", None)  # With it, pytest would not count the failure.
        return report


@pytest.fixture(autouse=True)
def _example_names(doctest_namespace):
    doctest_namespace.update(jax=jax, jnp=jnp, jfft=jfft)


@pytest.fixture(autouse=True, scope="module")
def _release_programs():
    """Thousands of live executables would exhaust the process's memory mappings."""
    yield
    jax.clear_caches()
