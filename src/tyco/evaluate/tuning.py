"""Choose a model's options on a validation cut of its training ratings."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from itertools import product
from typing import Any

import numpy as np

from tyco.data.catalogue import as_items, as_users
from tyco.data.ratings import as_ratings
from tyco.data.table import Table
from tyco.errors import InputError, TooLargeError
from tyco.evaluate.entrants import Entrant, fresh, named_models
from tyco.evaluate.grid import Grid, figure
from tyco.evaluate.metrics import HIGHER_IS_BETTER, RANKING_METRICS, Levels
from tyco.evaluate.results import SHOWN, table_of
from tyco.evaluate.scores import Trial
from tyco.evaluate.splits import count_folds, folds_of
from tyco.models.contract.model import Model
from tyco.models.contract.options import one_of, whole
from tyco.models.registry import model_name
from tyco.progress import tracked

METRICS = ("rmse", "mae", "mae_whole", "big_errors", *RANKING_METRICS)
MOST_CANDIDATES = 10_000
SHOWN_CANDIDATES = 10

_NEIGHBOURS: dict[str, list[Any]] = {"n_neighbours": [20, 40, 80], "damping": [25, 100, "overlap"]}
_CLUSTERED: dict[str, list[Any]] = {"n_groups": [10, 30], "c": [0.1, 0.4, 0.7], "n_neighbours": [20, 40]}
GRIDS: dict[str, dict[str, list[Any]]] = {
    "tyco": {
        "n_groups": [10, 20, 40],
        "groups": ["auto", "ratings"],
        "similarity": ["distance", "pearson"],
        "base": ["none", "biases"],
        "shrink": [0, 5],
    },
    "ichm": _CLUSTERED,
    "uchm": _CLUSTERED,
    "user-cf": _NEIGHBOURS,
    "item-cf": _NEIGHBOURS,
    "naive-hybrid": _NEIGHBOURS,
    "content-based": {"n_neighbours": [20, 50, None]},
    "emdp": {"user_weight": [0.3, 0.7], "user_threshold": [0.2, 0.4], "item_threshold": [0.2, 0.4]},
    "scbpcc": {"n_groups": [10, 20], "n_neighbours": [20, 50], "smoothed_weight": [0.1, 0.35]},
    "wlr": {"rank": [2, 3, 5, 8], "n_rounds": [5, 10, 30]},
    "svdpp": {"n_factors": [20, 50], "n_epochs": [10, 20, 40], "regularisation": [0.02, 0.04, 0.08]},
    "cbt": {"n_user_groups": [10, 30], "n_item_groups": [10, 30], "n_neighbours": [20, 50]},
}
"""What is searched when no grid is given. A model that is not here has nothing worth searching."""


@dataclass(frozen=True, repr=False, eq=False)
class Search:
    """`model` has the best `options` and is fitted on all the ratings. `trials` has the best first."""

    model: Any
    options: dict[str, Any]
    metric: str
    trials: Table

    def __repr__(self) -> str:
        heading, style = SHOWN[self.metric]
        best = self.trials.rows()[:SHOWN_CANDIDATES]
        rows = [[*(str(row[name]) for name in self.options), figure(row[self.metric], style)] for row in best]
        title = f"The best {len(rows)} of {len(self.trials):,} settings, by {heading} on held-out ratings"
        return str(Grid(title, [*self.options, heading], rows, labels=len(self.options)))


def tune(
    model: Any,
    ratings: Any,
    items: Any = None,
    *,
    users: Any = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    metric: str = "rmse",
    split: float | str = 0.9,
    seed: int = 0,
    k: int = 10,
) -> Any:
    """A copy of `model` with the options that score best, fitted on all of `ratings`. See `search`."""
    return search(
        model, ratings, items, users=users, grid=grid, metric=metric, split=split, seed=seed, k=k
    ).model


def search(
    model: Any,
    ratings: Any,
    items: Any = None,
    *,
    users: Any = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    metric: str = "rmse",
    split: float | str = 0.9,
    seed: int = 0,
    k: int = 10,
) -> Search:
    """Score every combination in `grid` on the part of `ratings` that `split` holds out.

    Give training ratings only. Without a grid, the model's own settings compete with its default grid,
    and an option that you set yourself stays as it is.
    """
    one_of("metric", metric, METRICS)
    whole("k", k)
    [(name, model)] = named_models([model]).items()
    candidates = _default_candidates(model) if grid is None else _combinations(grid)
    models = [_with_options(name, model, options) for options in candidates]
    ratings = as_ratings(ratings)
    items = None if items is None else as_items(items)
    users = None if users is None else as_users(users)

    levels, folds, count = Levels.of(ratings), folds_of(ratings, split, seed), count_folds(split, 1)
    values = np.zeros(len(models))
    for step in tracked(range(count * len(models)), "Tuning"):
        place = step % len(models)
        if place == 0:
            trial = Trial(next(folds), items, users, levels)
        scores = trial.score(models[place], k if metric in RANKING_METRICS else 0)[0]
        values[place] += scores.measures[metric].value / count
    if np.isnan(values).all():
        raise InputError(f"{metric} could not be measured on the held-out ratings; choose another metric")

    order = np.argsort(-values if metric in HIGHER_IS_BETTER else values, kind="stable")
    best = Entrant(models[order[0]], ratings)
    best.fit(items, users)
    trials = table_of(candidates[place] | {metric: float(values[place])} for place in order)
    return Search(best.model, candidates[order[0]], metric, trials)


def _default_candidates(model: Any) -> list[dict[str, Any]]:
    if not isinstance(model, Model):
        raise InputError(f"{type(model).__name__} has no default grid; give the options to try as a grid")
    grids = (GRIDS[name] for name in map(model_name, type(model).__mro__) if name in GRIDS)
    untouched = {field.name for field in fields(model) if getattr(model, field.name) == field.default}
    grid = {option: values for option, values in next(grids, {}).items() if option in untouched}
    own = {option: getattr(model, option) for option in grid}
    return [own, *(options for options in _combinations(grid) if options != own)]  # first, so it wins ties


def _combinations(grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping):
        raise InputError(f"grid must be a dict of option names to lists of values, not {grid!r}")
    choices = {
        option: list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        for option, values in grid.items()
    }
    for option, values in choices.items():
        if not values:
            raise InputError(f"the grid has no values for {option!r}")
    if (size := math.prod(map(len, choices.values()))) > MOST_CANDIDATES:
        raise TooLargeError(f"the grid needs {size:,} fits, past the limit of {MOST_CANDIDATES:,}")
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def _with_options(name: str, model: Any, options: dict[str, Any]) -> Any:
    candidate = fresh(model)
    if hasattr(candidate, "set_params"):
        candidate.set_params(**options)
    else:
        for option, value in options.items():
            if not hasattr(candidate, option):
                raise InputError(f"{name} has no option {option!r}")
            setattr(candidate, option, value)
    if isinstance(candidate, Model):
        candidate._check_all()  # a bad value is refused before the first fit, not after the fiftieth
    return candidate
