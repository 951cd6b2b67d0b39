from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tyco.data.ratings import as_pairs
from tyco.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
MOMENT = datetime(2024, 1, 31, 15, 4, tzinfo=UTC)
DAY = datetime(2024, 1, 31, tzinfo=UTC).timestamp()


def times(values, name="timestamp", **options):
    return as_pairs({"user": 1, "item": 1, name: values}, **options).time


@pytest.mark.parametrize(
    "value",
    [
        *(int(MOMENT.timestamp()) * 1000**k for k in range(4)),
        "1706713440.0000",
        20240131150400,
        "2024-01-31T15:04:00Z",
        "2024-01-31 16:04:00.000+01:00",
        "2024-01-31 15:04:00 UTC",
        "2024/01/31 15:04",
        "1/31/24 3:04 PM",
        "31.01.2024 15:04",
        "Wed, 31 Jan 2024 10:04:00 -0500",
        "Wed Jan 31 10:04:00 EST 2024",
        "January 31st, 2024 at 3:04 p.m.",
        MOMENT,
        MOMENT.replace(tzinfo=None),
        pd.Timestamp(MOMENT).tz_convert("Asia/Tokyo"),
        np.datetime64("2024-01-31T15:04"),
    ],
    ids=str,
)
@pytest.mark.parametrize("copies", [1, 40])
def test_one_moment_in_many_spellings(value, copies):
    assert times([value] * copies).tolist() == [MOMENT.timestamp()] * copies


@pytest.mark.parametrize(
    "value", ["2024-01-31", "2024-1-31", "31-Jan-24", "01 31, 2024", 20240131, 45322, date(2024, 1, 31)]
)
def test_one_day_in_many_spellings(value):
    assert times([value], "date").tolist() == [DAY]


@pytest.mark.parametrize("holder", [list, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("value", [MOMENT, MOMENT.isoformat(), int(MOMENT.timestamp())], ids=str)
def test_a_missing_time_is_nan(holder, value):
    np.testing.assert_array_equal(times(holder([value, None] * 20)), [MOMENT.timestamp(), np.nan] * 20)


@pytest.mark.parametrize("zero", ["0000-00-00", "0000-00-00 00:00:00"])
@pytest.mark.parametrize("count", [1, 200])
def test_mysqls_zero_date_is_a_missing_time(zero, count):
    dates = [f"{MOMENT + timedelta(seconds=k):%Y-%m-%d %H:%M:%S}" for k in range(count)]
    np.testing.assert_array_equal(times([zero, *dates]), [np.nan, *(MOMENT.timestamp() + np.arange(count))])


def test_a_column_of_nothing_means_no_times():
    assert times(["", "NA", None]) is None


def test_iso_dates_read_in_bulk_agree_with_python():
    zones = [timezone(timedelta(hours=hours)) for hours in (0, 1, -5.5)]
    moments = [(MOMENT + timedelta(seconds=k * 9999.25)).astimezone(zones[k % 3]) for k in range(900)]
    spelled = [moment.isoformat() for moment in moments]
    assert times(spelled).tolist() == [moment.timestamp() for moment in moments]
    with pytest.raises(InputError, match=r"row 900 .*2024-02-30"):
        times([*spelled, "2024-02-30T15:04:00+00:00"])


def test_one_date_settles_whether_days_come_first():
    assert times(["02/01/2024", "31/01/2024"]).tolist() == [DAY - 29 * 86_400, DAY]
    assert times(["02/01/2024", "01/31/2024"]).tolist() == [DAY + 86_400, DAY]
    assert times(["02/01/2024"], day_first=False).tolist() == [DAY + 86_400]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/01/2024", "01/02/2024"], "row 1.*'01/02/2024'.*`day_first`"),
        (["31/01/2024", "30/01/2024", "01/31/2024"], "row 2.*its day first"),
        (["2024-01-31", "yesterday"], "row 1.*not a date"),
        (["1 2 99999999999999999999"], "not a date"),
        ([1.0, np.inf], "row 1.*infinite"),
    ],
)
def test_doubtful_dates_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        times(values)
