"""The commands that write a model: fit, update and forget."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tyco.cli.models import DEFAULT_MODEL, Loading, ModelFile, ModelName, Setup
from tyco.cli.output import check_files, check_model_output, say
from tyco.cli.reading import Content, RatingsFile, Reading, Scaled
from tyco.errors import InputError

if TYPE_CHECKING:
    from tyco.models.contract.model import Model

COUNTED = ("ratings", "users", "items")

Elsewhere = Annotated[
    str | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write the changed model here, and leave MODEL as it is."
    ),
]


def fit(
    ratings: RatingsFile,
    output: Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    model: ModelName = DEFAULT_MODEL,
    *,
    setup: Setup,
    content: Content,
    reading: Scaled,
) -> None:
    """Learn a model from ratings, and save it."""
    check_files([ratings, *content.files], [output])
    check_model_output(output)
    learner = setup.model(model, to_save=True)
    items, users = content.read_items(reading, ratings), content.read_users(reading)
    save(learner.fit(reading.first_ratings(ratings), items=items, users=users), output)


def update(
    model: ModelFile,
    ratings: Annotated[
        str | None,
        typer.Argument(metavar="[RATINGS]", help="New ratings. Leave it out to add content alone."),
    ] = None,
    output: Elsewhere = None,
    *,
    content: Content,
    reading: Reading,
    loading: Loading,
) -> None:
    """Add ratings, users and items to a saved model."""
    if ratings is None and not content.files:
        raise InputError("there is nothing to add: give a ratings file, --items or --users")
    with _revising(model, output, loading, [ratings, *content.files]) as fitted:
        new = reading.more_ratings(ratings, fitted.scale_)
        fitted.update(new, items=content.read_items(reading, ratings), users=content.read_users(reading))


def forget(
    model: ModelFile,
    user: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Remove this user and all their ratings.")
    ] = None,
    item: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Remove this item and everyone's ratings of it.")
    ] = None,
    pair: Annotated[list[str] | None, typer.Option(metavar="USER,ITEM", help="Remove one rating.")] = None,
    user_file: Annotated[
        str | None, typer.Option(metavar="FILE", help="Users to remove, one a line.")
    ] = None,
    item_file: Annotated[
        str | None, typer.Option(metavar="FILE", help="Items to remove, one a line.")
    ] = None,
    pairs: Annotated[
        str | None, typer.Option(metavar="FILE", help="Ratings to remove, as rows of user, item.")
    ] = None,
    output: Elsewhere = None,
    *,
    reading: Reading,
    loading: Loading,
) -> None:
    """Remove users, items or ratings from a saved model.

    The model is fitted again without them, so that nothing learned from them stays.
    """
    if not any((user, item, pair, user_file, item_file, pairs)):
        raise InputError("there is nothing to forget: give --user, --item, --pair or a file of them")
    rows = [_pair(text) for text in pair or []]
    with _revising(model, output, loading, [user_file, item_file, pairs]) as fitted:
        if pairs is not None:
            listed = reading.pairs(pairs)
            rows += zip(listed["user"].tolist(), listed["item"].tolist(), strict=True)
        fitted.forget(
            reading.ids("user", user, user_file), reading.ids("item", item, item_file), rows or None
        )


def save(model: "Model[Any]", path: str, before: dict[str, Any] | None = None) -> None:
    """Write the model and say what it holds, with the change from an earlier summary."""
    from tyco.data.notices import counted

    model.save(path)
    now = model.summary()
    counts = [
        counted(now[what], what[:-1]) + (f" ({now[what] - before[what]:+,})" if before else "")
        for what in COUNTED
    ]
    say(f"Saved {now['model']} to {path}: {', '.join(counts)}.")


@contextmanager
def _revising(
    source: str, output: str | None, loading: Loading, inputs: list[str | None]
) -> Iterator["Model[Any]"]:
    """Load a model for the block to change, then save it."""
    target, stamp = source if output is None else output, _stamp(source)
    check_files(inputs, [target])
    check_model_output(output)
    model = loading.load(source)
    before = model.summary()
    yield model
    if os.path.realpath(target) == os.path.realpath(source) and _stamp(source) != stamp:
        raise InputError(f"{source} was replaced while this ran, and saving would undo that; run this again")
    save(model, target, before)


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(os.path.expanduser(path))
    return status.st_ino, status.st_mtime_ns


def _pair(text: str) -> tuple[Any, ...]:
    ids = next(csv.reader(text.splitlines(), skipinitialspace=True), [])
    if len(ids) != 2:
        raise InputError(
            f"--pair takes USER,ITEM, with double quotes round an id that has a comma; not {text!r}"
        )
    return tuple(ids)
