"""Many strings in two arrays, so that they can be mapped from a file and compared without decoding."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tyco._kernels import strings
from tyco.arrays import Bytes, Flags, Longs, Numbers
from tyco.data.distinct import first_seen
from tyco.data.rows import offsets_of
from tyco.errors import InputError


def objects(values: Sequence[Any]) -> NDArray[Any]:
    """A 1-D object array, whatever the values are."""
    return np.fromiter(values, object, len(values))


def printable(text: str) -> str:
    """`text` with line breaks, terminal escapes and other invisible controls spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\xa0\u200c\u200d\u3000" else ascii(c)[1:-1] for c in text)


def folded(text: str) -> str:
    """One spelling for text that differs only in case, width or how its accents are composed."""
    return unicodedata.normalize("NFKC", text).casefold()


def quoted(value: object) -> str:
    """A user's value as a message shows it: short, and harmless to a terminal."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return printable(text if len(text) <= 60 else f"{text[:56]}...{text[-1]}")


class Spans(NamedTuple):
    """Strings that lie anywhere in a buffer of UTF-8."""

    data: Bytes
    starts: Longs
    stops: Longs

    def select(self, rows: Any) -> "Spans":
        return Spans(self.data, self.starts[rows], self.stops[rows])

    def packed(self) -> "Texts":
        offsets = offsets_of(self.stops - self.starts)
        data = np.empty(offsets[-1], np.uint8)
        strings.gather(self.data, self.starts, offsets, data)
        return Texts(data, offsets)

    def integers(self) -> tuple[Longs, Flags]:
        """The value of each string that is a plain integer (`7` or `7.0`, not `007`), and which those are."""
        values, plain = np.empty(len(self.starts), np.int64), np.empty(len(self.starts), np.uint8)
        strings.integers(*self, values, plain)
        return values, plain.view(np.bool_)

    def distinct(self) -> tuple["Texts", Numbers]:
        """The distinct strings in order of appearance, and each row's place among them."""
        hashes = np.empty(len(self.starts), np.int64)
        for seed in itertools.count():  # a second round needs two strings with one 64-bit hash
            strings.fingerprint(*self, seed, hashes)
            found, codes = first_seen(hashes)
            first = np.full(len(found), -1, np.int64)
            if strings.match(*self, codes, first):
                break
        return self.select(first).packed(), codes


@dataclass(frozen=True, eq=False, repr=False)
class Texts:
    """String k is the UTF-8 in `data[offsets[k]:offsets[k + 1]]`."""

    data: Bytes
    offsets: Longs

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Texts":
        texts = texts if isinstance(texts, list | tuple) else list(texts)
        try:
            joined = "".join(texts).encode()
        except UnicodeEncodeError as error:
            broken = error.object[max(0, error.start - 10) : error.end + 10]
            raise InputError(f"the text around {broken!a} is not valid Unicode") from None
        sizes = map(len, texts if joined.isascii() else map(str.encode, texts))
        return cls(np.frombuffer(joined, np.uint8), offsets_of(np.fromiter(sizes, np.int64, len(texts))))

    @classmethod
    def concat(cls, parts: Sequence["Texts"]) -> "Texts":
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(np.concatenate([part.data for part in parts]), offsets_of(sizes))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, number: int) -> str:
        number = range(len(self))[number]
        return self.data[self.offsets[number] : self.offsets[number + 1]].tobytes().decode(errors="replace")

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def __repr__(self) -> str:
        return f"Texts({len(self):,}: {', '.join(quoted(self[k]) for k in range(min(len(self), 5)))})"

    @property
    def spans(self) -> Spans:
        return Spans(self.data, self.offsets[:-1], self.offsets[1:])

    @property
    def sizes(self) -> Longs:
        return self.offsets[1:] - self.offsets[:-1]

    def tolist(self) -> list[str]:
        return strings.decode(*self.spans)

    def take(self, numbers: ArrayLike) -> NDArray[Any]:
        """The given strings, as an object array of the same shape."""
        rows = np.asarray(numbers) if np.size(numbers) else np.zeros(np.shape(numbers), np.intp)
        if rows.size > len(self):
            return objects(self.tolist())[rows]
        return objects(strings.decode(*self.spans.select(rows.ravel()))).reshape(rows.shape)

    def select(self, rows: NDArray[Any]) -> "Texts":
        """The given strings, by number or by flag, still packed."""
        return self.spans.select(rows).packed()

    def order(self) -> Longs:
        """The numbers that sort the strings by code point."""
        scratch = np.empty((len(self), 4), np.int64)
        if len(self):
            strings.sort(self.data, self.offsets, scratch)
        return scratch[:, 3].copy()

    def place(self, text: str) -> int:
        """Where `text` is among these strings, which must ascend; -1 if it is absent."""
        return strings.search(self.data, self.offsets, text.encode(errors="surrogatepass"))

    def places(self, wanted: "Texts") -> Numbers:
        """`place` for many strings."""
        if 32 * len(wanted) < len(self):  # too few to repay hashing every string
            return np.array([self.place(text) for text in wanted], np.int32)
        codes = Texts.concat([self, wanted]).spans.distinct()[1][len(self) :]
        codes[codes >= len(self)] = -1
        return codes

    def check(self) -> None:
        if not (
            self.data.ndim == self.offsets.ndim == 1
            and len(self.offsets) > 0
            and self.offsets[0] == 0
            and self.offsets[-1] == len(self.data)
            and (self.offsets[1:] >= self.offsets[:-1]).all()
        ):
            raise ValueError("its texts are inconsistent")


NO_TEXTS = Texts.of([])
