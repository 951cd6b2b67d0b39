"""Models on Spark DataFrames, with the `spark` extra. Work runs on the frame's own session."""

import math
from typing import Any

from pyspark.sql import DataFrame

from tyco._kernels.threads import serial_blas
from tyco.data.catalogue import as_items
from tyco.data.headers import ROLES, Columns
from tyco.errors import InputError
from tyco.models.contract.biases import Biases
from tyco.models.contract.fitted import Fitted
from tyco.models.contract.model import Model, allowed_items
from tyco.models.contract.options import whole
from tyco.models.contract.serving import Filters
from tyco.models.tyco import TyCo
from tyco.spark.columns import layout_of, selected
from tyco.spark.fitting import learned
from tyco.spark.predicting import predicted
from tyco.spark.reading import cleaned
from tyco.spark.recommending import recommended
from tyco.spark.shards import parallelism, partition_keys
from tyco.spark.spread import SpreadTraining

__all__ = ["fit", "predict", "recommend", "release"]

RATINGS_A_PARTITION = 2_500_000  # 20 MB: little memory for a task, yet enough work to repay starting it
MOST_PARTITIONS = 10_000


def fit(
    model: TyCo,
    ratings: DataFrame,
    items: Any = None,
    *,
    columns: Columns = None,
    scale: Any = None,
    unrated: float | None = None,
    partitions: int | None = None,
) -> TyCo:
    """Fit TyCo in place, leaving the ratings cached on the executors until `release`.

    `items` is content as for `TyCo.fit`, or a Spark frame of it, which is collected.
    """
    if not isinstance(model, TyCo):
        raise InputError(
            f"only TyCo is fitted on Spark, not {type(model).__name__}; "
            "fit it on one machine, then pass it to tyco.spark.predict or tyco.spark.recommend"
        )
    model._check_all()
    positions = layout_of(ratings, "ratings", columns, ROLES[:3]).positions
    frame, spark = selected(ratings, positions), ratings.sparkSession
    content = items.toArrow() if isinstance(items, DataFrame) else items
    catalogue = None if content is None else as_items(content)
    if partitions is None:
        cores = parallelism(spark)
        rounds = math.ceil(frame.count() / (cores * RATINGS_A_PARTITION))
        partitions = min(cores * max(1, rounds), MOST_PARTITIONS)
    whole("partitions", partitions, 1, MOST_PARTITIONS)

    with cleaned(frame, partition_keys(spark, partitions), scale, unrated) as clean:
        data = SpreadTraining.of_cleaned(clean, catalogue)
    method, run = model._method(), model._run()
    try:
        with serial_blas():
            fitted = Fitted(method, data, Biases.fit(data, run), learned(method, data, run))
    except BaseException:
        data.release()
        raise
    with model._writing():
        release(model)
        model._record = fitted
    return model


def predict(
    model: Model[Any], pairs: DataFrame, *, details: bool = False, columns: Columns = None
) -> DataFrame:
    """`pairs` with a `prediction` column; with `details`, also the other columns of `predict_details`."""
    positions = layout_of(pairs, "pairs", columns, ROLES[:2]).positions
    return predicted(_fit_of(model), pairs, positions, details)


def recommend(
    model: Model[Any],
    users: DataFrame,
    n: int = 10,
    allow: Any = None,
    deny: Any = None,
    exclude_seen: bool = True,
    *,
    columns: Columns = None,
) -> DataFrame:
    """The best `n` items for each distinct user in `users`: user, item, rank, score, prediction.

    `allow` and `deny` may be Spark frames of one column, which are collected.
    """
    fitted = _fit_of(model)
    whole("n", n, 0, 2**63)
    allowed = allowed_items(fitted.data.items, _item_ids("allow", allow), _item_ids("deny", deny))
    filters = Filters(min(int(n), fitted.data.n_items), allowed, exclude_seen)
    position = layout_of(users, "users", columns, ROLES[:1]).positions["user"]
    return recommended(fitted, selected(users, {"user": position}), filters)


def release(model: Model[Any]) -> None:
    """Free the executors' cache of a model from `fit`. Any later use of it reads the source again."""
    if model.__sklearn_is_fitted__() and isinstance(data := model._fitted.data, SpreadTraining):
        data.release()


def _fit_of(model: Model[Any]) -> Fitted[Any]:
    if not isinstance(model, Model):
        raise InputError(f"expected a fitted model, as from tyco.load, not {type(model).__name__}")
    return model._fitted


def _item_ids(name: str, ids: Any) -> Any:
    if not isinstance(ids, DataFrame):
        return ids
    if len(ids.columns) != 1:
        raise InputError(f"{name} must be one column of item ids, not {len(ids.columns)} columns")
    return ids.distinct().toArrow().column(0)
