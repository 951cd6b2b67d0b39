"""Run the chosen experiments, and write their page and their numbers."""

import os
import re
import textwrap
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tyco.data.catalogue import as_items
from tyco.data.files import read_ratings
from tyco.data.ratings import as_ratings
from tyco.data.table import Table
from tyco.data.texts import printable
from tyco.data.writing import write_table
from tyco.errors import InputError
from tyco.evaluate.entrants import named_models
from tyco.evaluate.page import write_page
from tyco.evaluate.plots import looks_for
from tyco.evaluate.reproduce import ichm_claims, ichm_paper, tyco_claims, tyco_paper
from tyco.evaluate.reproduce.lab import Data, Lab, SkippedError
from tyco.evaluate.reproduce.panels import Claim, Experiment, Measured
from tyco.evaluate.results import table_of
from tyco.models.contract.options import whole
from tyco.progress import tracked

_TYCO = {
    "table_1": "Table 1. MAE by the number of groups",
    "table_2": "Table 2. Coverage by the number of groups",
    "figure_4": "Figure 4. MAE beside the classic baselines",
    "figure_5": "Figure 5. Coverage beside the classic baselines",
    "table_3": "Table 3. Gains on sparse data",
    "figure_6": "Figure 6. The size of errors",
    "figure_7": "Figure 7. Time",
    "figure_8": "Figure 8. Similarity functions",
    "figure_9": "Figure 9. The threshold γ",
    "table_4": "Table 4. Users with few ratings",
    "figure_10a": "Figure 10a. TyCo and SVD++",
    "figure_10b": "Figure 10b and c. TyCo and SVD++ on a large set",
}
_ICHM = {
    "figure_4": "Figure 4. The number of clusters",
    "figure_5": "Figure 5. The combination coefficient",
    "figure_6": "Figure 6. Cosine and Euclidean distance",
    "figure_7": "Figure 7. Neighbours, beside item and user CF",
    "figure_8": "Figure 8. One new item",
    "table_3": "Table 3. New items",
    "figure_9": "Figure 9. Richer content",
}
EXPERIMENTS = {
    f"{paper}-{key.replace('_', '-')}": Experiment(title, getattr(panels, key), getattr(claims, key))
    for paper, titles, panels, claims in (
        ("tyco", _TYCO, tyco_paper, tyco_claims),
        ("ichm", _ICHM, ichm_paper, ichm_claims),
    )
    for key, title in titles.items()
}
LARGE = "tyco-figure-10b"
PAPERS = {"tyco": "The TyCo paper", "ichm": "The ICHM paper"}
_TAKEN_NAMES = {
    "TyCo", "TyCoPlus", tyco_paper.FIXED_GAMMA, *tyco_paper.CLASSICS, *tyco_paper.STATE_OF_THE_ART,
    "ICHM", "UCHM", "enlarged ICHM", ichm_paper.NEIGHBOURS_MEAN, "ItemMean", "UserMean", "real rating",
}  # fmt: skip


@dataclass
class Outcome:
    """One experiment's panels and claims, or the reason that it was skipped."""

    name: str
    title: str
    panels: list[Measured] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    skipped: str = ""


@dataclass(frozen=True, repr=False, eq=False)
class Reproduction:
    """`results` has a row for each point of each panel. `skipped` says why an experiment did not run."""

    page: Path
    results: Table
    claims: Table
    skipped: dict[str, str]

    def __repr__(self) -> str:
        lines = []
        for row in self.claims.rows():
            lines.append(f"{row['holds']:<7}{row['experiment']}")
            for text in (f"paper: {row['claim']}", f"ours:  {row['ours']}"):
                lines += textwrap.wrap(text, 100, initial_indent=" " * 7, subsequent_indent=" " * 14)
        lines += [f"Skipped {name}: {reason}" for name, reason in self.skipped.items()]
        lines += ["", f"Wrote {self.page}, with results.csv, claims.csv and fits.csv beside it."]
        return "\n".join(map(printable, lines))


def reproduce(
    names: str | Iterable[str] = (),
    *,
    out: str | os.PathLike[str] = "reproduction",
    dataset: str = "ml-100k",
    ratings: Any = None,
    items: Any = None,
    netflix: str | os.PathLike[str] | None = None,
    models: Any = None,
    seeds: int = 5,
) -> Reproduction:
    """Rerun the named experiments, or all, on `seeds` splits each, and write the results into `out`.

    A name is a key of `EXPERIMENTS` or its first words ("tyco", "tyco-figure-10"); "ml-100k" is all but the
    large set's. `items` is richer content for the ICHM paper's Figure 9, and `netflix` a folder in the
    Netflix Prize's format. `models` are shown beside the papers' own. With `ratings`, the experiments run on
    them in place of `dataset`, and `items` is their content.
    """
    started = time.perf_counter()
    chosen = _chosen([names] if isinstance(names, str) else list(names))
    whole("seeds", seeds)
    guests = _guests(models)
    if netflix is not None and not Path(netflix).is_dir():
        raise InputError(
            f"netflix must be a folder in the Netflix Prize's format, and {netflix} is not a folder"
        )
    items = None if items is None else as_items(items)
    main = Data.named(dataset) if ratings is None else Data.of("your own", as_ratings(ratings), items)
    if items is not None:
        items.check_matches(main.ratings.items)
    # Read now: a fault in these files must not come to light after all the other experiments have run.
    prize = Data.of("Netflix", read_ratings(netflix), None) if netflix and LARGE in chosen else None
    folder = Path(out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error

    lab = Lab(main, items if ratings is None else None, prize, guests)
    outcomes = _measured(chosen, lab, seeds)
    results = table_of(
        ({"experiment": o.name} | row for o in outcomes for panel in o.panels for row in panel.rows()),
        ["experiment"],
    )
    claims = table_of(
        ({"experiment": o.name} | c._asdict() for o in outcomes for c in o.claims), ["experiment"]
    )
    for name, table in {
        "results": results,
        "claims": claims,
        "fits": table_of(lab.fits.values(), ["data"]),
    }.items():
        write_table(table, folder / f"{name}.csv")
    facts = {
        "data": main.name,
        "ratings": f"{len(main.ratings):,}",
        "seeded splits": str(seeds),
        "models fitted": f"{len(lab.fits):,}",
        "time": f"{time.perf_counter() - started:,.0f} s",
    }
    papers = {title: [o for o in outcomes if o.name.startswith(paper)] for paper, title in PAPERS.items()}
    page = write_page(
        "reproduction.html",
        folder / "index.html",
        title="The TyCo and ICHM papers, rerun",
        facts=facts,
        papers={title: shown for title, shown in papers.items() if shown},
        looks={
            PAPERS["tyco"]: looks_for(["TyCo", *lab.newcomers, *tyco_paper.CLASSICS, "SVDpp"]),
            PAPERS["ichm"]: looks_for(["ICHM", *lab.newcomers, "UserCF", "ItemCF", "UCHM"]),
        },
    )
    return Reproduction(page, results, claims, {o.name: o.skipped for o in outcomes if o.skipped})


def _chosen(names: list[str]) -> list[str]:
    wanted = set()
    for name in names:
        words = re.sub(r"[\s_]+", "-", str(name).strip().lower())
        matches = {key for key in EXPERIMENTS if re.fullmatch(rf"{re.escape(words)}(-.*|(?<=\d)[ab])?", key)}
        matches = EXPERIMENTS.keys() - {LARGE} if words == "ml-100k" else matches
        if not matches:
            raise InputError(
                f"there is no experiment {name!r}; choose from tyco, ichm, ml-100k, {', '.join(EXPERIMENTS)}"
            )
        wanted |= matches
    return [key for key in EXPERIMENTS if key in wanted or not names]


def _guests(models: Any) -> dict[str, Any]:
    """A guest that bears the name of a paper's model must not take its place in the claims."""
    named = {} if models is None or models in ({}, [], ()) else named_models(models)
    return {f"{name} (yours)" if name in _TAKEN_NAMES else name: model for name, model in named.items()}


def _measured(chosen: list[str], lab: Lab, seeds: int) -> list[Outcome]:
    outcomes = [Outcome(name, EXPERIMENTS[name].title) for name in chosen]
    for number, outcome in enumerate(outcomes, 1):
        experiment = EXPERIMENTS[outcome.name]
        try:
            panels = [Measured(panel, seeds) for panel in experiment.panels(lab)]
            # Panels share fits. Taken one after another, the first would do all the work and the bar would lie.
            steps = sorted(((p, step) for p in panels for step in p.steps()), key=lambda pair: pair[1][:2])
            for panel, step in tracked(steps, f"{number} of {len(outcomes)}: {outcome.name}"):
                panel.measure(*step)
        except SkippedError as reason:
            outcome.skipped = str(reason)
        else:
            outcome.panels, outcome.claims = panels, experiment.claims(*panels)
    return outcomes
