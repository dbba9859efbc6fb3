import pytest

import jfft


@pytest.fixture(autouse=True)
def _fresh_plan_cache():
    yield
    jfft.plan_cache.resize(64)
    jfft.plan_cache.clear()
