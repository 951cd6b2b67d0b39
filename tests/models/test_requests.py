"""What the contract does with a request before any model sees it, so one model stands for all."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tyco
from tyco.arrays import Floats
from tyco.baselines import Biases
from tyco.data.ratings import as_ratings
from tyco.models.contract.records import Estimate

BOOKS = [("ann", "0111161", 5), ("ann", "0770828", 2), ("bob", "0770828", 4), ("bob", "1300854", 1)]


@pytest.mark.parametrize(
    "request_",
    [
        lambda model: model.update([("ann", 770828, 3)]),
        lambda model: model.recommend("cy", history=[("cy", 770828, 3)]),
        lambda model: model.recommend("cy", deny=[770828]),
        lambda model: model.recommend("cy", allow=[770828, 1300854]),
        lambda model: model.forget(items=770828),
        lambda model: model.forget(pairs=[("ann", 770828)]),
    ],
)
def test_ids_that_lost_their_zeros_are_refused(request_):
    with pytest.raises(tyco.InputError, match=r"770828.*0770828.*leading zeros"):
        request_(Biases().fit(BOOKS))


def test_zeros_lost_before_the_fit_are_noticed_too():
    model = Biases().fit([(user, int(item), rating) for user, item, rating in BOOKS])
    with pytest.raises(tyco.InputError, match="leading zeros"):
        model.update(BOOKS)


def test_a_stray_padded_id_is_still_an_id_of_its_own():
    model = Biases().fit([(1, 7, 5), (2, 8, 1)]).update([(1, "007", 2), (1, "009", 2), (1, 3, 2)])
    assert model.update([(2, 9, 3)]).items_.tolist() == ["3", "7", "8", "9", "007", "009"]


def test_an_update_with_swapped_columns_is_refused():
    with pytest.raises(tyco.InputError, match="put the user first"):
        Biases().fit(BOOKS).update([("0111161", "bob", 3)])


def test_a_wider_scale_is_reported():
    with pytest.warns(tyco.DataWarning, match="2 to 4 to 2 to 5"):
        Biases().fit([(1, 1, 2), (2, 1, 4)]).update([(3, 1, 5)])


def test_a_pair_that_is_both_seen_and_rated_counts_once():
    rows, news = [(1, "a", 5), (2, "a", 0), (2, "b", 1), (3, "b", 2)], [(2, "a", 4), (3, "b", 0)]
    grown = Biases().fit(as_ratings(rows, unrated=0)).update(news)
    assert grown._fitted.data.popularity.tolist() == [2, 2]


def test_a_model_is_never_saved_over_another_kind_of_file(tmp_path):
    (path := tmp_path / "ratings.csv").write_text("user,item,rating\n")
    with pytest.raises(tyco.InputError, match="not a model"):
        Biases().fit(BOOKS).save(path)
    assert path.read_text() == "user,item,rating\n"


def test_similar_items_are_cosines_of_ratings(sample):
    model, ratings = Biases().fit(sample.ratings), sample.ratings
    dense = np.zeros((len(model.items_), len(model.users_)))
    dense[model.items_.searchsorted(ratings["item"]), model.users_.searchsorted(ratings["user"])] = (
        ratings.rating
    )
    dense /= np.linalg.norm(dense, axis=1, keepdims=True)
    found = model.similar_items(model.items_[3], 5)["similarity"]
    assert_allclose(found, np.sort(dense @ dense[3])[-2:-7:-1], rtol=1e-5)


@dataclass(frozen=True)
class Means:
    mean: Annotated[Floats, "user"]


class NoFoldIn(tyco.Model):
    def _learn(self, data, run) -> Means:
        return Means(data.by_user.means(data.mean))

    def _estimate(self, call, queries):
        return Estimate(call.own.mean[queries.user], call.rated.counts[queries.user])


def test_a_visitor_is_never_served_another_users_state():
    with pytest.raises(tyco.InputError, match="_fold_in"):
        NoFoldIn().fit(BOOKS).predict([("cy", "1300854")], history=[("cy", "0111161", 4)])
