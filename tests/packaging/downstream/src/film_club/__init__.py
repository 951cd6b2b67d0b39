"""Chooses films for a club's members, with the types that a strict checker sees from outside tyco."""

from pathlib import Path
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import tyco
from tyco.baselines import SVDpp

Rating = tuple[str, str, float]


def train(ratings: list[Rating], path: Path) -> None:
    assert_type(tyco.TyCoPlus().fit(ratings), tyco.TyCoPlus).save(path)


def suggestions(path: Path, member: str, n: int) -> list[str]:
    top = assert_type(tyco.load(path).recommend([member], n=n), tyco.Table)
    return [str(film) for film in top["item"]]


def expected_stars(ratings: list[Rating], member: str, film: str) -> float:
    stars = SVDpp(n_factors=4).fit(ratings).predict([(member, film)])
    return float(assert_type(stars, NDArray[np.float64])[0])
