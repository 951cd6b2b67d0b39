"""Weighing the terms and measuring the errors, on training ratings that taste has not been shown."""

from dataclasses import replace

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Longs, Numbers
from tyco.data.rows import Rows
from tyco.groups.typicality import user_typicality
from tyco.models.contract.records import Queries
from tyco.models.contract.training import Training
from tyco.models.plus.blend import USER_SHRINK, Blend
from tyco.models.plus.kinds import Kinds
from tyco.models.plus.neighbours import ItemNeighbours
from tyco.models.plus.plan import Plan
from tyco.models.plus.taste import Taste
from tyco.models.plus.uncertainty import Uncertainty, clues
from tyco.models.plus.unrated import content_correction
from tyco.models.user_space import Askers

AS_NEW = slice(None, None, 10)  # the held-out pairs that are also predicted as if user or item were new


def calibrated(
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
    users, inverse = np.unique(held.user, return_inverse=True)
    asked = held._replace(user=inverse.astype(np.int32))
    rated, times = _without(data, users, places)
    own = replace(taste, users=replace(taste.users, beliefs=taste.users.beliefs.take_with_newcomer(users)))
    truth = (data.by_user.value[places].astype(np.float64) - taste.centre) / taste.deviation
    low, high = ((end - taste.centre) / taste.deviation for end in (data.scale.low, data.scale.high))

    sums = neighbours.sums(rated, times, asked, own, run)
    blend = Blend.fit(sums, truth, low, high)
    value = blend.value(sums)
    if plan.tries_typicality and len(places):
        askers = Askers(kinds.points(user_typicality(rated, kinds.item_typicality, data.scale, run)), users)
        of_users = kinds.sums(askers, asked.user, asked.item, data.by_item, taste, run)
        blend = blend.with_user_term(of_users.weighted / (of_users.weight + USER_SHRINK), truth - value)
    if sums.recent is not None:  # pairs will come with times and without
        value[::2] = blend.value(sums._replace(recent=None))[::2]

    cases = [(asked, value, truth)]
    user, item = asked.user[AS_NEW].copy(), asked.item[AS_NEW].copy()
    new = np.full_like(user, -1)
    for pairs, correction in [
        (Queries(new, item), np.zeros(len(new), np.float32)),
        (Queries(user, new), content_correction(rated, user, new, own, run)),
    ]:
        cases.append(
            (pairs, blend.value(neighbours.sums(rated, None, pairs, own, run)) + correction, truth[AS_NEW])
        )
    known, errors = [], []
    for pairs, value, truth in cases:
        predicted = np.clip(value, low, high)
        known.append(clues(own, rated, data.by_item, pairs, predicted))
        errors.append((truth - predicted) * taste.deviation)
    noise = taste.users.noise.level * taste.deviation**2
    return blend, Uncertainty.fit(np.concatenate(known), np.concatenate(errors), noise, data.by_user.value)


def _without(data: Training, users: Numbers, hidden: Longs) -> tuple[Rows, Doubles | None]:
    """The ratings of `users` and their times, but for the places `hidden`."""
    by_user = data.by_user
    offsets, places = by_user.places(users)
    keep = np.ones(len(places), bool)
    keep[np.searchsorted(places, hidden)] = False
    rows = Rows(offsets, by_user.index[places], by_user.value[places], data.n_items).select(keep)
    return rows, None if data.times is None else data.times[places[keep]]
