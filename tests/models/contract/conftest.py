"""Every test here runs once for each model in the registry."""

import copy
from functools import cache

import numpy as np
import pytest

from tyco.data.catalogue import as_items
from tyco.models.registry import MODELS, model_class

GENRES = ["war", "love", "comedy", "horror"]


def small_world(seed=0, n_users=40, n_items=30):
    """Generated: each user favours one genre. Item ids start at 101, so they cannot pass for users or numbers."""
    random = np.random.default_rng(seed)
    user, item = np.nonzero(random.random((n_users, n_items)) < 0.45)
    rating = (
        2.6
        + 1.7 * (user % 4 == item % 4)
        + random.normal(0, 0.5, n_items)[item]
        + random.normal(0, 0.5, len(user))
    )
    ratings = {"user": user + 1, "item": item + 101, "rating": np.clip(np.rint(rating), 1, 5)}
    items = {
        "item": np.arange(n_items) + 101,
        "title": [f"Film number {number}" for number in range(n_items)],
        "genres": [[GENRES[number % 4], "old" if number % 3 else "new"] for number in range(n_items)],
    }
    return ratings, as_items(items)


@cache
def _fitted(name):
    return model_class(name)().fit(*small_world())


@pytest.fixture(params=MODELS)
def name(request):
    return request.param


@pytest.fixture
def make(name):
    return model_class(name)


@pytest.fixture
def model(name):
    """Fitted on `ratings` and `items`. A shallow copy, since the fitted state is frozen."""
    return copy.copy(_fitted(name))


@pytest.fixture
def ratings():
    return small_world()[0]


@pytest.fixture
def items():
    return small_world()[1]


@pytest.fixture
def pairs():
    """Every pair, rated or not."""
    return {"user": np.arange(1, 41).repeat(30), "item": np.tile(np.arange(101, 131), 40)}
