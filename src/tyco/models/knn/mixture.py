"""A weighted mean of two estimates, where either stands alone if the other is missing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tyco.models.contract.records import Estimate, Evidence, Reasons


def mixed_values(first: NDArray[Any], second: NDArray[Any], share: float) -> NDArray[Any]:
    """`share` of the first and the rest of the second; NaN stands for missing."""
    return np.where(
        np.isnan(first), second, np.where(np.isnan(second), first, share * first + (1 - share) * second)
    )


def mixed(first: Estimate, second: Estimate, share: float) -> Estimate:
    return Estimate(mixed_values(first.value, second.value, share), first.support + second.support)


def mixed_reasons(by_users: Reasons | None, by_items: Reasons | None, share: float) -> Reasons | None:
    if by_users is None or by_items is None:
        return by_users or by_items
    parts = (by_users, share), (by_items, 1 - share)
    alike = by_users.base_name == by_items.base_name
    return Reasons(
        by_users.base_name if alike else "a mix of their average and the item's",
        sum(part.base * weight for part, weight in parts),
        {name: term * weight for part, weight in parts for name, term in part.terms.items()},
        neighbours=_scaled(by_users.neighbours, share),
        own_ratings=_scaled(by_items.own_ratings, 1 - share),
    )


def _scaled(found: Evidence | None, weight: float) -> Evidence | None:
    return None if found is None else found._replace(contribution=found.contribution * weight)
