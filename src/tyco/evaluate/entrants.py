"""One way to fit, predict and rank, for tyco's models and for any object with `fit` and `predict`."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tyco.arrays import Doubles, Flags, Longs, Numbers
from tyco.data.catalogue import Items, Users
from tyco.data.ratings import Pairs, Ratings
from tyco.data.rows import Rows
from tyco.errors import InputError
from tyco.models.contract.model import Model
from tyco.models.registry import model_class

MOST_RANKED_PAIRS = 10_000_000  # a model without `recommend` has to predict every unseen pair
PAIRS_A_CALL = 1_000_000


class Lists(NamedTuple):
    """Top-N lists as rows, with users and items numbered as the test ratings number them."""

    user: Numbers
    item: Numbers
    rank: Longs


def named_models(models: Any) -> dict[str, Any]:
    """Accept a dict, a list or one model; each may be an object, a class or a name such as "tyco"."""
    if isinstance(models, Mapping):
        entries = [(str(name), model) for name, model in models.items()]
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        entries = [(m if isinstance(m, str) else getattr(m, "__name__", type(m).__name__), m) for m in listed]
    if not entries:
        raise InputError("there are no models to evaluate")
    named: dict[str, Any] = {}
    for name, given in entries:
        model = model_class(given) if isinstance(given, str) else given
        model = model() if isinstance(model, type) else model
        if not all(callable(getattr(model, method, None)) for method in ("fit", "predict")):
            raise InputError(
                f"model {name!r} needs a fit and a predict method, and is a {type(model).__name__}"
            )
        labels = (name, *(f"{name} ({number})" for number in range(2, len(entries) + 2)))
        named[next(label for label in labels if label not in named)] = model
    return named


def fresh(model: Any) -> Any:
    """A copy to fit. Fitting one of ours swaps a reference, so a shallow copy leaves the original alone."""
    try:
        return copy.copy(model) if isinstance(model, Model) else copy.deepcopy(model)
    except TypeError as error:
        raise InputError(f"it is fitted as a copy, but cannot be copied ({error})") from error


def isolated(train: Ratings) -> Ratings:
    """`train` as if it had been read alone: its ids and its scale tell nothing of the test ratings."""
    users, (user, seen_user) = train.users.used_in(train.user, train.seen_user)
    items, (item, seen_item) = train.items.used_in(train.item, train.seen_item)
    scale = train.scale.observed(train.rating)
    return Ratings(users, items, user, item, train.rating, train.time, scale, seen_user, seen_item)


@dataclass(frozen=True)
class Entrant:
    """A model and the ratings that it trains on."""

    model: Any
    train: Ratings

    def fit(self, items: Items | None, users: Users | None) -> None:
        if isinstance(self.model, Model):
            self.model.fit(self.train, items=items, users=users)
            return
        train = copy.deepcopy(self.train)  # a model that centres its ratings in place must not reach the next
        if self._wants_arrays():
            self.model.fit(_id_columns(train), train["rating"])
            return
        parameters = inspect.signature(self.model.fit).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        content = {
            name: value
            for name, value in {"items": items, "users": users}.items()
            if name in parameters or (takes_any and value is not None)
        }
        others = [parameter for parameter in list(parameters.values())[1:2] if parameter.name not in content]
        if (
            others
            and others[0].kind is others[0].POSITIONAL_OR_KEYWORD
            and others[0].default is others[0].empty
        ):
            content[others[0].name] = items  # as in fit(ratings, catalogue)
        self.model.fit(train, **content)

    def predict(self, pairs: Pairs) -> tuple[Doubles, Flags]:
        """Predictions inside the scale, and which of them are the model's own and not a fallback's."""
        if isinstance(self.model, Model):
            details = self.model.predict_details(pairs)
            return details["prediction"].astype(np.float64), details["source"] == "model"
        prediction = self._outside_prediction(pairs)
        known_user = self.train.users.renumber(pairs.users)[pairs.user] >= 0
        known_item = self.train.items.renumber(pairs.items)[pairs.item] >= 0
        answered, scale = np.isfinite(prediction), self.train.scale
        prediction = np.where(answered, prediction, self.train.rating.mean(dtype=np.float64))
        return prediction.clip(scale.low, scale.high), answered & known_user & known_item

    def top(self, test: Ratings, users: Numbers, k: int) -> Lists | None:
        """The best `k` unseen items of these test users; None if that would take too many predictions."""
        recommend = getattr(self.model, "recommend", None)
        if callable(recommend) and {"users", "n"} <= inspect.signature(recommend).parameters.keys():
            return _numbered(recommend(users=test.users.take(users), n=k), test)
        if len(users) * len(self.train.items) > MOST_RANKED_PAIRS:
            return None
        return Lists(*map(np.concatenate, zip(*self._top_by_prediction(test, users, k), strict=True)))

    def _top_by_prediction(self, test: Ratings, users: Numbers, k: int) -> Iterator[Lists]:
        train = self.train
        user, item = np.append(train.user, train.seen_user), np.append(train.item, train.seen_item)
        seen = Rows.from_entries(user, item, np.ones(len(user)), (len(train.users), len(train.items)))
        in_train, in_test = train.users.renumber(test.users), test.items.renumber(train.items)
        block_size = max(1, PAIRS_A_CALL // len(train.items))
        for block in np.split(users, range(block_size, len(users), block_size)):
            unseen = seen.take(in_train[block]).to_dense() == 0
            row, column = np.nonzero(unseen)
            now = None if train.time is None else np.full(len(row), np.fmax.reduce(train.time))
            score = np.full(unseen.shape, np.nan)  # NaN sorts last
            if len(row):
                pairs = Pairs(test.users, train.items, block[row], column.astype(np.int32), now)
                score[unseen] = self._outside_prediction(pairs)
            best = np.argsort(-score, axis=1, kind="stable")[:, :k]
            row, place = np.nonzero(~np.isnan(np.take_along_axis(score, best, axis=1)))
            yield Lists(block[row], in_test[best[row, place]], place + 1)

    def _outside_prediction(self, pairs: Pairs) -> Doubles:
        answer = self.model.predict(_id_columns(pairs) if self._wants_arrays() else copy.deepcopy(pairs))
        try:
            prediction = np.asarray(answer, np.float64).reshape(-1)
        except (TypeError, ValueError) as error:
            raise InputError(f"predict must return numbers, one for each pair ({error})") from error
        if len(prediction) != len(pairs):
            raise InputError(
                f"predict was given {len(pairs):,} pairs and returned {len(prediction):,} values"
            )
        return prediction

    def _wants_arrays(self) -> bool:
        """Whether `fit` is scikit-learn's `fit(X, y)`."""
        parameters = inspect.signature(self.model.fit).parameters
        return "y" in parameters and next(iter(parameters)) not in ("ratings", "train")


def _numbered(table: Any, test: Ratings) -> Lists:
    """What `recommend` returned. A repeated item or rank would count twice, and could push NDCG past 1."""
    try:
        user, item, rank = table["user"], table["item"], np.asarray(table["rank"], np.int64)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"recommend must return the columns user, item and rank ({error!r})") from error
    lists = Lists(test.users.numbers(user), test.items.numbers(item), rank)
    if not len(lists.user) == len(lists.item) == len(rank):
        raise InputError("recommend returned columns of different lengths")
    scored = (lists.user >= 0) & (lists.item >= 0)
    keys = ((lists.user[scored].astype(np.int64) << 32) + column[scored] for column in lists[1:])
    if (rank < 1).any() or any(len(np.unique(key)) < len(key) for key in keys):
        raise InputError("recommend must rank each user's items from 1, with no item or rank twice")
    return lists


def _id_columns(rows: Ratings | Pairs) -> Any:
    return np.column_stack([rows["user"], rows["item"]])
