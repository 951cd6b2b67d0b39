"""Predictions and top-N lists for users named by id."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco._kernels import ranking
from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Flags, Floats, Numbers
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
    audiences = fitted.audiences(users, history, run)
    if len(audiences) == 1:
        item, score, prediction = _lists(fitted, audiences[0], asked, filters._replace(n=n))
    else:
        item, score, prediction = (np.empty((len(asked), n), kind) for kind in (np.int32, np.float32, float))
        for audience in audiences:
            rows = audience.members[asked]  # type: ignore[index]
            item[rows], score[rows], prediction[rows] = _lists(
                fitted, audience, asked[rows], filters._replace(n=n)
            )
    filled = item >= 0
    row, place = filled.nonzero()
    return {
        "user": asked[row],
        "item": item[filled],
        "rank": place + 1,
        "score": score[filled].astype(np.float64),
        "prediction": prediction[filled],
    }


def _lists(
    fitted: Fitted[Any], audience: Audience, asked: Numbers, filters: Filters
) -> tuple[Numbers, Floats, Doubles]:
    """Items, scores and predictions, each users × n; a short list ends in items of -1."""
    call, n_items = audience.call, fitted.data.n_items
    asker = audience.asker[asked]
    item, score = np.empty((len(asker), filters.n), np.int32), np.empty((len(asker), filters.n), np.float32)
    step = max(call.run.threads, SCORES_AT_ONCE // n_items)
    for start in tracked(range(0, len(asker), step), "Ranking"):
        block = slice(start, start + step)
        scores = _scores(fitted, audience, asker[block])
        if filters.exclude_seen:
            for seen in (call.rated, audience.seen_only):
                ranking.strike(scores, asker[block], seen.offsets, seen.index)
        for slab in call.run.slabs(len(scores), n_items / 2 + 100 * filters.n):
            ranking.top(scores, filters.allowed, item[block], score[block], *slab)

    filled = item >= 0
    prediction = np.empty(item.shape)
    answers = fitted.answer(call, Queries(asker[filled.nonzero()[0]], item[filled]))
    prediction[filled] = fitted.clipped(answers.unclipped)
    return item, score, prediction


def _scores(fitted: Fitted[Any], audience: Audience, asker: Numbers) -> Floats:
    call = audience.call
    has_ratings = (asker >= 0) & (call.rated.counts[asker] > 0)
    if has_ratings.all():
        return _ranked(fitted, audience, asker)
    scores = np.tile(fitted.stranger_scores, (len(asker), 1))
    if has_ratings.any():
        scores[has_ratings] = _ranked(fitted, audience, asker[has_ratings])
    return scores


def _ranked(fitted: Fitted[Any], audience: Audience, asker: Numbers) -> Floats:
    scores = np.ascontiguousarray(fitted.method._rank(audience.call, asker), np.float32)
    if scores.shape != (
        len(asker),
        fitted.data.n_items,
    ):  # the kernels trust this, and any subclass may supply it
        raise ValueError(f"_rank gave shape {scores.shape}, not {(len(asker), fitted.data.n_items)}")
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
