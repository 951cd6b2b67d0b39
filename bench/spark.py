"""Distributed TyCo beside one machine, on generated ratings: python bench/spark.py [--ratings N] [--master URL]

Both read the same Parquet files. The Spark driver's heap is held to 1 GiB, and the answers are compared.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq

import tyco
from tyco.data.generated import generate_ratings

RATINGS_A_USER, ITEMS, USERS_ASKED = 208, 17_770, 10_000  # the first two are Netflix's


@contextmanager
def timed(seconds, step):
    started = time.perf_counter()
    yield
    seconds[step] = time.perf_counter() - started


def peak_mib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def write_inputs(folder, n_ratings):
    total = n_ratings + n_ratings // 10
    ratings = generate_ratings(n_ratings // RATINGS_A_USER, ITEMS, total)
    table = ratings.to_arrow().take(np.random.default_rng(0).permutation(len(ratings)))
    pq.write_table(table[:n_ratings], folder / "ratings.parquet", row_group_size=250_000)
    pq.write_table(
        table[n_ratings:].select(["user", "item"]), folder / "pairs.parquet", row_group_size=250_000
    )
    pq.write_table(
        table.group_by("user").aggregate([]).sort_by("user")[:USERS_ASKED], folder / "users.parquet"
    )


def on_one_machine(folder):
    seconds = {}
    with timed(seconds, "read and fit"):
        model = tyco.TyCo().fit(tyco.read_ratings(folder / "ratings.parquet"))
    with timed(seconds, "predict"):
        pairs = pq.read_table(folder / "pairs.parquet")
        pq.write_table(pairs.append_column("prediction", [model.predict(pairs)]), folder / "predict-local")
    with timed(seconds, "recommend"):
        lists = model.recommend(pq.read_table(folder / "users.parquet")["user"])
        pq.write_table(lists.to_arrow(), folder / "recommend-local")
    return seconds, peak_mib()


def on_spark(folder, master):
    import pyspark
    from pyspark.sql import SparkSession

    import tyco.spark

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    os.environ.update(
        SPARK_HOME=os.path.dirname(pyspark.__file__), SPARK_SCALA_VERSION="2.13"
    )  # for local-cluster
    options = {
        "driver.memory": "1g",
        "driver.host": "127.0.0.1",
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
    }
    builder = SparkSession.builder.master(master).config(
        map={f"spark.{key}": value for key, value in options.items()}
    )
    seconds = {}
    with builder.getOrCreate() as spark:
        ratings, pairs, users = (
            spark.read.parquet(str(folder / f"{name}.parquet")) for name in ("ratings", "pairs", "users")
        )
        with timed(seconds, "read and fit"):
            model = tyco.spark.fit(tyco.TyCo(), ratings)
        with timed(seconds, "predict"):
            tyco.spark.predict(model, pairs).write.parquet(str(folder / "predict-spark"))
        with timed(seconds, "recommend"):
            tyco.spark.recommend(model, users).write.parquet(str(folder / "recommend-spark"))
    return seconds, peak_mib()


def largest_difference(folder, step):
    order = [("user", "ascending"), ("item", "ascending")]
    local, spark = (pq.read_table(folder / f"{step}-{where}").sort_by(order) for where in ("local", "spark"))
    assert all(np.array_equal(local[name], spark[name]) for name in ("user", "item")), (
        f"{step}: the pairs differ"
    )
    return np.abs(local["prediction"].to_numpy() - spark["prediction"].to_numpy()).max()


def in_new_process(function, *arguments):
    """So that each peak of memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=10_000_000)
    parser.add_argument("--master", default="local[2]", help="local[N], or local-cluster[N,1,1024]")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        in_new_process(write_inputs, folder, options.ratings)
        print(
            f"{options.ratings:,} generated ratings, a tenth as many pairs, top 10 for up to {USERS_ASKED:,} users"
        )
        for where, job in {
            "one machine": (on_one_machine, folder),
            options.master: (on_spark, folder, options.master),
        }.items():
            seconds, peak = in_new_process(*job)
            steps = ", ".join(f"{step} {value:.2f} s" for step, value in seconds.items())
            print(f"{where}: {steps}; peak of the calling Python process {peak:,.0f} MiB", flush=True)
        for step in ("predict", "recommend"):
            print(f"{step}: predictions differ by at most {largest_difference(folder, step):.1e}")


if __name__ == "__main__":
    main()
