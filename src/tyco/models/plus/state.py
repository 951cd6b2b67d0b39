"""A fitted TyCoPlus: how it is learned, how it predicts, and how it takes in new ratings."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Numbers
from tyco.groups.typicality import user_typicality
from tyco.models.contract.records import Call, Change, Estimate, Queries, carried
from tyco.models.contract.training import Training
from tyco.models.plus.blend import USER_SHRINK, Blend
from tyco.models.plus.calibration import calibrated
from tyco.models.plus.exposure import Exposure
from tyco.models.plus.kinds import Kinds
from tyco.models.plus.learning import Learner
from tyco.models.plus.neighbours import ItemNeighbours
from tyco.models.plus.plan import Plan
from tyco.models.plus.taste import STALE_SHARE, Taste
from tyco.models.plus.uncertainty import Uncertainty
from tyco.models.plus.unrated import audience_correction, content_correction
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
        exposure = self.exposure.revised(data, change, run)
        return replace(
            self,
            taste=taste,
            neighbours=self.neighbours.revised(data, change.item_was, grown, taste, exposure, run),
            kinds=self.kinds.revised(data, change, stale, taste, run),
            exposure=exposure,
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
            neighbours = ItemNeighbours.fit(data, places, taste, exposure, plan.neighbours, run, seed)
            kinds = Kinds.fit(data, taste, n_groups, run, seed)
            blend, uncertainty = calibrated(data, places, held, taste, neighbours, kinds, plan, run)
            del taste
            learner.reveal()
    taste, counts = learner.taste(), data.by_item.counts.astype(np.int32)
    return TyCoPlusState(
        taste, neighbours, kinds, blend, uncertainty, exposure, data.n_ratings, np.zeros_like(counts), counts
    )


def estimate(call: Call[TyCoPlusState], queries: Queries) -> Estimate:
    """A pair's support is its user's ratings and its item's."""
    state, taste, run = call.state, call.own.taste, call.run
    user, item, _ = queries
    value = state.blend.value(state.neighbours.sums(call.rated, call.times, queries, taste, run))
    raters = call.data.by_item.counts.take(item) * (item >= 0)
    if np.count_nonzero(raters) < len(item):
        unrated = raters == 0
        value[unrated] += content_correction(call.rated, user[unrated], item[unrated], taste, run)
    given = call.rated.counts.take(user) * (user >= 0)
    if np.count_nonzero(given) < len(user):
        new = (given == 0) & (raters > 0)
        value[new] += audience_correction(item[new], raters[new], taste, state.blend, call.biases)
    if state.blend.user_weight and (known := (given > 0) & (raters > 0)).any():
        users, asker = np.unique(user[known], return_inverse=True)
        sums = state.kinds.sums(
            askers(call, users), asker.astype(np.int32), item[known], call.data.by_item, state.taste, run
        )
        value[known] += state.blend.user_weight * sums.weighted / (sums.weight + USER_SHRINK)
    return Estimate(taste.centre + taste.deviation * value, given + raters)


def askers(call: Call[TyCoPlusState], users: Numbers) -> Askers:
    return Askers(call.state.kinds.points(typicality_of(call, users)), call.stored[users])


def typicality_of(call: Call[TyCoPlusState], users: Numbers) -> Floats:
    kinds = call.state.kinds
    if call.rated is call.data.by_user:
        return kinds.user_typicality[users]
    return user_typicality(call.rated.take(users), kinds.item_typicality, call.data.scale, call.run)
