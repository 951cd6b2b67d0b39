"""A fitted TyCoPlus: how it is learned, how it predicts, and how it takes in new ratings."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Longs, Numbers
from tyco.data.rows import Rows
from tyco.groups.typicality import user_typicality
from tyco.models.contract.records import Call, Change, Queries, carried
from tyco.models.contract.training import Training
from tyco.models.plus.blend import USER_SHRINK, Blend
from tyco.models.plus.exposure import Exposure
from tyco.models.plus.kinds import Kinds
from tyco.models.plus.learning import Learner
from tyco.models.plus.neighbours import ItemNeighbours
from tyco.models.plus.new_items import content_correction
from tyco.models.plus.plan import Plan
from tyco.models.plus.taste import STALE_SHARE, Taste
from tyco.models.plus.uncertainty import Uncertainty, clues
from tyco.models.user_space import Askers
from tyco.progress import tracked

RELISTED_GROWTH = 1.5  # an item's neighbours are found again when its ratings have grown this much


@dataclass(frozen=True, eq=False)
class TyCoPlusState:
    taste: Taste
    neighbours: ItemNeighbours
    kinds: Kinds
    blend: Blend
    uncertainty: Uncertainty
    exposure: Exposure
    n_ratings: int
    """At the last full fit."""
    unsolved: Annotated[Numbers, "item"]
    """The changes to each item's ratings that its beliefs have yet to take in."""
    listed: Annotated[Numbers, "item"]
    """Each item's count of ratings when its neighbours were found."""

    def revised(self, before: Training, data: Training, change: Change, run: Run) -> "TyCoPlusState":
        counts, changed = data.by_item.counts, change.items
        unsolved, listed = carried(self.unsolved, change.item_was), carried(self.listed, change.item_was)
        added = counts[changed] - carried(before.by_item.counts, change.item_was[changed])
        unsolved[changed] += np.maximum(added, 1)
        stale = changed[(unsolved[changed] >= STALE_SHARE * counts[changed]) | change.described[changed]]
        grown = changed[counts[changed] > RELISTED_GROWTH * listed[changed] + 4]
        unsolved[stale], listed[grown] = 0, counts[grown]
        taste = self.taste.revised(before, data, change, stale, run)
        return replace(
            self,
            taste=taste,
            neighbours=self.neighbours.revised(
                data.by_user, data.by_item, change.item_was, grown, taste, run
            ),
            kinds=self.kinds.revised(data, change, stale, taste, run),
            exposure=self.exposure.revised(data, change, run),
            unsolved=unsolved,
            listed=listed,
        )

    def check(self) -> None:
        sizes = len(self.kinds.user_typicality), len(self.kinds.item_typicality)
        if (len(self.taste.users.content.vectors), len(self.taste.items.content.vectors)) != sizes:
            raise ValueError("its tastes are not those of its users and items")


def learn(
    data: Training, plan: Plan, n_groups: int, exposure: Exposure, run: Run, seed: int
) -> TyCoPlusState:
    """Most sweeps run without a few held-out ratings, which then weigh the terms and join the last sweeps."""
    places, held = data.sample(plan.held_out, seed)
    learner = Learner(data, plan, run, seed)
    learner.hide(held.user, held.item)
    last_sweeps = max(1, plan.sweeps // 5)
    for sweep in tracked(range(plan.sweeps), "Learning taste"):
        learner.sweep(sweep)
        if sweep == plan.sweeps - last_sweeps - 1:
            taste = learner.taste()
            neighbours = ItemNeighbours.fit(data.by_user, places, taste, plan.neighbours, run, seed)
            kinds = Kinds.fit(data, taste, n_groups, run, seed)
            blend, uncertainty = _calibrated(data, places, held, taste, neighbours, kinds, plan, run)
            del taste
            learner.reveal()
    taste, counts = learner.taste(), data.by_item.counts.astype(np.int32)
    return TyCoPlusState(
        taste, neighbours, kinds, blend, uncertainty, exposure, data.n_ratings, np.zeros_like(counts), counts
    )


def predicted(call: Call[TyCoPlusState], queries: Queries) -> Doubles:
    """Unclipped, in standard units."""
    state, taste, run = call.state, call.own.taste, call.run
    user, item, _ = queries
    value = state.blend.value(state.neighbours.sums(call.rated, call.times, queries, taste, run))
    unrated = (item < 0) | (call.data.by_item.counts[item] == 0)
    if unrated.any():
        value[unrated] += content_correction(call.rated, user[unrated], item[unrated], taste, run)
    if state.blend.user_weight and (known := (user >= 0) & ~unrated).any():
        users, asker = np.unique(user[known], return_inverse=True)
        sums = state.kinds.sums(
            askers(call, users), asker.astype(np.int32), item[known], call.data.by_item, state.taste, run
        )
        value[known] += state.blend.user_weight * sums.weighted / (sums.weight + USER_SHRINK)
    return value


def askers(call: Call[TyCoPlusState], users: Numbers) -> Askers:
    return Askers(call.state.kinds.points(typicality_of(call, users)), call.stored[users])


def typicality_of(call: Call[TyCoPlusState], users: Numbers) -> np.ndarray:
    kinds = call.state.kinds
    if call.rated is call.data.by_user:
        return kinds.user_typicality[users]
    return user_typicality(call.rated.take(users), kinds.item_typicality, call.data.scale, call.run)


def _calibrated(
    data: Training,
    places: Longs,
    held: Queries,
    taste: Taste,
    neighbours: ItemNeighbours,
    kinds: Kinds,
    plan: Plan,
    run: Run,
) -> tuple[Blend, Uncertainty]:
    """From how the `held` ratings, at `places` in `by_user`, are predicted without them."""
    users, asker = np.unique(held.user, return_inverse=True)
    rated, times = _without(data, users, places)
    own = replace(taste, users=replace(taste.users, beliefs=taste.users.beliefs.take(np.append(users, -1))))
    sums = neighbours.sums(rated, times, held._replace(user=asker.astype(np.int32)), own, run)
    truth = (data.by_user.value[places].astype(np.float64) - taste.centre) / taste.deviation
    low, high = ((end - taste.centre) / taste.deviation for end in (data.scale.low, data.scale.high))
    blend = Blend.fit(sums, truth, low, high)
    value = blend.value(sums)
    if plan.tries_typicality and len(places):
        typicality = user_typicality(rated, kinds.item_typicality, data.scale, run)
        held_askers = Askers(kinds.points(typicality), users)
        of_users = kinds.sums(held_askers, asker.astype(np.int32), held.item, data.by_item, taste, run)
        blend = blend.with_user_term(of_users.weighted / (of_users.weight + USER_SHRINK), truth - value)
    if sums.recent is not None:  # pairs will come with times and without
        value[::2] = blend.value(sums._replace(recent=None))[::2]
    value = np.clip(value, low, high)
    noise, errors = taste.users.noise.level * taste.deviation**2, (truth - value) * taste.deviation
    return blend, Uncertainty.fit(
        clues(taste, held.user, held.item, value), errors, noise, data.by_user.value
    )


def _without(data: Training, users: Numbers, hidden: Longs) -> tuple[Rows, Doubles | None]:
    """The ratings of `users` and their times, but for the places `hidden`."""
    by_user = data.by_user
    offsets, places = by_user.places(users)
    keep = np.ones(len(places), bool)
    keep[np.searchsorted(places, hidden)] = False
    rows = Rows(offsets, by_user.index[places], by_user.value[places], data.n_items).select(keep)
    return rows, None if data.times is None else data.times[places[keep]]
