"""Groups of users, described by the items that set them apart."""

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Floats
from tyco.models.contract.training import Training


def favourites(data: Training, membership: Floats, run: Run) -> Floats:
    """items × groups, from 0 to 1: how much more often a group's members like the item than all users do."""
    liked = data.by_item.select(data.by_item.value >= data.scale.liked)
    in_group = liked.times(membership, run, pattern=True) / np.maximum(
        membership.sum(axis=0), np.float32(1e-9)
    )
    excess = np.maximum(in_group - (liked.counts / data.n_users).astype(np.float32)[:, None], 0)
    return excess / np.maximum(excess.max(axis=0), np.float32(1e-6))
