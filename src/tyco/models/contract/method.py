"""What a model supplies. Only `_learn` and `_estimate` are required; everything here sees numbers, not ids."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic

import numpy as np
from numpy.typing import NDArray

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Floats, Numbers
from tyco.data.rows import Rows
from tyco.errors import InputError
from tyco.groups.grouping import Grouping
from tyco.models.contract.estimator import Estimator
from tyco.models.contract.options import whole
from tyco.models.contract.packing import field_hints
from tyco.models.contract.records import Call, Change, Estimate, Queries, Reasons, State
from tyco.models.contract.training import Training

MOST_THREADS = 1024  # OpenMP ends the process when it cannot start a thread


@dataclass(eq=False, repr=False)
class Method(Estimator, ABC, Generic[State]):
    _estimates_unknown: ClassVar[bool] = False
    """Whether `_estimate` also takes the pairs whose user or item is -1."""

    def _check(self) -> None:
        """Raise `InputError` for a bad option."""

    def _check_all(self) -> None:
        self._run()
        whole("random_state", self.random_state, 0, 2**32 - 1)
        self._check()

    def _run(self) -> Run:
        if self.n_threads is not None:
            whole("n_threads", self.n_threads, 1, MOST_THREADS)
        return Run.on(self.n_threads)

    @abstractmethod
    def _learn(self, data: Training, run: Run) -> State:
        """The fitted state: a frozen dataclass of arrays and scalars. The return annotation is how it is loaded."""

    @abstractmethod
    def _estimate(self, call: Call[State], queries: Queries) -> Estimate:
        """Predictions for at least one pair. A user or item may have no ratings."""

    def _fold_in(self, call: Call[State]) -> State:
        """`call.state`, with per-user arrays that have one row for each row of `call.rated`."""
        if per_user := _per_user_fields(type(call.state)):  # a visitor would be served another user's row
            raise InputError(
                f"for history, {type(self).__name__} needs a _fold_in that remakes {per_user[0]!r}"
            )
        return call.state

    def _revise(self, state: State, before: Training, data: Training, change: Change, run: Run) -> State:
        """The state after an `update`."""
        return self._learn(data, run)

    def _rank(self, call: Call[State], users: Numbers) -> Floats:
        """A new users × items array of finite scores, for users who have ratings."""
        n_items = call.data.n_items
        queries = Queries(users.repeat(n_items), np.tile(np.arange(n_items, dtype=np.int32), len(users)))
        value = self._estimate(call, queries).value
        value = np.where(np.isfinite(value), value, call.biases.of(queries.user, queries.item))
        return appeal(call.data, value.reshape(len(users), n_items))

    def _details(self, call: Call[State], queries: Queries, prediction: Doubles) -> dict[str, NDArray[Any]]:
        """More columns for `predict_details`. The queries may hold -1."""
        return {}

    def _reasons(self, call: Call[State], user: int, item: int) -> Reasons:
        """Why the model predicts what it does, for a pair that it has evidence on."""
        value = self._estimate(call, Queries(np.array([user], np.int32), np.array([item], np.int32))).value
        return reasons_from_biases(call, user, item, float(value[0]))

    def _user_similarity(self, call: Call[State], user: int) -> Floats:
        """An asker's similarity to every stored user."""
        return _rating_cosines(call, call.rated.row(user), call.data.by_item, call.data.user_lengths)

    def _item_similarity(self, call: Call[State], item: int) -> Floats:
        """An item's similarity to every item: by who rated it, else by its content."""
        data = call.data
        if data.by_item.counts[item] == 0 and (properties := data.properties) is not None:
            return properties.times(properties.take(np.array([item])).to_dense()[0], call.run)
        return _rating_cosines(call, data.by_item.row(item), data.by_user, data.item_lengths)

    def _groups(self, call: Call[State]) -> Grouping | None:
        """The model's item groups, if it has any."""
        return None


def appeal(data: Training, prediction: NDArray[np.floating[Any]]) -> Floats:
    """Popularity × exp(standardised prediction), over a last axis of all items.

    A predicted rating alone ranks obscure items first, and does worse than plain popularity.
    """
    standardised = (np.clip(prediction, data.scale.low, data.scale.high) - data.mean) / data.deviation
    return ((data.popularity + 1) * np.exp(np.clip(standardised, -20, 20))).astype(np.float32)


def reasons_from_biases(call: Call[Any], user: int, item: int, value: float) -> Reasons:
    """`value` as the biases, and whatever the model adds to them."""
    biases = call.biases
    of_user, of_item = biases.terms(np.array([user], np.int32), np.array([item], np.int32))
    terms = {"how this user rates": float(of_user[0]), "how this item is rated": float(of_item[0])}
    remainder = value - biases.mean - sum(terms.values())
    if abs(remainder) > 1e-6 * call.data.scale.span:
        terms["the model's own estimate" if min(user, item) >= 0 else "being new to the model"] = remainder
    return Reasons("the average rating", biases.mean, terms)


def _rating_cosines(call: Call[Any], row: tuple[Numbers, Floats], across: Rows, lengths: Doubles) -> Floats:
    """Cosines of one row of ratings with all of its kind. `across` is the other side's rows, which link them."""
    zero, (index, ratings) = call.data.rating_zero, row
    direction = ratings.astype(np.float64) - zero
    direction /= np.sqrt(np.square(direction).sum()) or 1
    one_row = Rows(np.array([0, len(index)], np.int64), index, direction.astype(np.float32), len(across))
    products = one_row.product(across, call.run, zero=zero)[0]
    return np.minimum(products / np.maximum(lengths, 1e-30), 1).astype(np.float32)


def _per_user_fields(state: Any) -> list[str]:
    hints = field_hints(state)
    return [
        name for name, hint in hints.items() if "user" in "".join(getattr(hint, "__metadata__", "")).split()
    ]
