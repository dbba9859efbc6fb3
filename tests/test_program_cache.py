"""Eager calls keep a bounded number of compiled programs."""

import gc

import jax
import numpy as np
import pytest
from jax.extend.backend import get_backend

import jfft
from jfft._core import compat, program_cache
from jfft._core.program_cache import ProgramCache
from jfft._dispatch import run
from jfft._memory.into import PROGRAMS
from tests.helpers import compilations

SOS = np.array([[0.25, 0.5, 0.25, 1, -0.5, 0.25]])


def live_programs():
    return len(get_backend().live_executables())


def on_device(x):
    """With no program of JAX's own, and in memory that can be donated."""
    return jfft.add(x, 0.0)


ROUTES = {
    "a call": lambda x: jfft.signal.sosfilt(SOS, x),
    "out": lambda x: jfft.dct(x, out=on_device(x)),
    "into": lambda x: jfft.into(on_device(x), jfft.dct, x),
    "vjp": lambda x: jax.vjp(jfft.rfft, on_device(x)),
    "jvp with out": lambda x: jax.jvp(lambda x: jfft.dct(x, out=x), *[(on_device(x),)] * 2),
    "vmap over the length": lambda x: jax.vmap(jfft.rfft)(np.stack([x, x], 1)),
    "a primitive": lambda x: jax.linear_transpose(jfft.dct, x)(x),
    "constants": lambda x: jfft.signal.get_window("hann", len(x)),
}


@pytest.fixture
def _small_caches(monkeypatch):
    monkeypatch.setattr(run, "_PROGRAMS", run.Programs(capacity=2))
    monkeypatch.setattr(PROGRAMS, "_programs", ProgramCache(capacity=2))
    monkeypatch.setattr(compat.primitives, "_PRIMITIVES", ProgramCache(capacity=2))


@pytest.mark.slow
@pytest.mark.usefixtures("_small_caches")
@pytest.mark.parametrize("route", ROUTES)
def test_new_lengths_free_old_programs(route):
    gc.collect()
    counts = []
    for length in range(301, 306):
        with compilations() as compiled:
            ROUTES[route](np.ones(length, np.float32))
        assert compiled
        counts.append(live_programs())
    assert counts[-1] <= counts[1]


@pytest.mark.usefixtures("_small_caches")
def test_recent_programs_and_a_users_own_are_kept():
    own, x = jax.jit(lambda x: jfft.rfft(x)), np.ones(8, np.float32)
    own(x), jfft.dct(x)
    for length in range(9, 13):
        jfft.rfft(np.ones(length, np.float32))
        with compilations() as compiled:
            own(x), jfft.dct(x)
        assert compiled == []


def test_the_cache_shrinks_when_memory_maps_run_short(monkeypatch):
    cache = ProgramCache(capacity=100)
    for key in range(100):
        cache.find_or_make(key, str, key)
    monkeypatch.setattr(program_cache, "_maps_are_short", lambda: True)
    for key in range(100, 200):
        cache.find_or_make(key, str, key)
    assert 16 <= cache.info().currsize <= 24
    assert cache.find_or_make(199, pytest.fail) == "199"
