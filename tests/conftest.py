import jax
import pytest

from jfft._kernels import loader
from jfft._primitives import define
from jfft._primitives.fourier import dft


@pytest.fixture(autouse=True)
def _strict_promotion():
    """jfft has to work for users who have turned implicit promotion off."""
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        yield


@pytest.fixture(autouse=True)
def _quick_compiles(request):
    """Unoptimised machine code halves the time of a test. Those of rounding or size opt out."""
    is_quick = request.node.get_closest_marker("optimised") is None
    jax.config.update("jax_disable_most_optimizations", is_quick)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield


@pytest.fixture
def kernels(monkeypatch):
    """The loaded kernels, set to take every shape, with the CPU as the default device."""
    loaded = loader.load()
    if loaded.library is None:
        pytest.skip(f"the kernels are {loaded.description}")
    monkeypatch.setattr(dft, "xla_is_faster", lambda *args, **kwargs: False)
    with jax.default_device(jax.devices("cpu")[0]):
        yield loaded


@pytest.fixture(scope="module", params=["kernels", "portable"])
def path(request):
    """Runs a test with the CPU kernels, and again with the lowerings in plain JAX."""
    if request.param == "kernels":
        if loader.load().library is None:
            pytest.skip(f"the kernels are {loader.load().description}")
        yield request.param
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loader, "load", lambda: loader.Kernels("off: for a test"))
        jax.clear_caches()
        yield request.param
    jax.clear_caches()


@pytest.fixture(scope="module")
def as_gpu():
    """Lowers every primitive by its rule for a GPU, and runs the result on the CPU."""
    target = define.Target
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(define, "Target", lambda platform, *others: target("gpu", *others))
        patch.setattr(loader, "load", lambda: loader.Kernels("off: for a test"))
        jax.clear_caches()
        yield
    jax.clear_caches()
