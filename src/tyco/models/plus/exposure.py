"""The chance that a user rates an item, and the ranking score that is built on it.

With X the users × items matrix of interest (1 for an average rating, more for a high one), and U and W
diagonal weights that damp busy users and popular items,

    G = √W Xᵀ U X √W without its diagonal ≈ V diag(strength) Vᵀ
    chance(user) = max(x_user √W V diag(gain) Vᵀ / √W, 0) + x_user · links + floor

The diagonal goes because an item says nothing useful about itself. A component's gain rises from 0 to 1
as its strength passes what chance alone would give, so the data decides how many components count.
Links hold what the components miss between an item and its nearest few: series, and small niches.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco._kernels import exposure
from tyco._kernels.threads import Run
from tyco.arrays import Floats, Longs, Numbers, whole_lanes
from tyco.data.rows import SERIAL, Rows, offsets_of
from tyco.groups.spectrum import tall_svd
from tyco.models.contract.records import Change, carried
from tyco.models.contract.training import Training
from tyco.models.plus.tiles import Tiles

MOST_FLOATS = 1 << 23  # 32 MiB of vectors; they go to the most-rated items
BAND = 32  # the columns that a thread takes at a time
ROUNDS, QUICK_ROUNDS = 5, 2
REFRESH_GROWTH = 1.25

# Chosen on validation cuts of the training ratings of four data sets, the same for all.
INTEREST_PER_DEVIATION = 0.15
USER_DAMPING, ITEM_DAMPING, ITEM_PRIOR = 0.8, 0.9, 16
HALF_GAIN, LEAST_GAIN = 0.7, 0.15
POPULARITY_SHARE = 1.0
LIKING_SLOPE = 0.8
LINK_GAIN, LINK_MARGIN = 4.0, 1.1


class Interest(NamedTuple):
    """The matrix X: the leading arguments of the kernels."""

    offsets: Longs
    item: Numbers
    rating: Floats
    mean: float
    slope: float
    place: Numbers


@dataclass(frozen=True, eq=False)
class Exposure:
    place: Annotated[Numbers, "item"]
    """Each item's row in `vectors`. Items past the memory budget share the last row, which is zero."""
    vectors: Annotated[Floats, "exposed component"]
    """V / √W: a sum over the item's raters."""
    raters: Annotated[Floats, "exposed"]
    """How many raters each vector was made from."""
    strength: Annotated[Floats, "component"]
    gain: Annotated[Floats, "component"]
    floor: Annotated[Floats, "item"]
    """A share of popularity, which keeps every item's chance above zero."""
    mean: float
    slope: float
    n_ratings: int
    """The size of the data when the components were found."""
    seed: int
    quick: bool

    @classmethod
    def fit(cls, data: Training, run: Run, seed: int, *, quick: bool = False) -> "Exposure":
        width = 2 * BAND << (0 if quick else (data.n_ratings > 400_000) + (data.n_ratings > 8_000_000))
        rounds = QUICK_ROUNDS if quick else ROUNDS
        head = np.argsort(-data.by_item.counts, kind="stable")[: MOST_FLOATS // width]
        place = np.full(data.n_items, len(head), np.int32)
        place[head] = np.arange(len(head))
        raters = np.pad(data.by_item.counts[head], (0, 1)).astype(np.float32)
        mean, slope = data.mean, INTEREST_PER_DEVIATION / data.deviation
        interest = _interest(data.by_user, mean, slope, place)
        vectors, strength, gain = _components(interest, raters, width, rounds, run, seed)
        _fill_from_content(vectors, raters, place, head[raters[:-1] == 0], data, run)
        floor = _floor(data)
        return cls(
            place, vectors, raters, strength, gain, floor, mean, slope, data.n_ratings, int(seed), quick
        )

    def revised(self, data: Training, change: Change, run: Run) -> "Exposure":
        """Place new and fast-growing items among the components, until the data has grown a quarter."""
        if data.n_ratings > REFRESH_GROWTH * self.n_ratings:
            return self.fit(data, run, self.seed, quick=self.quick)
        place, vectors, raters = self._with_room_for(data, change)
        counts, placed = data.by_item.counts, change.items[place[change.items] < len(vectors) - 1]
        grown = placed[counts[placed] > REFRESH_GROWTH * raters[place[placed]]]
        if len(grown):
            vectors[place[grown]] = 0
            users = np.unique(data.by_item.take(grown).index)
            interest = _interest(data.by_user, self.mean, self.slope, place)
            sums = _co_rated(interest, users, vectors * _item_weight(raters)[:, None], run)
            vectors[place[grown]] = sums[place[grown]] / self.strength
            raters[place[grown]] = counts[grown]
        _fill_from_content(vectors, raters, place, placed[counts[placed] == 0], data, run)
        return replace(self, place=place, vectors=vectors, raters=raters, floor=_floor(data))

    def links(self, items: Numbers, near: Numbers, company: Floats, counts: Longs, run: Run) -> Floats:
        """How much more often each of `items` shares raters with its `near` items than the components say.

        `company` holds those cells of Xᵀ U X, less one rater: a single one in common means nothing.
        """
        offsets = np.arange(len(items) + 1) * near.shape[1]
        pairs = Rows(offsets, self.place[near.ravel()], company.ravel(), len(self.vectors))
        explained = pairs.dots(self.vectors[self.place[items]] * self.strength, self.vectors, run)
        excess = np.maximum(company - LINK_MARGIN * np.maximum(explained.reshape(near.shape), 0), 0)
        return excess * (LINK_GAIN * _damped(counts[items]))[:, None]

    def scores(
        self, rated: Rows, users: Numbers, taste: Floats, near: Numbers, link: Floats, run: Run
    ) -> Floats:
        """Chance of rating × chance of liking, written over `taste`, the predictions in standard units."""
        n_items, width = len(self.place), len(self.gain)
        interest = _interest(rated, self.mean, self.slope, self.place)
        profiles, usual = np.zeros((len(users), width), np.float32), len(rated.value) / len(rated)
        for slab in run.slabs(len(users), usual * width / 16):
            exposure.profiles(*interest, self._weight, users, self.vectors, profiles, *slab)
        chances = self._tiles.products(profiles, run), self.floor, near, link
        scratch = np.empty((run.threads, n_items + 16), np.float32)  # the spare keeps threads' lines apart
        for slab in run.slabs(len(users), n_items + usual * link.shape[1]):
            exposure.weigh(*interest, users, *chances, LIKING_SLOPE, taste, scratch, *slab)
        return taste

    def check(self) -> None:
        if self.place.view(np.uint32).max() >= len(self.vectors) or len(self.gain) % 8 or not len(self.gain):
            raise ValueError("its vectors of who rates what are inconsistent")

    @cached_property
    def _weight(self) -> Floats:
        return _item_weight(self.raters)

    @cached_property
    def _tiles(self) -> Tiles:
        return Tiles.of(self.vectors * self.gain)

    def _with_room_for(self, data: Training, change: Change) -> tuple[Numbers, Floats, Floats]:
        """Copies of `place`, `vectors` and `raters`, with rows for new items while the budget lasts."""
        used, width = len(self.vectors) - 1, len(self.gain)
        place = carried(self.place, change.item_was, used)
        waiting = change.items[place[change.items] == used]
        admitted = waiting[np.argsort(-data.by_item.counts[waiting], kind="stable")]
        admitted = admitted[: max(MOST_FLOATS // width - used, 0)]
        place[place == used] = used + len(admitted)
        place[admitted] = used + np.arange(len(admitted))
        return (
            place,
            np.pad(self.vectors, ((0, len(admitted)), (0, 0))),
            np.pad(self.raters, (0, len(admitted))),
        )


def _interest(rated: Rows, mean: float, slope: float, place: Numbers) -> Interest:
    return Interest(rated.offsets, rated.index, rated.value, mean, slope, place)


def user_weight(offsets: Longs) -> Floats:
    """U, for the rows at these offsets."""
    return (np.diff(offsets) + 1).astype(np.float32) ** np.float32(-USER_DAMPING)


def _damped(raters: NDArray[Any]) -> Floats:
    return (raters + ITEM_PRIOR).astype(np.float32) ** np.float32(-ITEM_DAMPING)


def _item_weight(raters: Floats) -> Floats:
    """W, by place."""
    weight = _damped(raters)
    weight[-1] = 0
    return weight


def _floor(data: Training) -> Floats:
    counts = data.popularity + 1
    return (counts * (POPULARITY_SHARE / counts.sum())).astype(np.float32)


def _co_rated(interest: Interest, users: Numbers, columns: Floats, run: Run) -> Floats:
    """Xᵀ U X · columns, summed over `users`."""
    size, width = columns.shape
    padded = np.pad(columns, ((0, 0), (0, -width % BAND))) if width % BAND else columns
    source = np.ascontiguousarray(padded.reshape(size, -1, BAND).transpose(1, 0, 2))
    target, weight = np.zeros_like(source), user_weight(interest.offsets)
    for slab in run.slabs(offsets_of(np.diff(interest.offsets)[users]), 4 * len(source)):
        exposure.co_rated(*interest, weight, users, source, target, *slab)
    return target.transpose(1, 0, 2).reshape(size, -1)[:, :width]


def _components(
    interest: Interest, raters: Floats, width: int, rounds: int, run: Run, seed: int
) -> tuple[Floats, Floats, Floats]:
    """Vectors, strengths and gains, by subspace iteration on G."""
    users = np.arange(len(interest.offsets) - 1, dtype=np.int32)
    weight = _item_weight(raters)
    diagonal, noise = _diagonal_and_noise(interest, weight)
    root = np.sqrt(weight)[:, None]

    def times_g(basis: Floats) -> Floats:
        return root * _co_rated(interest, users, root * basis, run) - diagonal * basis

    basis = np.random.default_rng(seed).random((len(raters), width), np.float32) - np.float32(0.5)
    basis *= np.sqrt(diagonal)
    for _ in range(rounds):
        basis = tall_svd(times_g(basis))[0]
    image = times_g(basis)
    strength, turn = np.linalg.eigh((basis.T @ image).astype(np.float64))
    strength, turn = strength[::-1], turn[:, ::-1]

    real = strength > 1e-3 * noise
    strength = np.where(real, strength, 1)
    gain = real / (1 + (HALF_GAIN * noise / strength) ** 3)
    gain /= gain[0] or 1
    kept = slice(whole_lanes(max(1, int((gain > LEAST_GAIN).sum()))))
    vectors = image @ turn[:, kept].astype(np.float32)
    vectors *= real[kept] / np.maximum(np.linalg.norm(vectors, axis=0), np.float32(1e-30))
    vectors[:-1] /= root[:-1]
    return vectors, strength[kept].astype(np.float32), gain[kept].astype(np.float32)


def _diagonal_and_noise(interest: Interest, item_weight: Floats) -> tuple[Floats, float]:
    """The diagonal that G leaves out, and the strength that G would reach if users rated at random.

    A random matrix's largest singular value is near the sum of a typical row's and column's lengths.
    """
    of_user, of_item = np.zeros(len(interest.offsets) - 1), np.zeros(len(item_weight))
    weights = user_weight(interest.offsets), item_weight
    for start, stop, _ in SERIAL.slabs(interest.offsets, 3):
        exposure.energies(*interest, *weights, of_user, of_item, start, stop)
    row, column = (float(np.square(energy).sum() / energy.sum()) for energy in (of_user, of_item))
    return of_item.astype(np.float32)[:, None], (row**0.5 + column**0.5) ** 2 - column


def _fill_from_content(
    vectors: Floats, raters: Floats, place: Numbers, unrated: NDArray[Any], data: Training, run: Run
) -> None:
    """Give each `unrated` item the vector of one average rater of the items that share its tags."""
    if data.catalogue is None or not len(unrated):
        return
    tags = data.catalogue.tags
    own = tags.take(unrated)
    wanted, renumbered = np.unique(own.index, return_inverse=True)
    own = replace(own, index=renumbered.astype(np.int32), n_columns=len(wanted))
    if not 0 < len(wanted) * vectors.shape[1] <= MOST_FLOATS:
        return
    bearers = tags.transposed().take(wanted)
    bearers = bearers.select(raters[place[bearers.index]] > 0)
    bearers = replace(bearers, index=place[bearers.index], n_columns=len(vectors))
    counts = bearers.times(raters, run, pattern=True)
    of_tags = bearers.times(vectors, run, pattern=True) / np.maximum(counts, 1)[:, None]
    known = np.maximum(own.times(counts > 0, run, pattern=True), 1)
    vectors[place[unrated]] = own.times(of_tags, run, pattern=True) / known[:, None]
