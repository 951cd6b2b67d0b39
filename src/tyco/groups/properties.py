"""Content as property vectors, which is what groups and content models work on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tyco.arrays import Floats, Numbers
from tyco.data.catalogue import Catalogue, sorted_names, summed
from tyco.data.rows import Rows, tally
from tyco.data.texts import Texts, folded

BINS = ("low", "middle", "high")
SMALL_VOCABULARY = 200  # in a larger one, a tag of one row is noise: it links that row to nothing
MOST_TAGS = 20_000


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns a catalogue's rows into non-negative vectors: one place for each tag, then three for each number.

    Tags weigh (1 + ln count) · IDF and match whatever their case. A number is shared between its two nearest
    bins, which peak at its 10th, 50th and 90th percentiles.
    """

    names: Texts
    """Each property, in words."""
    weights: Floats
    keys: Texts
    """The tags in lower case, ascending."""
    number_names: Texts
    peaks: Floats
    """[number_names, BINS]"""

    @classmethod
    def fit(cls, catalogue: Catalogue) -> "Encoder":
        keys, (key_of,) = sorted_names([_folded(catalogue.tag_names)])
        tags = catalogue.tags
        uses = tally(
            summed(tags.row_numbers(), key_of[tags.index], tags.value, (len(tags), len(keys))).index,
            len(keys),
        )
        least = 2 if len(keys) > SMALL_VOCABULARY and uses.max() > 1 else 1
        commonest = np.argsort(-uses, kind="stable")[:MOST_TAGS]
        kept = np.sort(commonest[uses[commonest] >= least])

        by_use = np.argsort(-tally(tags.index, tags.n_columns), kind="stable")
        usual_spelling = by_use[np.unique(key_of[by_use], return_index=True)[1]]
        bins = Texts.of(f"{name}: {level}" for name in catalogue.number_names for level in BINS)
        peaks = np.zeros((len(catalogue.number_names), len(BINS)), np.float32)
        for k, values in enumerate(catalogue.numbers.T):
            if len(values := values[~np.isnan(values)].astype(np.float64)):
                peaks[k] = np.percentile(values, (10, 50, 90))
                if peaks[k, 0] == peaks[k, 2]:  # nearly constant, so its exceptions are what it says
                    peaks[k, ::2] = values.min(), values.max()

        described = int(catalogue.described.sum())
        bin_uses = np.repeat((~np.isnan(catalogue.numbers)).sum(axis=0) / len(BINS), len(BINS))
        weights = 1 + np.log((1 + described) / (1 + np.concatenate([uses[kept], bin_uses])))
        names = Texts.concat([catalogue.tag_names.select(usual_spelling[kept]), bins])
        return cls(names, weights.astype(np.float32), keys.select(kept), catalogue.number_names, peaks)

    def __len__(self) -> int:
        return len(self.names)

    def encode(self, catalogue: Catalogue, plain: bool = False) -> Rows:
        """One vector of unit length for each row; an empty one where no property is known.

        With `plain`, tags are their counts and nothing is weighed or normalised.
        """
        tags = catalogue.tags
        column = self.keys.places(_folded(catalogue.tag_names))[tags.index]
        known = column >= 0
        entries = [(tags.row_numbers()[known], column[known], tags.value[known])]
        for name, values in zip(catalogue.number_names, catalogue.numbers.T, strict=True):
            if name in self._number_places:
                entries.append(self._binned(self._number_places[name], values))
        row, column, value = (np.concatenate(arrays) for arrays in zip(*entries, strict=True))
        vectors = summed(row, column, value, (len(catalogue), len(self)))
        if plain:
            return vectors
        damped = np.where(vectors.value > 1, 1 + np.log(np.maximum(vectors.value, 1)), vectors.value)
        weighed = damped * self.weights[vectors.index]
        lengths = np.sqrt(vectors.with_values(weighed**2).sums())
        return vectors.with_values(weighed / lengths.repeat(vectors.counts))

    @cached_property
    def _number_places(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.number_names)}

    def _binned(self, number: int, values: Floats) -> tuple[Numbers, Numbers, Floats]:
        low, middle, high = self.peaks[number].tolist()
        offset = values.astype(np.float64) - middle
        below = np.clip(-offset / max(middle - low, 1e-30), 0, 1)
        above = np.clip(offset / max(high - middle, 1e-30), 0, 1)
        shares = np.stack([below, 1 - below - above, above], axis=1)
        row, level = np.nonzero(shares > 1e-6)
        column = len(self.keys) + len(BINS) * number + level
        return row.astype(np.int32), column.astype(np.int32), shares[row, level].astype(np.float32)

    def check(self) -> None:
        size = len(self.keys) + len(BINS) * len(self.number_names)
        if not (
            len(self.names) == size
            and self.weights.shape == (size,)
            and self.peaks.shape == (len(self.number_names), len(BINS))
        ):
            raise ValueError("its properties are inconsistent")


def _folded(names: Texts) -> Texts:
    return Texts.of([folded(name).rstrip(".") for name in names])
