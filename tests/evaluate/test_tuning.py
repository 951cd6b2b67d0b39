import numpy as np
import pytest

import tyco
from tests.evaluate.outside import DampedItemMean
from tyco.evaluate.splits import split_ratings
from tyco.evaluate.tuning import GRIDS, search
from tyco.models.registry import MODELS, model_class


def test_the_best_setting_is_returned_fitted_on_all_the_ratings(sample):
    given = tyco.TyCo()
    found = search(given, sample.ratings, sample.items, grid={"base": ["none", "biases"], "n_groups": [2, 8]})
    scores = [
        tyco.compare(
            tyco.TyCo(base=row["base"], n_groups=row["n_groups"]), sample.ratings, sample.items, 0.9, k=0
        )
        for row in found.trials.rows()
    ]
    assert (
        found.trials["rmse"].tolist()
        == [score["rmse"][0] for score in scores]
        == sorted(found.trials["rmse"])
    )
    assert found.options.items() <= found.trials.rows()[0].items()
    refit, pairs = tyco.TyCo(**found.options).fit(sample.ratings, sample.items), sample.ratings.pairs()
    np.testing.assert_array_equal(found.model.predict(pairs), refit.predict(pairs))
    assert vars(given) == vars(tyco.TyCo())
    assert "best 4 of 4" in str(found)


def test_a_ranking_metric_is_maximised(sample):
    found = search(DampedItemMean(), sample.ratings, grid={"damping": [0, 50]}, metric="ndcg", split="2-fold")
    assert found.trials["ndcg"][0] > found.trials["ndcg"][1]
    assert found.model.damping == found.trials["damping"][0]


def test_tuning_inside_a_comparison_never_depends_on_the_test_ratings(sample):
    [(train, test)], log = split_ratings(sample.ratings, 0.8), []

    class Tuned:
        def fit(self, ratings):
            self.model = tyco.tune(tyco.TyCo(), ratings, grid={"n_groups": [2, 5, 10]})

        def predict(self, pairs):
            log.append(self.model.predict(pairs))
            return log[-1]

    for rating in (test.rating, 6 - test.rating):
        tyco.compare(Tuned(), train, test=test.to_dict() | {"rating": rating}, k=0)
    np.testing.assert_array_equal(*log)


@pytest.mark.parametrize("name", sorted(GRIDS))
def test_each_default_grid_holds_only_valid_options(name):
    assert name in MODELS
    for option, values in GRIDS[name].items():
        for value in values:
            model_class(name)(**{option: value})._check_all()


def test_the_default_grid_keeps_what_the_caller_set_and_tries_the_models_own_settings(sample):
    found = search(tyco.TyCo(n_groups=3, groups="kmeans"), sample.ratings, sample.items)
    assert (found.model.n_groups, found.model.groups) == (3, "kmeans")
    assert ("none", 0) in zip(found.trials["base"], found.trials["shrink"], strict=True)


def test_a_model_with_nothing_to_tune_is_just_fitted(sample):
    assert tyco.tune("global-mean", sample.ratings).predict([(1, 1)]) == pytest.approx(
        sample.ratings.rating.mean()
    )


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("tyco", {"grid": {"depth": [1]}}, "no option 'depth'"),
        ("tyco", {"grid": {"gamma": [0.5, 1.5]}}, "gamma"),
        ("tyco", {"grid": {"gamma": []}}, "no values for 'gamma'"),
        ("tyco", {"grid": {"n_groups": range(1, 200), "shrink": range(200)}}, "39,800 fits"),
        ("tyco", {"metric": "auc"}, "metric must be one of"),
        (DampedItemMean(), {}, "no default grid"),
        (DampedItemMean(), {"grid": {"depth": [1]}}, "no option 'depth'"),
    ],
)
def test_bad_input_names_its_cause(sample, model, options, message):
    with pytest.raises(tyco.InputError, match=message):
        tyco.tune(model, sample.ratings, **options)
