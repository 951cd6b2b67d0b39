"""Each model's error with its defaults, against what other implementations reach."""

import numpy as np
import pytest

from tyco.evaluate.splits import split_ratings
from tyco.models.registry import model_class


@pytest.mark.parametrize(
    ("name", "split", "most"),
    [
        ("svdpp", 0.9, 0.722),
        ("item-cf", 0.9, 0.725),
        ("ichm", 0.9, 0.735),
        ("ichm", "new-items", 0.835),
        ("user-cf", 0.9, 0.740),
        ("wlr", 0.9, 0.745),
        ("uchm", 0.9, 0.748),
        ("emdp", 0.9, 0.748),
        ("naive-hybrid", 0.9, 0.765),
        ("scbpcc", 0.9, 0.785),
        ("cbt", 0.9, 0.790),
        ("content-based", 0.9, 0.826),
    ],
)
def test_raw_mae_on_ml_100k(dataset, name, split, most):
    data = dataset("ml-100k")
    (fold,) = split_ratings(data.ratings, split)
    predicted = model_class(name)().fit(fold.train, data.items).predict(fold.test.pairs())
    assert np.abs(predicted - fold.test.rating).mean() <= most
