"""Checks of options, each failing with a message that names the option and what it accepts."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from tyco.errors import InputError, TooLargeError

MEMORY_BUDGET_GIB = 4.0


def whole(name: str, value: object, least: int = 1, most: int = 2**31 - 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if int(value) > most:
        raise InputError(f"{name} must be at most {most:,}, not {value!r}")


def between(name: str, value: object, low: float, high: float = math.inf) -> None:
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high):
        limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a number {limits}, not {value!r}")


def one_of(name: str, value: object, choices: Collection[object]) -> None:
    if not isinstance(value, str | Integral | np.bool_ | None) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def within_budget(job: str, size: float, budget_gib: float = MEMORY_BUDGET_GIB, advice: str = "") -> None:
    """Refuse a job of `size` bytes that would pass the budget."""
    if size > budget_gib * 2**30:
        estimate = f"{job} needs about {size / 2**30:,.3g} GiB, past the budget of {budget_gib:g} GiB"
        raise TooLargeError(f"{estimate}. {advice}" if advice else estimate)
