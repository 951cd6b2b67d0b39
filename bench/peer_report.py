"""The tables and the plot of a run of peers.py."""

from importlib.metadata import version

from measuring import duration, figure, print_table, verdict
from rivals import PACKAGES, PREDICTORS, RANKERS

USER_KNN = ["Surprise user kNN", "LensKit user kNN"]
ITEM_KNN = ["Surprise item kNN", "LensKit item kNN"]

# Our model, the peers whose fastest it is set against, and how many times faster it aims to be.
AIMS = [
    ("TyCoPlus", ["myFM"], {"ml-100k": 30, "ml-1m": 100}),
    ("TyCoPlus", ["Surprise SVD"], {"ml-100k": 2, "ml-1m": 2}),
    ("TyCoPlus quick", ["cmfrec"], {"ml-100k": 2, "ml-1m": 2}),
    ("TyCoPlus quick", list(PREDICTORS), {"ml-100k": 2, "ml-1m": 2}),
    ("TyCo", USER_KNN, {"ml-100k": 10, "ml-1m": 50}),
    ("TyCo", USER_KNN + ITEM_KNN, {"ml-100k": 10, "ml-1m": 50}),
    ("UserCF", USER_KNN, {"ml-100k": 10, "ml-1m": 10}),
    ("ItemCF", ITEM_KNN, {"ml-100k": 10, "ml-1m": 10}),
    ("SVDpp", ["Surprise SVD++"], {"ml-100k": 50, "ml-1m": 200}),
]
LENSKIT_RANKERS = [name for name in RANKERS if name.startswith("LensKit")]


def print_report(results):
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    print(f"{'; '.join(results.on.unique())}. {versions}. From {results.when.min()} to {results.when.max()}.")
    for (set_name, task), rows in results.groupby(["set", "task"], sort=False):
        rows = rows.set_index("model").sort_values("seconds")
        (_print_predicting if task == "predict" else _print_recommending)(set_name, rows)


def _costs(row):
    return [*map(duration, (row.fit, row.answer, row.seconds)), f"{row.peak:,.0f} ({row.added:,.0f})"]


def _ratio(rows, ours, peers, column):
    """The fastest of `peers` that was run, and how many times as long it takes as `ours`."""
    present = rows[rows.index.isin(peers)]
    if ours not in rows.index or present.empty:
        return None, None
    peer = present[column].idxmin()
    return peer, rows[column][peer] / rows[column][ours]


def _print_predicting(set_name, rows):
    print_table(
        f"{set_name}: fit, then predict a tenth of the ratings",
        ["Model", "MAE", "RMSE", "Fit", "Predict", "Both", "Peak MiB (above the warmed-up process)"],
        [[row.Index, f"{row.mae:.4f}", f"{row.rmse:.4f}", *_costs(row)] for row in rows.itertuples()],
    )
    lines = {}
    for ours, peers, aims in AIMS:
        peer, ratio = _ratio(rows, ours, peers, "seconds")
        if peer:
            errors = [rows[error][ours] - rows[error][peer] for error in ("mae", "rmse")]
            accurate = max(errors) < 0 or not ours.startswith("TyCoPlus")  # it must win on both at once
            aim = (
                f"{aims[set_name]}×, {verdict(ratio >= aims[set_name] and accurate)}"
                if set_name in aims
                else ""
            )
            lines[ours, peer] = [ours, peer, f"{figure(ratio)}×", aim, *(f"{error:+.4f}" for error in errors)]
    if lines:
        header = ["Ours", "Peer", "Times faster", "Aim", "MAE difference", "RMSE difference"]
        print_table(f"{set_name}: ratios of fit + predict", header, lines.values())


def _print_recommending(set_name, rows):
    print_table(
        f"{set_name}: fit on four fifths, then the top 10 for every user",
        ["Model", "NDCG@10", "Fit", "Recommend", "Both", "Peak MiB (above the warmed-up process)"],
        [[row.Index, f"{row.ndcg:.4f}", *_costs(row)] for row in rows.itertuples()],
    )
    lines = []
    for label, column in (("Recommend", "answer"), ("Fit + recommend", "seconds")):
        for peers, aim in ((LENSKIT_RANKERS, 2), (["implicit ALS"], None)):
            peer, ratio = _ratio(rows, "TyCoPlus", peers, column)
            if peer:
                lines.append(
                    [label, peer, f"{figure(ratio)}×", f"{aim}×, {verdict(ratio >= aim)}" if aim else ""]
                )
    if lines:
        print_table(f"{set_name}: TyCoPlus's top 10", ["Time", "Peer", "Times faster", "Aim"], lines)


def draw(results, path):
    """Error against time, one panel a data set."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    sets = list(results[results.task == "predict"].groupby("set"))
    if not sets:
        return
    page = Figure(figsize=(5.6 * len(sets), 4.6), layout="constrained")
    panels = page.subplots(1, len(sets), squeeze=False)[0]
    for panel, (set_name, rows) in zip(panels, sets, strict=True):
        colours = ["#6b7280" if name in PREDICTORS else "#c2410c" for name in rows.model]
        panel.scatter(rows.seconds, rows.rmse, c=colours, s=28, zorder=2)
        panel.set(xscale="log", title=set_name.upper(), xlabel="Seconds to fit and predict", ylabel="RMSE")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.margins(x=0.14, y=0.08)
        panel.grid(color="#e5e7eb", zorder=0)
        panel.spines[["top", "right"]].set_visible(False)
    page.draw_without_rendering()
    for panel, (_, rows) in zip(panels, sets, strict=True):
        _label(panel, rows)
    with mpl.rc_context({"svg.hashsalt": "tyco"}):
        page.savefig(path, dpi=130, metadata={"Date": None})


def _label(panel, rows):
    """Put each name on the side of its point where it covers the fewest points and other names."""
    from matplotlib.transforms import Bbox

    points = panel.transData.transform(rows[["seconds", "rmse"]])
    taken = [Bbox([point - 4, point + 4]) for point in points]
    sides = [(6, 0, "left", "center"), (-6, 0, "right", "center"), (0, 5, "center", "bottom")]
    sides += [(0, -5, "center", "top"), (4, 5, "left", "bottom"), (4, -5, "left", "top")]
    sides += [(-4, 5, "right", "bottom"), (-4, -5, "right", "top")]
    for row in rows.itertuples():
        label = panel.annotate(row.model, (row.seconds, row.rmse), (0, 0), textcoords="offset points", size=8)
        label.set(in_layout=False, weight="normal" if row.model in PREDICTORS else "bold")

        def clashes(side, label=label):
            label.set(position=side[:2], ha=side[2], va=side[3])
            box = label.get_window_extent()
            return box.count_overlaps(taken) + (box.x0 < panel.bbox.x0 or box.x1 > panel.bbox.x1)

        clashes(min(sides, key=clashes))
        taken.append(label.get_window_extent())
