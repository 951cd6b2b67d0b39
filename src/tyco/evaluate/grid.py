"""A table of formatted cells, which the terminal and the HTML pages both show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tyco.data.texts import printable

MISSING = "-"


@dataclass(frozen=True)
class Cell:
    """A figure, and what stands beside it in smaller type: its spread, its interval, a paper's value."""

    text: str
    aside: str = ""
    best: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.aside}".rstrip()


@dataclass(frozen=True)
class Grid:
    """The first `labels` columns hold words, and the rest figures."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    note: str = ""
    labels: int = 1

    def __str__(self) -> str:
        lines = [[printable(str(cell)) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        pads = [str.ljust if place < self.labels else str.rjust for place in range(len(widths))]
        body = [
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, line, widths, strict=True)).rstrip()
            for line in lines
        ]
        return "\n".join(line for line in (printable(self.title), *body) if line)


def figure(value: float, style: str = ".4f") -> str:
    return MISSING if math.isnan(value) else format(value, style)
