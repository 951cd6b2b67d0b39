"""Content-based prediction, as the TyCo paper compares with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from tyco._kernels.threads import Run
from tyco.data.rows import Rows
from tyco.models.contract.options import whole
from tyco.models.contract.records import Call
from tyco.models.contract.training import Training
from tyco.models.knn.content import item_properties
from tyco.models.knn.neighbours import Neighbourhood, NeighbourModel
from tyco.models.knn.similarity import EVERY, Similarity


@dataclass(frozen=True, eq=False)
class ContentBasedState:
    properties: Annotated[Rows, "item property"]

    @cached_property
    def cosine(self) -> Similarity:
        return Similarity(self.properties, self.properties, self.properties.transposed())


@dataclass(eq=False, repr=False)
class ContentBased(NeighbourModel[ContentBasedState]):
    """Σ sim · rating / Σ sim over the user's own ratings, where sim is the cosine of two items' content."""

    _side = "item"

    n_neighbours: int | None = None
    """None takes all of the user's items."""

    def _check(self) -> None:
        if self.n_neighbours is not None:
            whole("n_neighbours", self.n_neighbours)

    def _learn(self, data: Training, run: Run) -> ContentBasedState:
        return ContentBasedState(item_properties(data, run, self.random_state).vectors)

    def _neighbourhood(self, call: Call[ContentBasedState]) -> Neighbourhood:
        return Neighbourhood("item", call.state.cosine, call.rated, k=self.n_neighbours or EVERY)
