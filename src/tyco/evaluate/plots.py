"""Charts as inline SVG. Legends are left to the page, where long names can wrap."""

import io
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import cycle, islice
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from markupsafe import Markup

from tyco.arrays import Doubles
from tyco.data.texts import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = (
    "#2563eb", "#dc2626", "#059669", "#d97706", "#7c3aed", "#0891b2",
    "#db2777", "#65a30d", "#0f172a", "#92400e", "#94a3b8",
)  # fmt: skip
# So that colour is not the only cue.
MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "P": "✚", "*": "★"}
INK = "#475569"
MOST_TICKS = 14

SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tyco",
    "text.parse_math": False,  # a name such as $x$ is not a formula
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": "#cbd5e1",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8edf3",
    "xtick.color": INK,
    "ytick.color": INK,
}


class Look(NamedTuple):
    colour: str
    marker: str

    @property
    def symbol(self) -> str:
        return MARKERS[self.marker]


def palette(count: int) -> list[Look]:
    return list(islice(map(Look, cycle(COLOURS), cycle(MARKERS)), count))


def looks_for(names: Collection[str]) -> dict[str, Look]:
    return dict(zip(names, palette(len(names)), strict=True))


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


@dataclass(frozen=True)
class Chart:
    """Each series has one value for each of `x`, NaN where it has none. `quoted` ones are drawn dashed."""

    title: str
    x_label: str
    y_label: str
    x: Sequence[str] | Sequence[float]
    series: Mapping[str, Sequence[float] | Doubles]
    kind: Literal["lines", "bars"] = "lines"
    y_style: Literal["plain", "percent", "log"] = "plain"
    quoted: Mapping[str, Sequence[float]] = field(default_factory=dict)
    looks: Mapping[str, Look] = field(default_factory=dict)

    @property
    def legend(self) -> dict[str, Look]:
        looks = self.looks or looks_for(self.series)
        return {name: looks[name] for name in self.series}

    def svg(self) -> Markup:
        from matplotlib import style
        from matplotlib.figure import Figure

        drawing = io.StringIO()
        with style.context(["default", SETTINGS]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with its own fonts
            figure = Figure(figsize=(5.4, 3.3), layout="constrained")
            self._draw(figure.add_subplot())
            blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(drawing, format="svg", transparent=True, metadata=blank)
        # Matplotlib escapes the text. Its header and element ids mean nothing inside a page of many charts.
        opening, body = drawing.getvalue().partition("<svg")[2].split(">", 1)
        box = re.findall(r'viewBox="([^"]*)"', opening)[0]
        body = re.sub(r'<g id="[^"]*"', "<g", body)
        return Markup('<svg viewBox="{}" role="img" aria-label="{}">').format(box, self.title) + Markup(body)

    def _draw(self, axes: "Axes") -> None:
        from matplotlib.ticker import FormatStrFormatter, PercentFormatter

        numeric = self.kind == "lines" and not any(isinstance(x, str) for x in self.x)
        places = np.array(self.x, float) if numeric else np.arange(len(self.x), dtype=float)
        width = 0.8 / len(self.series)
        for number, (name, (colour, marker)) in enumerate(self.legend.items()):
            centres = places + (number + 0.5) * width - 0.4 if self.kind == "bars" else places
            size = 6.5 if marker in "P*" else 4.5  # thin shapes look smaller
            if self.kind == "bars":
                axes.bar(centres, self.series[name], width * 0.92, color=colour)
            else:
                axes.plot(centres, self.series[name], color=colour, marker=marker, ms=size, lw=1.6)
            if name in self.quoted:
                values = np.array(self.quoted[name])
                known, dashes = ~np.isnan(values), "--" if self.kind == "lines" else ""
                axes.plot(
                    centres[known],
                    values[known],
                    color=colour,
                    ls=dashes,
                    lw=1,
                    marker=marker,
                    ms=size,
                    mfc="w",
                )
        labels = [printable(x) if isinstance(x, str) else f"{x:g}" for x in self.x]
        shown = _apart(places)
        axes.set_xticks(places[shown], [labels[place] for place in shown])
        axes.set(xlabel=self.x_label, ylabel=self.y_label)
        axes.grid(axis="y")
        axes.tick_params(length=0, pad=5)
        if self.y_style == "percent":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        elif self.y_style == "log":
            axes.set_yscale("log", subs=[2, 5])
            axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
            axes.yaxis.set_minor_formatter(FormatStrFormatter("%g"))


def _apart(places: Doubles) -> list[int]:
    """Those of these ascending places whose labels have room."""
    kept = [0]
    for number, place in enumerate(places):
        if place - places[kept[-1]] > np.ptp(places) / MOST_TICKS:
            kept.append(number)
    return kept
