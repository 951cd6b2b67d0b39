"""Every accuracy figure of docs/tycoplus.md, as Markdown. It needs the four data sets in TYCO_DATA."""

import argparse
import copy
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np

from measuring import print_table
from tyco import TyCoPlus, compare
from tyco.data.datasets import load_dataset
from tyco.evaluate.metrics import BIG_ERROR_STARS, Levels
from tyco.evaluate.reproduce.published import GIVEN_MAE
from tyco.evaluate.splits import Fold, split_ratings
from tyco.models.plus import blend, exposure, learning
from tyco.models.plus.plan import Plan
from tyco.models.registry import model_class

SETS = {
    "ML-100K": "ml-100k",
    "ML-1M": "ml-1m",
    "ml-latest-small": "ml-latest-small",
    "MovieTweetings": "movietweetings-100k",
}
RATIOS = [("ML-100K", ratio) for ratio in (0.1, 0.3, 0.5, 0.7, 0.9, "u1")] + [
    (s, 0.9) for s in list(SETS)[1:]
]


@cache
def dataset(name):
    return load_dataset(SETS[name])


@cache
def folds(name, split, times=False, repeats=1):
    ratings = dataset(name).ratings
    ratings = ratings if times else replace(ratings, time=None)
    if split == "u1":  # the first official fold tests the file's first 20,000 rows
        return [Fold(ratings.take(np.arange(20_000, len(ratings))), ratings.take(np.arange(20_000)))]
    return split_ratings(ratings, split, repeats=repeats)


def fit(name, split, *, times=False, content=True, attributes=False, model=TyCoPlus, **options):
    """A fitted model, and the ratings to test it on."""
    data, (fold,) = dataset(name), folds(name, split, times)
    fitted = model(**options).fit(
        fold.train, data.items if content else None, data.users if attributes else None
    )
    return fitted, fold.test


default = cache(fit)


def rmse(model, test, **options):
    return np.sqrt(np.square(model.predict(test.pairs(), **options) - test.rating).mean())


def errors(model, test):
    return f"{np.abs(model.predict(test.pairs()) - test.rating).mean():.4f} / {rmse(model, test):.4f}"


def ndcg(name, model=TyCoPlus, **options):
    (fold,) = folds(name, 0.8)
    results = compare({"it": model(**options)}, fold.train, dataset(name).items, test=fold.test)
    return f"{results['ndcg'][0]:.4f}"


def planned(**changes):
    plan = Plan.of
    return patch.object(Plan, "of", lambda data, quick: replace(plan(data, quick), **changes))


def rating_error():
    rows = [
        [
            f"{name}, {split}",
            errors(*default(name, split)),
            errors(*fit(name, split, times=True)),
            errors(*fit(name, split, quick=True)),
        ]
        for name, split in RATIOS
    ]
    print_table(
        "Rating error: MAE / RMSE", ["Data, split", "Default", "With timestamps", "`quick=True`"], rows
    )


def top_n():
    popular = model_class("most-popular")
    rows = [[name, ndcg(name), ndcg(name, quick=True), ndcg(name, popular)] for name in SETS]
    print_table("NDCG@10 at train ratio 0.8", ["Data", "Default", "`quick=True`", "Most popular"], rows)


def uncertainty():
    rows = []
    for name, split in [(name, 0.9) for name in SETS] + [("ML-100K", "new-items"), ("ML-100K", "new-users")]:
        model, test = default(name, split)
        details, levels, truth = model.predict_details(test.pairs()), Levels.of(test), test.rating
        big = levels.stars(np.abs(levels.nearest(details["prediction"]) - truth)) >= BIG_ERROR_STARS
        surest = np.argsort(details["big_error_chance"], kind="stable")[: len(test) // 10]
        inside = (details["low"] <= truth) & (truth <= details["high"])
        shares = inside.mean(), big.mean(), details["big_error_chance"].mean(), big[surest].mean()
        median = np.abs(details["median"] - truth).mean()
        rows.append([f"{name}, {split}", *(f"{share:.1%}" for share in shares), f"{median:.4f}"])
    header = [
        "Data, split",
        "Inside the interval",
        "Big errors",
        "Foreseen",
        "In the surest tenth",
        "MAE of `median`",
    ]
    print_table("Uncertainty", header, rows)


def newcomers():
    cases = [(name, "new-items") for name in SETS] + [(name, "new-users") for name in SETS]
    rows = [
        [
            f"{name}, {split}",
            errors(*default(name, split)),
            errors(*fit(name, split, content=False)),
            errors(*fit(name, split, attributes=True)) if dataset(name).users else "",
            errors(*fit(name, split, model=model_class("biases"))),
        ]
        for name, split in cases
    ]
    header = ["Data, split", "Default", "No genres", "With user attributes", "Biases"]
    print_table("No ratings at all: MAE / RMSE", header, rows)


def few_ratings():
    rows = []
    for known in (100, 200, 300):
        row = [known]
        for given, published in zip((5, 10, 15), GIVEN_MAE[known]["CBT"], strict=True):
            maes = [
                np.abs(
                    TyCoPlus().fit(train, dataset("ML-100K").items).predict(test.pairs()) - test.rating
                ).mean()
                for train, test in folds("ML-100K", f"given-{given}-of-{known}", repeats=3)
            ]
            row.append(f"{np.mean(maes):.4f} ({published:.3f})")
        rows.append(row)
    print_table("Table 4: MAE (the paper's CBT)", ["Training users", "Given 5", "Given 10", "Given 15"], rows)


def late_users():
    rows = []
    for name in SETS:
        (train, test), items, random = folds(name, 0.9)[0], dataset(name).items, np.random.default_rng(0)
        late = random.random(len(train.users)) < 0.1
        test, theirs = test.take(np.flatnonzero(late[test.user])), np.flatnonzero(late[train.user])
        early = TyCoPlus().fit(train.take(np.flatnonzero(~late[train.user])), items)
        found = [rmse(early, test, history=train.take(theirs))]
        for updates in (1, 30):
            model = copy.copy(early)
            for part in np.array_split(random.permutation(theirs), updates):
                model.update(train.take(np.sort(part)))
            found.append(rmse(model, test))
        refit = rmse(default(name, 0.9)[0], test)
        rows.append([name, f"{refit:.4f}", *(f"{error / refit - 1:+.2%}" for error in found)])
    header = ["Data", "RMSE of a refit", "`history`", "One `update`", "Thirty updates"]
    print_table("A tenth of the users, left out of the fit", header, rows)


def ablation():
    same_noise = patch.multiple(learning, USER_NOISE_STRENGTH=1e7, ITEM_NOISE_STRENGTH=1e7)
    variants = {
        "The whole model": (nullcontext(), {}),
        "No prior from who rated what": (planned(components=0), {}),
        "No genres": (nullcontext(), {"content": False}),
        "No doubt (plain least squares)": (planned(doubt=0.0), {}),
        "One noise level for all": (same_noise, {}),
        "No similar items": (planned(neighbours=0), {}),
        "No held-out weighing": (planned(held_out=0), {}),
        "TyCo's term never": (planned(tries_typicality=False), {}),
        "TyCo's term whenever its weight is positive": (patch.object(blend, "WORTH_ITS_COST", -1), {}),
    }
    cases, rows = [("ML-100K", 0.1), *((name, 0.9) for name in SETS)], []
    for label, (change, options) in variants.items():
        with change:
            rows.append([label, *(f"{rmse(*fit(*case, **options)):.4f}" for case in cases)])
    with_attributes = [
        f"{rmse(*fit(*case, attributes=True)):.4f}" if dataset(case[0]).users else "" for case in cases
    ]
    rows.append(["With user attributes", *with_attributes])
    print_table("Ablation: RMSE", ["", *(f"{name}, {split}" for name, split in cases)], rows)

    rows = []
    for label, constant in {"No chance of liking": "LIKING_SLOPE", "No links": "LINK_GAIN"}.items():
        with patch.object(exposure, constant, 0.0):
            rows.append([label, *map(ndcg, SETS)])
    print_table("Ablation: NDCG@10", ["", *SETS], rows)


def main():
    parts = [rating_error, top_n, uncertainty, newcomers, few_ratings, late_users, ablation]
    named = {part.__name__.replace("_", "-"): part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=named, default=list(named))
    for name in parser.parse_args().only:
        named[name]()


if __name__ == "__main__":
    main()
