"""Plain NumPy twins of TyCo's kernels, in double precision and written as the paper states them."""

import numpy as np


def user_typicality(rated, ratings, w, highest, fuzzy=True):
    """`rated` and `ratings` are dense, users × items."""
    count = rated @ (w if fuzzy else w > 0).astype(float)
    with np.errstate(invalid="ignore", divide="ignore"):
        how_highly = (rated * ratings) @ w.astype(float) / (count * highest)
        how_often = count / count.sum(axis=1, keepdims=True)
    return np.where(count > 0, (how_highly + how_often) / 2, 0)


def similarity(vectors, kind):
    vectors = vectors.astype(float)
    if kind == "distance":
        return np.exp(-np.linalg.norm(vectors[:, None] - vectors[None], axis=2))
    if kind == "pearson":
        vectors = vectors - vectors.mean(axis=1, keepdims=True)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit @ unit.T


def neighbours(vectors, kind, gamma):
    """Similarities that reach γ, and 0 elsewhere."""
    similar = similarity(vectors, kind)
    np.fill_diagonal(similar, 0)
    return np.where(similar >= gamma, similar, 0)


def sums(near, rated, deviations):
    """weighted, weight and count, each users × items."""
    return near @ (rated * deviations), near @ rated, (near > 0) @ rated.astype(int)


def clear_threshold(vectors, kind, share):
    """A γ that admits about this share of pairs and lies in a gap, where rounding decides nothing."""
    values = np.unique(similarity(vectors, kind).round(12))
    around = values[int(len(values) * (1 - share)) :][:200]
    widest = np.diff(around).argmax()
    return float(around[widest : widest + 2].mean())
