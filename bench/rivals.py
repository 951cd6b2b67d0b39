"""The peer libraries behind one interface, each driven through its fastest public calls.

A contender is a function of (training frame, {item: genres}) that returns a `Fitted`.
Frames have the columns user, item and rating, with the data set's own ids.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from measuring import THREADS

PACKAGES = ["scikit-surprise", "lenskit", "cmfrec", "myfm", "implicit"]
TOP = 10
NEIGHBOURS = 40


class Fitted(NamedTuple):
    predict: Callable | None = None
    """From a frame of pairs to one rating for each, in order."""
    recommend: Callable | None = None
    """From an array of users to the ids of their TOP items, user by user, best first."""


def surprise(name, **options):
    def fit(train, genres):
        import surprise

        reader = surprise.Reader(rating_scale=(train.rating.min(), train.rating.max()))
        model = getattr(surprise, name)(**options)
        model.fit(surprise.Dataset.load_from_df(train, reader).build_full_trainset())

        def predict(pairs):
            both = zip(pairs.user.tolist(), pairs.item.tolist(), strict=True)
            return np.array([model.predict(user, item).est for user, item in both])

        return Fitted(predict)

    return fit


def surprise_knn(user_based):
    similarity = {"name": "pearson", "user_based": user_based}
    return surprise("KNNWithMeans", k=NEIGHBOURS, sim_options=similarity, verbose=False)


def lenskit(module, name, *, callers=1, **options):
    """Calls the scorer itself, which is at least twice as fast as LensKit's pipelines and `batch`.

    `callers` threads share the users; that pays only for a scorer which releases the GIL.
    """

    def fit(train, genres):
        from lenskit.basic import BiasScorer
        from lenskit.data import ItemList, RecQuery, from_interactions_df
        from lenskit.training import TrainingOptions

        scorer = getattr(import_module(f"lenskit.{module}"), name)(**options)
        data = from_interactions_df(train, user_col="user", item_col="item")
        scorer.train(data, TrainingOptions(rng=0))
        rated, catalogue = data.interactions().matrix(), ItemList.from_vocabulary(data.items)

        def query(user):
            return RecQuery(user_id=user, history_items=rated.row_items(user))

        def predict(pairs):
            item, scores = pairs.item.to_numpy(), np.empty(len(pairs))

            def score(groups):
                for user, rows in groups:
                    scores[rows] = scorer(query(user), ItemList(item_ids=item[rows])).scores()

            groups = list(pairs.groupby("user").indices.items())
            with ThreadPoolExecutor(callers) as pool:
                list(pool.map(score, [groups[first::callers] for first in range(callers)]))
            if (unscored := np.isnan(scores)).any():  # the fallback of LensKit's own pipelines
                fallback = BiasScorer()
                fallback.train(data)
                for user, rows in pairs.groupby("user").indices.items():
                    if len(rows := rows[unscored[rows]]):
                        scores[rows] = fallback(user, ItemList(item_ids=item[rows])).scores()
            return scores

        def top(user):
            asked = query(user)
            unseen = catalogue.remove(numbers=asked.history_items.numbers())
            return (scorer(unseen) if name == "PopScorer" else scorer(asked, unseen)).top_n(TOP).ids()

        return Fitted(predict, lambda users: [top(user) for user in users])

    return fit


def cmfrec(**options):
    def fit(train, genres):
        from cmfrec import CMF

        model = CMF(k=40, lambda_=10.0, nthreads=THREADS, precompute_for_predictions=False, **options)
        model.fit(train.set_axis(["UserId", "ItemId", "Rating"], axis=1))
        return Fitted(lambda pairs: model.predict(pairs.user.to_numpy(), pairs.item.to_numpy()))

    return fit


def _numbered(train):
    """The users, the items, and who rated what as a matrix of ones."""
    (user, users), (item, items) = (pd.factorize(train[side], sort=True) for side in ("user", "item"))
    return users, items, sp.csr_matrix((np.ones(len(train), np.float32), (user, item)))


def myfm(train, genres):
    """Gibbs sampling with who-rated-what on both sides and genres, in relation blocks."""
    from myfm import MyFMRegressor, RelationBlock

    users, items, rated = _numbered(train)
    tags = pd.Series(["|".join(genres.get(item, ())) for item in items]).str.get_dummies()

    def side(rows, *more):
        parts = [sp.identity(rows.shape[0]), sp.diags(rows.getnnz(axis=1) ** -0.5) @ rows, *more]
        features = sp.hstack(parts)
        unknown = sp.csr_matrix((1, features.shape[1]))
        return sp.vstack([features, unknown], "csr", float), [part.shape[1] for part in parts]

    of_users, user_groups = side(rated)
    of_items, item_groups = side(rated.T.tocsr(), sp.csr_matrix(tags.to_numpy(float)))

    def blocks(pairs):  # an unknown id is numbered -1, which wraps to the empty last row
        return [
            RelationBlock(users.get_indexer(pairs.user) % of_users.shape[0], of_users),
            RelationBlock(items.get_indexer(pairs.item) % of_items.shape[0], of_items),
        ]

    model = MyFMRegressor(rank=32 if len(train) > 500_000 else 10, random_seed=0)
    sweeps = 200 if len(train) > 10_000 else 10  # the second is the warm-up
    model.fit(
        None,
        train.rating.to_numpy(float),
        blocks(train),
        n_iter=sweeps,
        group_shapes=user_groups + item_groups,
    )
    return Fitted(lambda pairs: model.predict(None, blocks(pairs), n_workers=THREADS))


def implicit_als(train, genres):
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    users, items, rated = _numbered(train)
    with threadpool_limits(1, "blas"):  # as implicit advises: it runs its own threads
        model = AlternatingLeastSquares(32, regularization=10, num_threads=THREADS, random_state=0)
        model.fit(rated, show_progress=False)

    def recommend(wanted):
        numbers = users.get_indexer(wanted)
        with threadpool_limits(1, "blas"):
            return items.to_numpy()[model.recommend(numbers, rated[numbers], TOP)[0]]

    return Fitted(recommend=recommend)


PREDICTORS = {
    "Surprise SVD": surprise("SVD", random_state=0),
    "Surprise SVD++": surprise("SVDpp", random_state=0, cache_ratings=True),
    "Surprise user kNN": surprise_knn(user_based=True),
    "Surprise item kNN": surprise_knn(user_based=False),
    "LensKit user kNN": lenskit("knn", "UserKNNScorer", max_nbrs=NEIGHBOURS),
    "LensKit item kNN": lenskit("knn", "ItemKNNScorer", callers=THREADS, max_nbrs=NEIGHBOURS),
    "LensKit ALS": lenskit("als", "BiasedMFScorer", user_embeddings="prefer"),
    "cmfrec": cmfrec(add_implicit_features=True, w_implicit=0.5),
    "cmfrec plain": cmfrec(),
    "myFM": myfm,
}
RANKERS = {
    "LensKit popular": lenskit("basic", "PopScorer"),
    "LensKit implicit ALS": lenskit(
        "als", "ImplicitMFScorer", user_embeddings="prefer", weight=1, regularization=10, embedding_size=32
    ),
    "implicit ALS": implicit_als,
}
