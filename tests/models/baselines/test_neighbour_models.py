import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.models.knn import reference
from tyco import ICHM, UCHM, InputError, TooLargeError
from tyco.baselines import CBT, EMDP, SCBPCC, WLR, ContentBased, ItemCF, NaiveHybrid, UserCF
from tyco.models.contract.method import appeal

RATINGS = reference.generated()
TABLE, GAPS = reference.as_table(RATINGS), np.isnan(RATINGS)
USER_MEANS, ITEM_MEANS = np.nanmean(RATINGS, axis=1), np.nanmean(RATINGS, axis=0)
FLAGS = np.array([[number >> bit & 1 for bit in range(5)] for number in range(1, 29)])
TAGS = {item: [f"tag{bit}" for bit in np.flatnonzero(flags)] for item, flags in enumerate(FLAGS)}
NEIGHBOUR_MODELS = [UserCF, ItemCF, ContentBased, NaiveHybrid, EMDP, SCBPCC, CBT, ICHM, UCHM]


def either_or_both(first, second, share):
    both = share * first + (1 - share) * second
    return np.where(np.isnan(both), np.fmax(first, second), both)


def by_content():
    idf = 1 + np.log((1 + len(FLAGS)) / (1 + FLAGS.sum(axis=0)))
    return reference.predictions(reference.cosine(FLAGS * idf), RATINGS.T).T


def by_ratings(matrix, damping, k, shrink):
    return reference.predictions(
        reference.pearson(matrix, damping), matrix, np.nanmean(matrix, axis=1), k, 0, shrink
    )


@pytest.mark.parametrize(("damping", "shrink"), [(0, 0), (12, 0.5), ("overlap", 0.1)])
def test_user_and_item_cf_follow_their_formula(damping, shrink):
    reference.assert_predicts(UserCF(5, damping, shrink).fit(TABLE), by_ratings(RATINGS, damping, 5, shrink))
    reference.assert_predicts(
        ItemCF(5, damping, shrink).fit(TABLE), by_ratings(RATINGS.T, damping, 5, shrink).T
    )


def test_an_unknown_damping_is_refused():
    with pytest.raises(InputError, match="a number or 'overlap', not 'auto'"):
        ItemCF(damping="auto").fit(TABLE)


def test_content_based_weighs_a_users_ratings_by_the_cosine_of_content():
    reference.assert_predicts(ContentBased().fit(TABLE, TAGS), by_content())


def test_the_naive_hybrid_is_the_mean_of_its_halves():
    expected = either_or_both(by_ratings(RATINGS, 0, 5, 0), by_content(), 0.5)
    reference.assert_predicts(NaiveHybrid(5, 0, 0).fit(TABLE, TAGS), expected)


@pytest.mark.parametrize("fill", [True, False])
def test_emdp_predicts_by_the_rule_that_filled_its_matrix(fill):
    users, items = reference.pearson(RATINGS, 14), reference.pearson(RATINGS.T, 18)

    def estimates(matrix):
        by_users = reference.predictions(users, matrix, USER_MEANS, floor=0.45)
        return either_or_both(by_users, reference.predictions(items, matrix.T, ITEM_MEANS, floor=0.4).T, 0.7)

    expected = estimates(np.where(GAPS & fill, estimates(RATINGS), RATINGS))
    assert np.isnan(expected).any()
    expected = np.where(np.isnan(expected), 0.7 * USER_MEANS[:, None] + 0.3 * ITEM_MEANS, expected)
    reference.assert_predicts(EMDP(0.7, 14, 18, 0.45, 0.4, fill).fit(TABLE), expected)


@pytest.mark.parametrize("preselect", [0.3, 1])
def test_scbpcc_follows_its_formula_on_the_smoothed_matrix(preselect):
    model = SCBPCC(n_neighbours=4, n_groups=5, preselect=preselect).fit(TABLE)
    cluster, own = model._fitted.state.cluster, np.nan_to_num(RATINGS - USER_MEANS[:, None])
    members = np.eye(cluster.max() + 1)[cluster].T
    centres = members @ own / np.maximum(members @ ~GAPS, 1)
    smoothed, trust = np.where(GAPS, centres[cluster], own), np.where(GAPS, 0.35, 0.65)

    def correlation(others):
        return own @ others.T / np.sqrt(np.square(own).sum(axis=1)[:, None] * (~GAPS @ np.square(others).T))

    similarity = correlation(trust * smoothed) * (1 - np.eye(len(own)))
    for user, likeness in enumerate(correlation(centres)):
        in_nearer_clusters = (likeness[cluster] > likeness[cluster, None]).sum(axis=1)
        similarity[user] *= in_nearer_clusters < preselect * len(own)
    expected = reference.predictions(similarity, smoothed + USER_MEANS[:, None], USER_MEANS, 4, trust=trust)
    reference.assert_predicts(model, expected)


def test_cbt_is_user_cf_on_the_matrix_that_its_codebook_filled():
    model = CBT(n_neighbours=6, n_user_groups=4, n_item_groups=5).fit(TABLE)
    patterns = model._fitted.state.pattern.ratings.T
    assert len(np.unique(patterns.round(4), axis=1).T) <= 5
    best = np.nansum(np.square(RATINGS[:, None] - patterns), axis=2).argmin(axis=1)
    reference.assert_predicts(model, by_ratings(np.where(GAPS, patterns[best], RATINGS), 0, 6, 0))


def test_a_codebook_holds_the_block_means_of_another_set():
    blocks = np.array([[100, 0, 50], [25, 100, 0]])
    auxiliary = reference.as_table(np.kron(blocks, np.ones((6, 5))))
    model = CBT(n_user_groups=2, n_item_groups=3).transfer_from(auxiliary)
    assert_allclose(np.sort(model.codebook, axis=None), np.sort(blocks, axis=None) / 100, atol=1e-6)
    low, high = np.nanmin(RATINGS), np.nanmax(RATINGS)
    shares = (model.fit(TABLE)._fitted.state.pattern.ratings - low) / (high - low)
    assert np.isin(shares.astype(float).round(3), blocks / 100).all()


@pytest.mark.parametrize("kind", NEIGHBOUR_MODELS)
def test_scores_are_those_of_the_predictions(kind):
    model = kind().fit(reference.as_table(RATINGS[:, :-2]), TAGS)  # two items are new
    lists = model.recommend(n=28, exclude_seen=False)
    lists = lists.take(np.lexsort((lists["item"], lists["user"])))
    expected = appeal(model._fitted.data, lists["prediction"].reshape(RATINGS.shape))
    assert_allclose(lists["score"], expected.ravel(), rtol=1e-4)


@pytest.mark.parametrize("kind", NEIGHBOUR_MODELS)
def test_a_stored_users_own_ratings_as_history_change_nothing(kind):
    model, pairs = kind().fit(TABLE, TAGS), [(7, item) for item in range(28)]
    history = {name: column[TABLE["user"] == 7] for name, column in TABLE.items()}
    assert_allclose(model.predict(pairs, history=history), model.predict(pairs), atol=1e-5)


@pytest.mark.parametrize("kind", [UserCF, UCHM])
def test_neighbours_contributions_add_up_to_their_term(kind):
    why = kind(n_neighbours=5).fit(TABLE, TAGS).explain(0, 1, name_users=True)
    near = why.neighbours
    weights = near["similarity"] / (np.abs(near["similarity"]).sum() + kind.shrink)
    assert len(near) == 5
    assert_allclose(
        near["contribution"], weights * (RATINGS[near["user"], 1] - USER_MEANS[near["user"]]), atol=1e-5
    )
    assert why.base == pytest.approx(USER_MEANS[0], abs=1e-5)
    assert why.terms == pytest.approx({"similar users": near["contribution"].sum()})


@pytest.mark.parametrize(
    "model",
    [EMDP(), CBT(block=40_000), WLR(rank=40_000), SCBPCC(n_groups=1000), ICHM(n_groups=1000)],
    ids=repr,
)
def test_a_job_past_the_memory_budget_is_refused_with_an_estimate(model):
    ids = np.arange(150_000)
    with pytest.raises(TooLargeError, match=r"needs about [\d.,]+ GiB, past the budget of 4 GiB"):
        model.fit({"user": ids, "item": ids, "rating": 1 + ids % 5}, dict.fromkeys(ids.tolist(), ("a",)))
