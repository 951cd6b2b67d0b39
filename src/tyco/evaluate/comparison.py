"""Score several models on the same splits."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from tyco.data.catalogue import as_items, as_users
from tyco.data.ratings import Ratings, as_ratings
from tyco.data.rows import Rows
from tyco.errors import DataWarning, InputError
from tyco.evaluate.entrants import named_models
from tyco.evaluate.metrics import Levels
from tyco.evaluate.results import Comparison, FoldFacts
from tyco.evaluate.scores import Scores, Trial
from tyco.evaluate.splits import Fold, count_folds, folds_of
from tyco.models.contract.model import Model
from tyco.models.contract.options import whole
from tyco.progress import tracked

DEFAULT_SPLIT = 0.8


def compare(
    models: Any,
    ratings: Any,
    items: Any = None,
    split: float | str | None = DEFAULT_SPLIT,
    test: Any = None,
    *,
    users: Any = None,
    seed: int = 0,
    repeats: int = 1,
    k: int = 10,
) -> Comparison:
    """Fit a copy of each model on the same training ratings, and score it on the same test ratings.

    `models` is a dict of names to models, a list, or one model. A model is any object with
    `fit(ratings)` and `predict(pairs)`; it also gets `items` and `users` if its `fit` takes them.
    `split` is as in `split_ratings`, and is repeated with `repeats` seeds from `seed` up. `test` holds
    ratings to test on instead. Lists of `k` items are scored too, unless `k` is 0.
    """
    named, ratings = named_models(models), as_ratings(ratings)
    items = None if items is None else as_items(items)
    users = None if users is None else as_users(users)
    whole("k", k, 0)
    split = DEFAULT_SPLIT if split is None else split
    folds: Iterator[Fold]
    if test is None:
        folds, count = folds_of(ratings, split, seed, repeats), count_folds(split, repeats)
        protocol = f"split {split}, seed {seed}" + (f" to {seed + repeats - 1}" if repeats > 1 else "")
    elif str(split) != str(DEFAULT_SPLIT) or repeats != 1:
        raise InputError("test ratings take the place of a split, so give them without split and repeats")
    else:
        folds, count, protocol = iter([_held_apart(ratings, test)]), 1, "the given test ratings"

    levels = Levels.of(ratings)
    scores: dict[str, list[Scores]] = {name: [] for name in named}
    facts: list[FoldFacts] = []
    groups = {}
    for number, (name, model) in tracked([(f, m) for f in range(count) for m in named.items()], "Evaluating"):
        if number == len(facts):
            trial = Trial(next(folds), items, users, levels)
            facts.append(FoldFacts.of(trial, k))
        try:
            result, fitted = trial.score(model, k)
        except InputError as error:
            raise type(error)(f"{name}: {error}") from error
        scores[name].append(result)
        if number == 0 and isinstance(fitted, Model) and fitted.has_groups:
            groups[name] = fitted.item_groups()
        del fitted  # or two fitted models would be held at once
    return Comparison(ratings, levels, protocol, k, facts, scores, groups)


def _held_apart(ratings: Ratings, given: Any) -> Fold:
    """The given test ratings, and the training ratings less any of the same pairs."""
    test = as_ratings(given, extends=ratings.scale)
    if not len(test):
        raise InputError("there are no test ratings")
    tested = Rows.from_entries(test.user, test.item, test.rating, (len(test.users), len(test.items)))
    user = test.users.renumber(ratings.users)[ratings.user]
    item = test.items.renumber(ratings.items)[ratings.item]
    possible = np.flatnonzero((user >= 0) & (item >= 0))
    shared = possible[tested.locate(user[possible], item[possible]) >= 0]
    if not len(shared):
        return Fold(ratings, test)
    if len(shared) == len(ratings):
        raise InputError("every training pair is also among the test ratings, which leaves none to train on")
    first = ratings.take(shared[:1]).table().rows()[0]
    warnings.warn(
        f"{len(shared):,} training ratings were left out because the test ratings hold the same pairs, "
        f"first user {first['user']!r} with item {first['item']!r}",
        DataWarning,
        stacklevel=3,
    )
    return Fold(ratings.take(np.delete(np.arange(len(ratings)), shared)), test)
