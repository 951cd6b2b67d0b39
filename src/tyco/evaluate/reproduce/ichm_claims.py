"""The ICHM paper's claims, judged on the measured panels of each experiment. MAE is raw."""

from itertools import pairwise

import numpy as np

from tyco.evaluate.reproduce.ichm_paper import NEIGHBOURS_MEAN
from tyco.evaluate.reproduce.panels import Claim, Measured, span, verdict

NEGLIGIBLE = 0.002  # in MAE, between models on the same splits


def figure_4(errors: Measured) -> list[Claim]:
    found = f"From 5 to 70 clusters, ICHM scores {span(errors['ICHM'])} and UCHM {span(errors['UCHM'])}."
    cases = [np.ptp(errors[name]) > NEGLIGIBLE for name in ("ICHM", "UCHM")]
    return [Claim("The number of clusters affects the error, in ICHM and in UCHM.", found, verdict(cases))]


def figure_5(errors: Measured) -> list[Claim]:
    names, uchm = ("ICHM", "UCHM"), errors["UCHM"]
    found = [
        f"{name} is best at c = {errors.panel.x[int(errors[name].argmin())]}, with {errors[name].min():.4f} "
        f"against {errors.at(name, 0.4):.4f} at 0.4."
        for name in names
    ]
    cases = [errors.at(name, 0.4) <= errors[name].min() + NEGLIGIBLE for name in names]
    return [
        Claim("The best combination coefficient is 0.4.", " ".join(found), verdict(cases)),
        Claim(
            "UCHM is worst at c = 1, where like Fab it compares only profiles.",
            f"It scores {uchm[-1]:.3f} there, and {span(uchm[:-1])} elsewhere.",
            verdict(uchm[-1] == uchm.max()),
        ),
    ]


def figure_6(errors: Measured) -> list[Claim]:
    cosine, euclidean = errors["cosine"].mean(), errors["euclidean"].mean()
    found = (
        f"Averaged over the numbers of clusters, cosine scores {cosine:.4f} and Euclidean {euclidean:.4f}."
    )
    claim = "Cosine does a little better than Euclidean distance, by a negligible margin."
    return [Claim(claim, found, verdict(cosine < euclidean, abs(cosine - euclidean) <= NEGLIGIBLE))]


def figure_7(plain: Measured, damped: Measured) -> list[Claim]:
    def listed(panel: Measured) -> str:
        return ", ".join(f"{name} {panel.at(name, 30):.4f}" for name in order)

    order = ("ICHM", "enlarged ICHM", "ItemCF", "UCHM")
    few, enough, many = (plain.at("ICHM", count) for count in (10, 30, 60))
    return [
        Claim(
            "Combination ICHM is best, then enlarged ICHM, then item-based CF, then UCHM.",
            f"With 30 neighbours and plain Pearson: {listed(plain)}. With thin evidence damped: {listed(damped)}.",
            verdict([plain.at(better, 30) < plain.at(worse, 30) for better, worse in pairwise(order)]),
        ),
        Claim(
            "The error falls from 10 to 30 neighbours, then stays flat.",
            f"Plain ICHM scores {few:.3f} with 10, {enough:.3f} with 30 and {many:.3f} with 60.",
            verdict(few > enough + NEGLIGIBLE, abs(enough - many) <= abs(few - enough) / 3),
        ),
    ]


def figure_8(ratings: Measured) -> list[Claim]:
    with np.errstate(all="ignore"):  # raters who all agree have no correlation
        correlation = np.corrcoef(ratings["real rating"], ratings["ICHM"])[0, 1]
    found = f"Over {len(ratings.panel.x)} raters, too few to say more, the correlation is {correlation:+.2f}."
    claim = "Predictions for one new item partly reflect its real ratings."
    return [Claim(claim, found, verdict(correlation > 0))]


def table_3(errors: Measured, coverage: Measured) -> list[Claim]:
    ours, floor, covered = errors["ICHM"].mean(), errors["UserMean"].mean(), coverage["ICHM"].mean()
    found = (
        f"It covers {covered:.1%} of new items' ratings, and ItemCF {coverage['ItemCF'].mean():.1%}. "
        f"Its MAE is {ours:.3f}, or {errors[NEIGHBOURS_MEAN].mean():.3f} when it starts from the neighbours' mean. "
        f"The user's own mean scores {floor:.3f}."
    )
    return [Claim("ICHM solves the cold start of new items.", found, verdict(covered >= 0.95, ours < floor))]


def figure_9(errors: Measured) -> list[Claim]:
    genres, richer = errors["genres"].mean(), errors["richer content"].mean()
    found = f"On average, genres score {genres:.4f} and the richer content {richer:.4f}."
    holds = verdict(richer < genres, richer < genres - NEGLIGIBLE)
    return [Claim("Richer content than genres lowers the error.", found, holds)]
