import numpy as np
import pytest
from numpy.testing import assert_allclose

from tyco._kernels.threads import Run
from tyco.data.rows import Rows
from tyco.groups.clusters import fuzzy_c_means, k_means
from tyco.groups.item_groups import CLUSTERINGS
from tyco.groups.spectrum import leading_components

RUN = Run(1)


@pytest.fixture
def blobs():
    """Generated: three kinds of point, each on its own four axes."""
    kind = np.arange(90) % 3
    points = (np.arange(12) // 4 == kind[:, None]) * np.random.default_rng(0).uniform(0.4, 0.6, (90, 12))
    return points.astype(np.float32), kind


@pytest.mark.parametrize("name", CLUSTERINGS)
def test_each_clustering_finds_planted_groups(blobs, name):
    points, kind = Rows.from_dense(blobs[0]), blobs[1]
    learn, assign = CLUSTERINGS[name]
    membership = assign(points, learn(points, 3, RUN, 0), RUN)
    assert_allclose(membership.sum(axis=1), 1, atol=1e-5)
    assert (
        len(set(zip(kind, membership.argmax(axis=1), strict=True)))
        == len(set(membership.argmax(axis=1)))
        == 3
    )


@pytest.mark.parametrize("cluster", [k_means, fuzzy_c_means])
def test_sparse_and_dense_points_cluster_alike(blobs, cluster):
    assert_allclose(
        cluster(blobs[0], 3, RUN, 0).centres, cluster(Rows.from_dense(blobs[0]), 3, RUN, 0).centres, atol=1e-5
    )


def test_there_are_no_more_clusters_than_distinct_points():
    assert len(k_means(np.tile(np.eye(2, dtype=np.float32), (5, 1)), 20, RUN, 0).centres) == 2


def test_leading_components_match_the_exact_svd(blobs):
    rows = Rows.from_dense(blobs[0])
    left, strength, right = leading_components(rows, rows.transposed(), 14, RUN, 0, pattern=False)
    assert_allclose(strength, [*np.linalg.svd(blobs[0], compute_uv=False), 0, 0], atol=1e-3)
    assert_allclose(left * strength @ right.T, blobs[0], atol=1e-3)
