"""Every public operation, through Python and the command line, on generated ratings of several shapes.

A command's time is the whole process's: starting Python, importing, reading and writing. `forget` is a refit
and `evaluate` holds one, so on the two largest shapes only Python's `evaluate` is run, unless --everything.
"""

import argparse
import compileall
import copy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd

import tyco
from measuring import duration, hardware, isolated, median_time, peak_mib, print_table, timed
from tyco.data.generated import generate_ratings
from tyco.models.registry import model_class

LISTS, NEW_RATINGS, MOST_PAIRS = 1000, 1000, 100_000


class Shape(NamedTuple):
    users: int
    items: int
    ratings: int
    text_ids: bool = False
    catalogue: bool = False
    large: bool = False


SHAPES = {
    "100k": Shape(1_000, 1_700, 100_000),
    "1M": Shape(6_000, 3_700, 1_000_000),
    "10M": Shape(70_000, 10_000, 10_000_000, large=True),
    "1M-text-ids": Shape(6_000, 3_700, 1_000_000, text_ids=True),
    "3M-million-items": Shape(100_000, 1_000_000, 3_000_000, catalogue=True, large=True),
    "1M-hundred-items": Shape(10_000, 100, 1_000_000),
}


def write_files(shape, folder):
    """Shuffled ratings, new ratings, pairs and users to ask about, and a catalogue if the shape has one."""
    random = np.random.default_rng(0)
    frame = generate_ratings(*shape[:3]).to_pandas().sample(frac=1, random_state=0).astype({"rating": int})
    if shape.text_ids:
        frame = duckdb.sql("select md5(user::text) as user, 'sku-' || item as item, rating from frame").df()
    tables = {
        "ratings": frame[NEW_RATINGS:],
        "new": frame[:NEW_RATINGS],
        "pairs": pd.DataFrame(
            {side: random.choice(frame[side][NEW_RATINGS:], MOST_PAIRS) for side in ("user", "item")}
        ),
        "asked": frame[NEW_RATINGS:][["user"]].drop_duplicates()[:LISTS],
    }
    if shape.catalogue:
        first, second = (pd.Series(random.integers(size, size=shape.items)).astype(str) for size in (20, 500))
        tables["items"] = pd.DataFrame(
            {"item": np.arange(1, shape.items + 1), "tags": "kind" + first + "|maker" + second}
        )
    for name, table in tables.items():
        duckdb.from_df(table).write_csv(str(folder / f"{name}.csv"))


def through_python(name, folder, refits):
    pairs, new, asked = (pd.read_csv(folder / f"{file}.csv") for file in ("pairs", "new", "asked"))
    user, item = pairs.iloc[0]
    model, path, catalogue = model_class(name)(), folder / "model.tyco", folder / "items.csv"

    def read():
        return tyco.read_ratings(folder / "ratings.csv"), tyco.read_items(
            catalogue
        ) if catalogue.exists() else None

    model.fit(tyco.read_ratings(folder / "new.csv"))  # imports and thread pools
    seconds = {}
    seconds["read"], (ratings, items) = timed(read)
    calls = {
        "fit": lambda: model.fit(ratings, items),
        f"predict {MOST_PAIRS:,}": lambda: model.predict(pairs),
        f"predict_details {MOST_PAIRS:,}": lambda: model.predict_details(pairs),
        "recommend for one": lambda: model.recommend(user),
        "recommend with history": lambda: model.recommend(user, history=[(user, item, 5)]),
        f"recommend for {LISTS:,}": lambda: model.recommend(asked.user),
        "explain": lambda: model.explain(user, item),
        "similar items": lambda: model.similar_items(item),
        "similar users": lambda: model.similar_users(user),
        f"update with {NEW_RATINGS:,}": lambda: copy.copy(model).update(new),
        "forget a user": lambda: copy.copy(model).forget(users=user),
        "save": lambda: model.save(path),
        "load": lambda: tyco.load(path),
        "evaluate, errors only": lambda: tyco.compare({name: model_class(name)()}, ratings, items, k=0),
    }
    if not refits:
        del calls["forget a user"]
    seconds |= {operation: median_time(call) for operation, call in calls.items()}
    return {operation: duration(value) for operation, value in seconds.items()} | {
        "peak MiB": f"{peak_mib():,.0f}"
    }


def through_commands(name, folder, refits):
    user, item = pd.read_csv(folder / "pairs.csv", nrows=1).iloc[0]
    catalogue = " --items items.csv" * (folder / "items.csv").exists()
    data = f"ratings.csv --model {name}{catalogue}"
    commands = {
        "start (info)": "info",
        "read (info --ratings)": f"info --ratings ratings.csv{catalogue}",
        "fit": f"fit {data} -o model.tyco",
        "load (info MODEL)": "info model.tyco",
        f"predict {MOST_PAIRS:,}": "predict model.tyco pairs.csv -o out.csv",
        "recommend for one": f"recommend model.tyco --user {user}",
        f"recommend for {LISTS:,}": "recommend model.tyco --user-file asked.csv -o out.csv",
        "explain": f"explain model.tyco {user} {item}",
        "similar items": f"similar model.tyco --item {item}",
        f"update with {NEW_RATINGS:,}": "update model.tyco new.csv -o other.tyco",
        "forget a user": f"forget model.tyco --user {user} -o other.tyco",
        "evaluate, with lists": f"evaluate {data}",
    }
    if not refits:
        del commands["forget a user"], commands["evaluate, with lists"]

    def call(command):
        done = subprocess.run(
            [sys.executable, "-m", "tyco", *command.split()], cwd=folder, capture_output=True
        )
        if done.returncode:
            raise RuntimeError(f"tyco {command}: {done.stderr.decode()}")

    return {operation: duration(timed(call, command)[0]) for operation, command in commands.items()}


def main():
    ways = {"python": through_python, "commands": through_commands}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=list(SHAPES))
    parser.add_argument("--models", nargs="+", default=["tyco-plus"])
    parser.add_argument("--through", nargs="+", default=list(ways), choices=list(ways))
    parser.add_argument(
        "--everything", action="store_true", help="also repeat the fits of the largest shapes"
    )
    options = parser.parse_args()
    compileall.compile_dir(Path(tyco.__file__).parent, quiet=1)  # as installing it would
    tables = {(name, way): {} for name in options.models for way in options.through}
    for shape in options.shapes:
        with tempfile.TemporaryDirectory() as folder:
            write_files(SHAPES[shape], Path(folder))
            for (name, way), columns in tables.items():
                refits = options.everything or not SHAPES[shape].large
                columns[shape] = isolated(ways[way], name, Path(folder), refits)
                print(f"{shape}, {name}, {way}: {columns[shape]}", file=sys.stderr, flush=True)
    print(hardware())
    sizes = [[shape, *(f"{size:,}" for size in SHAPES[shape][:3])] for shape in options.shapes]
    print_table("Generated shapes", ["Shape", "Users", "Items", "Ratings"], sizes)
    for (name, way), columns in tables.items():
        operations = max(columns.values(), key=len)
        rows = [
            [operation, *(cells.get(operation, "not run") for cells in columns.values())]
            for operation in operations
        ]
        print_table(f"{name} through {way}", ["Operation", *columns], rows)


if __name__ == "__main__":
    main()
