"""Distributed TyCo beside one machine, on generated ratings.

Both read the same Parquet files and write Parquet. The Spark driver's heap is held to 1 GiB.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq

import tyco
from measuring import THREADS, duration, figure, hardware, isolated, peak_mib, print_table, timed
from tyco.data.generated import generate_ratings

RATINGS_A_USER, ITEMS, USERS_ASKED = 208, 17_770, 10_000  # the first two are Netflix's
INPUTS = ("ratings.parquet", "pairs.parquet", "users.parquet")
SPARK = {
    "spark.driver.memory": "1g",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


def write_inputs(folder, n_ratings):
    ratings = generate_ratings(n_ratings // RATINGS_A_USER, ITEMS, n_ratings + n_ratings // 10)
    table = ratings.to_arrow().take(np.random.default_rng(0).permutation(len(ratings)))
    users = table.group_by("user").aggregate([]).sort_by("user")[:USERS_ASKED]
    for name, rows in zip(
        INPUTS, (table[:n_ratings], table[n_ratings:].select(["user", "item"]), users), strict=True
    ):
        pq.write_table(rows, folder / name, row_group_size=250_000)


def on_one_machine(folder):
    ratings, pairs, users = (folder / name for name in INPUTS)
    fit, model = timed(lambda: tyco.TyCo().fit(tyco.read_ratings(ratings)))

    def predict():
        rows = pq.read_table(pairs)
        pq.write_table(rows.append_column("prediction", [model.predict(rows)]), folder / "predict-local")

    def recommend():
        pq.write_table(model.recommend(pq.read_table(users)["user"]).to_arrow(), folder / "recommend-local")

    return fit, timed(predict)[0], timed(recommend)[0], peak_mib()


def on_spark(folder, master):
    import pyspark
    from pyspark.sql import SparkSession

    from tyco import spark

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    os.environ |= {"SPARK_HOME": os.path.dirname(pyspark.__file__), "SPARK_SCALA_VERSION": "2.13"}
    del os.environ["OMP_NUM_THREADS"]  # each task has one core
    with SparkSession.builder.master(master).config(map=SPARK).getOrCreate() as session:
        ratings, pairs, users = (session.read.parquet(str(folder / name)) for name in INPUTS)
        fit, model = timed(spark.fit, tyco.TyCo(), ratings)
        predict, _ = timed(lambda: spark.predict(model, pairs).write.parquet(str(folder / "predict-spark")))
        recommend, _ = timed(
            lambda: spark.recommend(model, users).write.parquet(str(folder / "recommend-spark"))
        )
    return fit, predict, recommend, peak_mib()


def largest_difference(folder, step):
    order = [("user", "ascending"), ("item", "ascending")]
    local, spark = (pq.read_table(folder / f"{step}-{where}").sort_by(order) for where in ("local", "spark"))
    assert all(np.array_equal(local[name], spark[name]) for name in ("user", "item")), f"{step}: other pairs"
    return np.abs(local["prediction"].to_numpy() - spark["prediction"].to_numpy()).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=10_000_000)
    parser.add_argument("--master", default=f"local[{THREADS}]", help="or local-cluster[2,1,1024]")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        isolated(write_inputs, folder, options.ratings)
        results = {
            "One machine": isolated(on_one_machine, folder),
            f"Spark, `{options.master}`": isolated(on_spark, folder, options.master),
        }
        difference = max(largest_difference(folder, step) for step in ("predict", "recommend"))
    print_table(
        f"{options.ratings:,} generated ratings ({hardware()})",
        [
            "",
            "Read and fit",
            f"Predict {options.ratings // 10:,}",
            f"Top 10 for {USERS_ASKED:,}",
            "Calling process, MiB",
        ],
        [[where, *map(duration, seconds), figure(peak)] for where, (*seconds, peak) in results.items()],
    )
    print(f"\nThe lists are the same, and the predictions differ by at most {difference:g}.")


if __name__ == "__main__":
    main()
