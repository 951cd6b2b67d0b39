"""A panel is one plot with its table. An experiment declares panels, and they are measured afterwards."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from tyco.arrays import Doubles
from tyco.evaluate.grid import Cell, Grid, figure
from tyco.evaluate.plots import COLOURS, Chart, Look, palette
from tyco.evaluate.reproduce.lab import Curve, Lab
from tyco.evaluate.results import spread

MOST_COLUMNS = 6  # a table with more values of x runs downwards


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    x: Sequence[Any]
    series: Mapping[str, Curve]
    paper: Mapping[str, Sequence[float]] = field(default_factory=dict)
    kind: Literal["lines", "bars"] = "lines"
    y_style: Literal["plain", "percent", "log"] = "plain"
    note: str = ""
    seeded: bool = True
    decimals: int = 4


class Measured:
    """A panel's values. `measured["TyCo"]` is that series' mean over the seeds, at each x."""

    def __init__(self, panel: Panel, seeds: int) -> None:
        self.panel, self.seeds = panel, seeds if panel.seeded else 1
        self.values = {name: np.full((len(panel.x), self.seeds), np.nan) for name in panel.series}

    def steps(self) -> list[tuple[int, int, str]]:
        """Each value to measure, in an order that uses one split at a time."""
        places = range(len(self.panel.x))
        return [(seed, place, name) for seed in range(self.seeds) for place in places for name in self.values]

    def measure(self, seed: int, place: int, name: str) -> None:
        self.values[name][place, seed] = self.panel.series[name](self.panel.x[place], seed)

    def __getitem__(self, name: str) -> Doubles:
        return self.values[name].mean(axis=1)

    def at(self, name: str, x: Any) -> float:
        return float(self[name][self.panel.x.index(x)])

    def paper(self, name: str) -> Doubles:
        return np.array(self.panel.paper.get(name, [math.nan] * len(self.panel.x)), np.float64)

    def rows(self) -> Iterator[dict[str, Any]]:
        panel = self.panel
        for name, values in self.values.items():
            for x, seeds, paper in zip(panel.x, values, self.paper(name), strict=True):
                where = {"panel": panel.title, "metric": panel.y_label, "series": name, "axis": panel.x_label}
                yield where | {"x": str(x), "ours": seeds.mean(), "sd": spread(list(seeds)), "paper": paper}

    def chart(self, shared: Mapping[str, Look]) -> Chart:
        """Models keep their `shared` look from panel to panel."""
        panel, means = self.panel, {name: list(self[name]) for name in self.values}
        quoted = {name: list(self.paper(name)) for name in means if name in panel.paper}
        looks = {name: shared[name] for name in means if name in shared}
        # Other series take the colours that no model has, then those of the models that are not here.
        spare = palette(len(COLOURS))[len(shared) :] if looks else []
        spare += [look for look in palette(len(shared) + len(means)) if look not in (*spare, *looks.values())]
        looks |= dict(zip((name for name in means if name not in shared), spare, strict=False))
        labels = panel.title, panel.x_label, panel.y_label
        return Chart(*labels, panel.x, means, panel.kind, panel.y_style, quoted, looks)

    def grid(self) -> Grid:
        panel, percent = self.panel, self.panel.y_style == "percent"
        style = ".1%" if percent else f".{panel.decimals}f"
        rows: list[list[Cell | str]] = []
        for name in self.values:
            papers = [_quoted(value, percent, style) for value in self.paper(name)]
            cells = [Cell(figure(ours, style), paper) for ours, paper in zip(self[name], papers, strict=True)]
            rows.append([name, *cells])
        lines: list[Sequence[Cell | str]] = [[panel.x_label, *map(str, panel.x)], *rows]
        if len(panel.x) > MOST_COLUMNS:
            lines = list(zip(*lines, strict=True))
        note = f"In brackets: the paper's values. {panel.note}" if panel.paper else panel.note
        return Grid(panel.title, list(map(str, lines[0])), lines[1:], note)


def _quoted(value: float, percent: bool, style: str) -> str:
    """A paper's value, with no more digits than it was published with."""
    if math.isnan(value):
        return ""
    return f"({100 * value:.4g}%)" if percent else f"({format(value, style).removesuffix('0')})"


class Claim(NamedTuple):
    """What the paper says, what we measured, and whether it holds."""

    claim: str
    ours: str
    holds: Literal["yes", "partly", "no"]


def verdict(*parts: Any) -> Literal["yes", "partly", "no"]:
    """Whether a claim holds, from whether each of its cases does."""
    cases = np.concatenate([np.ravel(part) for part in parts])
    return "yes" if cases.all() else "partly" if cases.any() else "no"


def span(values: Any, style: str = ".3f") -> str:
    low, high = (figure(float(end(values)), style) for end in (np.min, np.max))
    return low if low == high else f"{low} to {high}"


@dataclass(frozen=True)
class Experiment:
    """`claims` takes the measured panels, in the order that `panels` gave them."""

    title: str
    panels: Callable[[Lab], list[Panel]]
    claims: Callable[..., list[Claim]]
