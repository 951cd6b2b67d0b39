"""What a web worker feels: loading, one user's answers, and adding ratings."""

import argparse
import copy
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np

import tyco
from measuring import MIB, duration, figure, hardware, isolated, median_time, print_table, timed, verdict
from tyco.data.datasets import load_dataset
from tyco.evaluate.splits import split_ratings
from tyco.models.registry import model_class

CALLS = 2000
NEW_RATINGS = 1000
VISITOR_RATINGS = 20


def first_load(path):
    load = tyco.load
    seconds, model = timed(load, path)
    return seconds, timed(model.recommend, model.users_[0])[0]


def latencies(call, arguments):
    """The median and the 99th percentile."""
    arguments = cycle(arguments)
    return np.percentile([timed(call, next(arguments))[0] for _ in range(CALLS)], [50, 99])


def measure(set_name, model_name, path):
    data, random = load_dataset(set_name), np.random.default_rng(0)
    (fold,) = split_ratings(data.ratings, 1 - NEW_RATINGS / len(data.ratings))
    model = model_class(model_name)().fit(fold.train, data.items)
    refit = median_time(lambda: model.fit(data.ratings, data.items), 3, 2)
    model.fit(fold.train, data.items).save(path)
    model, news = tyco.load(path), fold.test.to_dict()
    update = median_time(lambda: copy.copy(model).update(news), 9, 2)

    users = random.choice(model.users_, CALLS).tolist()
    pairs = list(
        zip(users, fold.train["item"][random.integers(len(fold.train), size=CALLS)].tolist(), strict=True)
    )
    visitor, stars = int(model.users_.max()) + 1, fold.train.rating
    histories = [
        [
            (visitor, item, float(random.choice(stars)))
            for item in random.choice(model.items_, VISITOR_RATINGS, False).tolist()
        ]
        for _ in range(100)
    ]
    calls = {
        "Top 10 for one user": (latencies(model.recommend, users), 0.3e-3),
        f"Top 10 with a `history` of {VISITOR_RATINGS}": (
            latencies(lambda history: model.recommend(visitor, history=history), histories),
            1e-3,
        ),
        "Predict one pair": (latencies(lambda pair: model.predict([pair]), pairs), None),
        "Explain one pair": (latencies(lambda pair: model.explain(*pair), pairs), None),
        "Ten similar items": (latencies(lambda pair: model.similar_items(pair[1]), pairs), None),
    }
    return calls, update, refit


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="ml-1m")
    parser.add_argument("--model", default="tyco-plus")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.tyco")
        calls, update, refit = isolated(measure, options.set, options.model, path)
        load, first = np.median([isolated(first_load, path) for _ in range(5)], axis=0)
        size = path.stat().st_size / MIB
    help_ = median_time(lambda: subprocess.check_output([sys.executable, "-m", "tyco", "--help"]), 7, 3)

    def line(name, median, aim=None, tail=None):
        aimed = f"{duration(aim)}, {verdict(median < aim)}" if aim else ""
        return [name, duration(median), duration(tail) if tail else "", aimed]

    rows = [
        line(f"Load {size:.0f} MiB in a new process, after import", load, 0.05),
        line("Its first top 10", first),
    ]
    rows += [line(name, median, aim, tail) for name, ((median, tail), aim) in calls.items()]
    rows += [
        line("Refit", refit),
        line(f"Add {NEW_RATINGS:,} ratings (1/{figure(refit / update)} of a refit)", update, refit / 20),
    ]
    rows += [line("`tyco --help`", help_, 0.3)]
    print(hardware())
    print_table(
        f"Serving {options.model} on {options.set}", ["Call", "Median", "99th percentile", "Aim"], rows
    )


if __name__ == "__main__":
    main()
