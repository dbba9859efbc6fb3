"""Skips the tests that are marked `h100`, with the reason, where they cannot compile for one."""

import pytest

from benchmarks import h100


def pytest_runtest_setup(item):
    if item.get_closest_marker("h100") and (reason := h100.why_unavailable()):
        pytest.skip(reason)
