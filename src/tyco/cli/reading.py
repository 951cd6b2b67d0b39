"""The options that say how to read ratings and content."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeGuard

import typer

from tyco.errors import InputError

if TYPE_CHECKING:
    from tyco.data.catalogue import Items, Users
    from tyco.data.generated import Dataset
    from tyco.data.ratings import Pairs, Ratings
    from tyco.data.scale import Scale

RatingsFile = Annotated[
    str,
    typer.Argument(
        metavar="RATINGS", help="A file of user, item, rating; '-'; or a data set such as ml-100k."
    ),
]


def is_dataset(source: str | None) -> TypeGuard[str]:
    """Whether this names a data set. A file of the same name comes first."""
    from tyco.data.datasets import NAMES

    return source is not None and source in NAMES and not Path(source).is_file()


@dataclass(frozen=True)
class Reading:
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES", help="Which column is which: user,rating,item or user=buyer,item=isbn."
        ),
    ] = None
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For text that is not UTF-8, UTF-16 or cp1252, such as cp1251."),
    ] = None
    day_first: Annotated[
        bool | None,
        typer.Option(
            "--day-first/--month-first", show_default=False, help="How to read a date like 01/02/2024."
        ),
    ] = None

    @cached_property
    def dataset(self) -> Callable[[str], "Dataset"]:
        """`load_dataset`, read once though a command asks for the ratings and the content separately."""
        from tyco.data.datasets import load_dataset

        return cache(load_dataset)

    def sorted_out(
        self, sources: list[str] | None, ratings: str | None = None
    ) -> tuple[list["Dataset"], list[str]]:
        """The data sets that `ratings` and `sources` name, and the sources that are files."""
        named = dict.fromkeys(filter(is_dataset, [ratings, *(sources or [])]))
        return [self.dataset(name) for name in named], [name for name in sources or [] if name not in named]

    def pairs(self, source: str) -> "Pairs":
        from tyco.data.files import read_pairs

        if is_dataset(source):
            return self.dataset(source).ratings.pairs()
        return read_pairs(source, columns=self.columns, encoding=self.encoding, day_first=self.day_first)

    def ratings(self, source: str, **options: Any) -> "Ratings":
        from tyco.data.files import read_ratings
        from tyco.data.ratings import as_ratings

        if is_dataset(source):
            return as_ratings(self.dataset(source).ratings, **options)
        return read_ratings(
            source, columns=self.columns, encoding=self.encoding, day_first=self.day_first, **options
        )

    def more_ratings(self, source: str | None, scale: "Scale") -> "Ratings | None":
        """Ratings that add to others, so they may be few or all alike."""
        return None if source is None else self.ratings(source, extends=scale)

    def ids(self, kind: str, named: list[str] | None, file: str | None) -> list[Any] | None:
        """The ids given one by one and those in a file; None if neither option was used."""
        from tyco.data.files import read_ids

        if file is None:
            return named or None
        return [*(named or []), *read_ids(file, kind, encoding=self.encoding).tolist()]


@dataclass(frozen=True)
class Scaled(Reading):
    """Reading ratings that no model has set a scale for yet."""

    scale: Annotated[
        str | None,
        typer.Option(metavar="LOW,HIGH", help="The rating scale, such as 1,5. By default the data's range."),
    ] = None
    unrated: Annotated[
        float | None,
        typer.Option(metavar="VALUE", help="A value that means 'seen but not rated', such as 0."),
    ] = None

    def first_ratings(self, source: str) -> "Ratings":
        scale = None
        if self.scale is not None:
            try:
                low, high = map(float, re.split(r"[,:]|(?<=\d)-", self.scale))
            except ValueError:
                raise InputError(f"--scale takes two numbers, such as 1,5; not {self.scale!r}") from None
            scale = (low, high)
        return self.ratings(source, scale=scale, unrated=self.unrated)


@dataclass(frozen=True)
class ItemContent:
    items: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Item titles and content. Repeat it to merge files by id."),
    ] = None
    id: Annotated[str | None, typer.Option(metavar="COLUMN", help="The id column of --items.")] = None
    title: Annotated[str | None, typer.Option(metavar="COLUMN", help="The title column of --items.")] = None
    content: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMNS", help="The columns of --items to learn from, such as genres,plot."),
    ] = None

    def read_items(self, reading: Reading, ratings: str | None = None) -> "Items | None":
        """The --items files, added to the catalogue that comes with `ratings` if that names a data set."""
        from tyco.data.catalogue import Items
        from tyco.data.files import read_items

        datasets, files = reading.sorted_out(self.items, ratings)
        parts = [dataset.items for dataset in datasets]
        options: dict[str, Any] = {"id": self.id, "title": self.title, "content": _names(self.content)}
        if files:
            parts.append(read_items(*files, encoding=reading.encoding, **options))
        elif any(options.values()):
            raise InputError("--id, --title and --content describe an --items file, and none was given")
        return Items.combined(parts) if len(parts) > 1 else next(iter(parts), None)


@dataclass(frozen=True)
class Content(ItemContent):
    users: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="User attributes. Repeat it to merge files by id."),
    ] = None
    users_id: Annotated[str | None, typer.Option(metavar="COLUMN", help="The id column of --users.")] = None
    users_content: Annotated[
        list[str] | None, typer.Option(metavar="COLUMNS", help="The columns of --users to learn from.")
    ] = None

    @property
    def files(self) -> list[str]:
        return [*(self.items or []), *(self.users or [])]

    def read_users(self, reading: Reading) -> "Users | None":
        from tyco.data.catalogue import Users
        from tyco.data.files import read_users

        datasets, files = reading.sorted_out(self.users)
        parts = []
        for dataset in datasets:
            if dataset.users is None:
                raise InputError(f"the data set {dataset.name} has no user attributes")
            parts.append(dataset.users)
        options: dict[str, Any] = {"id": self.users_id, "content": _names(self.users_content)}
        if files:
            parts.append(read_users(*files, encoding=reading.encoding, **options))
        elif any(options.values()):
            raise InputError("--users-id and --users-content describe a --users file, and none was given")
        return Users.combined(parts) if len(parts) > 1 else next(iter(parts), None)


def _names(lists: list[str] | None) -> list[str] | None:
    return [name.strip() for names in lists for name in names.split(",") if name.strip()] if lists else None
