"""A fitted model as one frozen record, and the calls that read it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Flags, Floats, Longs, Numbers
from tyco.data.ids import Ids
from tyco.data.notices import counted, warn
from tyco.data.ratings import as_ratings
from tyco.data.rows import Rows
from tyco.data.texts import quoted
from tyco.models.contract.biases import Biases
from tyco.models.contract.matching import check_spelling
from tyco.models.contract.method import Method, appeal
from tyco.models.contract.records import Call, Queries, State
from tyco.models.contract.revision import Cells, written
from tyco.models.contract.training import Training

SOURCES = np.array(["model", "biases", "item_mean", "user_mean", "global_mean"], dtype=object)


class Audience(NamedTuple):
    """Those of a request's users whom one `Call` serves."""

    call: Call[Any]
    members: Flags | None
    """Which of the request's users it serves; None for all."""
    asker: Numbers
    """For each of the request's users, their number in the call, or -1."""
    seen_only: Rows
    """By asker."""


class Answers(NamedTuple):
    unclipped: Doubles
    support: Longs
    from_model: Flags


@dataclass(frozen=True, eq=False)
class Fitted(Generic[State]):
    method: Method[State]
    """The model's options as they stood at the fit."""
    data: Training
    biases: Biases
    state: State

    @cached_property
    def _everyone(self) -> Numbers:
        return np.arange(self.data.n_users, dtype=np.int32)

    @cached_property
    def stranger_scores(self) -> Floats:
        """How items rank for a user of whom nothing is known."""
        return appeal(self.data, self.biases.mean + self.biases.item.astype(np.float64))

    def call(self, run: Run) -> Call[State]:
        """A call about the stored users."""
        data = self.data
        return Call(data, self.state, self.biases, data.by_user, data.times, self._everyone, self.state, run)

    def audiences(self, users: Ids, history: Any, run: Run) -> list[Audience]:
        """The stored users among `users`, and apart from them the visitors that `history` speaks of."""
        stored = Audience(self.call(run), None, self.data.users.renumber(users), self.data.seen_only)
        visitors = None if history is None else self._visitors(users, stored, history)
        if visitors is None:
            return [stored]
        return (
            [visitors] if visitors.members is None else [visitors, stored._replace(members=~visitors.members)]
        )

    def _visitors(self, users: Ids, stored: Audience, history: Any) -> Audience | None:
        data, run = self.data, stored.call.run
        extra = as_ratings(history, extends=data.scale)
        user, item = users.renumber(extra.users), data.items.renumber(extra.items)
        rated = Cells(user[extra.user], item[extra.item], extra.rating, extra.time)
        seen = Cells.unrated(user[extra.seen_user], item[extra.seen_item])
        if (lost := (rated.row >= 0) & (rated.column < 0)).any():
            check_spelling(data.items, extra.items, "item")
            first = quoted(extra.items.take(extra.item[lost][:1])[0])
            warn(
                f"history: skipped {counted(lost.sum(), 'rating')} of items unknown to the model, first {first}"
            )
        if len(user) and len(users) and user.max() < 0:
            theirs, asked = (quoted(ids.take([0]).tolist()[0]) for ids in (extra.users, users))
            warn(f"history was not used: it is of users such as {theirs}, and the call is about {asked}")
        rated, seen = (cells.take((cells.row >= 0) & (cells.column >= 0)) for cells in (rated, seen))

        members = np.zeros(len(users), bool)
        members[rated.row] = members[seen.row] = True
        if not members.any():
            return None
        asker = np.where(members, members.cumsum() - 1, -1).astype(np.int32)
        own = stored.asker[members]
        offsets, places = data.by_user.places(own)
        rows = Rows(offsets, data.by_user.index[places], data.by_user.value[places], data.n_items)
        times = None if data.times is None else data.times[places]
        rows, times = written(rows, rated._replace(row=asker[rated.row]), times)
        seen_only, _ = written(data.seen_only.take(own), seen._replace(row=asker[seen.row]))

        call = Call(data, self.state, self.biases.folded(rows, run), rows, times, own, self.state, run)
        call = replace(call, own=self.method._fold_in(call))
        return Audience(call, None if members.all() else members, asker, seen_only)

    def answer(self, call: Call[State], queries: Queries) -> Answers:
        """The model's estimate for each pair or, where it has none, the fallback's."""
        user, item, time = queries
        if len(user) and (self.method._estimates_unknown or min(user.min(), item.min()) >= 0):
            estimate = self.method._estimate(call, queries)
            value, support = estimate.value.astype(np.float64), estimate.support.astype(np.int64)
        else:
            value, support = np.full(len(user), np.nan), np.zeros(len(user), np.int64)
            if (known := (user >= 0) & (item >= 0)).any():
                some = Queries(user[known], item[known], None if time is None else time[known])
                value[known], support[known] = self.method._estimate(call, some)
        from_model = np.isfinite(value)
        if np.count_nonzero(from_model) < len(value):
            gaps = np.flatnonzero(~from_model)
            value[gaps], support[gaps] = call.biases.of(user[gaps], item[gaps]), 0
        return Answers(value, support, from_model)

    def clipped(self, value: Doubles) -> Doubles:
        return np.minimum(np.maximum(value, self.data.scale.low), self.data.scale.high)


def sources(call: Call[Any], queries: Queries, from_model: Flags) -> NDArray[np.object_]:
    """The name of what made each prediction."""
    user, item, _ = queries
    no_user = (user < 0) | (call.rated.counts[user] == 0)
    no_item = (item < 0) | (call.data.by_item.counts[item] == 0)
    return SOURCES[np.where(from_model & (user >= 0) & (item >= 0), 0, 1 + no_user + 2 * no_item)]
