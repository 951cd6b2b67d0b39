"""The naive hybrid of the TyCo paper: the mean of a collaborative and a content-based prediction."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats, Numbers
from tyco.models.baselines.content_based import ContentBased, ContentBasedState
from tyco.models.baselines.user_cf import UserCF, UserCFState
from tyco.models.contract.model import Model
from tyco.models.contract.records import Call, Estimate, Queries, Reasons
from tyco.models.contract.training import Training
from tyco.models.knn.mixture import mixed, mixed_reasons, mixed_values
from tyco.models.knn.neighbours import NeighbourModel, scores_from
from tyco.models.knn.similarity import Damping


@dataclass(frozen=True, eq=False)
class NaiveHybridState:
    collaborative: UserCFState
    content: ContentBasedState


@dataclass(eq=False, repr=False)
class NaiveHybrid(Model[NaiveHybridState]):
    """The mean of `UserCF` and `ContentBased`, or the one that has evidence. The options are `UserCF`'s."""

    n_neighbours: int = UserCF.n_neighbours
    damping: Damping = UserCF.damping
    shrink: float = UserCF.shrink

    @property
    def _collaborative(self) -> UserCF:
        return UserCF(self.n_neighbours, self.damping, self.shrink)

    @property
    def _content(self) -> ContentBased:
        return ContentBased(random_state=self.random_state)

    def _check(self) -> None:
        self._collaborative._check()

    def _learn(self, data: Training, run: Run) -> NaiveHybridState:
        return NaiveHybridState(self._collaborative._learn(data, run), self._content._learn(data, run))

    def _fold_in(self, call: Call[NaiveHybridState]) -> NaiveHybridState:
        (model, part), _ = self._halves(call)
        return replace(call.state, collaborative=model._fold_in(part))

    def _estimate(self, call: Call[NaiveHybridState], queries: Queries) -> Estimate:
        by_users, by_content = (model._estimate(part, queries) for model, part in self._halves(call))
        return mixed(by_users, by_content, 0.5)

    def _rank(self, call: Call[NaiveHybridState], users: Numbers) -> Floats:
        by_users, by_content = (model._table(part, users) for model, part in self._halves(call))
        return scores_from(mixed_values(by_users, by_content, 0.5), call, users)

    def _reasons(self, call: Call[NaiveHybridState], user: int, item: int) -> Reasons:
        pair = Queries(np.array([user], np.int32), np.array([item], np.int32))
        by_users, by_content = (
            model._reasons(part, user, item) if model._estimate(part, pair).support[0] else None
            for model, part in self._halves(call)
        )
        return mixed_reasons(by_users, by_content, 0.5) or super()._reasons(call, user, item)

    def _user_similarity(self, call: Call[NaiveHybridState], user: int) -> Floats:
        (model, part), _ = self._halves(call)
        return model._user_similarity(part, user)

    def _item_similarity(self, call: Call[NaiveHybridState], item: int) -> Floats:
        _, (model, part) = self._halves(call)
        return model._item_similarity(part, item)

    def _halves(self, call: Call[Any]) -> list[tuple[NeighbourModel[Any], Call[Any]]]:
        """Each model, with the call as that model sees it."""
        return [
            (self._collaborative, replace(call, state=call.state.collaborative, own=call.own.collaborative)),
            (self._content, replace(call, state=call.state.content, own=call.own.content)),
        ]
