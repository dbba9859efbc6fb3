import collections
import os
import re
import shutil
from pathlib import Path

import pytest

import jfft
from jfft._kernels import loader
from tests.helpers import run_python


@pytest.mark.skipif(loader.CAP == "off", reason="the kernels are turned off")
@pytest.mark.skipif(
    not shutil.which("c++") and "CI" not in os.environ, reason="there is no C++ compiler"
)
def test_the_kernels_are_in_use():
    kernels = loader.load()
    assert kernels.instruction_set in loader.INSTRUCTION_SETS, kernels.description


@pytest.mark.slow
@pytest.mark.parametrize("cap", ["off", "baseline"])
def test_the_environment_caps_the_choice(cap, kernels):
    output = run_python("import jfft; jfft.show_config()", JFFT_KERNELS=cap)
    assert f"CPU kernels  {cap}" in output


def test_an_unknown_cap_is_refused(monkeypatch):
    monkeypatch.setenv("JFFT_KERNELS", "avx3")
    with pytest.raises(ValueError, match=r"JFFT_KERNELS is 'avx3'.*off, baseline, avx2, avx512"):
        loader._read_cap()


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"not_built.txt": "no compiler\n"}, "off: no compiler"),
        ({"libjfft_baseline.so": "not a library"}, "off: they failed to load"),
        ({}, "off: their build failed"),
    ],
)
def test_show_config_says_why_the_kernels_are_off(files, reason, tmp_path, monkeypatch, capsys):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(loader, "CAP", "avx512")
    monkeypatch.setattr(loader, "_directories", lambda: [tmp_path / "checkout", tmp_path])
    monkeypatch.setattr(loader, "_load", loader._load.__wrapped__)
    jfft.show_config()
    assert f"CPU kernels  {reason}" in capsys.readouterr().out


def test_importing_starts_no_backend_and_changes_no_setting():
    run_python(
        """
        import jax
        before = dict(jax.config.values)
        import jfft
        assert dict(jax.config.values) == before
        jax.config.update("jax_num_cpu_devices", 3)  # Refused once a backend has started.
        assert jax.device_count() == 3
        """
    )


@pytest.mark.slow
def test_a_program_from_the_persistent_cache_finds_its_kernel(tmp_path, kernels):
    script = """
        import jax, jfft, numpy as np
        events = []
        jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
        assert np.asarray(jfft.rfft(np.ones(64, np.float32)))[0] == 64
        print(any("cache_hits" in event for event in events))
    """
    settings = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    assert [run_python(script, **settings).strip() for _ in range(2)] == ["False", "True"]


def test_a_library_that_lacks_a_declared_handler_is_not_used(kernels):
    script = """
        import jfft
        jfft._kernels.loader.declare_handler("jfft_newer_v1")
        jfft.show_config()
    """
    output = run_python(script)
    assert "off: they failed to load; reinstall jfft" in output
    assert "jfft_newer_v1" in output


def test_no_two_headers_define_a_type_of_one_name():
    """The linker would silently give both the code of one, as in a `std::vector` of either."""
    headers = (Path(__file__).parents[2] / "jfft" / "_kernels" / "src").rglob("*.h")
    text = "".join(header.read_text() for header in headers)
    names = collections.Counter(re.findall(r"^(?:struct|class) (\w+) [{:]", text, re.M))
    assert names.most_common(1)[0][1] == 1, names.most_common(3)
