"""Time and memory on generated ratings: at the Netflix Prize's size, and as the users grow tenfold.

Generated ratings say nothing about accuracy. Peak memory is the whole process's, the input included.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

import tyco
from measuring import (
    MIB,
    duration,
    hardware,
    isolated,
    median_time,
    peak_mib,
    print_table,
    signal_waits,
    timed,
    verdict,
)
from tyco.data.generated import generate_ratings
from tyco.models.registry import model_class

NETFLIX_USERS, NETFLIX_ITEMS, NETFLIX_RATINGS = 480_189, 17_770, 100_000_000
GROWTH = [(9_430, 1_682, 500_000), (94_300, 1_682, 5_000_000)]
COLUMNS = ("user", "item", "rating")


def write_netflix(folder, share):
    """Generate once, in a process of its own, so that the generator's memory is not counted as a model's."""
    users, size = int(NETFLIX_USERS * share), int(NETFLIX_RATINGS * share)
    ratings = generate_ratings(users, NETFLIX_ITEMS, size + size // 100)
    held = np.random.default_rng(0).choice(len(ratings), size // 100, replace=False)
    kept = np.ones(len(ratings), bool)
    kept[held] = False
    for name in COLUMNS:
        column = getattr(ratings, name)
        np.save(folder / name, column[kept])
        np.save(folder / f"held_{name}", column[held])
    return users


def netflix_job(name, folder, n_users):
    """The seconds of each step, the longest wait for Ctrl-C, the file's size and the peak memory."""
    ratings = {column: np.load(folder / f"{column}.npy") for column in COLUMNS}
    pairs = {side: np.load(folder / f"held_{side}.npy") for side in COLUMNS[:2]}
    asked = np.random.default_rng(0).choice(n_users, min(10_000, n_users), replace=False)
    model, path, steps, waits = model_class(name)(), folder / "model.tyco", {}, []
    for step, call, argument in [
        ("Fit", model.fit, ratings),
        (f"Predict {len(pairs['user']):,}", model.predict, pairs),
        (f"Top 10 for {len(asked):,}", model.recommend, asked),
        ("Save", model.save, path),
        ("Load", tyco.load, path),
    ]:
        with signal_waits() as gaps:
            steps[step] = timed(call, argument)[0]
        waits.append(max(gaps))
        costs = f"{duration(steps[step])}, peak {peak_mib():,.0f} MiB, Ctrl-C within {duration(waits[-1])}"
        print(f"{name}: {step}: {costs}", file=sys.stderr, flush=True)
    return steps, max(waits), path.stat().st_size / MIB, peak_mib()


def netflix(options):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        n_users = isolated(write_netflix, Path(folder), options.share)
        for name in options.models:
            steps, wait, size, peak = isolated(netflix_job, name, Path(folder), n_users)
            total = sum(steps.values())
            aim = verdict(total < 600 and peak < 6 * 1024) if options.share == 1 else ""
            rows.append(
                [name, *map(duration, [*steps.values(), total, wait]), f"{size:,.0f}", f"{peak:,.0f}", aim]
            )
    size = f"{int(NETFLIX_RATINGS * options.share):,} generated ratings, {n_users:,} users, {NETFLIX_ITEMS:,} items"
    print_table(
        size,
        ["Model", *steps, "All", "Longest wait for Ctrl-C", "File MiB", "Peak MiB", "Aim: 600 s, 6 GiB"],
        rows,
    )


def growth_job(name, shape):
    ratings, model = generate_ratings(*shape), model_class(name)
    model().fit(generate_ratings(200, 100, 3000))  # imports and thread pools
    return median_time(lambda: model().fit(ratings), 3, 3), peak_mib()


def growth(options):
    rows = []
    for name in options.models:
        (small, _), (large, peak) = (isolated(growth_job, name, shape) for shape in GROWTH)
        ratio = f"{large / small:.1f}×, {verdict(large / small <= 14)}"
        rows.append([name, duration(small), duration(large), ratio, f"{peak:,.0f}, {verdict(peak <= 1536)}"])
    sizes = [f"{users:,} users, {ratings:,} ratings" for users, _, ratings in GROWTH]
    header = ["Model", *sizes, "Ratio (aim: 14×)", "Peak MiB (aim: 1,536)"]
    print_table(f"Fit with ten times the users: generated ratings of {GROWTH[0][1]:,} items", header, rows)


def main():
    jobs = {"netflix": netflix, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--models", nargs="+", default=["tyco", "tyco-plus"])
    parser.add_argument("--share", type=float, default=1, help="of Netflix's users and ratings, for a trial")
    options = parser.parse_args()
    print(hardware())
    jobs[options.job](options)


if __name__ == "__main__":
    main()
