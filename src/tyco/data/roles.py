"""What a catalogue's column holds: tags, words, a flag, a number, or nothing to learn from."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tyco.arrays import Doubles, Flags, Numbers
from tyco.data.columns import Coded, is_missing, is_single
from tyco.data.frames import Frame
from tyco.data.headers import is_row_label, named, plain_name
from tyco.data.notices import counted, warn
from tyco.data.quantities import GAPS, read_number, read_numbers
from tyco.data.rows import Rows, offsets_of
from tyco.data.texts import Texts, folded, quoted
from tyco.data.times import as_times, read_date
from tyco.errors import InputError

CONTENT = ("tags", "words", "flag")
_TITLED = ("", "item", "movie", "film", "book", "product", "primary", "original", "display", "user", "full")
TITLES = [prefix + word for word in ("title", "name") for prefix in _TITLED]
TITLES += ["titel", "titre", "título", "titulo", "titolo", "nom", "nombre", "nome"]
ENOUGH = 20  # with fewer rows, distinct values say nothing about what a column is

_LISTS = re.compile(r"(genre|tag|keyword|categor(y|ie)|topic|subject|label|theme)s?$")
_PROSE = re.compile(r"(description|overview|summary|synopsis|plot|text|abstract|about|bio|tagline|review)s?$")
_KINDS = re.compile(r"(occupation|gender|sex|type|class|group|brand|country|region|language|department)$")
_CODES = re.compile(
    r"(^|[\W_])(?i:ids?|uuid|key|isbn\d*|asin|sku|ean|upc|zip|zipcode|postcode|phone|e?mail)($|[\W_])"
    r"|[a-z]I[Dd]s?$|^(?i:(user|item|movie|imdb|tmdb)id)$"
)
_LINK = re.compile(r"(https?://|www\.)\S|\S+\.(jpe?g|png|webp|gif)$", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2,}")
_MEASURE = re.compile(r"[+-]?\d[\d.,]*\s*([^\d\s.,]\D{0,11})")
_PATH_STEP = re.compile(r"\s[>›»]\s(?!\d+\b)|(?<=[^\W\d])>(?=[^\W\d])")  # but not "age > 30"
_YES, _NO = {"1", "1.0", "true", "yes", "y", "t", "x"}, {"0", "0.0", "false", "no", "n", "f"}
_NO_TAG = {*GAPS, "(no genres listed)"} - {"na", "none"}
_FILLERS = (
    "about after all also an and any are as at be been before but by can could did do does for from had has have "
    "he her him his how if in into is it its more most no not of on one only or other our out over she so some than "
    "that the their them then there these they this to up was we were what when where which while who will with "
    "would you your"
)
_STOP_WORDS = frozenset(_FILLERS.split())


@dataclass(frozen=True, eq=False)
class Field:
    """A column as its distinct values, each text or a list, and every row's place among them."""

    name: str | None
    label: str
    """What its tags are called after."""
    values: list[Any]
    codes: Numbers
    place: Callable[[int], str]
    decimal_comma: bool

    @classmethod
    def of(cls, frame: Frame, position: int) -> "Field":
        column = frame.column(position)
        if isinstance(column, Coded):
            values, codes = list(map(str.strip, column.texts.tolist())), column.codes
        elif column.dtype.kind != "O" and not hasattr(column, "mask"):
            distinct, places = np.unique(column, return_inverse=True)
            plain = distinct.astype(str) if column.dtype.kind == "M" else distinct
            values, codes = [_text(value) for value in plain.tolist()], places.astype(np.int32)
        else:
            found: dict[Any, int] = {}
            cells = (_text(v) if is_single(v) else _members(v) for v in column.tolist())
            codes = np.array([found.setdefault(cell, len(found)) for cell in cells], np.int32)
            values = list(found)
        name = frame.header[position] if frame.header else None
        return cls(name, name or f"column {position}", values, codes, frame.place, frame.decimal_comma)

    @cached_property
    def texts(self) -> list[str]:
        if not self.has_lists:
            return self.values
        return [value if isinstance(value, str) else "|".join(value) for value in self.values]

    @cached_property
    def _filled(self) -> list[bool]:
        return [len(text) > 20 or text.lower() not in _NO_TAG for text in self.texts]

    @cached_property
    def present(self) -> Flags:
        return np.fromiter(map(bool, self.texts), np.bool_)[self.codes]

    @cached_property
    def sample(self) -> list[str]:
        """Up to about a thousand of the distinct values, chosen so that the order of the rows does not matter."""
        texts = sorted(text for text, filled in zip(self.texts, self._filled, strict=True) if filled)
        return texts[:: max(1, len(texts) // 1000)]

    def share(self, test: Callable[[str], Any]) -> float:
        return sum(bool(test(text)) for text in self.sample) / max(1, len(self.sample))

    def is_called(self, pattern: re.Pattern[str]) -> bool:
        return self.name is not None and bool(pattern.search(plain_name(self.name)))

    @cached_property
    def has_lists(self) -> bool:
        return tuple in set(map(type, self.values))

    @cached_property
    def uniqueness(self) -> float:
        return sum(self._filled) / max(1, int(np.array(self._filled, np.bool_)[self.codes].sum()))

    @cached_property
    def mean_words(self) -> float:
        return sum(len(text.split()) for text in self.sample) / max(1, len(self.sample))

    @cached_property
    def separator(self) -> str | None:
        """What stands between the tags of one cell."""
        if self.share(lambda text: "|" in text) > (0 if self.is_called(_LISTS) else 0.05):
            return "|"
        for mark in ";,":
            pieces = [piece.strip() for text in self.sample for piece in text.split(mark)]
            short = sum(len(piece.split()) for piece in pieces) <= 3 * len(pieces)
            recurring = len(set(pieces)) < 0.7 * len(pieces)
            if len(pieces) > len(self.sample) and (self.is_called(_LISTS) or (short and recurring)):
                return mark
        return " > " if self.share(lambda text: len(_steps(text)) > 1) > 0.5 else None

    @cached_property
    def unit(self) -> str:
        """What follows the numbers, as in `736 g`, if it is the same throughout."""
        units = {found[1] for text in self.sample if (found := _MEASURE.fullmatch(text))}
        return units.pop() if len(units) == 1 else ""

    def is_number(self, text: str) -> bool:
        return _is_number(text.removesuffix(self.unit))

    def looks_like_titles(self, alone: bool) -> bool:
        if self.has_lists or self.separator or self.uniqueness < 0.8 or self.mean_words > 10:
            return False
        if self.share(lambda text: _WORD.search(text) and not _LINK.match(text) and not _is_date(text)) < 0.8:
            return False
        return self.mean_words > 1.5 or (not alone and self.share(lambda text: len(text) > 2) > 0.5)

    def _refuse(self, value: int, complaint: str) -> InputError:
        row = int((self.codes == value).argmax())
        return InputError(
            f"{self.place(row)}: {quoted(self.texts[value])} in {quoted(self.label)} {complaint}"
        )

    def quantities(self, role: str) -> Doubles:
        """Each row's number, or its date as a year."""
        if role == "date":
            seconds = as_times(Coded(Texts.of(self.texts), self.codes), self.place)
            return np.full(len(self.codes), np.nan) if seconds is None else 1970 + seconds / (365.25 * 86_400)
        texts = [_bare(text.removesuffix(self.unit)) if self.is_number(text) else None for text in self.texts]
        if None in texts:
            strays = np.array([text is None for text in texts])[self.codes]
            first = self._refuse(int(self.codes[strays.argmax()]), "is not a number like the rest")
            warn(f"{first}; {counted(strays.sum(), 'such value')} will count as missing")
        numbers = read_numbers([text or "" for text in texts], self.decimal_comma, self._refuse)
        if (huge := np.abs(numbers) > 1e38).any():
            raise self._refuse(int(huge.argmax()), "is infinite or far too large")
        return numbers[self.codes]

    def vectors(self) -> Doubles:
        width = max(len(value) for value in self.values if not isinstance(value, str))
        vectors = np.full((len(self.values), width), np.nan)
        for k, value in enumerate(self.values):
            if value:
                if isinstance(value, str) or len(value) != width or not all(map(_is_number, value)):
                    raise self._refuse(k, f"is not a list of {width} numbers like the rest")
                vectors[k] = [read_number(text) for text in value]
        if (huge := (np.abs(vectors) > 1e38).any(axis=1)).any():
            raise self._refuse(int(huge.argmax()), "is infinite or far too large")
        return vectors[self.codes]

    def tags(self, role: str) -> tuple[Texts, Rows]:
        """The tags' names, and those of each row of the table, in no order and perhaps repeated."""
        if role == "flag":
            found = [[self.label] if text.lower() in _YES else [] for text in self.texts]
        elif role == "words":
            found = [[w for w in _WORD.findall(folded(text)) if w not in _STOP_WORDS] for text in self.texts]
        else:
            found = [self._pieces(value) for value in self.values]
        names, index = Texts.of([tag for tags in found for tag in tags]).spans.distinct()
        if role == "tags" and not self.is_called(_LISTS):
            # "director: Eastwood" is not "actor: Eastwood", and a bare "F" or "10" says nothing.
            names = Texts.of(
                name
                if self.name is None and len(name) > 2 and not name.isdecimal()
                else f"{self.label}: {name}"
                for name in names
            )
        offsets = offsets_of(np.array([len(tags) for tags in found], np.int64))
        return names, Rows(offsets, index, np.ones(len(index), np.float32), len(names)).take(self.codes)

    def _pieces(self, value: Any) -> list[str]:
        if isinstance(value, str):
            if value[:1] + value[-1:] in ("[]", "{}"):
                value = _list_in_text(value)
            else:
                value = value.split(self.separator) if self.separator else [value]
        steps = (step.strip() for piece in value for step in _steps(piece))
        return [tag for tag in steps if tag.lower() not in _NO_TAG]


def _steps(text: str) -> list[str]:
    """The parts of a path such as `Home > Kitchen`. Markup is no path."""
    return [text] if "<" in text else _PATH_STEP.split(text)


def _list_in_text(text: str) -> list[str]:
    """The members of a list as Python, JSON or SQL prints it; of a list of records, their names."""
    quote = r"""(?:"([^"]*)"|'([^']*)')"""
    found = re.findall(rf"""["']name["']:\s*{quote}""", text) or re.findall(rf"(?<!\w){quote}", text)
    return [double or single for double, single in found] or text[1:-1].split(",")


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return str(value.get("name", value))
    if is_missing(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


def _members(values: Any) -> tuple[str, ...]:
    """A list's members as text; those of the lists in it too, as in a list of category paths."""
    if type(values) is list and set(map(type, values)) <= {str}:
        return tuple(values)
    if isinstance(values, dict):
        return tuple(f"{key}: {_text(value)}" for key, value in values.items() if not is_missing(value))
    if isinstance(values, np.ndarray):
        values = values.tolist()  # which gives None for a masked member
    nested = (_members(v) if isinstance(v, list | np.ndarray) else (_text(v),) for v in values)
    return tuple(text for texts in nested for text in texts)


def _bare(text: str) -> str:
    """A number without the currency or per cent sign that a spreadsheet shows with it."""
    return text.strip("$€£¥% \xa0")


def _is_number(text: str) -> bool:
    try:
        read_number(_bare(text))
    except ValueError:
        return False
    return True


def _is_date(text: str) -> bool:
    return not all(map(math.isnan, read_date(text)))


def is_content_name(name: str) -> bool:
    return plain_name(name) in TITLES or any(kind.search(plain_name(name)) for kind in (_LISTS, _PROSE))


def role_of(field: Field, named_content: bool, is_title: bool) -> str:
    """What to make of a column. One that the user named as content is never ignored for what it is."""
    if not field.sample:
        return "ignored: empty"
    if not named_content and (reason := _reason_to_ignore(field)):
        return f"ignored: {reason}"
    if is_title or field.is_called(_PROSE):
        return "words"
    if field.has_lists:
        is_vector = field.share(lambda text: "." in text and all(map(_is_number, text.split("|")))) > 0.5
        return "vector" if is_vector else "tags"
    if field.is_called(_LISTS) and field.share(lambda text: text.lower() in _YES | _NO) < 1:
        return "tags"
    spellings = {text.lower() for text in field.sample} - GAPS
    if spellings <= _YES | _NO and not (field.is_called(_KINDS) or spellings == {"f"}):
        return "flag"
    if field.share(field.is_number) >= 0.75:
        coded = field.is_called(_KINDS) or _CODES.search(field.name or "") or field.share(_is_padded) > 0
        return "tags" if coded else "number"
    if field.share(_is_date) >= 0.9:
        return "date"
    is_list = field.separator or field.share(lambda text: text[0] + text[-1] in ("[]", "{}")) > 0.5
    return "words" if field.mean_words > 4 and not is_list else "tags"


def _is_padded(text: str) -> bool:
    return len(text) > 1 and text[0] == "0" and text.isdecimal()


def _reason_to_ignore(field: Field) -> str | None:
    name = field.name
    if name is not None and not field.has_lists:
        if is_row_label(name) or (_CODES.search(name) and not field.is_called(_LISTS)):
            return "an id or code"
        if plain_name(name) in TITLES:
            return "a title"
        if named((name,), "timestamp") and plain_name(name) != "time":
            return "a time"
    if field.share(_LINK.match) > 0.5:
        return "a link"
    if field.share(_is_date) > 0.5:
        return "a time"
    if field.has_lists or field.is_called(_LISTS) or field.separator or len(field.sample) < ENOUGH:
        return None
    if field.share(str.isdecimal) > 0.9:
        widths = {len(text) for text in field.sample if text.isdecimal()}
        is_code = field.uniqueness > 0.5 and (
            field.share(_is_padded) > 0 or (len(widths) == 1 and min(widths) > 4)
        )
    else:
        is_code = field.uniqueness > 0.95 and field.mean_words <= 4 and field.share(field.is_number) < 0.9
    return "nearly unique" if is_code and not field.is_called(_PROSE) else None
