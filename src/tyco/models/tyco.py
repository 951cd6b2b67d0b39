"""TyCo: typicality-based collaborative filtering (Cai, Leung, Li, Min, Tang and Li, 2014)."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Flags, Floats, Longs, Numbers
from tyco.data.ids import Ids
from tyco.data.rows import Rows
from tyco.data.scale import Scale
from tyco.data.table import Table
from tyco.errors import InputError
from tyco.groups.grouping import Grouping, name_groups, typical_groups
from tyco.groups.item_groups import GROUPINGS, MOST_GROUPS, TYPICALITIES, ItemGroups
from tyco.groups.typicality import unit_rows, user_typicality
from tyco.models.contract.biases import Biases
from tyco.models.contract.model import Model, read_only
from tyco.models.contract.options import between, one_of, whole, within_budget
from tyco.models.contract.records import Call, Change, Estimate, Queries, Reasons, carried
from tyco.models.contract.training import Training
from tyco.models.neighbourhood import Sums, blend, evidence
from tyco.models.user_space import SIMILARITIES, Askers, UserSpace, as_points, centre_of

BASES = {
    "none": "the average rating",
    "user-mean": "their own average",
    "biases": "the usual rating for this user and item",
}
MOST_HELD_OUT = 20_000  # choosing γ costs this many predictions, not a share of all ratings
COVERAGE_SLACK = 0.02
VOTERS = 100


@dataclass(frozen=True, eq=False)
class TyCoState:
    groups: ItemGroups
    names: tuple[str, ...]
    gamma: float
    centre: Annotated[Floats, "group"]
    user_typicality: Annotated[Floats, "user group"]
    points: Annotated[Floats, "user coordinate"]
    habits: Annotated[Floats, "user coordinate"]
    """Points of the frequency property alone."""
    user_base: Annotated[Floats, "user"]
    item_base: Annotated[Floats, "item"]


class GammaScores(NamedTuple):
    """How each of a ladder of thresholds did on held-out training ratings. Parts of a sample add up."""

    gamma: Doubles
    absolute_error: Doubles
    covered: Longs
    held_out: int

    def best(self) -> float:
        """The least error among the thresholds that cover nearly as much as the widest does.

        With no such limit the winner would cover almost nothing, since the fallback beats the paper's formula.
        """
        eligible = self.covered >= self.covered.max() - COVERAGE_SLACK * self.held_out
        error = np.where(eligible, self.absolute_error, np.inf)
        tied = np.flatnonzero(error == error.min())
        # Thresholds tie when they admit the same neighbours. With no evidence at all, admit everyone.
        return round(float(self.gamma[tied[len(tied) // 2] if self.covered.any() else -1]), 6)


@dataclass(eq=False)
class TyCo(Model[TyCoState]):
    """Neighbours are users who are typical of the same fuzzy groups, whether or not they share an item.

        prediction(u, i) = Σ sim(u, v) · R(v, i) / Σ sim(u, v)

    over the other users v who rated i and whose typicality vectors have sim ≥ γ. See docs/tyco.md.
    """

    n_groups: int = 20
    gamma: float | str = "auto"
    similarity: str = "distance"
    groups: str = "auto"
    typicality: str = "central"
    count: str = "fuzzy"
    base: str = "none"
    shrink: float = 0.0

    def _check(self) -> None:
        whole("n_groups", self.n_groups, 1, MOST_GROUPS)
        if not (isinstance(self.gamma, str) and self.gamma == "auto"):
            between("gamma, unless 'auto',", self.gamma, 0, 1)
        one_of("similarity", self.similarity, SIMILARITIES)
        one_of("groups", self.groups, GROUPINGS)
        one_of("typicality", self.typicality, TYPICALITIES)
        one_of("count", self.count, ("fuzzy", "plain"))
        one_of("base", self.base, BASES)
        between("shrink", self.shrink, 0)

    def _learn(self, data: Training, run: Run) -> TyCoState:
        within_budget(
            f"Typicality in {self.n_groups} groups", 16 * self.n_groups * (data.n_users + data.n_items)
        )
        groups = self._item_groups(data, run)
        typicality = self._user_typicality(data.by_user, groups.typicality, data.scale, run)
        state = self._state(data, groups, typicality, run)
        if self.gamma != "auto":
            return state
        places, queries = data.sample(self._held_out_count(data), self.random_state)
        held_out = np.zeros(data.n_ratings, bool)
        held_out[places] = True
        blind = self._user_typicality(data.by_user, groups.typicality, data.scale, run, skip=held_out)
        askers = Askers(
            as_points(blind, self.similarity, state.centre), np.arange(len(blind), dtype=np.int32)
        )
        scores = self._gamma_scores(
            state, askers, queries, data.by_user.value[places], data.by_item, data.scale, run
        )
        return replace(state, gamma=scores.best())

    def _held_out_count(self, data: Training) -> int:
        return min(data.n_ratings // 10, MOST_HELD_OUT)

    def _item_groups(self, data: Training, run: Run) -> ItemGroups:
        grouping, settings = self.groups, (self.n_groups, self.typicality, run, self.random_state)
        if grouping == "auto":
            grouping = "topics" if _describes_rated_items(data) else "ratings"
        if grouping == "ratings":
            return ItemGroups.from_ratings(data.by_item, data.by_user, *settings)
        return ItemGroups.from_content(data.catalogue, grouping, *settings)

    def _user_typicality(
        self, rated: Rows, item_typicality: Floats, scale: Scale, run: Run, skip: Flags | None = None
    ) -> Floats:
        return user_typicality(rated, item_typicality, scale, run, fuzzy=self.count == "fuzzy", skip=skip)

    def _state(self, data: Training, groups: ItemGroups, typicality: Floats, run: Run) -> TyCoState:
        """Everything that follows from the groups and the users' typicality. An automatic γ starts at 0."""
        centre = centre_of(typicality.mean(axis=0, dtype=np.float64))
        biases = Biases.fit(data, run) if self.base == "biases" else None
        return TyCoState(
            groups,
            name_groups(
                groups.prototypes,
                groups.property_names,
                groups.typicality,
                data.popularity,
                data.items,
                data.catalogue,
            ),
            0.0 if isinstance(self.gamma, str) else float(self.gamma),
            centre,
            typicality,
            as_points(typicality, self.similarity, centre),
            _habits(data.by_user, groups.typicality, run),
            self._user_base(data.by_user, data.mean, biases, run),
            np.zeros(data.n_items, np.float32) if biases is None else biases.item,
        )

    def _user_base(self, rated: Rows, mean: float, biases: Biases | None, run: Run) -> Floats:
        if self.base == "biases" and biases is not None:
            return (mean + biases.user).astype(np.float32)
        # A base that all users share cancels out, which leaves the paper's formula.
        return rated.means(mean, run) if self.base == "user-mean" else np.full(len(rated), mean, np.float32)

    def _gamma_scores(
        self,
        state: TyCoState,
        askers: Askers,
        queries: Queries,
        truth: Floats,
        by_item: Rows,
        scale: Scale,
        run: Run,
    ) -> GammaScores:
        """Score every γ on ratings that the `askers`' points have not seen. Askers are in the users' order."""
        user, item, _ = queries
        gammas, sums = UserSpace(state.points, self.similarity, 0).sums_by_gamma(
            askers, user, item, by_item, state.user_base, run
        )
        bases = state.user_base[user], state.item_base[item]

        def errors_at(rung: int) -> Doubles:
            value = self._blend(*bases, Sums(sums.weighted[rung], sums.weight[rung], sums.count)).value
            return np.abs(np.clip(value, scale.low, scale.high) - truth)

        # An uncovered pair counts as the widest threshold predicts it, which has not seen its rating either.
        widest = np.nan_to_num(errors_at(-1))
        totals = [np.where(np.isnan(each), widest, each).sum() for each in map(errors_at, range(len(gammas)))]
        return GammaScores(gammas, np.array(totals), np.count_nonzero(sums.weight, axis=1), len(truth))

    def _blend(self, user_base: Floats, item_base: Floats, sums: Sums) -> Estimate:
        sums = sums._replace(weighted=sums.weighted - item_base * sums.weight)
        return blend(user_base + item_base, sums, self.shrink)

    def _space(self, state: TyCoState, gamma: float | None = None) -> UserSpace:
        return UserSpace(state.points, self.similarity, state.gamma if gamma is None else gamma)

    def _estimate(self, call: Call[TyCoState], queries: Queries) -> Estimate:
        state, (user, item, _) = call.state, queries
        sums = self._space(state).sums(
            _askers(call), user, item, call.data.by_item, state.user_base, call.run
        )
        return self._blend(call.own.user_base.take(user), state.item_base.take(item), sums)

    def _fold_in(self, call: Call[TyCoState]) -> TyCoState:
        state, data = call.state, call.data
        typicality = self._user_typicality(call.rated, state.groups.typicality, data.scale, call.run)
        return replace(
            state,
            user_typicality=typicality,
            points=as_points(typicality, self.similarity, state.centre),
            habits=_habits(call.rated, state.groups.typicality, call.run),
            user_base=self._user_base(call.rated, call.biases.mean, call.biases, call.run),
        )

    def _revise(
        self, state: TyCoState, before: Training, data: Training, change: Change, run: Run
    ) -> TyCoState:
        """The groups and γ stay. New items find their place in them, and users' typicality follows."""
        first_content = (
            self.groups == "auto" and state.groups.grouping == "ratings" and change.described.any()
        )
        if first_content and _describes_rated_items(data):
            return self._learn(data, run)
        known = carried(state.groups.typicality, change.item_was)
        groups = state.groups.extended(
            known, change.described, data.catalogue, data.by_item, data.by_user, run
        )
        typicality = self._user_typicality(data.by_user, groups.typicality, data.scale, run)
        return replace(self._state(data, groups, typicality, run), gamma=state.gamma)

    def _rank(self, call: Call[TyCoState], users: Numbers) -> Floats:
        """The paper has no top-N: users with the same habits vote for what they liked."""
        return votes(self._voters(call, users), call.data.by_user, call.data, call.run) + tie_breaks(
            call.data
        )

    def _voters(self, call: Call[TyCoState], users: Numbers) -> Rows:
        askers = Askers(call.own.habits, call.stored).take(users)
        return UserSpace(call.state.habits, "cosine", 0).nearest(askers, VOTERS, call.run)

    def _reasons(self, call: Call[TyCoState], user: int, item: int) -> Reasons:
        state = call.state
        raters, ratings = call.data.by_item.row(item)
        near, similarity = self._space(state).neighbours(_askers(call).take([user]), call.run, raters).row(0)
        given = ratings[raters.searchsorted(near)]
        deviation = given - state.user_base[near].astype(np.float64) - state.item_base[item]
        neighbours = evidence(near, similarity, given, deviation, self.shrink)
        return Reasons(
            BASES[self.base],
            float(call.own.user_base[user] + state.item_base[item]),
            {"what similar users gave": float(neighbours.contribution.sum())},
            typical_groups(state.names, call.own.user_typicality[user], state.groups.typicality[item]),
            neighbours=neighbours,
        )

    def _user_similarity(self, call: Call[TyCoState], user: int) -> Floats:
        return self._space(call.state, 0).neighbours(_askers(call).take([user]), call.run).to_dense()[0]

    def _item_similarity(self, call: Call[TyCoState], item: int) -> Floats:
        """Half by typicality, half by who rated them, since many items share one set of tags."""
        directions = unit_rows(call.state.groups.typicality)
        return (
            np.minimum((directions * directions[item]).sum(axis=1), 1) + super()._item_similarity(call, item)
        ) / 2

    def _groups(self, call: Call[TyCoState]) -> Grouping:
        return Grouping(call.state.names, call.state.groups.typicality, call.state.user_typicality)

    def neighbours(self, users: Any, most: int | None = None) -> Table:
        """Each user's neighbours at γ, nearest first: a table of user, neighbour, similarity."""
        fitted, run = self._fitted, self._run()
        ids, method = fitted.data.users, fitted.method
        assert isinstance(method, TyCo)
        asked, order = Ids.encode(users)
        numbers = np.append(ids.renumber(asked), np.int32(-1))[order]
        if (numbers < 0).any():
            raise InputError(f"user {asked.take(order[numbers < 0][:1]).tolist()[0]!r} is not in the model")
        space, askers = method._space(fitted.state), _askers(fitted.call(run)).take(numbers)
        if most is not None:
            whole("most", most)
        lists = space.neighbours(askers, run) if most is None else space.nearest(askers, most, run)
        row = lists.row_numbers()
        order = np.lexsort((-lists.value, row)).astype(np.int32)
        similarity = lists.value[order].astype(np.float64)
        return Table(
            {
                "user": ids.take(numbers[row]),
                "neighbour": ids.take(lists.index[order]),
                "similarity": similarity,
            }
        )

    @property
    def gamma_(self) -> float:
        """The threshold in use."""
        return self._fitted.state.gamma

    @property
    def prototypes_(self) -> Floats:
        """groups × properties"""
        return read_only(self._fitted.state.groups.prototypes)

    @property
    def properties_(self) -> list[str] | None:
        """The names of the columns of `prototypes_`; None where the groups come from who rated what."""
        names = self._fitted.state.groups.property_names
        return None if names is None else names.tolist()


def votes(voters: Rows, by_user: Rows, data: Training, run: Run) -> Floats:
    """For each row of `voters` and each item: a usual rating is one vote, and a poor one counts against.

    Measured by the ratings' mean and deviation, since they may crowd into one end of their scale.
    """
    return voters.with_values(voters.value / data.deviation).product(
        by_user, run, zero=data.mean - data.deviation
    )


def tie_breaks(data: Training) -> Floats:
    """Far less than one vote, so that items with none come in order of popularity."""
    return (data.popularity * (1e-3 / data.n_users)).astype(np.float32)


def _habits(rated: Rows, item_typicality: Floats, run: Run) -> Floats:
    """Users by how often they rate each group, which says more of what they will rate than how highly does."""
    return as_points(np.sqrt(rated.times(item_typicality, run, pattern=True)), "cosine")


def _askers(call: Call[TyCoState]) -> Askers:
    return Askers(call.own.points, call.stored)


def _describes_rated_items(data: Training) -> bool:
    """Whether there is content for most of the ratings. Groups of the few would say little of a user."""
    if data.properties is None:
        return False
    return bool(2 * data.by_item.counts[data.properties.counts > 0].sum() >= data.n_ratings)
