"""The TyCo paper's claims, judged on the measured panels of each experiment.

MAE is on whole stars over covered pairs, for every model alike, unless it is called raw.
"""

import numpy as np

from tyco.evaluate.reproduce import published
from tyco.evaluate.reproduce.panels import Claim, Measured, span, verdict
from tyco.evaluate.reproduce.tyco_paper import CLASSICS, STATE_OF_THE_ART

NEAR = 0.01  # a different split or clustering moves MAE by about this much


def table_1(whole: Measured, raw: Measured, gamma: Measured) -> list[Claim]:
    ours, paper, chosen = whole["n = 20"], whole.paper("n = 20"), gamma["TyCo"]
    ranges = np.ptp([whole[name] for name in whole.values], axis=0)
    return [
        Claim(
            f"With 20 groups, MAE falls from {paper[0]:.4f} at train ratio 0.1 to {paper[-1]:.4f} at 0.9.",
            f"From {ours[0]:.3f} to {ours[-1]:.3f}. Raw: {raw['n = 20'][0]:.3f} to {raw['n = 20'][-1]:.3f}.",
            verdict(ours <= paper + NEAR),
        ),
        Claim(
            "The number of groups has little effect.",
            f"From 5 to 30 groups, MAE moves by {span(ranges)}, depending on the ratio.",
            verdict(ranges <= 2 * NEAR),
        ),
        Claim(
            "The best γ falls as groups are added, from 0.8 with 5 to 0.5 with 30.",
            f"The chosen γ is {chosen[0]:.2f} with 5 groups and {chosen[-1]:.2f} with 30.",
            verdict(chosen[-1] < chosen[0], np.abs(chosen - gamma.paper("TyCo")).max() <= 0.1),
        ),
    ]


def table_2(coverage: Measured) -> list[Claim]:
    ours = coverage["n = 20"]
    found = f"{ours[0]:.1%} at ratio 0.1, and {span(ours[1:], '.1%')} above it."
    return [Claim("Coverage is about 98% at every train ratio.", found, verdict(ours >= 0.97))]


def figure_4(whole: Measured, raw: Measured) -> list[Claim]:
    rivals = np.array([whole[name] for name in CLASSICS])
    gain, best = 1 - whole["TyCo"] / np.fmin.reduce(rivals), CLASSICS[int(rivals[:, -1].argmin())]
    sparse, emdp = whole.at("TyCo", 0.1), whole.at("EMDP", 0.7)
    ours, papers = rivals[:, -1], [published.MAE[name][-1] for name in CLASSICS]
    return [
        Claim(
            f"The five classic baselines score {span(papers)} at ratio 0.9.",
            f"They score {span(ours)}, and the item's mean {whole['ItemMean'][-1]:.3f}. "
            f"Raw: {span([raw[name][-1] for name in CLASSICS])}, and {raw['ItemMean'][-1]:.3f}.",
            verdict(np.abs(ours - papers) <= NEAR),
        ),
        Claim(
            "TyCo's MAE is at least 6.35% below every classic baseline's, at every ratio.",
            f"Its gain over the best of them is {gain[0]:+.1%} at ratio 0.1 and {gain[-1]:+.1%} at 0.9, "
            f"where {best} scores {whole[best][-1]:.3f} and TyCo {whole['TyCo'][-1]:.3f}. "
            f"Raw: {raw[best][-1]:.3f} and {raw['TyCo'][-1]:.3f}.",
            verdict(gain >= 0.0635),
        ),
        Claim(
            "TyCo trained on a tenth of the ratings is as good as EMDP trained on seven tenths.",
            f"TyCo scores {sparse:.3f} and EMDP {emdp:.3f}.",
            verdict(sparse <= emdp + NEAR),
        ),
    ]


def figure_5(coverage: Measured) -> list[Claim]:
    ours, user, item = (coverage[name] for name in ("TyCo", "UserCF", "ItemCF"))
    found = [f"TyCo covers {ours[at]:.1%}, UserCF {user[at]:.1%} and ItemCF {item[at]:.1%}" for at in (0, -1)]
    claim = "TyCo covers more test ratings than user-based and item-based CF."
    emdp = coverage["EMDP"]
    return [
        Claim(claim, f"At ratio 0.1, {found[0]}. At 0.9, {found[1]}.", verdict(ours > user, ours > item)),
        Claim(
            "TyCo covers nearly as much as EMDP, within 2.3 points.",
            f"EMDP covers {span(emdp, '.1%')}, and leads by {span(100 * (emdp - ours), '.1f')} points.",
            verdict(emdp - ours <= 0.023),
        ),
    ]


def table_3(mae: Measured, coverage: Measured) -> list[Claim]:
    rivals = ("ItemCF", "UserCF", "EMDP")
    return [
        _gains(
            "On sparse data, at ratios 0.1 to 0.3, TyCo's MAE is at least 9.89% lower.", mae, rivals, 0.0989
        ),
        _gains(
            "On sparse data, it covers at least 16.75% more than user and item CF.",
            coverage,
            rivals[:2],
            0.1675,
        ),
    ]


def _gains(claim: str, gains: Measured, rivals: tuple[str, ...], least: float) -> Claim:
    found = "; ".join(f"{span(gains[name], '+.1%')} over {name}" for name in rivals)
    return Claim(claim, f"Its gain is {found}.", verdict([gains[name] >= least for name in rivals]))


def figure_6(shares: Measured) -> list[Claim]:
    big = {name: shares.at(name, "2 or more") for name in ("TyCo", "EMDP", "UserCF", "ItemCF")}
    found = ", ".join(f"{name} {share:.1%}" for name, share in big.items())
    claim = "TyCo makes fewer big errors: 11.6%, against 16% for EMDP and 17% for user and item CF."
    return [Claim(claim, f"{found}.", verdict([big["TyCo"] < share for share in list(big.values())[1:]]))]


def figure_7(seconds: Measured) -> list[Claim]:
    mean = {name: float(seconds[name].mean()) for name in ("TyCo", "UserCF", "ItemCF", "EMDP")}
    found = ", ".join(f"{name} {value * 1000:,.0f} ms" for name, value in mean.items())
    cases = [mean["TyCo"] < mean[name] for name in ("UserCF", "ItemCF")], mean["EMDP"] == max(mean.values())
    claim = "TyCo is faster than user-based and item-based CF, and EMDP is the slowest."
    sparse, dense = seconds["TyCo"][[0, -1]]
    return [
        Claim(claim, f"Fit and predict, averaged over the ratios: {found}.", verdict(*cases)),
        Claim(
            "TyCo's time grows only slightly with the train ratio.",
            f"It takes {sparse * 1000:,.0f} ms at ratio 0.1 and {dense * 1000:,.0f} ms at 0.9.",
            verdict(dense <= 2 * sparse),
        ),
    ]


def figure_8(whole: Measured, raw: Measured) -> list[Claim]:
    lead = np.minimum(whole["cosine"], whole["pearson"]) - whole["distance"]
    found = f"Its lead over the better of cosine and Pearson is {span(lead, '+.3f')}."
    return [Claim("Similarity by distance has the lowest MAE at every ratio.", found, verdict(lead > 0))]


def figure_9(*panels: Measured) -> list[Claim]:
    errors = np.array([panel["ratio 0.9"] for panel in panels[::2]])
    best = np.nan_to_num(errors, nan=np.inf).argmin(axis=1)
    rise = errors[:, -1] - np.fmin.reduce(errors, axis=1)
    gammas = ", ".join(str(panels[0].panel.x[place]) for place in best)
    found = (
        f"At ratio 0.9, MAE is lowest at γ = {gammas} for 10, 20 and 30 groups. "
        f"At γ = {panels[0].panel.x[-1]} it is higher by {span(rise)}."
    )
    claim = "Each number of groups has a best γ, and MAE rises quickly above it."
    return [Claim(claim, found, verdict(best > 0, rise > NEAR))]


def table_4(*panels: Measured) -> list[Claim]:
    def wins(chosen: tuple[Measured, ...], rival: str) -> np.ndarray:
        return np.concatenate([panel["TyCo"] < panel[rival] for panel in chosen])

    def counted(chosen: tuple[Measured, ...]) -> str:
        return ", ".join(f"{rival} in {wins(chosen, rival).sum()}" for rival in STATE_OF_THE_ART)

    def nine(name: str) -> np.ndarray:
        return np.concatenate([panel[name] for panel in raw])

    raw, whole = panels[::2], panels[1::2]
    claim = "With 5 to 15 ratings of a user, TyCo beats SCBPCC, WLR, CBT and SVD++ in all nine settings."
    found = f"It beats {counted(whole)}. On raw MAE: {counted(raw)}."
    rivals = np.array([nine(rival) for rival in STATE_OF_THE_ART])
    quoted = span([paper["CBT"] for paper in published.GIVEN_MAE.values()])
    listed = ", ".join(f"{rival} {span(nine(rival))}" for rival in STATE_OF_THE_ART)
    few, best = whole[0].at("TyCo", 15), min(STATE_OF_THE_ART, key=lambda rival: whole[-1].at(rival, 15))
    return [
        Claim(claim, found, verdict([wins(whole, rival) for rival in STATE_OF_THE_ART])),
        Claim(
            f"CBT, at {quoted}, is the best of those four.",
            f"Raw: {listed}. TyCo: {span(nine('TyCo'))}.",
            verdict(nine("CBT") == rivals.min(axis=0)),
        ),
        Claim(
            "TyCo with 100 training users beats the others with 300, at 15 ratings given.",
            f"TyCo scores {few:.3f}, and the best of the others, {best}, {whole[-1].at(best, 15):.3f}.",
            verdict([few < whole[-1].at(rival, 15) for rival in STATE_OF_THE_ART]),
        ),
    ]


def _beside_svdpp(panel: Measured) -> str:
    ends = [f"{panel['TyCo'][at]:.3f} against {panel['SVDpp'][at]:.3f}" for at in (0, -1)]
    return f"{ends[0]} at ratio 0.1, and {ends[1]} at 0.9"


def figure_10a(whole: Measured, raw: Measured) -> list[Claim]:
    found = f"TyCo scores {_beside_svdpp(whole)}. Raw: {_beside_svdpp(raw)}."
    claim = "On MovieLens, TyCo's MAE is below SVD++'s at every ratio."
    return [Claim(claim, found, verdict(whole["TyCo"] < whole["SVDpp"]))]


def figure_10b(whole: Measured, raw: Measured, rmse: Measured) -> list[Claim]:
    where = whole.panel.title.partition(":")[0]
    found = f"On {where}, TyCo's MAE is {_beside_svdpp(whole)}. Raw RMSE: {_beside_svdpp(rmse)}."
    cases = (whole["TyCo"] < whole["SVDpp"])[4:], (rmse["TyCo"] < rmse["SVDpp"])[6:]
    claim = "On Netflix, TyCo beats SVD++ on MAE from ratio 0.5, and on RMSE from 0.7."
    return [Claim(claim, found, verdict(*cases))]
