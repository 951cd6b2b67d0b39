"""Ways to cut ratings into a part to train on and a part to test on."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from tyco.arrays import Flags, Longs, Numbers
from tyco.data.ids import Ids
from tyco.data.ratings import Ratings, as_ratings
from tyco.data.rows import offsets_of, tally
from tyco.errors import InputError
from tyco.models.contract.options import whole

SPLITS_HELP = "a train ratio such as 0.8, 5-fold, given-10, new-items, new-users or time"

# The TyCo paper's Table 4 draws 500 users with 40 ratings or more, and tests the last 200.
PAPER_TRAIN_USERS, PAPER_TEST_USERS, PAPER_LEAST_RATINGS = 300, 200, 40


class Fold(NamedTuple):
    """Both parts number users and items as the whole does, and keep its order of rows."""

    train: Ratings
    test: Ratings


def split_ratings(ratings: Any, split: float | str, *, seed: int = 0, repeats: int = 1) -> list[Fold]:
    """Cut `ratings` as `split` says, once for each of `repeats` seeds from `seed` up.

    | `split`           | Tested                                                                      |
    |-------------------|-----------------------------------------------------------------------------|
    | `0.8`             | a random fifth of the ratings                                               |
    | `5-fold`          | each of five random parts in turn                                           |
    | `given-10`        | all but 10 ratings of a fifth of the users who have more than 10            |
    | `given-10-of-300` | the same for 200 users, beside 300 training users: the TyCo paper's Table 4 |
    | `new-items`       | every rating of a tenth of the items; `new-items-0.2`, `new-items-50`       |
    | `new-users`       | the same for users                                                          |
    | `time`            | the latest fifth of the ratings; `time-0.9` trains on nine tenths           |
    """
    return list(folds_of(as_ratings(ratings), split, seed, repeats))


def folds_of(ratings: Ratings, split: float | str, seed: int = 0, repeats: int = 1) -> Iterator[Fold]:
    """`split_ratings`, holding one fold at a time."""
    cut, arguments = _parse(split)
    whole("seed", seed, 0)
    whole("repeats", repeats, 1)
    if cut is _by_time and repeats > 1:
        raise InputError("a split by time is always the same, so repeats must be 1")
    for offset in range(repeats):
        for fold in cut(ratings, np.random.default_rng(seed + offset), *arguments):
            for part, name in zip(fold, ("train", "test"), strict=True):
                if not len(part):
                    raise InputError(
                        f"split {split!r} leaves none of the {len(ratings):,} ratings to {name} on"
                    )
            yield fold


def count_folds(split: float | str, repeats: int) -> int:
    cut, arguments = _parse(split)
    return repeats * (int(arguments[0]) if cut is _by_fold else 1)


def _parse(split: float | str) -> tuple[Callable[..., Iterator[Fold]], list[float]]:
    text = str(split).strip().lower().replace("_", "-")
    share, count = r"(0?\.\d*[1-9]\d*)", r"([1-9]\d*)"
    forms: dict[str, Callable[..., Iterator[Fold]]] = {
        share: _by_ratio,
        r"([2-9]|[1-9]\d+)-?folds?": _by_fold,
        rf"given-?{count}": _given,
        rf"given-?{count}-of-{count}": _given_as_in_the_paper,
        rf"new-items(?:-{share}|-{count})?": _new_items,
        rf"new-users(?:-{share}|-{count})?": _new_users,
        rf"time(?:-{share})?": _by_time,
    }
    for pattern, cut in forms.items():
        if match := re.fullmatch(pattern, text):
            return cut, [float(part) if "." in part else int(part) for part in match.groups() if part]
    raise InputError(f"split must be {SPLITS_HELP}, not {split!r}")


def _testing(ratings: Ratings, tested: Flags) -> Fold:
    return Fold(ratings.take(np.flatnonzero(~tested)), ratings.take(np.flatnonzero(tested)))


def _marked(places: Longs, size: int) -> Flags:
    marks = np.zeros(size, np.bool_)
    marks[places] = True
    return marks


def _keeping_seen(fold: Fold, keep: Flags) -> Fold:
    """Drop the rows marked as seen but unrated that would give the held-out part away."""
    train = fold.train
    return Fold(replace(train, seen_user=train.seen_user[keep], seen_item=train.seen_item[keep]), fold.test)


def _in_text_order(ids: Ids, chosen: Flags) -> Longs:
    """Drawing from ids sorted as text gives one split, whether a tool reads them as numbers or not."""
    numbers = np.flatnonzero(chosen)
    return numbers[np.argsort(ids.values[numbers].astype(np.dtypes.StringDType()), kind="stable")]


def _by_ratio(ratings: Ratings, random: Generator, ratio: float) -> Iterator[Fold]:
    size = len(ratings)
    yield _testing(ratings, _marked(random.permutation(size)[int(size * ratio) :], size))


def _by_fold(ratings: Ratings, random: Generator, count: int) -> Iterator[Fold]:
    if count > len(ratings):
        raise InputError(f"{len(ratings):,} ratings are too few for {count:,} folds")
    for rows in np.array_split(random.permutation(len(ratings)), count):
        yield _testing(ratings, _marked(rows, len(ratings)))


def _new_items(ratings: Ratings, random: Generator, amount: float = 0.1) -> Iterator[Fold]:
    new = _draw(ratings.items, ratings.item, random, amount)
    yield _keeping_seen(_testing(ratings, new[ratings.item]), ~new[ratings.seen_item])


def _new_users(ratings: Ratings, random: Generator, amount: float = 0.1) -> Iterator[Fold]:
    new = _draw(ratings.users, ratings.user, random, amount)
    yield _keeping_seen(_testing(ratings, new[ratings.user]), ~new[ratings.seen_user])


def _draw(ids: Ids, rated: Numbers, random: Generator, amount: float) -> Flags:
    """Mark some of the ids that have ratings: a share of them if `amount` is below 1, else that many."""
    candidates = _in_text_order(ids, tally(rated, len(ids)) > 0)
    count = max(1, int(len(candidates) * amount if amount < 1 else amount))
    return _marked(random.permutation(candidates)[:count], len(ids))


def _by_time(ratings: Ratings, random: Generator, ratio: float = 0.8) -> Iterator[Fold]:
    if ratings.time is None:
        raise InputError("a split by time needs a timestamp column, and these ratings have none")
    if (undated := np.isnan(ratings.time)).any():
        first = ratings.take(np.flatnonzero(undated)[:1])
        raise InputError(
            f"a split by time needs a time on every rating; {undated.sum():,} have none, "
            f"first that of user {first['user'].tolist()[0]!r} for item {first['item'].tolist()[0]!r}"
        )
    # Ratings of one moment stay together, so no training time equals a test time.
    place = int(len(ratings) * ratio)
    moment = np.partition(ratings.time, place)[place]
    later = ratings.time >= moment if moment > ratings.time.min() else ratings.time > moment
    yield _keeping_seen(_testing(ratings, later), np.zeros(len(ratings.seen_user), np.bool_))


def _given(ratings: Ratings, random: Generator, given: int) -> Iterator[Fold]:
    candidates = _in_text_order(ratings.users, tally(ratings.user, len(ratings.users)) > given)
    if not len(candidates):
        raise InputError(f"given-{given} needs a user with more than {given} ratings, and there is none")
    active = random.permutation(candidates)[: max(1, len(candidates) // 5)]
    yield _testing(ratings, _all_but(ratings, active, given, random))


def _given_as_in_the_paper(ratings: Ratings, random: Generator, given: int, known: int) -> Iterator[Fold]:
    counts = tally(ratings.user, len(ratings.users))
    candidates = _in_text_order(ratings.users, counts >= PAPER_LEAST_RATINGS)
    first_active = max(known, PAPER_TRAIN_USERS)
    needed = first_active + PAPER_TEST_USERS
    if len(candidates) < needed:
        raise InputError(
            f"given-{given}-of-{known} needs {needed} users with {PAPER_LEAST_RATINGS} ratings or more, "
            f"and there are {len(candidates):,}"
        )
    users = random.permutation(candidates)
    active = users[first_active:needed]
    tested = _all_but(ratings, active, given, random)
    present = _marked(np.concatenate([users[:known], active]), len(ratings.users))
    fold = Fold(*(ratings.take(np.flatnonzero(rows)) for rows in (present[ratings.user] & ~tested, tested)))
    yield _keeping_seen(fold, present[ratings.seen_user])


def _all_but(ratings: Ratings, users: Longs, given: int, random: Generator) -> Flags:
    """Mark each of these users' ratings, except `given` random ones."""
    order = np.argsort(ratings.user, kind="stable")
    starts = offsets_of(tally(ratings.user, len(ratings.users)))
    hidden = [random.permutation(order[starts[user] : starts[user + 1]])[given:] for user in users]
    return _marked(np.concatenate(hidden), len(ratings))
