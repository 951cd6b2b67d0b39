"""How large a model the data can carry, and how much work goes into it."""

from dataclasses import dataclass, replace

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
    penalty: float
    """On those components. Few ratings, users or items would be fitted through them all too well."""
    neighbours: int
    held_out: int
    tries_typicality: bool
    doubt: float = 0.92
    """Scales the other side's covariances: 1 is variational Bayes, which underfits a little, and 0 is plain ALS."""

    @classmethod
    def of(cls, data: Training, quick: bool) -> "Plan":
        n = data.n_ratings
        users, items = (int(np.count_nonzero(rows.counts)) for rows in (data.by_user, data.by_item))
        per_row = n / (users + items)
        size = 8 + 8 * sum([per_row >= 2, per_row >= 6 and n >= 20_000, per_row >= 20 and n >= 300_000])
        size = min(size, max(8, min(users, items) // 32 * 8))
        thin = per_row < 15 and n >= 5_000
        components = max(4, min(60, n // 160, min(users, items) // 6))
        sweeps = 30 if thin and n < 25_000 else 20  # factors are slow to form there, and sweeps are cheap
        plan = cls(
            size,
            sweeps=sweeps,
            bold_sweeps=sweeps * 3 // 10 * thin,
            components=components,
            penalty=0.6 * (1 + 4_000 / n + min(2.0, (400 / min(users, items)) ** 2)),
            neighbours=max(1, min(64, 8 * n // data.n_items, MOST_NEIGHBOURS_IN_ALL // data.n_items)),
            held_out=min(n // 12, 30_000),
            tries_typicality=n <= 3_000_000,  # TyCo's term reads every rater of an item for each prediction
        )
        if not quick:
            return plan
        return replace(
            plan,
            size=min(size, 16),
            sweeps=6,
            bold_sweeps=2 * thin,
            components=min(components, 20),
            neighbours=0,
            held_out=min(plan.held_out, 5_000),
            tries_typicality=False,
        )
