"""How large a model the data can carry, and how much work goes into it."""

from dataclasses import dataclass

import numpy as np

from tyco.models.contract.training import Training

MOST_NEIGHBOURS_IN_ALL = 1 << 23  # 64 MiB of lists, however many items there are


@dataclass(frozen=True)
class Plan:
    size: int
    """A bias and the factors: a multiple of 8."""
    sweeps: int
    bold_sweeps: int
    """The first sweeps, in which doubt counts for less. On thin data it would stifle factors before they form."""
    components: int
    """Of who rated what, from which priors are predicted."""
    neighbours: int
    held_out: int
    tries_typicality: bool
    learns_noise: bool = True
    doubt: float = 0.92
    """Scales the other side's covariances: 1 is variational Bayes, which underfits a little, and 0 is plain ALS."""

    @classmethod
    def of(cls, data: Training, quick: bool) -> "Plan":
        n = data.n_ratings
        users, items = np.count_nonzero(data.by_user.counts), np.count_nonzero(data.by_item.counts)
        per_row = n / (users + items)
        size = 8 + 8 * sum([per_row >= 2, per_row >= 6 and n >= 20_000, per_row >= 20 and n >= 300_000])
        size = min(size, max(8, min(users, items) // 32 * 8))
        held_out = min(n // 12, 30_000)
        thin = per_row < 15
        if quick:
            return cls(min(size, 16), 6, 2 if thin else 0, 20, 0, min(held_out, 5_000), tries_typicality=False)
        neighbours = max(1, min(64, 8 * n // data.n_items, MOST_NEIGHBOURS_IN_ALL // data.n_items))
        # TyCo's term reads every rater of an item for each prediction.
        return cls(int(size), 20, 6 if thin else 0, 60, neighbours, held_out, tries_typicality=n <= 3_000_000)
