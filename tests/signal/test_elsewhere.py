"""No name of `scipy.signal` is a dead end."""

import pkgutil
import re
from pathlib import Path

import pytest
import scipy.signal

from jfft import signal
from jfft.signal import _elsewhere
from tests.helpers import run_python


def test_planning_helpers_are_scipys_own_objects():
    from jfft.signal import buttord

    assert buttord is scipy.signal.buttord
    assert all(getattr(signal, n) is getattr(scipy.signal, n) for n in _elsewhere.FROM_SCIPY)
    assert set(_elsewhere.FROM_SCIPY) <= set(dir(signal)) - set(signal.__all__)


def test_every_other_name_says_where_to_go():
    for name in {name for name in scipy.signal.__all__ if not name.startswith("_")} - {
        *dir(signal)
    }:
        with pytest.raises(AttributeError, match=f"Call scipy.signal.{name},") as caught:
            getattr(signal, name)
        for nearest in re.findall(r"jfft\.\w+\.\w+", str(caught.value)):
            assert callable(pkgutil.resolve_name(nearest))


def test_a_window_points_to_its_submodule():
    with pytest.raises(AttributeError, match=r"It is jfft\.signal\.windows\.hann"):
        _ = signal.hann


def test_importing_and_probing_jfft_does_not_import_scipy_signal():
    script = """
        import sys, jfft
        print(hasattr(jfft.signal, "_repr_html_"), "scipy.signal" in sys.modules)
    """
    assert run_python(script).split() == ["False", "False"]


def test_the_manual_lists_the_planning_helpers():
    page = (Path(__file__).parents[2] / "docs" / "moving.md").read_text()
    assert [name for name in _elsewhere.FROM_SCIPY if f"`{name}`" not in page] == []
