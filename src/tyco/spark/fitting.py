"""TyCo's fit, step for step as on one machine: typicality by user part, the choice of γ by item part."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Longs, Numbers
from tyco.data.rows import Rows
from tyco.data.scale import Scale
from tyco.models.contract.records import Queries
from tyco.models.tyco import GammaScores, TyCo, TyCoState
from tyco.models.user_space import Askers, as_points
from tyco.spark.shards import Addressed, parts_of, rows_by_part
from tyco.spark.spread import Block, SpreadTraining


class HeldOut(NamedTuple):
    """Ratings, each with its user's point as it would be without any of the held-out ratings."""

    user: Numbers
    item: Numbers
    rating: Floats
    point: Floats


def learned(method: TyCo, data: SpreadTraining, run: Run) -> TyCoState:
    groups, scale = method._item_groups(data, run), data.scale
    of_items = groups.typicality
    typicality = data.by_user.each(
        lambda block: method._user_typicality(block.rated, of_items, scale, method._run())
    )
    state = method._state(data, groups, typicality, run)
    return (
        replace(state, gamma=_gamma_scores(method, state, data).best()) if method.gamma == "auto" else state
    )


def _gamma_scores(method: TyCo, state: TyCoState, data: SpreadTraining) -> GammaScores:
    by_user, by_item, scale = data.by_user, data.by_item.blocks, data.scale
    places = data.sample_places(method._held_out_count(data), method.random_state)
    user = by_user.offsets.searchsorted(places, side="right") - 1
    hold_out = partial(
        _hold_out,
        method=method,
        of_items=state.groups.typicality,
        centre=state.centre,
        scale=scale,
        user=user,
        within_row=places - by_user.offsets[user],
        part_of=parts_of(data.items, len(by_item)),
    )
    held_out = by_user.blocks.map(hold_out).shuffled(by_item)
    gammas, errors, covered, counts = zip(
        *held_out.collect(partial(_score, method, state, scale)), strict=True
    )
    return GammaScores(gammas[0], np.sum(errors, axis=0), np.sum(covered, axis=0), sum(counts))


def _hold_out(
    _: int, blocks: list[Block], method: TyCo, of_items: Floats, centre: Floats, scale: Scale,
    user: Longs, within_row: Longs, part_of: Numbers,
) -> Addressed:  # fmt: skip
    ((numbers, rated, _seen),) = blocks
    here = np.isin(user, numbers)
    row = numbers.searchsorted(user[here])
    places, skip = rated.offsets[row] + within_row[here], np.zeros(len(rated.index), bool)
    skip[places] = True
    blind = method._user_typicality(rated, of_items, scale, method._run(), skip=skip)
    points = as_points(blind[row], method.similarity, centre)
    held_out = HeldOut(numbers[row], rated.index[places], rated.value[places], points)
    for part, rows in rows_by_part(part_of[held_out.item]):
        yield part, HeldOut._make(column[rows] for column in held_out)


def _score(method: TyCo, state: TyCoState, scale: Scale, _: int, blocks: list[Any]) -> GammaScores:
    by_item: Rows = next(block for block in blocks if isinstance(block, Block)).among(len(state.item_base))
    none = HeldOut(by_item.index[:0], by_item.index[:0], by_item.value[:0], state.points[:0])
    # Blocks arrive in any order, and the errors must be summed in one.
    pieces = sorted(
        (block for block in blocks if isinstance(block, HeldOut)), key=lambda piece: piece.user[0]
    )
    user, item, rating, point = (np.concatenate(column) for column in zip(none, *pieces, strict=True))
    askers = Askers(state.points.copy(), np.arange(len(state.points), dtype=np.int32))
    askers.points[user] = point
    return method._gamma_scores(state, askers, Queries(user, item), rating, by_item, scale, method._run())
