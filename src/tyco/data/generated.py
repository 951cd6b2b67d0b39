"""Generated ratings with planted tastes: a small sample for the demo, and any size for timing."""

from dataclasses import dataclass

import numpy as np

from tyco.arrays import Doubles, Longs
from tyco.data.catalogue import Items, Users, as_items, as_users
from tyco.data.ids import Ids
from tyco.data.ratings import Ratings, as_ratings
from tyco.data.rows import SERIAL, offsets_of
from tyco.data.scale import Scale
from tyco.errors import InputError

_GENRES = {
    "Comedy": "Picnic Mix-up Wedding Holiday Prank",
    "Crime": "Alibi Heist Witness Ransom Verdict",
    "Documentary": "Record Survey Portrait Archive Report",
    "Fantasy": "Dragon Spell Crown Oracle Amulet",
    "Horror": "Cellar Howl Crypt Shadow Curse",
    "Romance": "Letter Waltz Promise Kiss Serenade",
    "Science fiction": "Orbit Android Nebula Signal Colony",
    "War": "Siege Convoy Trench Regiment Armistice",
}
_ADJECTIVES = ("Last", "Silent", "Golden", "Second", "Northern")
_START, _YEAR = 1_577_836_800, 365 * 86_400


@dataclass(frozen=True, eq=False)
class Dataset:
    """Ratings, with what is known of their items and users."""

    name: str
    ratings: Ratings
    items: Items
    users: Users | None = None


def demo_sample(seed: int = 0) -> Dataset:
    """About 12,000 generated ratings by 300 users of 200 invented films. Each user favours a few genres."""
    random = np.random.default_rng(seed)
    n_users, genres = 300, list(_GENRES)
    titles = [
        f"The {word} {noun}" for nouns in _GENRES.values() for noun in nouns.split() for word in _ADJECTIVES
    ]
    n_items = len(titles)
    member = np.eye(len(genres))[np.arange(n_items) * len(genres) // n_items]
    crossover = np.flatnonzero(random.random(n_items) < 0.3)
    member[crossover, random.integers(len(genres), size=len(crossover))] = 1

    taste = random.normal(size=(n_users, len(genres)))
    affinity = taste @ (member / np.sqrt(member.sum(axis=1, keepdims=True))).T
    quality = random.normal(0, 0.4, n_items)
    appeal = 0.9 * affinity + quality + random.normal(0, 0.7, n_items) + random.gumbel(size=affinity.shape)
    counts = np.clip(random.lognormal(3.57, 0.5, n_users), 10, 120).astype(int)
    user, item = np.nonzero((-appeal).argsort(axis=1).argsort(axis=1) < counts[:, None])
    stars = 3.0 + random.normal(0, 0.35, n_users)[user] + quality[item] + 0.65 * affinity[user, item]
    rating = np.clip(np.rint(stars + random.normal(0, 0.55, len(user))), 1, 5)
    time = _START + random.integers(2 * _YEAR, size=n_users)[user] + random.integers(_YEAR, size=len(user))

    tags = [[genres[k] for k in np.flatnonzero(row)] for row in member]
    age = np.clip(np.rint(40 + 8 * taste[:, -1] + random.normal(0, 8, n_users)), 16, 80)
    return Dataset(
        "generated sample",
        as_ratings({"user": user + 1, "item": item + 1, "rating": rating, "timestamp": time}),
        as_items({"item": np.arange(1, n_items + 1), "title": titles, "genres": tags}),
        as_users({"user": np.arange(1, n_users + 1), "age": age}),
    )


def _long_tail(random: np.random.Generator, size: int, spread: float, total: int, most: int) -> Longs:
    """Log-normal counts from 1 to `most` that add up to `total`."""
    weights: Doubles = random.lognormal(0, spread, size)
    low, high = 0.0, most / weights.min()
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (middle, high) if np.clip(weights * middle, 1, most).sum() < total else (low, middle)
    exact = np.clip(weights * low, 1, most)
    counts = exact.astype(np.int64)
    counts[np.argsort(np.where(counts < most, counts - exact, 1), kind="stable")[: total - counts.sum()]] += 1
    return counts


def generate_ratings(
    n_users: int, n_items: int, n_ratings: int, seed: int = 0, *, times: bool = False
) -> Ratings:
    """Exactly `n_ratings` generated ratings of 1 to 5, with long tails on both sides as in the Netflix Prize.

    They are for measuring time and memory, and say nothing about accuracy. Ids count from 1.
    """
    if not 0 < n_users <= n_ratings <= min(n_users * n_items, 2**31 - 1):
        raise InputError(f"{n_users:,} users cannot give {n_ratings:,} ratings to {n_items:,} items")
    random = np.random.default_rng(seed)
    counts = _long_tail(random, n_users, 1.25, n_ratings, n_items)
    offsets = offsets_of(counts)
    # Items are drawn by rank, so a collision can move on to the next most popular one.
    popularity = np.sort(random.lognormal(0, 2.2, n_items))[::-1]
    popularity = np.minimum(popularity, popularity[n_items // 100])
    reach = np.cumsum(0.97 * popularity / popularity.sum() + 0.03 / n_items)
    item_at = random.permutation(n_items).astype(np.int32)
    user_taste = random.normal(0, 0.45, (n_users, 8)).astype(np.float32)
    item_taste = random.normal(0, 0.45, (n_items, 8)).astype(np.float32)
    user_bias, item_bias = random.normal(3.65, 0.4, n_users), random.normal(0, 0.4, n_items)
    joined = random.integers(_START, _START + 4 * _YEAR, n_users)

    user = np.arange(n_users, dtype=np.int32).repeat(counts)
    item, rating = np.empty(n_ratings, np.int32), np.empty(n_ratings, np.float32)
    time = np.empty(n_ratings) if times else None
    for start, stop, _ in SERIAL.slabs(offsets, 400):
        span = slice(offsets[start], offsets[stop])
        who = user[span]
        nth, count = np.arange(span.start, span.stop) - offsets[who], counts[who]
        drawn = reach.searchsorted((nth + random.random(len(who))) / count)  # ascends within a user
        floor = who.astype(np.int64) * 4 * n_items  # keeps the running maximum within one user
        rank = np.minimum(np.maximum.accumulate(drawn - nth + floor) - floor, n_items - count) + nth
        item[span] = which = item_at[rank]
        stars = user_bias[who] + item_bias[which] + np.einsum("ij,ij->i", user_taste[who], item_taste[which])
        rating[span] = np.clip(np.rint(stars + 0.7 * random.standard_normal(len(who), np.float32)), 1, 5)
        if time is not None:
            time[span] = joined[who] + random.integers(_YEAR, size=len(who))
    users, items = (Ids(np.arange(1, size + 1, dtype=np.int64)) for size in (n_users, n_items))
    return Ratings(users, items, user, item, rating, time, Scale(1.0, 5.0))
