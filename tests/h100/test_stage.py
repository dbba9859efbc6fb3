"""The tests that need the GPU compiler are skipped without it, and CI does not accept that."""

import importlib.metadata
import re

from benchmarks import h100
from conftest import PARTS


def test_a_missing_plugin_is_named(monkeypatch):
    monkeypatch.setattr(importlib.metadata, "distributions", lambda name: iter(()))
    assert h100.why_unavailable().startswith("jax-cuda13-plugin is not installed. Install the h100")


def test_ci_runs_every_part_of_the_suite(pytestconfig):
    script = (pytestconfig.rootpath / ".ci/run").read_text()
    stages = " ".join(re.findall(r"^ON_\w+=\((.*?)\)", script, re.M | re.S)).split()
    bodies = dict(re.findall(r"^stage_(\S+)\(\) \{$(.*?)^\}$", script, re.M | re.S))
    run = re.findall(r"--every-test=(\S+)", "".join(bodies[stage] for stage in stages))
    assert sorted(run) == sorted(PARTS)
