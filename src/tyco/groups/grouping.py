"""Groups as people read them: by name, and by their most typical items."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco.arrays import Floats, Numbers
from tyco.data.catalogue import Items
from tyco.data.ids import Ids
from tyco.data.texts import Texts

PROPERTIES_IN_A_NAME = 3


class Grouping(NamedTuple):
    names: Sequence[str]
    item_typicality: Floats
    """items × groups"""
    user_typicality: Floats
    """users × groups"""


class Group(NamedTuple):
    """One group in an explanation."""

    name: str
    user_typicality: float
    item_typicality: float


def typical_groups(names: Sequence[str], user: Floats, item: Floats) -> list[Group]:
    """The groups that one user is most typical of, the ones that bear on this item first."""
    leading = np.flatnonzero((user >= np.median(user)) & (user > 0))
    order = leading[np.lexsort((-user[leading], -(user * item)[leading]))]
    return [Group(names[group], float(user[group]), float(item[group])) for group in order]


def most_typical(typicality: Floats, popularity: NDArray[Any], n: int) -> list[Numbers]:
    """Each group's `n` most typical items. Among nearly equal ones, the better known come first."""
    familiarity = np.log1p(popularity) / np.log1p(max(1, popularity.max()))
    lists = []
    for column in typicality.T:
        standing = column * (0.8 + 0.2 * familiarity)
        leading = np.flatnonzero(
            standing >= np.partition(standing, -min(n, len(standing)))[-min(n, len(standing))]
        )
        lists.append(leading[np.argsort(-standing[leading], kind="stable")[:n]].astype(np.int32))
    return lists


def name_groups(
    prototypes: NDArray[Any] | None,
    property_names: Texts | None,
    typicality: Floats,
    popularity: NDArray[Any],
    items: Ids,
    catalogue: Items | None,
) -> tuple[str, ...]:
    """A name for each group from the leading properties of its prototype (groups × properties).

    Its most typical items name it where there is no content, and tell apart groups with the same properties.
    """
    typical = most_typical(typicality, popularity, 3)
    titles = None if catalogue is None else catalogue.titles
    by_content = [""] * len(typical)
    if prototypes is not None and property_names is not None:
        by_content = [_leading_properties(prototype, property_names) for prototype in prototypes]

    def called(item: int) -> str:
        return (titles[item] if titles is not None else "") or str(items.take(np.array([item], np.int32))[0])

    names: list[str] = []
    for name, examples in zip(by_content, typical, strict=True):
        if not name or name in names:
            options = [f"{name or 'items'} like {called(item)}" for item in examples.tolist()]
            name = next((option for option in options if option not in names), f"{options[0]} #{len(names)}")
        names.append(name)
    return tuple(names)


def _leading_properties(prototype: NDArray[Any], names: Texts) -> str:
    leading = np.argsort(-prototype, kind="stable")[:PROPERTIES_IN_A_NAME]
    return ", ".join(
        names[int(place)] for place in leading if prototype[place] > max(0, prototype[leading[0]] / 2)
    )
