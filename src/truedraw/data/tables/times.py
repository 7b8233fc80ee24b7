"""Durations and times of day, in seconds: 0:12:30, 14:05, 2:30 PM and 3 days 01:00:00.

As in a spreadsheet, two fields are hours and minutes.
"""

import re
from typing import Any

import pandas as pd

from truedraw._arrays import Floats
from truedraw.data.tables.dates import sample_cells
from truedraw.data.tables.numbers import Column

_MIN_TIME_SHARE = 0.8  # of a column's filled cells
_TIME = re.compile(
    r"(?i)^\s*(?:(?P<days>\d{1,6}) days?,? )?(?P<hours>\d{1,6}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d{1,9})?))?(?: ?(?P<half>[ap])\.?m\.?)?\s*$"
)


def holds_times(column: Column) -> bool:
    """Whether most cells are times, and either all or none of those give seconds.

    Mixed forms are ambiguous: beside 1:02:03, 12:30 may well be minutes and seconds.
    """
    fields = _fields(sample_cells(column))
    is_time = fields["hours"].notna()
    return bool(
        is_time.mean() >= _MIN_TIME_SHARE and fields["seconds"][is_time].isna().nunique() == 1
    )


def seconds(column: Column) -> Floats:
    """One time a row, or NaN."""
    fields = _fields(column.cells)
    clock = fields.drop(columns="half").astype(float).fillna({"days": 0, "seconds": 0})
    hours = clock["hours"].where(fields["half"].isna(), clock["hours"] % 12)
    hours += 24 * clock["days"] + 12 * fields["half"].isin(["p", "P"])
    total = 60 * (60 * hours + clock["minutes"]) + clock["seconds"]
    times: Floats = total.to_numpy(dtype=float)[column.codes]
    return times


def format_time(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}"


def _fields(cells: Any) -> Any:
    return pd.Series([str(cell) for cell in cells], dtype=object).str.extract(_TIME)
