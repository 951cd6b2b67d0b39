"""The `tyco` command: argument parsing and printing only.

Commands import NumPy and the models when they run, so that `--help` answers at once.
"""

import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any

import typer

from tyco import __version__
from tyco.cli.bundles import with_bundles
from tyco.cli.demo import demo
from tyco.cli.experiments import evaluate, reproduce, tune
from tyco.cli.fitting import fit, forget, update
from tyco.cli.info import info
from tyco.cli.output import tell
from tyco.cli.serving import explain, predict, recommend, similar

COMMANDS = (demo, fit, predict, recommend, explain, similar, update, forget, evaluate, tune, reproduce, info)
BAD_INPUT = 2

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,  # Rich would triple the time that help takes, and read markup in users' text
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit: with 0, with 2 on bad input, with 130 on Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for titles that the locale cannot spell
    arguments = sys.argv[1:] if arguments is None else arguments
    typer.main.get_command(app)(list(arguments) or ["--help"], prog_name="tyco")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tyco {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Predict ratings and recommend items, with a reason for each. Start with `tyco demo`."""


def _with_plain_messages(command: Callable[..., None]) -> Callable[..., None]:
    """Print each warning and refusal as one line."""

    @wraps(command)
    def guarded(**values: Any) -> None:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: tell(f"warning: {_in_flags(message)}")
                command(**values)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader has all that it wants. Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (ValueError, OSError, MemoryError) as error:
            if os.environ.get("TYCO_TRACEBACK"):
                raise
            tell(f"error: {_cause(error)}")
            raise typer.Exit(BAD_INPUT) from error

    return guarded


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".rstrip()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return _in_flags(error)


def _in_flags(message: object) -> str:
    """A library message, with options spelled as the command line spells them."""
    options = r"`(columns|scale|unrated|encoding|day_first|id|title|content)`"
    text = str(message).replace("import that class before loading it", "name its module with --import")
    if re.search(r"\b(no|the) user (id|of the catalogue)\b", text):
        text = text.replace("`id`", "--users-id")
    return re.sub(options, lambda found: "--" + found[1].replace("_", "-"), text)


for _command in COMMANDS:
    app.command()(_with_plain_messages(with_bundles(_command)))
