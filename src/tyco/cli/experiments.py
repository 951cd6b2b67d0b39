"""The commands that measure models: evaluate, tune and reproduce."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tyco.cli.fitting import save
from tyco.cli.models import DEFAULT_MODEL, MODEL_HELP, ModelName, Setup, assignment, option_value
from tyco.cli.output import Output, check_files, check_model_output, say
from tyco.cli.reading import Content, ItemContent, RatingsFile, Scaled, is_dataset
from tyco.errors import InputError

if TYPE_CHECKING:
    from tyco.data.table import Table
    from tyco.evaluate.results import Comparison

SPLIT_HELP = "A train ratio, 5-fold, given-10, new-items, new-users or time."
REPRODUCTION_FILES = ("index.html", "results.csv", "claims.csv", "fits.csv")

ModelNames = Annotated[
    list[str] | None,
    typer.Option("--model", "-m", metavar="NAME", help=f"{MODEL_HELP} Repeat it to compare."),
]
ListLength = Annotated[
    int,
    typer.Option("-k", "--k", metavar="N", help="The length of the lists for precision, recall and NDCG."),
]


class Rows(StrEnum):
    SUMMARY = "summary"
    FOLDS = "folds"
    DIFFERENCES = "differences"
    HISTOGRAM = "histogram"
    BY_USER = "by-user"
    BY_ITEM = "by-item"


def evaluate(
    ratings: RatingsFile,
    model: ModelNames = None,
    split: Annotated[str, typer.Option("--split", metavar="SPLIT", help=SPLIT_HELP)] = "0.8",
    repeats: Annotated[int, typer.Option(metavar="N", help="Repeat the split with this many seeds.")] = 1,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="Test on these ratings, in place of a split.")
    ] = None,
    k: ListLength = 10,
    report: Annotated[
        str | None, typer.Option(metavar="FILE.html", help="Also write one self-contained page.")
    ] = None,
    table: Annotated[Rows | None, typer.Option(help="Which table to write. By default the summary.")] = None,
    metric: Annotated[str, typer.Option(metavar="NAME", help="The metric of --table differences.")] = "mae",
    *,
    output: Output,
    setup: Setup,
    content: Content,
    reading: Scaled,
) -> None:
    """Compare models on the same held-out ratings.

    It reports MAE, RMSE, coverage, the quality of top-k lists, and time. -k 0 skips the lists.
    """
    from tyco.evaluate.comparison import compare
    from tyco.evaluate.metrics import ERROR_METRICS, RANKING_METRICS
    from tyco.models.contract.options import one_of

    output.check()
    check_files([ratings, test, *content.files], [output.file, report])
    if report is not None and not report.lower().endswith((".html", ".htm")):
        raise InputError(f"--report writes a web page, so its name must end with .html; not {report!r}")
    one_of("--metric", metric, ERROR_METRICS + (RANKING_METRICS if k else ()))
    models = setup.models(model or [DEFAULT_MODEL])
    items, users = content.read_items(reading, ratings), content.read_users(reading)
    known = reading.first_ratings(ratings)
    held_out = reading.more_ratings(test, known.scale)
    result = compare(
        models, known, items, split, held_out, users=users, seed=setup.seed, repeats=repeats, k=k
    )
    if report is not None:
        from tyco.evaluate.report import write_report

        write_report(result, report)
    if output.is_for_people and table is not None:
        output.write(_rows_of(result, table, metric))
    else:
        _publish(result, _rows_of(result, table or Rows.SUMMARY, metric), output)


def tune(
    ratings: RatingsFile,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="MODEL", help="Save the best model, fitted on all the ratings."
        ),
    ] = None,
    model: ModelName = DEFAULT_MODEL,
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B,C", help="Values to try for an option. By default the model's own grid."
        ),
    ] = None,
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="rmse, mae, mae_whole, big_errors, precision, recall or ndcg.")
    ] = "rmse",
    split: Annotated[str, typer.Option("--split", metavar="SPLIT", help=SPLIT_HELP)] = "0.9",
    k: ListLength = 10,
    *,
    setup: Setup,
    content: Content,
    reading: Scaled,
) -> None:
    """Choose a model's options on held-out ratings."""
    from tyco.evaluate.tuning import search

    check_files([ratings, *content.files], [output])
    check_model_output(output)
    learner = setup.model(model, to_save=output is not None)
    choices: dict[str, list[object]] = {}
    for key, values in (assignment("--grid", text) for text in grid or []):
        choices.setdefault(key, []).extend(
            option_value(type(learner), key, v.strip()) for v in values.split(",")
        )
    items, users = content.read_items(reading, ratings), content.read_users(reading)
    known = reading.first_ratings(ratings)
    found = search(
        learner,
        known,
        items,
        users=users,
        grid=choices or None,
        metric=metric,
        split=split,
        seed=setup.seed,
        k=k,
    )
    if output is not None:
        save(found.model, output)
    print(found)
    if not found.options:
        say(f"{model} has no default grid, so its options stand. To try others, give --grid.")


def reproduce(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help="Experiments, or 'tyco' or 'ichm' for a paper. By default all."
        ),
    ] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FOLDER", help="Where the page and the CSV files go.")
    ] = "reproduction",
    listing: Annotated[bool, typer.Option("--list", help="List the experiments, and run none.")] = False,
    seeds: Annotated[int, typer.Option(metavar="N", help="How many seeded splits to average.")] = 5,
    ratings: Annotated[
        str, typer.Option(metavar="FILE", help="A ratings file or a data set to run on.")
    ] = "ml-100k",
    netflix: Annotated[
        str | None,
        typer.Option(metavar="FOLDER", help="The Netflix Prize's files. Without them, ML-1M stands in."),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model", "-m", metavar="NAME", help="A model to show beside the papers', such as module:Class."
        ),
    ] = None,
    *,
    content: ItemContent,
    reading: Scaled,
) -> None:
    """Rerun the tables and figures of both papers.

    With a named data set, --items is the richer content for the ICHM paper's Figure 9.
    """
    from tyco.evaluate import reproduce as papers

    if listing:
        for name, experiment in papers.EXPERIMENTS.items():
            say(f"{name:<18}{experiment.title}")
        return
    if Path(output).is_dir():
        check_files(
            [ratings, *(content.items or [])], [str(Path(output, name)) for name in REPRODUCTION_FILES]
        )
    result = papers.reproduce(
        names or (),
        out=output,
        netflix=netflix,
        seeds=seeds,
        models=Setup().models(model or []),
        items=content.read_items(reading, ratings if content.items else None),
        dataset=ratings,
        ratings=None if is_dataset(ratings) else reading.first_ratings(ratings),
    )
    print(result)


def _rows_of(result: "Comparison", rows: Rows, metric: str) -> "Table":
    if rows is Rows.DIFFERENCES:
        return result.differences(metric)
    if rows in (Rows.BY_USER, Rows.BY_ITEM):
        return result.by_activity(rows.removeprefix("by-"))
    return {Rows.SUMMARY: result.summary, Rows.FOLDS: result.folds, Rows.HISTOGRAM: result.histogram}[rows]()


def _publish(printout: object, table: "Table", output: Output) -> None:
    """Write the table, and show the printout wherever it does not mix with the table's rows."""
    if not output.is_for_people:
        output.write(table)
        sys.stdout.flush()
    print(printout, file=sys.stdout if output.is_for_people or output.file else sys.stderr)
