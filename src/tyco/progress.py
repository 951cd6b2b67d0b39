"""Progress bars, drawn on standard error when it is a terminal and the work proves long."""

import sys
import threading
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0
_drawing = threading.Lock()  # held by the outermost loop, so that nested ones stay silent


def tracked(steps: Collection[T], label: str) -> Iterator[T]:
    """Yield `steps`, with a bar once they have taken a second."""
    if not (sys.stderr and sys.stderr.isatty() and _drawing.acquire(blocking=False)):
        yield from steps
        return
    try:
        started, remaining = time.monotonic(), iter(steps)
        for done, step in enumerate(remaining, 1):
            yield step
            if time.monotonic() - started > QUIET_SECONDS and done < len(steps):
                yield from _with_bar(remaining, label, done, len(steps))
    finally:
        _drawing.release()


def _with_bar(steps: Iterator[T], label: str, done: int, total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), completed=done, total=total)
        for step in steps:
            yield step
            bar.advance(task)
