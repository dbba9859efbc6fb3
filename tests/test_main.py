"""`python -m jfft script.py` runs a script as `python script.py` does, but accelerated."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path
from unittest import mock

import pytest

import jfft
from jfft import __main__ as launcher


def python(*arguments, cwd, path=()):
    """Run Python with the jfft that is under test, and return its status and both its outputs."""
    path = os.pathsep.join(map(str, [*path, Path(jfft.__file__).parent.parent]))
    process = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env={**os.environ, "JAX_PLATFORMS": "cpu", "PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=300,
    )
    return process.returncode, process.stdout, process.stderr


def write(path, source):
    path.parent.mkdir(exist_ok=True)
    path.write_text(textwrap.dedent(source))


@pytest.mark.slow
@pytest.mark.parametrize("program", [["folder/script.py"], ["-m", "folder.script"]], ids=" ".join)
def test_a_script_sees_and_reports_what_it_would_under_python(program, tmp_path):
    write(tmp_path / "site" / "sitecustomize.py", "print('customised')")
    write(
        tmp_path / "folder" / "script.py",
        """
        import sys
        print(sys.argv, sys.path, __name__, __file__, __package__, sys.flags, sorted(globals()))
        print({"jax", "numpy"} & set(sys.modules), sys.modules["sitecustomize"])
        raise KeyError("the script failed")
        """,
    )
    options = {"cwd": tmp_path, "path": [tmp_path / "site"]}
    status, output, errors = python("-B", *program, "--help", "a b", **options)
    assert (status, errors.splitlines()[-1]) == (1, "KeyError: 'the script failed'")
    launched = python("-uB", "-m", "jfft", *program, "--help", "a b", **options)
    assert launched == (status, f"customised\n{output}", errors)


@pytest.mark.slow
def test_a_script_configures_jax_and_its_workers_are_accelerated_too(tmp_path, kernels):
    write(
        tmp_path / "script.py",
        """
        import dataclasses, multiprocessing, os, sys
        os.environ["JAX_ENABLE_X64"] = "1"
        if __name__ != "__main__":
            import jfft.signal  # Either package may come first.
        import jax.numpy as jnp
        import jax
        jax.config.update("jax_num_cpu_devices", 3)  # Refused once a backend has started.

        @dataclasses.dataclass
        class Report:
            dtype: str
            devices: int
            runs_kernel: bool

        def report():
            program = jax.jit(jnp.fft.rfft).lower(jax.ShapeDtypeStruct((8,), float))
            runs_kernel = "@jfft_dft" in program.as_text()
            return Report(str(program.out_info.dtype), jax.device_count(), runs_kernel)

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(report(), pool.apply(report))
            sys.exit(7)
        """,
    )
    status, output, errors = python("-m", "jfft", "script.py", cwd=tmp_path)
    report = "Report(dtype='complex128', devices=3, runs_kernel=True)"
    assert (status, output) == (7, f"{report} {report}\n"), errors


def test_with_no_script_it_shows_the_configuration(capsys):
    jfft.show_config()
    expected = capsys.readouterr().out
    launcher.main([])
    assert capsys.readouterr().out == expected


def test_options_that_would_leave_it_off_are_refused(monkeypatch):
    monkeypatch.delattr(os, "execv")  # A failure must not replace the process of the tests.
    with pytest.raises(SystemExit, match="-I is unknown"):
        launcher.main(["-I", "script.py"])
    monkeypatch.setattr(
        launcher, "sys", mock.Mock(wraps=sys, flags=mock.Mock(ignore_environment=1))
    )
    with pytest.raises(SystemExit, match=r"call jfft\.accelerate\(\) in the script"):
        launcher.main(["script.py"])


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("-m jfft", ""),
        ("-mjfft", ""),
        ("-W error -um jfft", "-W error -u"),
        ("-m cProfile -m jfft", "-m cProfile"),
        ("runs_jfft.py", ""),
        ("", ""),
    ],
)
def test_options_of_the_interpreter_are_passed_on(command, options, monkeypatch):
    monkeypatch.setattr(sys, "orig_argv", ["python", *command.split(), "script.py", "-m", "jfft"])
    assert launcher._interpreter_options(["script.py", "-m", "jfft"]) == options.split()
