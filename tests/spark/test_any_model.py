from functools import reduce

import numpy as np
import pyarrow as pa
import pytest
from pyspark.sql import DataFrame

import tyco
import tyco.spark
from tests.spark.agreement import assert_same_answers
from tyco.baselines import SVDpp
from tyco.models.registry import MODELS, model_class


@pytest.fixture(scope="module")
def model(sample):
    return SVDpp().fit(sample.ratings)


def test_a_loaded_model_answers_as_on_one_machine(spark, sample, tmp_path):
    tyco.TyCoPlus().fit(sample.ratings, sample.items).save(tmp_path / "model.tyco")
    model = tyco.load(tmp_path / "model.tyco")
    users, items = [*range(1, 40), 9999], [*range(1, 200, 7), 9999]
    assert_same_answers(spark, model, model, users, items, allow=items, exclude_seen=False)


def test_every_model_predicts_as_on_one_machine(spark, sample):
    asked = [(1, 2), (3, 50), (200, 7), (9999, 1), (1, 9999)]
    pairs = spark.createDataFrame(pa.table({"user": [u for u, _ in asked], "item": [i for _, i in asked]}))
    models = [model_class(name)().fit(sample.ratings, sample.items) for name in MODELS]
    together = reduce(DataFrame.union, (tyco.spark.predict(model, pairs.coalesce(1)) for model in models))
    expected = np.concatenate([model.predict(asked) for model in models])
    np.testing.assert_array_equal(together.toArrow()["prediction"], expected)


def test_filters_may_be_spark_frames(spark, model):
    users, allow, deny = spark.range(1, 2, 1, 1), spark.range(1, 5), spark.range(2, 4)
    lists = tyco.spark.recommend(model, users, allow=allow, deny=deny, exclude_seen=False)
    assert sorted(row.item for row in lists.collect()) == [1, 4]


def test_columns_pass_through_and_ids_keep_their_type(spark, model):
    pairs = spark.createDataFrame([("a", "3", 5), ("b", "4", 6)], "note string, userId string, movieId int")
    expected = model.predict([(3, 5), (4, 6)]).tolist()
    assert tyco.spark.predict(model, pairs).collect() == [
        ("a", "3", 5, expected[0]),
        ("b", "4", 6, expected[1]),
    ]
    lists = tyco.spark.recommend(model, pairs.select(pairs.userId.alias("id")), n=1)
    assert sorted(row.user for row in lists.collect()) == ["3", "4"]


def test_no_rows_give_no_rows(spark, model):
    pairs = spark.createDataFrame([], "user long, item long")
    assert tyco.spark.predict(model, pairs).collect() == tyco.spark.recommend(model, pairs).collect() == []


def test_bad_requests_are_refused(spark, model):
    pairs = spark.createDataFrame([(1, 1), (None, 1)], "user long, item long")
    with pytest.raises(tyco.NotFittedError):
        tyco.spark.predict(SVDpp(), pairs)
    with pytest.raises(tyco.InputError, match="already have a column 'prediction'"):
        tyco.spark.predict(model, tyco.spark.predict(model, pairs))
    with pytest.raises(tyco.InputError, match="expected a fitted model"):
        tyco.spark.predict("model.tyco", pairs)
    with pytest.raises(tyco.InputError, match="deny must be one column"):
        tyco.spark.recommend(model, pairs, deny=pairs)
    with pytest.raises(tyco.InputError, match="n must be"):
        tyco.spark.recommend(model, pairs, n=-1)
    with pytest.raises(Exception, match=r"row 0 of partition 1 .* the user is missing"):
        tyco.spark.predict(model, pairs).collect()
