"""Comparisons of Spark's answers with one machine's."""

import numpy as np
import pyarrow as pa

import tyco.spark


def assert_same_table(frame, table, order):
    got = frame.toArrow().sort_by([(name, "ascending") for name in order])
    expected = table.to_arrow().sort_by([(name, "ascending") for name in order])
    assert got.column_names == expected.column_names
    for name in got.column_names:
        if pa.types.is_floating(got[name].type):
            np.testing.assert_allclose(got[name], expected[name], rtol=0, atol=1e-5, err_msg=name)
        else:
            assert got[name].to_pylist() == expected[name].to_pylist(), name


def assert_same_answers(spark, model, local, users, items, **filters):
    """For every pair of `users` and `items`, and for each user's top five."""
    pairs = pa.table({"user": np.repeat(users, len(items)), "item": np.tile(items, len(users))})
    frame, expected = spark.createDataFrame(pairs), local.predict_details(pairs)
    assert_same_table(tyco.spark.predict(model, frame, details=True), expected, ["user", "item"])
    lists = tyco.spark.recommend(model, frame, 5, **filters)
    assert_same_table(lists, local.recommend(users, 5, **filters), ["user", "rank"])
    return expected
