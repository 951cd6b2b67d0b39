"""The neighbour models' formulas on dense arrays, in double precision. NaN marks a gap."""

import numpy as np

from tyco.data.rows import Rows


def generated(n_rows=36, n_columns=28, density=0.6, seed=0):
    """Ratings from 1 to 5 with planted tastes. They are not whole, so no two similarities tie."""
    random = np.random.default_rng(seed)
    taste = random.normal(size=(n_rows, 2)) @ random.normal(size=(2, n_columns))
    ratings = 3 + 2 * np.tanh((taste + random.normal(size=taste.shape)) / 3)
    return np.where(random.random(taste.shape) < density, ratings.astype(np.float32), np.nan).astype(float)


def as_rows(matrix):
    row, column = np.nonzero(~np.isnan(matrix))
    return Rows.from_entries(row, column, matrix[row, column], matrix.shape)


def as_table(matrix):
    user, item = np.nonzero(~np.isnan(matrix))
    return {"user": user, "item": item, "rating": matrix[user, item]}


def pearson(matrix, damping=0):
    """Between rows, over the columns that both hold; 0 from a row to itself."""
    held = ~np.isnan(matrix)
    similarity = np.zeros((len(matrix), len(matrix)))
    for a, b in zip(*np.triu_indices(len(matrix), 1), strict=True):
        x, y = matrix[a, held[a] & held[b]], matrix[b, held[a] & held[b]]
        if len(x) > 1 and np.ptp(x) and np.ptp(y):
            full = np.sqrt(held[a].sum() * held[b].sum()) if damping == "overlap" else max(damping, 1)
            x, y = x - x.mean(), y - y.mean()
            similarity[a, b] = x @ y / np.sqrt((x @ x) * (y @ y)) * min(len(x) / full, 1)
    return similarity + similarity.T


def cosine(vectors):
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return (unit @ unit.T) * (1 - np.eye(len(vectors)))


def nearest(similarity, k, floor=0):
    """One row, with all but its k highest above `floor` zeroed. Ties go to the first."""
    order = np.argsort(-similarity, kind="stable")
    kept = order[(similarity[order] > floor) & (similarity[order] != 0)][:k]
    return np.where(np.isin(np.arange(len(similarity)), kept), similarity, 0)


def sums(similarity, deviations, k=None, floor=0, trust=None):
    """weighted, weight and count, each anchors × targets. `deviations` is neighbours × targets."""
    trust = ~np.isnan(deviations) if trust is None else trust
    near = np.array([[nearest(row * column, k, floor) for column in trust.T] for row in similarity])
    return (near * np.nan_to_num(deviations).T).sum(axis=2), np.abs(near).sum(axis=2), (near != 0).sum(axis=2)


def predictions(similarity, matrix, means=0, k=None, floor=0, shrink=0, trust=None):
    """For every cell of `matrix`, from the rows most like its own; NaN where there are none."""
    means = np.reshape(means, (-1, 1))
    weighted, weight, _ = sums(similarity, matrix - means, k, floor, trust)
    return means + weighted / np.where(weight > 0, weight + shrink, np.nan)


def assert_predicts(model, expected, atol=1e-4):
    """`expected` is users × items, with NaN where the fallback should answer."""
    user, item = np.indices(expected.shape).reshape(2, -1)
    details = model.predict_details({"user": user, "item": item})
    answered = np.where(details["source"] == "model", details["prediction"], np.nan)
    clipped = np.clip(expected, model.scale_.low, model.scale_.high)
    assert np.isfinite(expected).mean() > 0.5
    np.testing.assert_allclose(answered.reshape(expected.shape), clipped, atol=atol)
