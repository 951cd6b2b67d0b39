import numpy as np
import pyarrow as pa
import pytest

import tyco
import tyco.spark
from tests.spark.agreement import assert_same_answers
from tyco import DataWarning, InputError, TyCo
from tyco.data.ratings import as_ratings
from tyco.spark.shards import BYTES_A_ROW, Shards, partition_keys

USERS, ITEMS = [*range(1, 60), 9999], [*range(1, 200, 3), 9999]


@pytest.fixture(scope="module")
def ratings(spark, sample):
    return spark.createDataFrame(sample.ratings.to_arrow())


@pytest.mark.parametrize(
    ("partitions", "options", "content"),
    [
        (1, {"similarity": "pearson", "base": "biases", "shrink": 0.5}, False),
        (3, {"base": "user-mean", "count": "plain", "gamma": 0.9}, True),
        (7, {}, True),
    ],
)
def test_answers_equal_one_machines(spark, sample, ratings, partitions, options, content):
    items = sample.items if content else None
    local = TyCo(**options).fit(sample.ratings, items)
    model = tyco.spark.fit(TyCo(**options), ratings, items, partitions=partitions)
    assert model.gamma_ == local.gamma_
    np.testing.assert_array_equal(model.user_typicality_, local.user_typicality_)
    assert model.summary() == local.summary() | {"timestamps": False}
    details = assert_same_answers(spark, model, local, USERS, ITEMS, deny=ITEMS[:20])
    assert {"model", "item_mean", "user_mean", "global_mean"} <= set(details["source"])
    tyco.spark.release(model)


def test_blocks_longer_than_a_row_survive_a_shuffle(spark):
    def blocks(stretch):
        return [
            (part, np.random.default_rng([part, stretch.partition]).random(BYTES_A_ROW)) for part in (0, 1)
        ]

    shards = Shards.read(spark.range(0, 2, 1, 2), partition_keys(spark, 2), blocks).shuffled()
    expected = [sum(np.random.default_rng([part, k]).random(BYTES_A_ROW) for k in (0, 1)) for part in (0, 1)]
    np.testing.assert_array_equal(shards.collect(lambda _, arrays: sum(arrays)), expected)


def test_untidy_rows_are_read_as_on_one_machine(spark, tmp_path):
    rows = [
        ("ann", "007", 2.0, 5), ("ann", "7", 4.0, 1), ("bob", "007", 5.0, 1), ("bob", "x", 1.0, None),
        ("1", "x", 3.0, 1), ("seer", "7", 0.0, 1), ("ann", "x", 0.0, 1), (None, "lost", 3.0, 1),
        ("ann", "007", 5.0, 4), ("bob", "x", 4.0, None), ("1.0", "7", 2.0, 1), ("bob", "007", 0.0, 9),
        ("lost", "x", float("nan"), 1), ("cy", "7", 3.0, 1),
    ]  # fmt: skip
    frame = spark.createDataFrame(rows, "userId string, `movie.id` string, stars double, timestamp long")
    content = pa.table({"item": ["007", "7", "x", "unrated"], "tags": [["a"], ["a", "b"], ["b"], ["b"]]})
    with pytest.warns(DataWarning):
        local = TyCo().fit(as_ratings(frame.toArrow(), unrated=0), content)
    model = TyCo()
    with pytest.warns(DataWarning) as caught:
        tyco.spark.fit(model, frame, spark.createDataFrame(content), unrated=0, partitions=5)
    assert [str(warning.message)[:24] for warning in caught if warning.category is DataWarning] == [
        "2 of the rows gave way t",
        "2 of the rows were skipp",
    ]
    assert model.scale_ == local.scale_
    assert_same_answers(spark, model, local, [*local.users_, "lost"], [*local.items_, "lost"])

    needs_ratings = [
        lambda: model.predict([("ann", "x")]),
        lambda: model.recommend("ann"),
        lambda: model.update([("ann", "x", 3)]),
        lambda: model.forget(users="ann"),
        lambda: model.save(tmp_path / "model.tyco"),
    ]
    for call in needs_ratings:
        with pytest.raises(InputError, match="ratings are on the cluster"):
            call()
    tyco.spark.release(model)
    assert spark._jsparkSession.sharedState().cacheManager().isEmpty()


def test_a_refit_stays_cached_and_a_changed_source_is_refused(spark, tmp_path):
    file, tags = tmp_path / "ratings.csv", {1: ["a"], 2: ["b"]}
    file.write_text("1,1,5\n1,2,1\n2,1,4\n")
    frame, model = spark.read.csv(str(file), "user int, item int, rating int"), TyCo(gamma=0.5)
    for _ in range(2):
        tyco.spark.fit(model, frame, tags, partitions=1)
    file.write_text("1,1,1\n1,2,5\n2,1,4\n")
    pairs = spark.createDataFrame([(2, 1)])
    expected = TyCo(gamma=0.5).fit([(1, 1, 5), (1, 2, 1), (2, 1, 4)], tags).predict([(2, 1)])
    assert tyco.spark.predict(model, pairs).collect() == [(2, 1, expected[0])]
    tyco.spark.release(model)
    with pytest.raises(Exception, match="source has changed"):
        tyco.spark.predict(model, pairs).collect()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1", "2", "five"], r"row \d of partition 1 .* 'five' is not a number"),
        ([1, 2, 3, 4, 5, 99], "the rating 99 is far from the others"),
        ([1, 1], "every rating is 1"),
    ],
)
def test_bad_ratings_are_refused_on_the_driver(spark, values, message):
    frame = spark.createDataFrame([(user, 1, value) for user, value in enumerate(values)])
    with pytest.raises(InputError, match=message):
        tyco.spark.fit(TyCo(), frame, partitions=2)


def test_what_cannot_be_fitted_is_refused_before_any_job(sample, ratings):
    with pytest.raises(InputError, match="only TyCo is fitted on Spark"):
        tyco.spark.fit(tyco.ICHM(), ratings)
    with pytest.raises(InputError, match="as a Spark DataFrame"):
        tyco.spark.fit(TyCo(), sample.ratings)
    with pytest.raises(InputError, match="no rating column"):
        tyco.spark.fit(TyCo(), ratings.select("user", "item"))
    with pytest.raises(InputError, match="partitions must be"):
        tyco.spark.fit(TyCo(), ratings, partitions=0)
