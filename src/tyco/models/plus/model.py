"""TyCoPlus: TyCo's kinds of item, learned from ratings and content together, with nothing to tune."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Floats, Numbers, whole_lanes
from tyco.data.catalogue import Catalogue
from tyco.errors import InputError
from tyco.groups.grouping import Grouping
from tyco.groups.item_groups import MOST_GROUPS
from tyco.models.contract.model import Model
from tyco.models.contract.options import whole, within_budget
from tyco.models.contract.records import Call, Change, Estimate, Queries, Reasons
from tyco.models.contract.training import Training
from tyco.models.plus.exposure import Exposure
from tyco.models.plus.plan import Plan
from tyco.models.plus.reasons import reasons
from tyco.models.plus.state import TyCoPlusState, estimate, learn, typicality_of
from tyco.models.plus.uncertainty import clues

REFIT_GROWTH = 2  # priors learned from under half of the ratings are no longer good enough
DETAILS_AT_ONCE = 1 << 15


@dataclass(eq=False)
class TyCoPlus(Model[TyCoPlusState]):
    """The most accurate model here. It uses timestamps, item content and user attributes when they are given.

        prediction(u, i) = bend(b_u + b_i + p_u · q_i) + u's residuals on similar items and around that time
                           + TyCo's neighbours' residuals on i

    `n_factors` and `n_sweeps` follow the data when None. `quick` gives up a little accuracy for a fit that is
    several times faster. See docs/tycoplus.md.
    """

    n_groups: int = 20
    n_factors: int | None = None
    n_sweeps: int | None = None
    quick: bool = False

    _estimates_unknown: ClassVar[bool] = True

    @property
    def gamma_(self) -> float:
        """The similarity of typicality vectors from which users are neighbours."""
        return self._fitted.state.kinds.gamma

    def _check(self) -> None:
        whole("n_groups", self.n_groups, 1, MOST_GROUPS)
        if self.n_factors is not None:
            whole("n_factors", self.n_factors, 1, 127)
        if self.n_sweeps is not None:
            whole("n_sweeps", self.n_sweeps, 2, 10_000)
        if not isinstance(self.quick, bool | np.bool_):
            raise InputError(f"quick must be True or False, not {self.quick!r}")

    def _plan(self, data: Training) -> Plan:
        plan = Plan.of(data, self.quick)
        size = plan.size if self.n_factors is None else whole_lanes(int(self.n_factors) + 1)
        sweeps = int(self.n_sweeps or plan.sweeps)
        return replace(plan, size=size, sweeps=sweeps, bold_sweeps=min(plan.bold_sweeps, sweeps // 3))

    def _learn(self, data: Training, run: Run) -> TyCoPlusState:
        plan, seed, rows = self._plan(data), int(self.random_state), data.n_users + data.n_items
        if self.n_factors is not None or self.n_groups > TyCoPlus.n_groups:
            size = 4 * rows * (8 * plan.size + 3 * self.n_groups)
            within_budget(
                f"TyCoPlus on {rows:,} users and items", size, advice="Ask for fewer factors or groups."
            )
        exposure = Exposure.fit(data, run, seed, quick=bool(self.quick))
        return learn(data, plan, int(self.n_groups), exposure, run, seed)

    def _estimate(self, call: Call[TyCoPlusState], queries: Queries) -> Estimate:
        return estimate(call, queries)

    def _fold_in(self, call: Call[TyCoPlusState]) -> TyCoPlusState:
        return replace(call.state, taste=call.state.taste.folded(call.rated, call.stored, call.run))

    def _revise(
        self, state: TyCoPlusState, before: Training, data: Training, change: Change, run: Run
    ) -> TyCoPlusState:
        first_content = _described(data.catalogue) > _described(before.catalogue)
        first_attributes = _described(data.attributes) > _described(before.attributes)
        if first_content or first_attributes or data.n_ratings > REFIT_GROWTH * state.n_ratings:
            return self._learn(data, run)
        return state.revised(before, data, change, run)

    def _rank(self, call: Call[TyCoPlusState], users: Numbers) -> Floats:
        state, lists = call.state, call.state.neighbours
        taste = state.taste.of_all_items(call.own.taste.users.beliefs.mean.take(users, axis=0), call.run)
        return state.exposure.scores(call.rated, users, taste, lists.item, lists.link, call.run)

    def _details(
        self, call: Call[TyCoPlusState], queries: Queries, prediction: Doubles
    ) -> dict[str, NDArray[Any]]:
        taste, parts = call.own.taste, []
        for start in range(0, max(len(prediction), 1), DETAILS_AT_ONCE):
            part = slice(start, start + DETAILS_AT_ONCE)
            value = (prediction[part] - taste.centre) / taste.deviation
            pairs = Queries(queries.user[part], queries.item[part])
            known = clues(taste, call.rated, call.data.by_item, pairs, value)
            parts.append(call.state.uncertainty.columns(known, prediction[part], call.data.scale))
        return {name: np.concatenate([columns[name] for columns in parts]) for name in parts[0]}

    def _reasons(self, call: Call[TyCoPlusState], user: int, item: int) -> Reasons:
        return reasons(call, user, item)

    def _user_similarity(self, call: Call[TyCoPlusState], user: int) -> Floats:
        everyone, own = call.state.kinds.user_typicality, typicality_of(call, np.array([user], np.int32))
        similarity = np.exp(-np.sqrt(np.square(everyone - own).sum(axis=1)))
        return similarity * (call.data.by_user.counts > 0) * own.any()

    def _item_similarity(self, call: Call[TyCoPlusState], item: int) -> Floats:
        """The cosine of taste directions, times the chance that an item is one of the closest."""
        if call.data.by_item.counts[item] == 0:
            return super()._item_similarity(call, item)
        directions = call.state.taste.unit_items
        agreement = (1 + np.einsum("is,s->i", directions, directions[item])) / 2
        return np.minimum(agreement, 1) * np.sqrt(super()._item_similarity(call, item))

    def _groups(self, call: Call[TyCoPlusState]) -> Grouping:
        kinds = call.state.kinds
        return Grouping(kinds.names, kinds.item_typicality, kinds.user_typicality)


def _described(catalogue: Catalogue | None) -> bool:
    return catalogue is not None and catalogue.has_content
