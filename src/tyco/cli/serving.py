"""The commands that ask a saved model: predict, recommend, explain and similar."""

import json
import os
import warnings
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tyco.cli.models import Loading, ModelFile
from tyco.cli.output import Output, check_files, say, show, with_titles
from tyco.cli.reading import Reading
from tyco.errors import DataWarning, InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tyco.data.ratings import Ratings
    from tyco.models.contract.explanation import Explanation

History = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", help="Ratings for this call only, such as a new visitor's: user, item, rating."
    ),
]
Count = Annotated[int, typer.Option("-n", metavar="N", help="How many to list.")]


def predict(
    model: ModelFile,
    pairs: Annotated[str, typer.Argument(metavar="PAIRS", help="A file of user, item; or '-'.")],
    history: History = None,
    *,
    output: Output,
    reading: Reading,
    loading: Loading,
) -> None:
    """Predict the rating of each pair in a file."""
    from tyco.data.texts import quoted

    output.check(model, pairs, history)
    fitted = loading.load(model)
    visits = reading.more_ratings(history, fitted.scale_)
    details = fitted.predict_details(reading.pairs(pairs), history=visits)
    for kind, known, source in (("user", fitted.users_, "item_mean"), ("item", fitted.items_, "user_mean")):
        guessed = (details["source"] == source) | (details["source"] == "global_mean")
        if guessed.sum() > len(details) / 2:
            asked, example = quoted(details[kind][guessed.argmax()]), quoted(known[0])
            _warn(
                f"the model has no ratings for the {kind} in {guessed.sum():,} of {len(details):,} pairs, "
                f"first {asked}; its own ids are like {example}"
            )
    output.write(with_titles(details, fitted))


def recommend(
    model: ModelFile,
    user: Annotated[
        list[str] | None,
        typer.Option(
            "--user", "-u", metavar="ID", help="By default the users of --history, or else everyone."
        ),
    ] = None,
    user_file: Annotated[str | None, typer.Option(metavar="FILE", help="More users, one a line.")] = None,
    n: Count = 10,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Choose only among these items.")
    ] = None,
    allow_file: Annotated[str | None, typer.Option(metavar="FILE", help="The same, one item a line.")] = None,
    deny: Annotated[list[str] | None, typer.Option(metavar="ID", help="Never choose these items.")] = None,
    deny_file: Annotated[str | None, typer.Option(metavar="FILE", help="The same, one item a line.")] = None,
    exclude_seen: Annotated[
        bool,
        typer.Option("--exclude-seen/--include-seen", help="Whether to leave out what the user has rated."),
    ] = True,
    history: History = None,
    *,
    output: Output,
    reading: Reading,
    loading: Loading,
) -> None:
    """List the best items for each user."""
    output.check(model, user_file, allow_file, deny_file, history)
    fitted = loading.load(model)
    visits = reading.more_ratings(history, fitted.scale_)
    users: Any = reading.ids("user", user, user_file)
    allowed, denied = reading.ids("item", allow, allow_file), reading.ids("item", deny, deny_file)
    _check_known("--user", users, fitted.users_, "such a user gets popular items", visits)
    _check_known("--allow", allowed, fitted.items_, "it cannot be offered")
    _check_known("--deny", denied, fitted.items_, "denying it has no effect")
    if users is None and visits is not None:
        users = visits.users.values
    output.write(
        with_titles(fitted.recommend(users, n, allowed, denied, exclude_seen, history=visits), fitted)
    )


def explain(
    model: ModelFile,
    user: Annotated[str, typer.Argument(metavar="USER", help="The user's id.")],
    item: Annotated[str, typer.Argument(metavar="ITEM", help="The item's id.")],
    history: History = None,
    name_users: Annotated[
        bool, typer.Option("--name-users", help="Name the similar users, who otherwise stay anonymous.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    *,
    reading: Reading,
    loading: Loading,
) -> None:
    """Say why a user is predicted to rate an item so."""
    check_files([model, history])
    fitted = loading.load(model)
    visits = reading.more_ratings(history, fitted.scale_)
    explanation = fitted.explain(user, item, history=visits, name_users=name_users)
    if as_json:
        print(json.dumps(explanation.to_dict()))
    else:
        _show_reasons(explanation)


def similar(
    model: ModelFile,
    item: Annotated[str | None, typer.Option(metavar="ID", help="List the items most like this one.")] = None,
    user: Annotated[
        str | None, typer.Option("--user", "-u", metavar="ID", help="List the users most like this one.")
    ] = None,
    n: Count = 10,
    history: History = None,
    *,
    output: Output,
    reading: Reading,
    loading: Loading,
) -> None:
    """List the items like an item, or the users like a user."""
    if (item is None) == (user is None):
        raise InputError("give either --item or --user")
    if item is not None and history is not None:
        raise InputError("--history describes users, so it goes with --user")
    output.check(model, history)
    fitted = loading.load(model)
    if item is not None:
        output.write(with_titles(fitted.similar_items(item, n), fitted))
    else:
        output.write(fitted.similar_users(user, n, history=reading.more_ratings(history, fitted.scale_)))


def _show_reasons(explanation: "Explanation") -> None:
    say(explanation.sentence, wrap=True)
    tables = {
        "Groups that the user is typical of": explanation.groups,
        "The user's own ratings": explanation.own_ratings,
        "What similar users gave": explanation.neighbours,
    }
    for heading, table in tables.items():
        if len(table):
            say()
            say(f"{heading}:")
            show(table)


def _check_known(
    flag: str, asked: list[Any] | None, known: "NDArray[Any]", outcome: str, history: "Ratings | None" = None
) -> None:
    """At a keyboard an unknown id is usually a slip, which a plausible answer would hide."""
    from tyco.data.ids import Ids
    from tyco.data.texts import quoted

    if not asked:
        return
    ids = Ids.encode(known)[0]
    unknown = ids.numbers(asked) < 0
    if history is not None:
        unknown &= history.users.numbers(asked) < 0
    if unknown.any():
        first = asked[unknown.argmax()]
        if isinstance(first, str) and os.path.isfile(first):
            raise InputError(f"{flag} takes one id; for the file {first}, use {flag}-file")
        if isinstance(first, str) and "," in first and (ids.numbers(first.split(",")) >= 0).all():
            raise InputError(f"{flag} takes one id; repeat it for each of {quoted(first)}")
        more = f" (and {unknown.sum() - 1:,} more)" if unknown.sum() > 1 else ""
        _warn(f"{flag} {quoted(first)}{more} is not in the model; {outcome}")


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=2)
