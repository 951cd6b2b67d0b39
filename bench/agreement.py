"""UserCF and ItemCF beside Surprise's KNNWithMeans, set up alike. Exits 1 if an MAE differs by over 0.002.

Alike means plain Pearson, 40 positive neighbours and one fallback. For a pair with no neighbour Surprise
gives the user's or item's mean, or the global mean if either is unknown; tyco's own fallback is the biases.
Which of several tied neighbours each keeps still differs.
"""

import argparse
import sys

import numpy as np

import rivals
from measuring import print_table, verdict
from tyco import load_dataset
from tyco.baselines import ItemCF, UserCF
from tyco.evaluate.splits import split_ratings

TOLERANCE = 0.002


def surprises_fallback(train, pairs, side):
    known = pairs.user.isin(train.user) & pairs.item.isin(train.item)
    return np.where(known, pairs[side].map(train.groupby(side).rating.mean()), train.rating.mean())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="ml-100k")
    name = parser.parse_args().set
    (fold,) = split_ratings(load_dataset(name).ratings, 0.9)
    train, pairs = fold.train.to_pandas()[["user", "item", "rating"]], fold.test.to_pandas()[["user", "item"]]
    rows, gaps = [], []
    for kind, side in ((UserCF, "user"), (ItemCF, "item")):
        details = kind(n_neighbours=rivals.NEIGHBOURS, damping=0, shrink=0).fit(train).predict_details(pairs)
        ours, covered = details["prediction"], details["source"] == "model"
        alike = np.where(covered, ours, surprises_fallback(train, pairs, side))
        theirs = rivals.surprise_knn(user_based=side == "user")(train, None).predict(pairs)
        errors = [np.abs(predicted - fold.test.rating).mean() for predicted in (theirs, alike, ours)]
        gaps.append(abs(errors[0] - errors[1]))
        same = np.mean(np.abs(alike - theirs) < 1e-3)
        rows.append(
            [kind.__name__, *map("{:.4f}".format, errors), f"{same:.1%}", verdict(gaps[-1] <= TOLERANCE)]
        )
    header = [
        "Model",
        "Surprise",
        "tyco, alike",
        "tyco, own fallback",
        "Same to 0.001",
        f"Within {TOLERANCE}",
    ]
    print_table(f"MAE on {name} at train ratio 0.9", header, rows)
    return int(max(gaps) > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
