"""The range of the ratings, and the values that cannot belong to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tyco.arrays import Flags, Floats
from tyco.data.texts import quoted
from tyco.errors import InputError

LARGEST_RATING = 1e6  # sums of squares stay far inside float32
MOST_LEVELS = 101  # ratings with more distinct values than this count as continuous
_USUAL_TOPS = (1, 5, 10, 100)
_OPTIONS = (
    "When you read the ratings to fit, state their range with the `scale` option, "
    "or name a value that means 'not rated' with `unrated`"
)


@dataclass(frozen=True)
class Scale:
    """Ratings run from `low` to `high`; rows with the value `unrated` count as seen only."""

    low: float
    high: float
    stated: bool = False
    unrated: float | None = None

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def liked(self) -> float:
        """The lowest rating that counts as liking."""
        return self.low + 0.75 * self.span

    def observed(self, rating: Floats) -> "Scale":
        """The range of these ratings alone, unless the scale was stated or they are all alike."""
        if self.stated or not len(rating) or rating.min() == rating.max():
            return self
        return replace(self, low=float(str(rating.min())), high=float(str(rating.max())))

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    def check(self) -> None:
        if not -LARGEST_RATING <= self.low < self.high <= LARGEST_RATING:
            raise ValueError("its scale is not a range")


def stated_scale(scale: Any, unrated: float | None) -> Scale:
    """The `scale` option: a `Scale`, or its two ends."""
    try:
        ends = scale.split(",") if isinstance(scale, str) else scale
        low, high = (scale.low, scale.high) if isinstance(scale, Scale) else ends
        stated = Scale(float(low), float(high), True, unrated)
        stated.check()
    except (TypeError, ValueError):
        raise InputError(
            f"scale must be the lowest and the highest rating, such as (1, 5), within ±{LARGEST_RATING:,.0f}; "
            f"not {quoted(scale)}"
        ) from None
    return stated


def unrated_value(unrated: Any) -> float | None:
    """The `unrated` option."""
    if unrated is None:
        return None
    if not isinstance(unrated, int | float | np.number) or not math.isfinite(unrated):
        raise InputError(f"unrated must be a number, such as 0, not {quoted(unrated)}")
    return float(unrated)


def scale_of(
    rating: Floats, known: Scale | None, unrated: float | None, place: Callable[[int], str]
) -> Scale:
    """The scale that holds these ratings: `known` if stated, `known` widened if not, else their own range."""
    if not len(rating):
        return replace(known or Scale(0.0, 0.0), unrated=unrated)

    def refuse(rows: Flags, complaint: str) -> None:
        if rows.any():
            row, others = int(rows.argmax()), int(rows.sum()) - 1
            more = f" (and {others:,} more)" if others else ""
            raise InputError(f"{place(row)}: the rating {rating[row]:g}{more} {complaint}. {_OPTIONS}")

    # Through text, so that a float32 0.1 is reported as 0.1.
    low, high = float(str(rating.min())), float(str(rating.max()))
    if known is None:
        if low < 0 or high > 5:
            strays = _strays(rating)
            rest = rating[~strays] if strays.any() else rating[:1]
            refuse(strays, f"is far from the others, which run from {rest.min():g} to {rest.max():g}")
        if max(-low, high) > LARGEST_RATING:
            refuse(np.abs(rating) > LARGEST_RATING, f"is beyond the limit of ±{LARGEST_RATING:,.0f}")
        return Scale(low, high, False, unrated)
    if known.low <= low and high <= known.high:
        return known if known.unrated == unrated else replace(known, unrated=unrated)
    floor, ceiling = (known.low, known.high) if known.stated else _reach(known)
    refuse((rating < floor) | (rating > ceiling), f"is outside the scale of {known}")
    if known.stated:
        return replace(known, unrated=unrated)
    return Scale(min(low, known.low), max(high, known.high), False, unrated)


def _reach(seen: Scale) -> tuple[float, float]:
    """How far a scale that was only observed may turn out to go."""
    ceiling = max(seen.high + seen.span, 5 if seen.high > 1 else 1)
    floor = 0 if seen.low >= 0 else min(seen.low - seen.span, -seen.high)
    return max(floor, -_usual_top(-seen.low)), min(ceiling, _usual_top(seen.high))


def _usual_top(size: float) -> float:
    """Where a scale that has reached `size` most likely ends."""
    return next((top for top in _USUAL_TOPS if size <= top), LARGEST_RATING)


def _strays(rating: Floats) -> Flags:
    """The ratings that look like slips or codes: those beyond a cliff or a leap, and a lone negative value."""
    sizes = np.abs(rating)
    levels, counts = np.unique(sizes, return_counts=True)
    for top in (5, 10):
        if 0 < 100 * counts[levels > top].sum() <= counts[levels == top].sum():
            return sizes > top
    below, above = levels[:-1].astype(np.float64), levels[1:].astype(np.float64)
    share_above = 1 - counts.cumsum()[:-1] / len(rating)
    settled = np.arange(len(below)) >= 2  # three levels or more lie below the leap
    lone_code = settled & (above == levels[-1])
    far = (below > 0) & (above > 10) & (above > 4 * below) & ((share_above < 0.34) | lone_code)
    rare = settled & (above >= 2 * below) & (share_above <= 0.005)
    if (leaps := far | rare).any():
        return sizes >= levels[1 + leaps.argmax()]
    negative = rating < 0
    if len(rating) >= 50 and levels[0] > 0 and levels[-1] >= 4 and (rating[negative] == -1).all():
        return negative
    return np.zeros(len(rating), np.bool_)
