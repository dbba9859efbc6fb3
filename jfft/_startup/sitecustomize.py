"""Turns `jfft.accelerate` on as soon as the program has imported JAX.

Python imports a module of this name when it starts. This one imports neither JAX nor NumPy, so a
script can still set the environment variables that they read on import. Child processes inherit the
path, which brings the workers of `multiprocessing` here too.
"""

from __future__ import annotations  # An older Python may run this too, as a child process.

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# `python -m jfft` sets this to its `sys.prefix`. A child in another environment is left alone.
PREFIX_VARIABLE = "JFFT_ACCELERATED_PREFIX"

FOLDER = os.path.dirname(__file__)
_FOLDER_THAT_HOLDS_JFFT = os.path.dirname(os.path.dirname(FOLDER))

# If jfft is imported first, the import that follows JAX's finds it under way, and does nothing.
_AFTER_IMPORT = {
    "jax": lambda jax: importlib.import_module("jfft"),
    "jfft": lambda jfft: jfft.accelerate(),
}


class _Finder:
    """Finds the modules of `_AFTER_IMPORT`, and adds that step to their loaders."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "jfft":  # The copy that was launched need not be on the script's path.
            return _with_step(PathFinder.find_spec(name, [_FOLDER_THAT_HOLDS_JFFT]))
        if name == "jax":
            others = sys.meta_path[sys.meta_path.index(self) + 1 :]
            specs = (finder.find_spec(name, path, target) for finder in others)
            return _with_step(next(filter(None, specs), None))
        return None


def _with_step(spec: Any) -> ModuleSpec | None:
    if spec is None or spec.loader is None:
        return spec
    execute = spec.loader.exec_module

    def exec_module(module: ModuleType) -> None:
        execute(module)
        if module.__name__ == spec.name:  # A loader may serve several modules.
            _AFTER_IMPORT[spec.name](module)

    spec.loader.exec_module = exec_module
    return spec


if __name__ == "sitecustomize":
    if os.environ.get(PREFIX_VARIABLE) == sys.prefix:
        sys.meta_path.insert(0, _Finder())
    # Give way to the module that this one hides. If there is none, Python ignores the error.
    sys.path.remove(FOLDER)
    del sys.modules[__name__]
    importlib.import_module(__name__)
