"""`python -m jfft script.py [args]` runs a script with `jfft.accelerate` on.

By the time that this module runs, its package has imported JAX, and JAX has read the environment.
So a fresh Python replaces this one and runs the script, and `_startup/sitecustomize.py` switches
in that one. The script is then a main program in every respect.
"""

import os
import subprocess
import sys

from jfft._config import show_config
from jfft._startup import sitecustomize

_USAGE = """\
usage: python -m jfft [script.py | -m module | -c command] [args ...]

Runs the program as Python does, with jnp.fft on jfft's CPU kernels.
With no program, prints the versions in use and the state of the kernels."""


def main(arguments: list[str]) -> None:
    if not arguments:
        show_config()
    elif arguments[0] in ("-h", "--help"):
        print(_USAGE)
    elif arguments[0].startswith("-") and arguments[0][:2] not in ("-m", "-c"):
        sys.exit(f"python -m jfft: {arguments[0]} is unknown. Put Python's options before -m jfft.")
    else:
        _run_accelerated(arguments)


def _run_accelerated(arguments: list[str]) -> None:
    if sys.flags.ignore_environment or sys.flags.no_site:
        sys.exit(
            "python -m jfft: Python's options -E, -I and -S would leave the script unaccelerated. "
            "Leave them out, or call jfft.accelerate() in the script."
        )
    path = filter(None, [sitecustomize.FOLDER, os.environ.get("PYTHONPATH")])
    os.environ["PYTHONPATH"] = os.pathsep.join(path)
    os.environ[sitecustomize.PREFIX_VARIABLE] = sys.prefix
    command = [sys.executable, *_interpreter_options(arguments), *arguments]
    if os.name == "nt":  # There, `execv` would not wait for the script.
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def _interpreter_options(arguments: list[str]) -> list[str]:
    """Return what came before `-m jfft`, which may be written as `-mjfft` or `-um jfft` too."""
    *options, last = sys.orig_argv[1 : -len(arguments)] or [""]
    if last == "jfft" and options:
        last = options.pop() + last
    if not (last.startswith("-") and last.endswith("mjfft")):  # Another program runs this module.
        return []
    flags = last.removesuffix("mjfft")
    return options if flags == "-" else [*options, flags]


if __name__ == "__main__":
    main(sys.argv[1:])
