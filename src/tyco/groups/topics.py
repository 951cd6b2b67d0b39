"""A topic model: latent Dirichlet allocation, fitted by variational EM."""

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats
from tyco.data.rows import Rows
from tyco.groups.clusters import sample_of, spread_out

ROUNDS = 15
ASSIGN_ROUNDS = 5
ITEM_PRIOR = 0.1  # pseudo-counts, spread over an item's topics
TOPIC_PRIOR = 0.1  # pseudo-counts, spread over a topic's properties


def learn_topics(properties: Rows, k: int, run: Run, seed: int) -> Floats:
    """topics × properties, each row a distribution. Fewer than `k` if there are fewer distinct items."""
    random = np.random.default_rng(seed)
    documents = sample_of(properties, random)
    assert isinstance(documents, Rows)
    words = documents.transposed()
    # Starting from far-apart items settles in a few rounds; a random start needs hundreds.
    start = spread_out(documents, k, run, random).T
    topics = _normalised(np.ascontiguousarray(start + words.sums()[:, None] / len(documents), np.float32), 0)
    shares = np.full((len(documents), topics.shape[1]), 1 / topics.shape[1], np.float32)
    for _ in range(ROUNDS):
        shares = _shares(documents, shares, topics, run)
        topics = _normalised(_expected_counts(words, topics, shares, run) + TOPIC_PRIOR / len(topics), 0)
    return np.ascontiguousarray(topics.T)


def topic_shares(properties: Rows, topics: Floats, run: Run) -> Floats:
    """items × topics, each row a distribution."""
    by_property = np.ascontiguousarray(topics.T)
    shares = np.full((len(properties), len(topics)), 1 / len(topics), np.float32)
    for _ in range(ASSIGN_ROUNDS):
        shares = _shares(properties, shares, by_property, run)
    return shares


def _shares(documents: Rows, shares: Floats, topics: Floats, run: Run) -> Floats:
    counts = _expected_counts(documents, shares, topics, run) + ITEM_PRIOR / shares.shape[1]
    return _normalised(counts * counts / (counts + 0.5), 1)  # close to exp(digamma), which favours few topics


def _expected_counts(counts: Rows, own: Floats, other: Floats, run: Run) -> Floats:
    """How much of each row's counts each topic is responsible for."""
    surprise = counts.value / np.maximum(counts.dots(own, other, run), np.float32(1e-30))
    return own * counts.with_values(surprise).times(other, run)


def _normalised(counts: Floats, axis: int) -> Floats:
    return counts / counts.sum(axis=axis, keepdims=True)
