"""Item-based collaborative filtering (Sarwar et al., 2001)."""

from dataclasses import dataclass
from typing import Annotated

from tyco._kernels.threads import Run
from tyco.arrays import Floats
from tyco.models.contract.records import Call
from tyco.models.contract.training import Training
from tyco.models.knn.neighbours import Neighbourhood, NeighbourModel, check_neighbourhood
from tyco.models.knn.similarity import Damping, Similarity


@dataclass(frozen=True, eq=False)
class ItemCFState:
    means: Annotated[Floats, "item"]


@dataclass(eq=False, repr=False)
class ItemCF(NeighbourModel[ItemCFState]):
    """The item's mean + Σ sim · (rating − its item's mean) / (Σ sim + shrink), over the nearest rated items.

    sim is Pearson's correlation over common raters, and only positive ones count.
    """

    _side = "item"

    n_neighbours: int = 30
    damping: Damping = "overlap"
    """As in `UserCF`."""
    shrink: float = 0.1

    def _check(self) -> None:
        check_neighbourhood(self.n_neighbours, self.damping, self.shrink)

    def _learn(self, data: Training, run: Run) -> ItemCFState:
        return ItemCFState(data.by_item.means(data.mean, run))

    def _neighbourhood(self, call: Call[ItemCFState]) -> Neighbourhood:
        similarity, means = Similarity.of_items(call.data, self.damping), call.state.means
        return Neighbourhood(
            "item", similarity, call.rated, means, means, self.n_neighbours, shrink=self.shrink
        )
