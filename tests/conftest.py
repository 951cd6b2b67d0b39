import os
from functools import cache

import pytest
from hypothesis import settings

from tests.levels import at_level
from tyco import _kernels
from tyco.data.generated import demo_sample

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sample():
    """A small generated data set."""
    return demo_sample()


@pytest.fixture(scope="session")
def dataset():
    """Loads a real data set by name."""
    if not os.environ.get("TYCO_DATA"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("TYCO_DATA is not set")
    from tyco.data.datasets import load_dataset

    return cache(load_dataset)


@pytest.fixture(params=[1, 2, 4])
def threads(request, monkeypatch):
    """Each thread count, really used even for work that is too small to need it."""
    monkeypatch.setattr("tyco._kernels.threads.SMALL_NANOSECONDS", 0)
    return request.param


@pytest.fixture(params=_kernels.LEVELS)
def simd(request):
    """Each SIMD level that this processor runs."""
    with at_level(request.param):
        yield request.param
