"""Learning taste. Users and items take turns, and each turn allows for the other side's doubt (variational Bayes)."""

from dataclasses import replace

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Bytes, Flags, Floats, Longs, Numbers
from tyco.data.catalogue import Catalogue
from tyco.data.rows import Rows, tally
from tyco.models.contract.training import Training
from tyco.models.plus.beliefs import Beliefs, Units, solve
from tyco.models.plus.content import Content
from tyco.models.plus.newcomers import Newcomers
from tyco.models.plus.plan import Plan
from tyco.models.plus.prior import Regression
from tyco.models.plus.taste import Noise, Side, Taste

# Chosen on validation cuts of the training ratings of four data sets, the same for all.
USER_NOISE_STRENGTH, ITEM_NOISE_STRENGTH = 20.0, 100.0
FIRST_SPREAD = 0.35
FIRST_NOISE = 0.6
BOLD_DOUBT = 0.5
LEAST_NOISE = 0.005  # ratings that taste explains exactly would otherwise drive the precisions to infinity


class _Half:
    """One side while it is being learned."""

    def __init__(
        self,
        rated: Rows,
        transposed: Rows,
        catalogue: Catalogue | None,
        noise: Noise,
        plan: Plan,
        run: Run,
        seed: int,
    ) -> None:
        self.rated, self.counts, self.noise = rated, rated.counts, noise
        self.hidden: Bytes | None = None
        self.content = Content.fit(catalogue, len(rated), run, seed)
        self.regression = Regression(rated, transposed, self.content.vectors, plan, run, seed)
        zeros = np.zeros((len(rated), plan.size), np.float32)
        self.beliefs = Beliefs(zeros, zeros, zeros, np.full(len(rated), 1 / noise.level, np.float32))

    def hide(self, row: Numbers, column: Numbers) -> None:
        """Marking entries, where dropping them would copy all the ratings."""
        self.hidden = np.zeros(len(self.rated.index), np.uint8)
        self.hidden[self.rated.locate(row, column)] = 1
        self.counts = self.rated.counts - tally(row, len(self.rated))

    def reveal(self) -> None:
        self.hidden, self.counts = None, self.rated.counts

    def step(self, other: "_Half", units: Units, doubt: float, run: Run) -> Floats:
        prior = self.regression.mean, self.regression.precision
        solution = solve(
            self.rated, units, other.beliefs, doubt, *prior, self.beliefs.precision, run, self.hidden
        )
        self.regression.step(solution)
        self.beliefs = solution.beliefs
        return solution.error

    def weigh(self, error: Floats) -> None:
        self.beliefs = replace(self.beliefs, precision=self.noise.precision(error, self.counts))

    def side(self) -> Side:
        vectors, counts = self.content.vectors, self.counts
        newcomers = Newcomers.fit(self.beliefs, counts, vectors)
        beliefs = self.beliefs.take(np.append(np.arange(len(counts)), 0))
        unrated = np.flatnonzero(counts == 0)
        beliefs.write(
            np.append(unrated, -1), newcomers.beliefs(np.vstack([vectors[unrated], newcomers.usual_vector]))
        )
        usual = _shares(counts) @ self.beliefs.mean
        return Side(beliefs, usual, self.regression.prior(), self.noise, newcomers, self.content)


class Learner:
    def __init__(self, data: Training, plan: Plan, run: Run, seed: int) -> None:
        self._plan, self._run, self._units = plan, run, Units(data.mean, data.deviation)
        user_noise = Noise(FIRST_NOISE, USER_NOISE_STRENGTH)
        item_noise = Noise(1.0, ITEM_NOISE_STRENGTH)
        self._users = _Half(data.by_user, data.by_item, data.attributes, user_noise, plan, run, seed)
        self._items = _Half(data.by_item, data.by_user, data.catalogue, item_noise, plan, run, seed)
        self._items.beliefs = replace(
            self._items.beliefs, mean=_first_means(self._items.regression, plan, seed)
        )

    def hide(self, user: Numbers, item: Numbers) -> None:
        """Ignore these ratings' values until `reveal`."""
        self._users.hide(user, item)
        self._items.hide(item, user)

    def reveal(self) -> None:
        self._users.reveal()
        self._items.reveal()

    def sweep(self, number: int) -> None:
        doubt = self._plan.doubt * (BOLD_DOUBT if number < self._plan.bold_sweeps else 1)
        users, items, settings = self._users, self._items, (self._units, doubt, self._run)
        error = users.step(items, *settings)
        level = max(float(error.sum(dtype=np.float64) / users.counts.sum()), LEAST_NOISE)
        users.noise = replace(users.noise, level=level)
        users.weigh(error)
        items.weigh(items.step(users, *settings))

    def taste(self) -> Taste:
        users, items = self._users.side(), self._items.side()
        factors = self._users.beliefs.mean[:, 1:] - users.usual[1:]
        spread = (factors * _shares(self._users.counts > 0)[:, None]).T @ factors
        variances, axes = np.linalg.eigh(spread.astype(np.float64))
        metric = np.zeros((self._plan.size,) * 2, np.float32)
        metric[1:, 1:] = axes * np.sqrt(np.maximum(variances, 0))
        return Taste(*self._units, self._plan.doubt, users, items, metric)


def _shares(counts: Longs | Flags) -> Floats:
    return (counts / counts.sum()).astype(np.float32)


def _first_means(regression: Regression, plan: Plan, seed: int) -> Floats:
    """Factors from who rates each item; random ones where that has too few components, as when all rate all."""
    means = np.random.default_rng(seed).standard_normal(regression.mean.shape, np.float32)
    features = regression.design[:, : min(plan.size, plan.components)]
    spread = features[regression.active].std(axis=0)
    usable = np.flatnonzero(spread > 1e-3)
    means[:, usable] = features[:, usable] / spread[usable]
    means[:, 0] = 0
    return np.float32(FIRST_SPREAD) * means
