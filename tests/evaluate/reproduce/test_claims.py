import pytest

from tyco.evaluate.reproduce import ichm_claims, published, tyco_claims
from tyco.evaluate.reproduce.panels import Measured, Panel


def measured(x, series):
    panel = Measured(Panel("title", "x", "y", x, dict.fromkeys(series)), seeds=1)
    for name, values in series.items():
        panel.values[name][:, 0] = values
    return panel


@pytest.mark.parametrize(("worse_by", "holds"), [(0, "yes"), (0.03, "partly"), (0.1, "no")])
def test_the_lead_over_the_baselines_is_judged_at_every_ratio(worse_by, holds):
    panel = measured(
        published.RATIOS,
        published.MAE | {"TyCo": [mae + worse_by for mae in published.MAE["TyCo"]], "ItemMean": 0.8},
    )
    assert [claim.holds for claim in tyco_claims.figure_4(panel, panel)[:2]] == ["yes", holds]


@pytest.mark.parametrize(
    ("rivals", "holds"), [([0.9] * 4, "yes"), ([0.9, 0.9, 0.9, 0.7], "partly"), ([0.7] * 4, "no")]
)
def test_table_4_needs_a_win_over_every_rival(rivals, holds):
    panel = measured(
        published.GIVEN, {"TyCo": 0.8, **dict(zip(tyco_claims.STATE_OF_THE_ART, rivals, strict=True))}
    )
    assert tyco_claims.table_4(*[panel] * 6)[0].holds == holds


@pytest.mark.parametrize(("cbt", "holds"), [(0.7, "yes"), ([0.7, 0.7, 0.9], "partly"), (0.9, "no")])
def test_cbt_must_be_the_best_rival_in_every_setting(cbt, holds):
    series = dict.fromkeys(["TyCo", *tyco_claims.STATE_OF_THE_ART], 0.8) | {"CBT": cbt}
    assert tyco_claims.table_4(*[measured(published.GIVEN, series)] * 6)[1].holds == holds


@pytest.mark.parametrize(("errors", "holds"), [([0.75, 0.73, 0.78], "yes"), ([0.79, 0.75, 0.73], "no")])
def test_the_best_coefficient_and_the_worst_are_read_from_the_curve(errors, holds):
    claims = ichm_claims.figure_5(measured((0, 0.4, 1), {"ICHM": errors, "UCHM": errors}))
    assert [claim.holds for claim in claims] == [holds, holds]
