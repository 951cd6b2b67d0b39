"""Corrections to taste from the user's own residuals: on similar items, and around the same time."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from tyco._kernels import residual
from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Flags, Floats, Longs, Numbers
from tyco.data.rows import Rows, offsets_of
from tyco.models.contract.records import Queries, carried
from tyco.models.contract.training import Training
from tyco.models.plus.beliefs import residuals
from tyco.models.plus.exposure import Exposure, user_weight
from tyco.models.plus.taste import Taste

# Chosen on validation cuts of the training ratings of four data sets, the same for all.
DAMPING, AGREEMENT, ALIGNMENT = 50.0, 0.8, 0.5
RARITY_PRIOR = 1.0
POWER = 3
LINKS = 16
TIME_SHRINK = 4.0
# In seconds, from a click to most of a year.
TIME_SCALES = np.array([2, 15, 100, 700, 6e3, 8e4, 1e6, 2e7], np.float32)

MOST_RATINGS = 12_000_000  # beyond this, a sample of users shows which items go together
LONGEST_ROW = 1_000  # a user costs the square of their count, so longer rows are thinned


class Sums(NamedTuple):
    """For each query, in standard units."""

    taste: Floats
    weighted: Floats
    """Σ weight · residual, over the item's neighbours that the user rated"""
    weight: Floats
    recent: Floats | None
    """queries × TIME_SCALES: the user's mean residual around the query's time"""


class Sample(NamedTuple):
    users: Longs
    rated: Rows


@dataclass(frozen=True, eq=False)
class ItemNeighbours:
    """Items are close if the same people rate them, their residuals agree, and their factors point the same way."""

    item: Annotated[Numbers, "item near"]
    weight: Annotated[Floats, "item near"]
    """Descending; a short list ends in zeros."""
    link: Annotated[Floats, "item linked"]
    """For the first few: what rating the item adds to the chance of rating that neighbour."""

    @classmethod
    def fit(
        cls, data: Training, hidden: Longs, taste: Taste, exposure: Exposure, length: int, run: Run, seed: int
    ) -> "ItemNeighbours":
        """From all ratings but those at the places `hidden` of `by_user`."""
        n = data.n_items
        lists = cls(
            np.zeros((n, length), np.int32),
            np.zeros((n, length), np.float32),
            np.zeros((n, min(length, LINKS)), np.float32),
        )
        if length:
            sample = _sample(data.by_user, np.arange(data.n_users), hidden, seed)
            lists._find(np.arange(n, dtype=np.int32), sample, None, data, taste, exposure, run)
        return lists

    def revised(
        self, data: Training, was: Numbers, grown: Numbers, taste: Taste, exposure: Exposure, run: Run
    ) -> "ItemNeighbours":
        """In the new numbering, with fresh lists for the `grown` items."""
        if not len(grown) and len(was) == len(self.item):
            return self
        now = np.flatnonzero(was >= 0).astype(np.int32)
        item = self.item if len(was) == len(self.item) else now[self.item]
        lists = ItemNeighbours(carried(item, was), carried(self.weight, was), carried(self.link, was))
        if len(grown) and self.item.shape[1]:
            raters = np.unique(data.by_item.take(grown).index)
            sample = _sample(data.by_user, raters, np.zeros(0, np.int64), 0)
            lists._find(grown, sample, data.by_item.counts, data, taste, exposure, run)
        return lists

    def sums(self, rated: Rows, times: Doubles | None, queries: Queries, taste: Taste, run: Run) -> Sums:
        """`rated`, `times` and the users of `taste` are the askers'."""
        n, time = len(queries.user), None if times is None else queries.time
        out = np.zeros((n, 3), np.float32)
        recent = None if time is None else np.zeros((n, len(TIME_SCALES)), np.float32)
        means = taste.users.beliefs.mean, taste.items.beliefs.mean
        known = *_arrays(rated), *taste.units, *means, self.item, self.weight, times, TIME_SCALES, TIME_SHRINK
        asked = queries.user.argsort().astype(np.int64, copy=False), queries.user, queries.item, time
        cost = 100.0
        if time is not None and n:
            cost += 4 * float(np.minimum(rated.counts[queries.user], 4096).mean())
        boards = np.zeros((run.threads_for(n * cost), 2 * rated.n_columns), np.float32)
        for slab in run.slabs(n, cost):
            residual.own_ratings(*known, *asked, out, recent, boards, *slab)
        return Sums(out[:, 0], out[:, 1], out[:, 2], recent)

    def _find(
        self,
        items: Numbers,
        sample: Sample,
        raters: Longs | None,
        data: Training,
        taste: Taste,
        exposure: Exposure,
        run: Run,
    ) -> None:
        """Write the lists of `items`. `raters` counts each item's, and defaults to the sample's."""
        users, beliefs = sample.users, taste.users.beliefs
        by_user = residuals(sample.rated, taste.units, beliefs.mean[users], taste.items.beliefs.mean, run)
        by_user.value[:] *= np.sqrt(beliefs.precision[users]).repeat(by_user.counts)
        by_item = by_user.transposed()
        matrices = _arrays(by_user) + _arrays(by_item)
        rarity = (((by_item.counts if raters is None else raters) + RARITY_PRIOR) ** -0.5).astype(np.float32)
        rule = taste.directions(slice(-1)), rarity, DAMPING, AGREEMENT, ALIGNMENT
        weights, shape = user_weight(by_user.offsets), (len(items), self.item.shape[1])
        near = np.zeros(shape, np.int32)
        closeness, company = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        work = offsets_of(by_item.times(by_user.counts, run, pattern=True)[items].astype(np.int64) + 20)
        boards = np.zeros((run.threads, 4 * len(by_item)), np.float32)
        for slab in run.slabs(work, 2):
            residual.nearest_items(*matrices, *rule, weights, items, near, closeness, company, boards, *slab)
        self.item[items], self.weight[items] = near, np.minimum(closeness, 100) ** POWER

        counts, linked = data.by_item.counts, slice(self.link.shape[1])
        unsampled = (counts[items] / np.maximum(by_item.counts[items], 1)).astype(np.float32)
        company = company[:, linked] * unsampled[:, None]
        self.link[items] = exposure.links(items, near[:, linked], company, counts, run)

    def check(self) -> None:
        outside = self.item.size and self.item.view(np.uint32).max() >= len(self.item)
        if outside or self.link.shape[1] > self.item.shape[1]:
            raise ValueError("its lists of similar items are inconsistent")


def _arrays(rows: Rows) -> tuple[Longs, Numbers, Floats]:
    return rows.offsets, rows.index, rows.value


def _sample(by_user: Rows, users: Longs | Numbers, hidden: Longs, seed: int) -> Sample:
    """As many of `users` as the budget allows, and their rows without the `hidden` places."""
    random = np.random.default_rng(seed)
    share = MOST_RATINGS / max(1, by_user.counts[users].sum())
    chosen = users[random.random(len(users)) < share].astype(np.int64)
    keep: Flags = np.ones(len(by_user.index), bool)
    keep[hidden] = False
    rows = by_user
    if len(chosen) < len(by_user):
        offsets, places = by_user.places(chosen)
        rows, keep = (
            Rows(offsets, by_user.index[places], by_user.value[places], by_user.n_columns),
            keep[places],
        )
    for row in np.flatnonzero(rows.counts > LONGEST_ROW):
        count = rows.counts[row]
        keep[rows.offsets[row] : rows.offsets[row + 1]] &= random.random(count) < LONGEST_ROW / count
    return Sample(chosen, rows.select(keep))
