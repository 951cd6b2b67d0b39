"""Our models beside Surprise, LensKit, cmfrec, myFM and implicit: error, time and peak memory.

Each model runs in its own process on two threads, from the same pandas frames, after a warm-up on a few
thousand ratings. Its time is the median of up to five runs; none starts after three seconds.
Results are saved as they arrive. A run replaces all earlier ones, since only a ratio within one run counts.
"""

import argparse
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

import rivals
from measuring import hardware, isolated, peak_mib, repeated, restart_peak, timed
from peer_report import draw, print_report
from rivals import TOP, Fitted

WARM_UP_RATINGS = 3000


def ours(name, *, content=True, **options):
    def fit(train, genres):
        from tyco.models.registry import model_class

        model = model_class(name)(**options).fit(train, genres if content else None)
        return Fitted(model.predict, lambda users: model.recommend(users, TOP)["item"])

    return fit


PLUS = {"TyCoPlus": ours("tyco-plus"), "TyCoPlus quick": ours("tyco-plus", quick=True), "TyCo": ours("tyco")}
CONTENDERS = {
    "predict": PLUS
    | {
        "UserCF": ours("user-cf", content=False, n_neighbours=rivals.NEIGHBOURS),
        "ItemCF": ours("item-cf", content=False, n_neighbours=rivals.NEIGHBOURS),
        "SVDpp": ours("svdpp", content=False),
    }
    | rivals.PREDICTORS,
    "recommend": PLUS | rivals.RANKERS,
}
TRAIN_RATIO = {"predict": 0.9, "recommend": 0.8}
NAMES = list(CONTENDERS["predict"] | CONTENDERS["recommend"])


def run(task, name, train, asked, genres):
    """One model's times and memory, and its answers. This is all that the model's process does."""
    fit = CONTENDERS[task][name]

    def once(train, asked):
        fit_seconds, fitted = timed(fit, train, genres)
        answer_seconds, answers = timed(getattr(fitted, task), asked)
        return fit_seconds, answer_seconds, answers

    few = train.sample(WARM_UP_RATINGS, random_state=0).reset_index(drop=True)
    once(few, few[["user", "item"]][:100] if task == "predict" else few.user.unique()[:20])
    before, runs = restart_peak(), []
    for outcome in repeated(lambda: once(train, asked), most=5, seconds=3):
        runs.append((*outcome, peak_mib()))
    fit_seconds, answer_seconds, answers, _ = sorted(runs, key=lambda run: run[0] + run[1])[
        (len(runs) - 1) // 2
    ]
    peak = runs[0][-1]
    row = {
        "fit": fit_seconds,
        "answer": answer_seconds,
        "runs": len(runs),
        "peak": peak,
        "added": peak - before,
    }
    return row, answers


def rating_errors(test, predicted):
    error = np.clip(predicted, test.scale.low, test.scale.high) - test.rating
    return {"mae": np.abs(error).mean(), "rmse": np.sqrt(np.square(error).mean())}


def list_quality(test, users, lists):
    from tyco.evaluate.metrics import liked_items, ranking_quality

    liked = liked_items(test)
    top = np.reshape(lists, (len(users), TOP))
    ranks = np.tile(np.arange(1, TOP + 1), len(users))
    listed = test.users.numbers(users.repeat(TOP)), test.items.numbers(top.ravel()), ranks
    return {"ndcg": ranking_quality(liked, np.flatnonzero(liked.counts), *listed, TOP)["ndcg"].value}


def measure(set_name, task, names):
    # Imported here, so that a peer's process never loads tyco.
    from tyco.data.datasets import load_dataset
    from tyco.evaluate.splits import split_ratings

    data = load_dataset(set_name)
    (fold,) = split_ratings(data.ratings, TRAIN_RATIO[task])
    train = fold.train.to_pandas()[["user", "item", "rating"]]
    asked = fold.test.to_pandas()[["user", "item"]] if task == "predict" else np.unique(train.user)
    catalogue = data.items
    genres = {
        item: catalogue.tag_names.take(catalogue.tags.row(row)[0]).tolist()
        for row, item in enumerate(catalogue.ids.values.tolist())
    }
    for name in (name for name in CONTENDERS[task] if name in names):
        when = datetime.now().isoformat(" ", "minutes")
        print(f"{when} {set_name}, {task}: {name}", file=sys.stderr, flush=True)
        row, answers = isolated(run, task, name, train, asked, genres)
        quality = (
            rating_errors(fold.test, answers)
            if task == "predict"
            else list_quality(fold.test, asked, answers)
        )
        yield {"set": set_name, "task": task, "model": name, **row, **quality, "when": when, "on": hardware()}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sets", nargs="+", default=["ml-100k", "ml-1m"])
    parser.add_argument("--tasks", nargs="+", default=list(CONTENDERS), choices=list(CONTENDERS))
    which = {
        "nargs": "+",
        "metavar": "NAME",
        "help": "models, or their first words; 'ours' for all of tyco's",
    }
    parser.add_argument("--models", **which)
    parser.add_argument("--skip", default=[], **which)
    parser.add_argument("--report-only", action="store_true", help="print and draw the saved results")
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results" / "peers.csv")
    parser.add_argument("--plot", type=Path, help="where to draw; by default beside the results")
    options = parser.parse_args()

    def named(words):
        names = set()
        for word in words:
            if word == "ours":
                names |= set(NAMES) - set(rivals.PREDICTORS) - set(rivals.RANKERS)
            elif matches := [name for name in NAMES if f"{name} ".lower().startswith(f"{word} ".lower())]:
                names.update(matches)
            else:
                parser.error(f"no model is called {word!r}; the names are {', '.join(NAMES)}")
        return names

    names = named(options.models or NAMES) - named(options.skip)
    options.results.parent.mkdir(parents=True, exist_ok=True)
    rows = []
    for set_name in [] if options.report_only else options.sets:
        for task in options.tasks:
            for row in measure(set_name, task, names):
                rows.append(row)
                pd.DataFrame(rows).to_csv(options.results, index=False)
    results = pd.read_csv(options.results)
    results["seconds"] = results.fit + results.answer
    print_report(results)
    draw(results, options.plot or options.results.with_suffix(".svg"))


if __name__ == "__main__":
    main()
