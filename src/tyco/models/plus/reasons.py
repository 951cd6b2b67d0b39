"""One prediction of TyCoPlus, taken apart."""

import numpy as np

from tyco.arrays import Floats
from tyco.models.contract.records import Call, Evidence, Group, Reasons
from tyco.models.neighbourhood import evidence
from tyco.models.plus.beliefs import residuals
from tyco.models.plus.blend import USER_SHRINK
from tyco.models.plus.state import TyCoPlusState, askers, typicality_of
from tyco.models.plus.unrated import audience_correction, content_correction


def reasons(call: Call[TyCoPlusState], user: int, item: int) -> Reasons:
    taste, blend = call.own.taste, call.state.blend
    users, items = np.array([user], np.int32), np.array([item], np.int32)
    mine, its = taste.users.beliefs.mean[user], taste.items.beliefs.mean[item]
    # Factors need not average to zero, so a bias alone says little: compare with the usual user and item.
    usual = _taste(taste.users.usual, taste.items.usual)
    of_user, of_item = _taste(mine, taste.items.usual) - usual, _taste(taste.users.usual, its) - usual
    whole = _taste(mine, its)
    bend_at_usual, bend = blend.bent(np.array([usual, whole])).tolist()
    raters = call.data.by_item.counts[items]
    is_new = raters[0] == 0
    if not is_new and call.rated.counts[user] == 0:
        audience = float(audience_correction(items, raters, taste, blend, call.biases)[0])
        of_item, whole = of_item + audience, whole + audience
    own_ratings, neighbours = _own_ratings(call, user, item), _neighbours(call, user, item)
    terms = {
        "how this user rates": of_user,
        "how items with such content are rated" if is_new else "how this item is rated": of_item,
        "their taste": whole - usual - of_user - of_item + bend - bend_at_usual,
    }
    if is_new:
        terms["their ratings of similar items"] = content_correction(
            call.rated, users, items, taste, call.run
        )[0]
    terms = {name: float(term) * taste.deviation for name, term in terms.items()}
    terms.setdefault("their ratings of similar items", float(own_ratings.contribution.sum()))
    if blend.user_weight:
        terms["similar users"] = float(neighbours.contribution.sum())
    base = taste.centre + taste.deviation * (usual + bend_at_usual)
    return Reasons("the usual rating", base, terms, _groups(call, user, item), own_ratings, neighbours)


def _taste(user: Floats, item: Floats) -> float:
    return float(user[0]) + float(item[0]) + float((user[1:] * item[1:]).sum(dtype=np.float64))


def _own_ratings(call: Call[TyCoPlusState], user: int, item: int) -> Evidence:
    taste, blend, lists = call.own.taste, call.state.blend, call.state.neighbours
    rated = call.rated.take(np.array([user]))
    surprise = residuals(
        rated, taste.units, taste.users.beliefs.mean[[user]], taste.items.beliefs.mean, call.run
    )
    listed = lists.weight[item] > 0
    items, near, own = np.intersect1d(lists.item[item][listed], rated.index, return_indices=True)
    weight, deviation = (
        lists.weight[item][listed][near],
        surprise.value[own] * (blend.item_weight * taste.deviation),
    )
    found = evidence(items, weight, rated.value[own], deviation, blend.item_shrink)
    return found._replace(
        similarity=weight / (weight + np.float32(blend.item_shrink))
    )  # on a scale of 0 to 1


def _neighbours(call: Call[TyCoPlusState], user: int, item: int) -> Evidence:
    """TyCo's neighbours among the item's raters. What they gave is shown even where their term has no weight."""
    taste, raters = call.state.taste, call.data.by_item.take(np.array([item]))
    if not len(raters.index) or not call.rated.counts[user]:
        return Evidence.none()
    near = call.state.kinds.space.neighbours(askers(call, np.array([user], np.int32)), call.run, raters.index)
    surprise = residuals(
        raters, taste.units, taste.items.beliefs.mean[[item]], taste.users.beliefs.mean, call.run
    )
    places = np.searchsorted(raters.index, near.index)
    deviation = surprise.value[places] * (call.state.blend.user_weight * taste.deviation)
    return evidence(near.index, near.value, raters.value[places], deviation, USER_SHRINK)


def _groups(call: Call[TyCoPlusState], user: int, item: int) -> list[Group]:
    """The groups that user and item share most, among those that the user is unusually typical of and likes."""
    kinds = call.state.kinds
    mine, its = typicality_of(call, np.array([user], np.int32))[0], kinds.item_typicality[item]
    lead = mine - kinds.centre
    standing = lead - np.median(lead)
    # Typicality counts how often as well as how highly, so it is also high in a group that the user keeps panning.
    items, ratings = call.rated.row(user)
    scale = call.data.scale
    liked = np.einsum("r,rg->g", ratings - (scale.low + scale.span / 2), kinds.item_typicality[items]) >= 0
    order = np.argsort(-standing * (its + 1 / len(its)), kind="stable")
    return [
        Group(kinds.names[g], float(mine[g]), float(its[g]))
        for g in order
        if standing[g] >= 0 and mine[g] > 0 and liked[g]
    ]
