"""The data sets and the fits that the experiments share."""

import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from tyco.data.catalogue import Items
from tyco.data.datasets import load_dataset
from tyco.data.ratings import Ratings
from tyco.errors import InputError, TooLargeError
from tyco.evaluate.metrics import Levels
from tyco.evaluate.scores import Trial
from tyco.evaluate.splits import folds_of
from tyco.models.plus.model import TyCoPlus

Source = Literal["main", "richer", "large"]
Curve = Callable[[Any, int], float]
"""One series of a panel: its value at an x, for a seed."""


class Data(NamedTuple):
    name: str
    ratings: Ratings
    items: Items | None

    @classmethod
    def of(cls, name: str, ratings: Ratings, items: Items | None) -> "Data":
        """Without timestamps, which no model of the papers uses, so that a newcomer knows no more than they."""
        return cls(name, replace(ratings, time=None), items)

    @classmethod
    def named(cls, name: str) -> "Data":
        dataset = load_dataset(name)
        return cls.of(dataset.name, dataset.ratings, dataset.items)


class SkippedError(Exception):
    """An experiment cannot run on the data at hand. The others still can."""


class Lab:
    """Fits each model once on each split, however many tables and figures show the result.

    As in the papers, models get no user attributes.
    """

    def __init__(
        self, main: Data, richer: Items | None, netflix: Data | None, guests: dict[str, Any]
    ) -> None:
        self.main, self.richer, self.netflix = main, richer, netflix
        self.newcomers: dict[str, Any] = {"TyCoPlus": TyCoPlus(), **guests}
        """The models that neither paper has, shown beside those that it does."""
        self.fits: dict[Hashable, dict[str, Any]] = {}
        self._warmed: set[type] = set()
        self._latest: tuple[Hashable, Trial] | None = None

    @property
    def large(self) -> Data:
        """The Netflix Prize's ratings if they were given, else MovieLens 1M."""
        return self.netflix or self.stand_in

    @cached_property
    def stand_in(self) -> Data:
        try:
            return Data.named("ml-1m")
        except InputError as error:
            raise SkippedError(f"MovieLens 1M is not at hand: {error}") from error

    def over_splits(self, model: Any, metric: str, source: Source = "main") -> Curve:
        """One model's metric, where x is the split."""
        return lambda split, seed: self.scores(model, split, seed, source)[metric]

    def over_models(self, model_at: Callable[[Any], Any], split: float, source: Source = "main") -> Curve:
        """The MAE on one split, where x is a setting of the model."""
        return lambda x, seed: self.scores(model_at(x), split, seed, source)["mae"]

    def scores(self, model: Any, split: float | str, seed: int, source: Source = "main") -> dict[str, Any]:
        # Two of our models with equal options are one; of a guest we know only its identity.
        newcomer = next((name for name, known in self.newcomers.items() if known is model), None)
        name = newcomer or re.sub(r"array\([^)]*\)", "given", repr(model))  # CBT's codebook is an option
        key = (source, str(split), seed, name)
        if key not in self.fits:
            described = dict(zip(("data", "split", "seed", "model"), key, strict=True))
            described["data"] = self._data(source).name
            try:
                self.fits[key] = described | self._measured(model, self._trial(source, split, seed))
            except TooLargeError as error:
                raise SkippedError(str(error)) from error
            except InputError as error:
                raise InputError(f"{newcomer or type(model).__name__}, on split {split}: {error}") from error
        return self.fits[key]

    def _measured(self, model: Any, trial: Trial) -> dict[str, float]:
        if type(model) not in self._warmed:  # a first fit pays for imports, which would distort the times
            self._warmed.add(type(model))
            trial.fitted(model)
        scores, fitted = trial.score(model)
        shares = {f"off_by_{stars}": float(share) for stars, share in enumerate(scores.histogram)}
        seconds, gamma = scores.fit_seconds + scores.predict_seconds, getattr(fitted, "gamma_", float("nan"))
        return scores.values() | shares | {"seconds": seconds, "gamma": gamma}

    def _data(self, source: Source) -> Data:
        if source == "richer":
            return self.main._replace(name=f"{self.main.name} with richer content", items=self.richer)
        return self.large if source == "large" else self.main

    def _trial(self, source: Source, split: float | str, seed: int) -> Trial:
        if self._latest is None or self._latest[0] != (source, split, seed):
            self._latest = None  # at Netflix's size there is room for one
            data = self._data(source)
            try:
                fold = next(folds_of(data.ratings, split, seed))
            except InputError as error:
                raise SkippedError(str(error)) from error
            self._latest = (source, split, seed), Trial(fold, data.items, None, Levels.of(data.ratings))
        return self._latest[1]
