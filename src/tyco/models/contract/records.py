"""The frozen records that pass between the contract and a model. Users and items are numbers in all of them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Flags, Floats, Numbers
from tyco.data.rows import Rows
from tyco.groups.grouping import Group as Group

if TYPE_CHECKING:
    from tyco.models.contract.biases import Biases
    from tyco.models.contract.training import Training

State = TypeVar("State")
Element = TypeVar("Element", bound=np.generic)


@dataclass(frozen=True, eq=False)
class Call(Generic[State]):
    """All that one call reads: the fitted model, and the users whom the call is about.

    Those users, the askers, are either all the stored users or the visitors who came with `history`.
    An asker's number indexes `rated`, `stored` and the per-user arrays of `own`. A stored user's number,
    such as a neighbour's, indexes `data` and the per-user arrays of `state`.
    """

    data: "Training"
    state: State
    biases: "Biases"
    """The fallback; its `user` array is the askers'."""
    rated: Rows
    """Each asker's ratings, history included."""
    times: Doubles | None
    """The time of each entry of `rated`, NaN where it has none; None if the model was fitted without times."""
    stored: Numbers
    """Each asker's number in `data`, or -1. It keeps a user from being their own neighbour."""
    own: State
    """`state`, with its per-user arrays folded in for the askers."""
    run: Run


class Queries(NamedTuple):
    """The pairs to predict, in any order."""

    user: Numbers
    item: Numbers
    time: Doubles | None = None


class Estimate(NamedTuple):
    """A model's answers, one for each query."""

    value: NDArray[np.floating[Any]]
    """Unclipped; NaN where the model has no evidence, so that the fallback answers."""
    support: NDArray[np.integer[Any]]
    """How many ratings stand behind it."""


@dataclass(frozen=True, eq=False)
class Change:
    """How the data after an `update` differs from the data before. New ids renumber the old ones."""

    user_was: Numbers
    """Each user's earlier number, or -1 for a new one."""
    item_was: Numbers
    users: Numbers
    """The users, by new number, who are new or whose ratings or attributes changed."""
    items: Numbers
    """The items, by new number, that are new or whose ratings or content changed."""
    described: Flags
    """For each item, whether its content is new or changed."""


def carried(array: NDArray[Element], was: Numbers, fill: Any = 0) -> NDArray[Element]:
    """A per-user or per-item array in the new numbering, with `fill` in the new rows."""
    moved = array[np.maximum(was, 0)]
    moved[was < 0] = fill
    return moved


class Evidence(NamedTuple):
    """The ratings that one neighbourhood term averages."""

    number: Numbers
    """The neighbouring users, or the user's own items."""
    similarity: Floats
    rating: Floats
    contribution: Doubles
    """What each adds to the prediction."""

    @classmethod
    def none(cls) -> "Evidence":
        return cls(np.zeros(0, np.int32), np.zeros(0, np.float32), np.zeros(0, np.float32), np.zeros(0))


@dataclass(frozen=True)
class Reasons:
    """Why a model predicts what it does: `base` and the `terms` add up to the unclipped prediction."""

    base_name: str
    """In words that fit a sentence, such as "the item's average"."""
    base: float
    terms: dict[str, float]
    """By name, such as "similar users"."""
    groups: list[Group] = field(default_factory=list)
    own_ratings: Evidence | None = None
    neighbours: Evidence | None = None
