"""Predictions and top-N lists for users named by id."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco._kernels import ranking
from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Flags, Floats, Longs, Numbers
from tyco.data.ids import Ids
from tyco.data.ratings import Pairs
from tyco.models.contract.fitted import Audience, Fitted, sources
from tyco.models.contract.options import within_budget
from tyco.models.contract.records import Queries
from tyco.progress import tracked

Columns = dict[str, NDArray[Any]]

SCORES_AT_ONCE = 1 << 22  # users × items: 16 MiB, whatever the catalogue's size
RESULT_BYTES = 100  # a row of recommendations, with what is needed to predict it


class Filters(NamedTuple):
    n: int
    allowed: Flags | None
    exclude_seen: bool


def predictions(fitted: Fitted[Any], pairs: Pairs, history: Any, run: Run, *, details: bool) -> Columns:
    item = fitted.data.items.renumber(pairs.items).take(pairs.item)
    columns: Columns = {}
    for call, members, asker, _ in fitted.audiences(pairs.users, history, run):
        rows = slice(None) if members is None else members[pairs.user]
        queries = Queries(
            asker.take(pairs.user[rows]), item[rows], None if pairs.time is None else pairs.time[rows]
        )
        answers = fitted.answer(call, queries)
        part: Columns = {"prediction": fitted.clipped(answers.unclipped)}
        if details:
            part |= {"support": answers.support, "source": sources(call, queries, answers.from_model)}
            part |= fitted.method._details(call, queries, part["prediction"])
        if members is None:
            return part
        for name, values in part.items():
            columns.setdefault(name, np.empty(len(item), values.dtype))[rows] = values
    return columns


def recommendations(
    fitted: Fitted[Any], users: Ids, asked: Numbers, filters: Filters, history: Any, run: Run
) -> Columns:
    """The lists of `users[asked]` in that order, with users and items still as numbers."""
    n = min(filters.n, fitted.data.n_items if filters.allowed is None else int(filters.allowed.sum()))
    advice = "Ask for fewer items, or for fewer users at a time."
    within_budget(f"{n:,} items for {len(asked):,} users", n * len(asked) * RESULT_BYTES, advice=advice)
    filters = Filters(n, filters.allowed, filters.exclude_seen)
    audiences = fitted.audiences(users, history, run)
    if len(audiences) == 1:
        row, columns = _lists(fitted, audiences[0], asked, filters)
        return {"user": asked[row], **columns}
    rows, parts = [], []
    for audience in audiences:
        served = np.flatnonzero(audience.members[asked])  # type: ignore[index]
        row, columns = _lists(fitted, audience, asked[served], filters)
        rows.append(served[row])
        parts.append({"user": asked[served[row]], **columns})
    order = np.concatenate(rows).argsort(kind="stable")
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


def _lists(
    fitted: Fitted[Any], audience: Audience, asked: Numbers, filters: Filters
) -> tuple[Longs, Columns]:
    """Each listed item's place in `asked`, and its other columns."""
    call, n_items = audience.call, fitted.data.n_items
    asker = audience.asker[asked]
    item, score = np.empty((len(asker), filters.n), np.int32), np.empty((len(asker), filters.n), np.float32)
    struck = [seen for seen in (call.rated, audience.seen_only) if filters.exclude_seen and len(seen.index)]
    step = max(call.run.threads, SCORES_AT_ONCE // n_items)
    for start in tracked(range(0, len(asker), step), "Ranking"):
        block = slice(start, start + step)
        scores = _scores(fitted, audience, asker[block])
        for seen in struck:
            ranking.strike(scores, asker[block], seen.offsets, seen.index)
        for slab in call.run.slabs(len(scores), n_items / 2 + 100 * filters.n):
            ranking.top(scores, filters.allowed, item[block], score[block], *slab)

    filled = item >= 0  # a short list ends in -1
    (row, place), listed = filled.nonzero(), item[filled]
    return row, {
        "item": listed,
        "rank": place + 1,
        "score": score[filled].astype(np.float64),
        "prediction": fitted.clipped(fitted.answer(call, Queries(asker[row], listed)).unclipped),
    }


def _scores(fitted: Fitted[Any], audience: Audience, asker: Numbers) -> Floats:
    has_ratings = (asker >= 0) & (audience.call.rated.counts[asker] > 0)
    if np.count_nonzero(has_ratings) == len(asker):
        return _ranked(fitted, audience, asker)
    scores = np.tile(fitted.stranger_scores, (len(asker), 1))
    if has_ratings.any():
        scores[has_ratings] = _ranked(fitted, audience, asker[has_ratings])
    return scores


def _ranked(fitted: Fitted[Any], audience: Audience, asker: Numbers) -> Floats:
    scores = np.ascontiguousarray(fitted.method._rank(audience.call, asker), np.float32)
    shape = len(asker), fitted.data.n_items
    if scores.shape != shape:  # the kernels trust this, and any subclass may supply it
        raise ValueError(f"_rank gave shape {scores.shape}, not {shape}")
    return scores


def most_similar(similarity: Floats, itself: int, n: int) -> tuple[Numbers, Doubles]:
    """The `n` largest positive similarities but one's own, descending."""
    allowed = similarity > 0
    if itself >= 0:
        allowed[itself] = False
    n = min(n, int(allowed.sum()))
    number, value = np.empty((1, n), np.int32), np.empty((1, n), np.float32)
    ranking.top(np.ascontiguousarray(similarity, np.float32)[None], allowed, number, value, 0, 1, 1)
    return number[0], value[0].astype(np.float64)
