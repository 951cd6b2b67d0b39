"""The experiments of Li and Kim, "An Approach for Combining Content-based and Collaborative Filters" (2003).

The paper does not give its split. Every MAE here is raw, over all test ratings, at train ratio 0.9.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from tyco import baselines
from tyco.arrays import Doubles
from tyco.data.rows import tally
from tyco.evaluate.metrics import Levels
from tyco.evaluate.reproduce.lab import Lab, SkippedError
from tyco.evaluate.reproduce.panels import Panel
from tyco.evaluate.scores import Trial
from tyco.evaluate.splits import Fold
from tyco.models.ichm import ICHM
from tyco.models.uchm import UCHM

RATIO = 0.9
CLUSTERS = (5, 10, 20, 30, 40, 50, 60, 70)
COEFFICIENTS = tuple(step / 10 for step in range(11))
NEIGHBOURS = (10, 20, 30, 40, 50, 60)
NEW_ITEMS = (10, 20, 30, 40, 50, 100)
PAPER_ITEM, PAPER_RATERS = 946, 11
DAMPING = 100  # co-ratings below which a correlation is scaled down
NEIGHBOURS_MEAN = "ICHM, neighbours' mean"
HYBRIDS = {"ICHM": ICHM, "UCHM": UCHM}


def _by_option(
    lab: Lab, title: str, x_label: str, option: str, x: Sequence[Any], kinds: Mapping[str, Callable[..., Any]]
) -> Panel:
    def built(kind: Callable[..., Any], value: Any) -> Any:
        return kind(**{option: value})

    series = {name: lab.over_models(partial(built, kind), RATIO) for name, kind in kinds.items()}
    return Panel(title, x_label, "raw MAE", x, series)


def figure_4(lab: Lab) -> list[Panel]:
    return [_by_option(lab, "MAE by the number of clusters", "clusters", "n_groups", CLUSTERS, HYBRIDS)]


def figure_5(lab: Lab) -> list[Panel]:
    return [_by_option(lab, "MAE by the weight of the clusters' similarity", "c", "c", COEFFICIENTS, HYBRIDS)]


def figure_6(lab: Lab) -> list[Panel]:
    kinds = {distance: partial(ICHM, distance=distance) for distance in ("cosine", "euclidean")}
    return [
        _by_option(lab, "ICHM's MAE by its distance to a cluster", "clusters", "n_groups", CLUSTERS, kinds)
    ]


def figure_7(lab: Lab) -> list[Panel]:
    def kinds(damping: float) -> dict[str, Callable[..., Any]]:
        return {
            "ICHM": partial(ICHM, damping=damping),
            "enlarged ICHM": partial(ICHM, damping=damping, method="enlarged"),
            "ItemCF": partial(baselines.ItemCF, damping=damping, shrink=0.0),
            "UCHM": partial(UCHM, damping=damping),
            "UserCF": partial(baselines.UserCF, damping=damping, shrink=0.0),
        }

    def unchanged(model: Any, n_neighbours: int) -> Any:
        return model

    damped = kinds(DAMPING)
    damped |= {name: partial(unchanged, model) for name, model in lab.newcomers.items()}
    fields = {
        "Plain Pearson, as in the paper": kinds(0),
        f"Pearson damped below {DAMPING} co-ratings": damped,
    }
    return [
        _by_option(lab, title, "neighbours", "n_neighbours", NEIGHBOURS, of) for title, of in fields.items()
    ]


def _for_new_items(lab: Lab) -> dict[str, Any]:
    return {"ICHM": ICHM(), NEIGHBOURS_MEAN: ICHM(new_items="neighbour-mean"), **lab.newcomers}


def figure_8(lab: Lab) -> list[Panel]:
    ratings = lab.main.ratings
    counts = tally(ratings.item, len(ratings.items))
    item = int(ratings.items.numbers(PAPER_ITEM)[0]) if lab.main.name == "ml-100k" else int(counts.argmax())
    rows = np.flatnonzero(ratings.item == item)
    shown = np.sort(np.random.default_rng(0).permutation(rows)[:PAPER_RATERS])
    fold = Fold(ratings.take(ratings.item != item), ratings.take(shown))
    trial = Trial(fold, lab.main.items, None, Levels.of(ratings))
    raters, models = [str(user) for user in fold.test["user"]], _for_new_items(lab)

    @cache
    def column(name: str) -> Doubles:
        if name not in models:
            return fold.test.rating.astype(np.float64)
        return trial.fitted(models[name]).predict(fold.test.pairs())[0]

    def value(name: str, user: str, seed: int) -> float:
        return float(column(name)[raters.index(user)])

    series = {name: partial(value, name) for name in ("real rating", *models)}
    title = f"Item {fold.test['item'][0]}, with all {len(rows):,} of its ratings withheld"
    note = f"{len(raters)} of its raters, drawn at random."
    return [Panel(title, "user", "rating", raters, series, kind="bars", note=note, seeded=False, decimals=2)]


def table_3(lab: Lab) -> list[Panel]:
    def value(model: Any, metric: str, count: int, seed: int) -> float:
        return lab.scores(model, f"new-items-{count}", seed)[metric]

    models = _for_new_items(lab) | {"UserMean": baselines.UserMean(), "ItemCF": baselines.ItemCF()}
    errors, coverage = (
        {name: partial(value, m, of) for name, m in models.items()} for of in ("mae", "coverage")
    )
    note = "Each seed draws other items, so the columns differ by chance; compare within a column."
    return [
        Panel("MAE on items with no training rating", "new items", "raw MAE", NEW_ITEMS, errors, note=note),
        Panel("Coverage of those items", "new items", "coverage", NEW_ITEMS, coverage, y_style="percent"),
    ]


def figure_9(lab: Lab) -> list[Panel]:
    if lab.richer is None:
        raise SkippedError(
            "it compares a named data set's genres with richer content, such as keywords, given as items"
        )

    def model(count: int) -> ICHM:
        return ICHM(n_groups=count)

    series = {
        "genres": lab.over_models(model, RATIO),
        "richer content": lab.over_models(model, RATIO, "richer"),
    }
    return [Panel("ICHM's MAE by the content that it clusters", "clusters", "raw MAE", CLUSTERS, series)]
