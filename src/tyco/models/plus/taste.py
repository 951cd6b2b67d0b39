"""Taste: rating ≈ user's bias + item's bias + user's factors · item's factors, with a posterior for each row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Longs, Numbers
from tyco.data.catalogue import Catalogue
from tyco.data.rows import Rows
from tyco.groups.typicality import unit_rows
from tyco.models.contract.records import Change, carried
from tyco.models.contract.training import Training
from tyco.models.plus.beliefs import Beliefs, Units, solve
from tyco.models.plus.content import Content, mapped
from tyco.models.plus.newcomers import Newcomers
from tyco.models.plus.prior import Prior
from tyco.models.plus.tiles import Tiles

STALE_SHARE = 0.03  # an item is solved again once updates have touched this share of its ratings
SPARSE_NOISE = 10


@dataclass(frozen=True)
class Noise:
    """A gamma prior on each row's noise precision."""

    level: float
    """The usual variance."""
    strength: float
    """How many ratings the prior is worth."""

    def precision(self, error: Floats, counts: Longs) -> Floats:
        # The error of a row with a handful of ratings says more about the prior than about the row.
        strength = self.strength * (1 + SPARSE_NOISE / np.maximum(counts, 1))
        return ((counts + strength) / (error + strength * self.level)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Side:
    """All that is known of the users, or of the items."""

    beliefs: Beliefs
    """With one more row at the end, for number -1: a newcomer of whom nothing is known."""
    usual: Annotated[Floats, "taste"]
    """The mean over ratings of their row's `mean`."""
    prior: Prior
    noise: Noise
    newcomers: Newcomers
    content: Content

    def vectors(self, rows: NDArray[Any]) -> Floats:
        """These rows' content; -1 gives the usual, as if it were not known to be missing."""
        vectors = self.content.vectors[rows]
        vectors[rows < 0] = self.newcomers.usual_vector
        return vectors

    @cached_property
    def by_content(self) -> Floats:
        """The mean that each row would have as a newcomer."""
        return mapped(self.content.vectors, self.newcomers.of_content)

    def carried(
        self, was: Numbers, other_was: Numbers, catalogue: Catalogue | None, changed: bool, run: Run
    ) -> "Side":
        """This side in a new numbering, with beliefs that are its own to write."""
        content, prior = self.content, self.prior
        if changed or len(was) != len(content.vectors):
            content = content.of(catalogue, len(was), run)
        if len(other_was) != len(prior.pull):
            prior = replace(prior, pull=carried(prior.pull, other_was, prior.pull.mean(axis=0)))
        return replace(self, beliefs=self.beliefs.take_with_newcomer(was), prior=prior, content=content)


@dataclass(frozen=True, eq=False)
class Taste:
    centre: float
    deviation: float
    doubt: float
    users: Side
    items: Side
    metric: Annotated[Floats, "taste taste"]
    """Turns an item's mean into a space where distance is how differently users rate it."""

    @property
    def units(self) -> Units:
        return Units(self.centre, self.deviation)

    def directions(self, items: NDArray[Any] | slice) -> Floats:
        """Unit vectors: items that divide the users alike point the same way."""
        return unit_rows((self.items.beliefs.mean[items] - self.items.usual) @ self.metric)

    @cached_property
    def unit_items(self) -> Floats:
        """All `directions`, for serving: without BLAS, whose bits depend on its threads."""
        return unit_rows(np.einsum("is,st->it", self.items.beliefs.mean[:-1] - self.items.usual, self.metric))

    def of_all_items(self, user_means: Floats, run: Run) -> Floats:
        """users × items, in standard units."""
        left = np.ones((len(user_means), len(self.metric) + 1), np.float32)
        left[:, :-1] = user_means
        return self._tiles.products(left, run)

    def folded(self, rated: Rows, stored: Numbers, run: Run) -> "Taste":
        """With the rows of `rated` for users; `stored` is each one's number here, or -1."""
        solved = self._solved(self.users, self.items, rated, stored, run)
        beliefs = solved.followed_by_last_of(self.users.beliefs)
        return replace(self, users=replace(self.users, beliefs=beliefs))

    def revised(self, before: Training, data: Training, change: Change, stale: Numbers, run: Run) -> "Taste":
        """Solve the changed users and the `stale` items again, under the same priors."""
        described = data.attributes is not before.attributes, bool(change.described.any())
        users = self.users.carried(change.user_was, change.item_was, data.attributes, described[0], run)
        items = self.items.carried(change.item_was, change.user_was, data.catalogue, described[1], run)
        new = np.flatnonzero(change.item_was < 0)
        items.beliefs.write(new, items.newcomers.beliefs(items.vectors(new)))

        def solve_again(side: Side, other: Side, rated: Rows, rows: Numbers) -> None:
            side.beliefs.write(rows, self._solved(side, other, rated.take(rows), rows, run))

        solve_again(users, items, data.by_user, change.users)
        solve_again(items, users, data.by_item, stale)
        # Users who are mostly new need a second pass, to take in their own noise and the items' moves.
        earlier = carried(before.by_user.counts, change.user_was[change.users])
        solve_again(
            users, items, data.by_user, change.users[data.by_user.counts[change.users] > 1.25 * earlier]
        )
        return replace(self, users=users, items=items)

    def _solved(self, side: Side, other: Side, rated: Rows, rows: Numbers, run: Run) -> Beliefs:
        """Fresh beliefs for `rows` of `side`, whose ratings are `rated`."""
        vectors, precision = side.vectors(rows), side.beliefs.precision[rows]
        prior = side.prior.mean(rated, vectors, run), side.prior.precision
        beliefs, error, _ = solve(rated, self.units, other.beliefs, self.doubt, *prior, precision, run)
        beliefs.precision[:] = side.noise.precision(error, rated.counts)
        if not rated.counts.all():
            unrated = np.flatnonzero(rated.counts == 0)
            beliefs.write(unrated, side.newcomers.beliefs(vectors[unrated]))
        return beliefs

    @cached_property
    def _tiles(self) -> Tiles:
        """Rows of (1, factors, bias), to meet the users' (bias, factors, 1)."""
        mean = self.items.beliefs.mean[:-1]
        return Tiles.of(np.hstack([np.ones_like(mean[:, :1]), mean[:, 1:], mean[:, :1]]))

    def check(self) -> None:
        size = len(self.metric)
        for side, other in ((self.users, self.items), (self.items, self.users)):
            rows, dimensions = side.content.vectors.shape
            if not (
                side.beliefs.mean.shape == (rows + 1, size)
                and side.prior.pull.shape == (len(other.content.vectors), size)
                and side.prior.of_content.shape == side.newcomers.of_content.shape == (dimensions + 1, size)
                and side.newcomers.usual_vector.shape == (dimensions,)
            ):
                raise ValueError("its tastes and priors differ in shape")
