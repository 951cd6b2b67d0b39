"""`tyco info`: this installation, a saved model, a model's options, or how files are read."""

import json
import platform
from typing import Annotated, Any

import typer

from tyco import __version__
from tyco.cli.models import Loading, Setup
from tyco.cli.output import check_files, say, show
from tyco.cli.reading import Content, Scaled
from tyco.errors import InputError

TYPICAL_ITEMS = 3


def info(
    file: Annotated[
        str | None, typer.Argument(metavar="[MODEL]", help="A model file to describe, with its groups.")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", "-m", metavar="NAME", help="List a model's options and defaults.")
    ] = None,
    ratings: Annotated[
        str | None, typer.Option(metavar="FILE", help="Show how these ratings are read.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    *,
    content: Content,
    reading: Scaled,
    loading: Loading,
) -> None:
    """Describe this installation, a model or a file.

    With --items or --users, it shows what each column is taken for.
    """
    check_files([ratings, *content.files])
    facts, groups = installation(loading.threads), None
    if file is not None and model is not None:
        raise InputError("give a model file or --model, not both")
    if file is not None:
        fitted = loading.load(file)
        facts |= fitted.summary()
        groups = fitted.item_groups(TYPICAL_ITEMS) if fitted.has_groups else None
    if model is not None:
        facts |= {"model": model, "options": Setup().model(model, to_save=True).get_params()}
    read = {
        "ratings_file": None if ratings is None else reading.first_ratings(ratings),
        "items_file": content.read_items(reading, ratings),
        "users_file": content.read_users(reading),
    }
    readings = {name: repr(found) for name, found in read.items() if found is not None}
    if as_json:
        print(
            json.dumps(
                facts | readings | ({} if groups is None else {"groups": groups.rows()}), default=_option
            )
        )
        return
    for name, value in facts.items():
        say(f"{_HEADINGS.get(name, name.replace('_', ' ')):<17}{_spelled(value)}")
    for description in readings.values():
        print(f"\n{description}")
    if groups is not None:
        say()
        show(groups)


def installation(n_threads: int | None = None) -> dict[str, Any]:
    """The threads are counted inside a parallel region, so a build that lost OpenMP shows one."""
    from tyco._kernels import SIMD, machine
    from tyco._kernels.threads import Run
    from tyco.models.contract.method import MOST_THREADS
    from tyco.models.contract.options import whole

    if n_threads is not None:
        whole("--threads", n_threads, 1, MOST_THREADS)
    return {
        "tyco": __version__,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "simd": SIMD,
        "threads": machine.threads_started(Run.on(n_threads).threads),
    }


_HEADINGS = {"simd": "SIMD", "python": "Python"}


def _spelled(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case (low, high):
            return f"{low:g} to {high:g}"
        case dict():
            return " ".join(f"{key}={_option(option)}" for key, option in value.items())
    return str(value)


def _option(value: Any) -> str:
    return f"<{' × '.join(map(str, value.shape))} array>" if getattr(value, "ndim", 0) else str(value)
