"""Slips that would make a request's ids miss the model's without anyone noticing."""

import numpy as np

from tyco.data.ids import Ids
from tyco.data.ratings import Ratings
from tyco.data.texts import quoted
from tyco.errors import InputError
from tyco.models.contract.training import Training

ENOUGH_ROWS = 20  # a few integer ids can fit the other column by chance


def check_spelling(known: Ids, given: Ids, kind: str) -> None:
    """Refuse ids that are the model's but for leading zeros, where one side pads them all."""
    if (known.are_padded or given.are_padded) and (twins := known.respelling(given)):
        raise InputError(
            f"the {kind} {quoted(twins[1])} is {quoted(twins[0])} in the model: one side lost its leading zeros. "
            "Read the ids of both as text"
        )


def check_columns(data: Training, news: Ratings) -> None:
    """Refuse new ratings whose users are the model's items and whose items are its users."""
    check_spelling(data.users, news.users, "user")
    check_spelling(data.items, news.items, "item")
    if len(news) < ENOUGH_ROWS and not (news.users.is_text or news.items.is_text):
        return
    straight = _found(data.users, news.users) + _found(data.items, news.items)
    if straight == 0 and _found(data.items, news.users) > 0.5 and _found(data.users, news.items) > 0:
        raise InputError(
            "the users of these ratings are the model's items, and their items are its users; "
            "put the user first, or name the columns"
        )


def _found(known: Ids, given: Ids) -> float:
    return int(np.count_nonzero(known.renumber(given) >= 0)) / max(len(given), 1)
