"""Codebook transfer (Li, Yang and Xue, 2009)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np

from tyco._kernels.threads import Run, serial_blas
from tyco.arrays import Doubles, Floats, Numbers
from tyco.data.ratings import as_ratings
from tyco.data.rows import Rows
from tyco.errors import InputError
from tyco.groups.item_groups import MOST_GROUPS
from tyco.models.baselines.codebook import Codebook, as_shares, codebook_of
from tyco.models.contract.options import whole, within_budget
from tyco.models.contract.records import Call
from tyco.models.contract.training import Training
from tyco.models.knn.content import lengths_of
from tyco.models.knn.filling import Filled, FilledUserModel, check_groups
from tyco.models.knn.similarity import nearest

ROUNDS = 10


@dataclass(frozen=True, eq=False)
class Pattern:
    """The codebook spread over the target's items: what each group of users gives each item."""

    ratings: Annotated[Floats, "item group"]
    means: Annotated[Doubles, "group"]
    centred: Annotated[Floats, "item group"]
    """Less each group's mean, in units of the scale's span."""
    products: Annotated[Doubles, "group group"]
    """centredᵀ · centred"""


@dataclass(frozen=True, eq=False)
class FilledUsers:
    """A user's filled row is their group's pattern plus sparse residuals, so it need not be formed."""

    group: Annotated[Numbers, "user"]
    means: Annotated[Floats, "user"]
    overlap: Annotated[Floats, "user group"]
    """residuals · each centred pattern"""
    drift: Annotated[Doubles, "user"]
    """Σ residuals / √items"""
    scale: Annotated[Doubles, "user"]
    """1 / the length of the centred row, or 0 if it is flat."""

    def check(self) -> None:
        check_groups(self.group, self.overlap.shape[1])

    @cached_property
    def overlap_by_group(self) -> Floats:
        return np.ascontiguousarray(self.overlap.T)


@dataclass(frozen=True, eq=False)
class CBTState:
    pattern: Pattern
    users: FilledUsers
    residuals: Annotated[Floats, "rating"]
    """For each entry of `by_item`."""


@dataclass(eq=False, repr=False)
class CBT(FilledUserModel[CBTState]):
    """Fill every gap from a codebook of group-to-group mean ratings, then predict by user CF.

    The codebook comes from a dense block of the training ratings or, after `transfer_from`, of another set.
    """

    n_user_groups: int = 10
    n_item_groups: int = 10
    """With many more of either, a few ratings pick a group by chance."""
    block: int = 500
    """The dense block holds this many of the busiest users, and as many of the most rated items."""
    codebook: Floats | None = None
    """user groups × item groups, with the scale taken as 0 to 1. `transfer_from` makes one."""

    def transfer_from(self, ratings: Any) -> Self:
        """A new, unfitted model like this one, with a codebook learned from `ratings`.

        They need share no users, items or scale with the ratings that it is then fitted on.
        """
        self._check_all()
        with serial_blas():
            return replace(
                self, codebook=self._codebook_of(Training.of(as_ratings(ratings)), self._run()).means
            )

    def _check(self) -> None:
        whole("n_user_groups", self.n_user_groups, 1, MOST_GROUPS)
        whole("n_item_groups", self.n_item_groups, 1, MOST_GROUPS)
        whole("n_neighbours", self.n_neighbours)
        whole("block", self.block)
        book = self.codebook
        if book is not None and not (
            isinstance(book, np.ndarray)
            and book.dtype == np.float32
            and book.ndim == 2
            and 0 < min(book.shape) <= max(book.shape) <= MOST_GROUPS
            and ((book >= 0) & (book <= 1)).all()
        ):
            raise InputError(
                "codebook must be a float32 matrix of values from 0 to 1; transfer_from makes one"
            )

    def _codebook_of(self, data: Training, run: Run) -> Codebook:
        return codebook_of(data, self.block, (self.n_user_groups, self.n_item_groups), run, self.random_state)

    def _learn(self, data: Training, run: Run) -> CBTState:
        none = np.zeros(0, np.int64)
        source = (
            self._codebook_of(data, run) if self.codebook is None else Codebook(self.codebook, none, none)
        )
        codebook, most = source.means, max(source.means.shape)
        within_budget(f"CBT with {most} groups", 24 * most * (data.n_users + data.n_items))
        by_user, by_item = as_shares(data.by_user, data), as_shares(data.by_item, data)
        # Items start in the group with the nearest mean, unless they were in the codebook's own block.
        item_group = np.abs(by_item.means(0.5)[:, None] - codebook.mean(axis=0)).argmin(axis=1)
        item_group[source.items] = source.item_groups
        for _ in range(ROUNDS):
            user_group = _best_groups(by_user, codebook.T[item_group], run)
            item_group = _best_groups(by_item, codebook[user_group], run)
        pattern = _pattern(codebook.T[item_group], data)
        users = _filled_users(data.by_user, pattern, data, run)
        residuals = _residuals(data.by_user, users.group, pattern, data).transposed().value
        return CBTState(pattern, users, residuals)

    def _fold_in(self, call: Call[CBTState]) -> CBTState:
        return replace(call.state, users=_filled_users(call.rated, call.state.pattern, call.data, call.run))

    def _similarities(self, call: Call[CBTState], users: Numbers) -> Doubles:
        """Pearson between filled rows, from the products of their patterns and their residuals."""
        state, own, stored = call.state, call.own.users, call.state.users
        group = own.group[users]
        residuals = _residuals(call.rated.take(users), group, state.pattern, call.data)
        joint = (state.pattern.products[group] + own.overlap[users]).take(stored.group, axis=1)
        joint += stored.overlap_by_group[group]
        joint += residuals.product(call.data.by_item.with_values(state.residuals), call.run)
        joint -= own.drift[users, None] * stored.drift
        joint *= own.scale[users, None]
        joint *= stored.scale
        return joint

    def _eligible(self, call: Call[CBTState], users: Numbers, similarity: Floats) -> Floats:
        return nearest(similarity, self.n_neighbours, 0, call.run)

    def _askers_means(self, call: Call[CBTState]) -> Floats:
        return call.own.users.means

    def _matrix(self, call: Call[CBTState]) -> Filled:
        users = call.state.users
        return Filled(call.state.pattern.ratings.T, users.means, call.data.by_item, users.group)


def _best_groups(rows: Rows, expected: Floats, run: Run) -> Numbers:
    """For each row, the group of `expected` (columns × groups) with the least squared error."""
    return (
        (rows.times(np.square(expected), run, pattern=True) - 2 * rows.times(expected, run))
        .argmin(axis=1)
        .astype(np.int32)
    )


def _pattern(shares: Floats, data: Training) -> Pattern:
    # An item with no ratings belongs to no group: it takes each group's mean, and so sways no correlation.
    rated = data.by_item.counts > 0
    means = shares[rated].mean(axis=0, dtype=np.float64)
    centred = ((shares - means) * rated[:, None]).astype(np.float32)
    low, span, exact = data.scale.low, data.scale.span, centred.astype(np.float64)
    return Pattern(
        (low + span * (exact + means)).astype(np.float32), low + span * means, centred, exact.T @ exact
    )


def _residuals(rated: Rows, group: Numbers, pattern: Pattern, data: Training) -> Rows:
    expected = pattern.ratings[rated.index, group.repeat(rated.counts)]
    return rated.with_values((rated.value - expected) / (data.scale.span or 1))


def _filled_users(rated: Rows, pattern: Pattern, data: Training, run: Run) -> FilledUsers:
    shares = (pattern.ratings - data.scale.low) / (data.scale.span or 1)
    group = _best_groups(as_shares(rated, data), shares, run)
    residuals, n_items = _residuals(rated, group, pattern, data), np.count_nonzero(data.by_item.counts)
    overlap, total = residuals.times(pattern.centred, run), residuals.sums(run)
    square = (
        pattern.products[group, group]
        + 2 * overlap[np.arange(len(group)), group]
        + lengths_of(residuals) ** 2
    )
    square -= total**2 / n_items
    scale = (square > 1e-6) / np.sqrt(np.maximum(square, 1e-6))
    means = (pattern.means[group] + data.scale.span * total / n_items).astype(np.float32)
    return FilledUsers(group, means, overlap, total / np.sqrt(n_items), scale)
