"""User-based collaborative filtering (Resnick et al., 1994)."""

from dataclasses import dataclass
from typing import Annotated

from tyco._kernels.threads import Run
from tyco.arrays import Floats
from tyco.models.contract.records import Call
from tyco.models.contract.training import Training
from tyco.models.knn.neighbours import Neighbourhood, NeighbourModel, check_neighbourhood
from tyco.models.knn.similarity import Damping, Similarity


@dataclass(frozen=True, eq=False)
class UserCFState:
    means: Annotated[Floats, "user"]


@dataclass(eq=False, repr=False)
class UserCF(NeighbourModel[UserCFState]):
    """The user's mean + Σ sim · (rating − rater's mean) / (Σ sim + shrink), over the item's nearest raters.

    sim is Pearson's correlation over co-rated items, and only positive ones count.
    """

    _side = "user"

    n_neighbours: int = 30
    damping: Damping = "overlap"
    """A correlation on fewer co-ratings than this is scaled down in proportion; 0 leaves it plain.
    "overlap" asks each pair for the geometric mean of their numbers of ratings."""
    shrink: float = 0.1

    def _check(self) -> None:
        check_neighbourhood(self.n_neighbours, self.damping, self.shrink)

    def _learn(self, data: Training, run: Run) -> UserCFState:
        return UserCFState(data.by_user.means(data.mean, run))

    def _fold_in(self, call: Call[UserCFState]) -> UserCFState:
        return UserCFState(call.rated.means(call.data.mean, call.run))

    def _neighbourhood(self, call: Call[UserCFState]) -> Neighbourhood:
        similarity, raters = Similarity.of_users(call, self.damping), call.data.by_item
        return Neighbourhood(
            "user",
            similarity,
            raters,
            call.own.means,
            call.state.means,
            self.n_neighbours,
            shrink=self.shrink,
        )
