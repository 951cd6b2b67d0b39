"""ICHM and UCHM."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.models.knn import reference
from tyco import ICHM, UCHM, InputError
from tyco.data.rows import SERIAL, Rows
from tyco.models.knn.hybrid import AdjustedKMeans
from tyco.models.uchm import learned_profiles

FILMS = ["Gone with the Wind", "Swordfish", "Pearl Harbour", "Hero", "The Sound of Music"]
MEMBERSHIP = np.array([[0.98, 0.0013], [1.0, 0.0002], [0.01, 0.95], [0.95, 0.012], [0.0012, 0.98]], "f")
PAPER = [
    (user, film, rating)
    for user, ratings in {"Tom": (5, 5, 2, 4), "Jack": (3, 2, 5, 2)}.items()
    for film, rating in zip(FILMS, ratings, strict=False)
]
GENRES = dict(zip(FILMS, [["love"], ["action"], ["war"], ["action"], ["music"]], strict=True))

RATINGS = reference.generated()
NEW = 3  # items with content and no ratings
ALL = np.pad(RATINGS, ((0, 0), (0, NEW)), constant_values=np.nan)
FLAGS = np.array([[number >> bit & 1 for bit in range(5)] for number in range(1, ALL.shape[1] + 1)])
TAGS = {item: [f"tag{bit}" for bit in np.flatnonzero(flags)] for item, flags in enumerate(FLAGS)}


class PapersICHM(ICHM):
    """Section 3.5 assumes its memberships."""

    def _item_groups(self, data, run):
        return ("1", "2"), MEMBERSHIP[[FILMS.index(film) for film in data.items.values]]


@pytest.mark.parametrize(("c", "expected", "within"), [(0, 1, 1e-6), (1, 0.9999, 5e-4), (0.4, 0.9999, 5e-4)])
def test_the_papers_similarity_of_gone_with_the_wind_and_swordfish(c, expected, within):
    similar = PapersICHM(c=c).fit(PAPER, GENRES).similar_items(FILMS[0])
    assert similar["similarity"][similar["item"] == "Swordfish"] == pytest.approx([expected], abs=within)


def test_the_papers_new_film_is_predicted_from_the_one_in_its_group():
    details = PapersICHM().fit(PAPER, GENRES).predict_details([("Tom", FILMS[4]), ("Jack", FILMS[4])])
    assert details["prediction"] == pytest.approx([2, 5])  # their ratings of Pearl Harbour
    assert details["source"].tolist() == ["model", "model"]


def test_toms_profile_is_a_third_love_and_two_thirds_action():
    love_action_war = Rows.from_dense(np.eye(3)[[0, 1, 2, 1]])
    profile = learned_profiles(Rows.from_dense(np.array([[5, 5, 2, 4]])), love_action_war, 3, SERIAL)
    assert_allclose(profile.to_dense(), [[1 / 3, 2 / 3, 0]], rtol=1e-6)


@pytest.mark.parametrize("distance", ["cosine", "euclidean"])
def test_membership_is_one_less_the_distance_as_a_share_of_the_farthest(distance):
    points = Rows.from_dense(FLAGS)
    clusters = AdjustedKMeans.fit(points, 4, distance, SERIAL, 0)
    if distance == "cosine":
        apart = 1 - reference.cosine(np.vstack([FLAGS, clusters.centres]))[:-4, -4:]
    else:
        apart = np.linalg.norm(FLAGS[:, None] - clusters.centres, axis=2)
    assert_allclose(clusters.memberships(points, SERIAL), 1 - apart / apart.max(axis=0), atol=1e-3)


def hybrid_similarity(method, matrix, membership):
    if method == "enlarged":
        return reference.pearson(
            np.hstack([matrix, np.nanmin(matrix) + np.ptp(matrix[matrix > 0]) * membership])
        )
    return 0.6 * reference.pearson(matrix) + 0.4 * reference.cosine(membership - membership.mean(axis=0))


@pytest.mark.parametrize("method", ["combination", "enlarged"])
@pytest.mark.parametrize("new_items", ["weighted", "neighbour-mean"])
def test_ichm_follows_its_formula(method, new_items):
    model = ICHM(n_groups=4, n_neighbours=12, method=method, new_items=new_items)
    model.fit(reference.as_table(RATINGS), TAGS)
    similarity = hybrid_similarity(method, ALL.T, model.item_typicality_.astype(float))
    means = np.nanmean(RATINGS, axis=0)
    pooled = [np.nanmean(RATINGS[:, reference.nearest(row, 12) > 0]) for row in similarity[-NEW:, :-NEW]]
    expected = reference.predictions(similarity, ALL.T, [*means, *pooled], 12, -np.inf)
    if new_items == "weighted":
        expected[-NEW:] = reference.predictions(similarity, ALL.T, k=12)[-NEW:]
    reference.assert_predicts(model, expected.T, atol=1e-3)


@pytest.mark.parametrize("method", ["combination", "enlarged"])
def test_uchm_follows_its_formula(method):
    model = UCHM(n_groups=4, n_neighbours=12, method=method).fit(reference.as_table(RATINGS), TAGS)
    liked = (np.nanmin(RATINGS) + np.nanmax(RATINGS)) / 2 < ALL
    profiles = Rows.from_dense(liked @ FLAGS / liked.sum(axis=1, keepdims=True))
    membership = AdjustedKMeans.fit(profiles, 4, "cosine", SERIAL, 0).memberships(profiles, SERIAL)
    similarity = hybrid_similarity(method, RATINGS, membership.astype(float))
    expected = reference.predictions(similarity, ALL, np.nanmean(RATINGS, axis=1), 12, -np.inf)
    reference.assert_predicts(model, expected, atol=1e-3)


def test_given_profiles_place_a_user_who_has_rated_nothing():
    users = {"Tom": ["young"], "Jack": ["old"], "Ann": ["young"]}
    assert UCHM().fit(PAPER, users=users).predict([("Ann", film) for film in FILMS[:4]]) == pytest.approx(
        [5, 5, 2, 4]
    )
    with pytest.raises(InputError, match="needs user attributes"):
        UCHM(profiles="given").fit(PAPER)
