"""The public face of every model. What a model itself supplies is in method.py."""

import copy
import os
import threading
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tyco._kernels.threads import serial_blas
from tyco.arrays import Doubles, Flags, Floats, Numbers
from tyco.data.catalogue import as_items, as_users
from tyco.data.ids import Ids
from tyco.data.notices import warn
from tyco.data.ratings import as_pairs, as_ratings
from tyco.data.scale import Scale
from tyco.data.table import Table
from tyco.errors import InputError, NoGroupsError, NotFittedError
from tyco.groups.grouping import Grouping, most_typical
from tyco.models.contract import revision, serving, storage
from tyco.models.contract.biases import Biases
from tyco.models.contract.estimator import taking_targets
from tyco.models.contract.explanation import Explanation, explained
from tyco.models.contract.fitted import Fitted
from tyco.models.contract.matching import check_spelling
from tyco.models.contract.method import Method
from tyco.models.contract.options import one_of, whole
from tyco.models.contract.records import State
from tyco.models.contract.training import Training
from tyco.models.registry import model_name


@dataclass(eq=False, repr=False)
class Model(Method[State]):
    """The base class of every model.

    The fitted state is one frozen record. A call reads it once, and `fit`, `update` and `forget` swap in
    a new one, so calls on other threads see the old model or the new, never a mix.
    """

    @taking_targets
    def fit(self, ratings: Any, items: Any = None, users: Any = None, *, y: Any = None) -> Self:
        """Learn from ratings, item content and user attributes. `fit(pairs, y)` works too."""
        self._check_all()
        data = Training.of(as_ratings(ratings, y), _if_given(as_items, items), _if_given(as_users, users))
        with self._writing():
            self._refit(self._method(), data)
        return self

    def update(self, new_ratings: Any = None, items: Any = None, users: Any = None) -> Self:
        """Add ratings and content in place. A later rating of a pair replaces the earlier one."""
        items, users = _if_given(as_items, items), _if_given(as_users, users)
        with self._writing():
            old, run = self._fitted, self._run()
            ratings = as_ratings([] if new_ratings is None else new_ratings, extends=old.data.scale)
            if news := revision.extended(old.data, ratings, items, users):
                data, change = news
                if data.scale.span > old.data.scale.span:
                    warn(f"these ratings widen the scale from {old.data.scale} to {data.scale}")
                with serial_blas():
                    state = old.method._revise(old.state, old.data, data, change, run)
                self._record: Fitted[State] = Fitted(old.method, data, Biases.fit(data, run), state)
        return self

    def forget(self, users: Any = None, items: Any = None, pairs: Any = None) -> Self:
        """Remove users, items or single ratings in place, and refit so that nothing learned from them stays."""
        with self._writing():
            old = self._fitted
            users, items = (_encoded([] if ids is None else ids)[0] for ids in (users, items))
            data = revision.reduced(old.data, users, items, as_pairs([] if pairs is None else pairs))
            if data is not None:
                self._refit(old.method, data)
        return self

    def predict(self, pairs: Any, *, history: Any = None) -> Doubles:
        """A rating for each (user, item) pair, in order, finite and inside the scale."""
        return serving.predictions(self._fitted, as_pairs(pairs), history, self._run(), details=False)[
            "prediction"
        ]

    def predict_details(self, pairs: Any, *, history: Any = None) -> Table:
        """A table of user, item, prediction, support and source, and whatever the model adds."""
        fitted, asked = self._fitted, as_pairs(pairs)
        columns = serving.predictions(fitted, asked, history, self._run(), details=True)
        user = _spelled_like(fitted.data.users, asked.users, asked.user)
        return Table(
            {"user": user, "item": _spelled_like(fitted.data.items, asked.items, asked.item), **columns}
        )

    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        allow: Any = None,
        deny: Any = None,
        exclude_seen: bool = True,
        *,
        history: Any = None,
    ) -> Table:
        """The best `n` items for each user (None for all): a table of user, item, rank, score, prediction."""
        fitted = self._fitted
        whole("n", n, 0, 2**63)
        one_of("exclude_seen", exclude_seen, (True, False))
        data = fitted.data
        ids, asked = (
            (data.users, np.arange(data.n_users, dtype=np.int32)) if users is None else _encoded(users)
        )
        if len(asked) > len(ids):  # a user named twice gets one list
            asked = asked[np.sort(np.unique(asked, return_index=True)[1])]
        filters = serving.Filters(int(n), allowed_items(data.items, allow, deny), exclude_seen)
        columns = serving.recommendations(fitted, ids, asked, filters, history, self._run())
        columns["user"] = _spelled_like(data.users, ids, columns["user"])
        columns["item"] = data.items.take(columns["item"])
        return Table(columns)

    def explain(self, user: Any, item: Any, *, history: Any = None, name_users: bool = False) -> Explanation:
        """The reasons for one prediction. Other users stay anonymous unless `name_users`."""
        return explained(
            self._fitted, _one("user", user), _one("item", item), history, name_users, self._run()
        )

    def similar_users(self, user: Any, n: int = 10, *, history: Any = None) -> Table:
        """The users most like this one: a table of user, similarity."""
        fitted, user_id = self._fitted, _one("user", user)
        whole("n", n, 0, 2**63)
        call, _, asker, _ = fitted.audiences(user_id, history, self._run())[0]
        if asker[0] < 0:
            raise InputError(f"user {user_id.values.tolist()[0]!r} is not in the model")
        similarity = fitted.method._user_similarity(call, int(asker[0]))
        number, value = serving.most_similar(similarity, int(call.stored[asker[0]]), n)
        return Table({"user": fitted.data.users.take(number), "similarity": value})

    def similar_items(self, item: Any, n: int = 10) -> Table:
        """The items most like this one: a table of item, similarity."""
        fitted, item_id = self._fitted, _one("item", item)
        whole("n", n, 0, 2**63)
        itself = int(fitted.data.items.renumber(item_id)[0])
        if itself < 0:
            raise InputError(f"item {item_id.values.tolist()[0]!r} is not in the model")
        similarity = fitted.method._item_similarity(fitted.call(self._run()), itself)
        number, value = serving.most_similar(similarity, itself, n)
        return Table({"item": fitted.data.items.take(number), "similarity": value})

    def score(self, pairs: Any, y: Any = None) -> float:
        """Minus the RMSE on these ratings, so that higher is better, as scikit-learn expects."""
        data = self._fitted.data
        truth = as_ratings(pairs, y, extends=data.scale)
        if len(truth) == 0:
            raise InputError("there are no ratings to score")
        if (data.users.renumber(truth.users)[truth.user] < 0).mean() > 0.5:
            message = "most of these ratings are by users unknown to the model; shuffle the folds: KFold(shuffle=True)"
            warn(message)
        return -float(np.sqrt(np.mean(np.square(self.predict(truth.pairs()) - truth.rating))))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, atomically. The file holds the ratings."""
        storage.save(self._fitted, path)

    def item_groups(self, n_items: int = 5) -> Table:
        """The item groups: a table of group, name, typical_items."""
        whole("n_items", n_items)
        fitted = self._fitted
        grouping, data = self._grouping(fitted), fitted.data
        typical = [
            "; ".join(
                title or str(id_)
                for title, id_ in zip(data.titles(items), data.items.take(items), strict=True)
            )
            for items in most_typical(grouping.item_typicality, data.popularity, n_items)
        ]
        names = np.array(grouping.names, object)
        return Table(
            {"group": np.arange(len(names)), "name": names, "typical_items": np.array(typical, object)}
        )

    def titles(self, items: Any) -> NDArray[np.object_] | None:
        """These items' titles ("" for one that has none), or None if the model has no titles at all."""
        data = self._fitted.data
        if data.catalogue is None or data.catalogue.titles is None:
            return None
        return data.titles(data.items.numbers(items))

    def summary(self) -> dict[str, Any]:
        """What the model is and what it was fitted on."""
        fitted = self._fitted
        data = fitted.data
        return {
            "model": model_name(type(self)),
            "options": fitted.method.get_params(),
            "ratings": data.n_ratings,
            "users": data.n_users,
            "items": data.n_items,
            "scale": (data.scale.low, data.scale.high),
            "timestamps": data.times is not None,
            "item_content": data.catalogue is not None and data.catalogue.has_content,
            "user_attributes": data.attributes is not None and data.attributes.has_content,
        }

    @property
    def users_(self) -> NDArray[Any]:
        """User ids, in the order of the rows of `user_typicality_`."""
        return read_only(self._fitted.data.users.values)

    @property
    def items_(self) -> NDArray[Any]:
        """Item ids, in the order of the rows of `item_typicality_`."""
        return read_only(self._fitted.data.items.values)

    @property
    def scale_(self) -> Scale:
        return self._fitted.data.scale

    @property
    def has_groups(self) -> bool:
        fitted = self._fitted
        return fitted.method._groups(fitted.call(self._run())) is not None

    @property
    def user_typicality_(self) -> Floats:
        return read_only(self._grouping(self._fitted).user_typicality)

    @property
    def item_typicality_(self) -> Floats:
        return read_only(self._grouping(self._fitted).item_typicality)

    @property
    def _fitted(self) -> Fitted[State]:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted: call fit first")
        return self._record

    def _method(self) -> Self:
        """The options as they stand, without the fit."""
        method = copy.copy(self)
        vars(method).pop("_record", None)
        return method

    def _refit(self, method: Method[State], data: Training) -> None:
        run = self._run()
        with serial_blas():
            state = method._learn(data, run)
        self._record = Fitted(method, data, Biases.fit(data, run), state)

    def _grouping(self, fitted: Fitted[State]) -> Grouping:
        grouping = fitted.method._groups(fitted.call(self._run()))
        if grouping is None:
            raise NoGroupsError(f"this {type(self).__name__} has no groups")
        return grouping

    def _writing(self) -> threading.Lock:
        """Two updates at once would each start from the old model, and one would be lost."""
        return vars(self).setdefault("_lock", threading.Lock())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __sklearn_is_fitted__(self) -> bool:
        return "_record" in vars(self)


def load(path: str | os.PathLike[str]) -> Model[Any]:
    """Open a saved model. Its arrays are mapped from the file, so processes share them."""
    fitted = storage.load(path)
    model: Any = copy.copy(fitted.method)
    model._record = fitted
    return model


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view through which a caller cannot alter the fitted state."""
    view = array.view()
    view.flags.writeable = False
    return view


def _if_given(convert: Any, value: Any) -> Any:
    return None if value is None else convert(value)


def _encoded(raw: Any) -> tuple[Ids, Numbers]:
    ids, numbers = Ids.encode(raw)
    if np.count_nonzero(numbers < 0):
        raise InputError(f"id number {numbers.argmin() + 1} of those given is empty")
    return ids, numbers


def _one(name: str, value: Any) -> Ids:
    ids, numbers = _encoded(value)
    if len(numbers) != 1:
        raise InputError(f"{name} must be one id, not a list of {len(numbers)}")
    return ids


def allowed_items(items: Ids, allow: Any, deny: Any) -> Flags | None:
    if allow is None and deny is None:
        return None
    allowed = np.full(len(items) + 1, allow is None)  # the spare last place takes the unknown ids
    for given, verdict in ((allow, True), (deny, False)):
        if given is not None:
            allowed[numbers := items.numbers(given)] = verdict
            if np.count_nonzero(numbers < 0):
                check_spelling(items, Ids.encode(given)[0], "item")
    return allowed[:-1]


def _spelled_like(known: Ids, asked: Ids, numbers: Numbers) -> NDArray[Any]:
    """Ids from a request, as text if the model's are: a column's type should not depend on who is asked for."""
    if known.is_text and not asked.is_text:
        return asked.values.astype(str).astype(object)[numbers]
    return asked.take(numbers)
