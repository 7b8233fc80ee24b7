"""Columns of numbers that measure nothing: ids, labels and constants.

`cluster/migration.py` needs these rules to stay as they are, so new ones go in `kinds.py`.
"""

import re

import numpy as np

from truedraw.data.tables.parsed import Parsed

ID_NAME = re.compile(
    r"(?i:|#|unnamed: \d+|index|idx|key|row|rowid|rownames|serial|zip|id[\W_].*"
    r"|(.*[\W_])?(id|uuid|code|no\.?|nr\.?)|(row|record|serial|case|sample|phone)[\W_]?number)"
    r"|.*[a-z](Id|ID)"
)
LABEL_NAME = re.compile(r"(?i)label|class|target|cluster(_\d+)?")

_FEWEST_IDS = 8  # fewer distinct whole numbers say nothing
_DENSE = 1.25  # their range over their count: measurements that dense would repeat
_FEWEST_RISING = 30  # rows: few measurements rise that often in a row


def why_no_measure(table: Parsed, at: int) -> str | None:
    """For a column of numbers: "labels", "id", "constant", or None if it is a measurement."""
    column = table.columns[at]
    if LABEL_NAME.fullmatch(column.name):
        return "labels"
    if ID_NAME.fullmatch(column.name):
        return "id"
    values = table.numbers(at)[table.body]
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) < 2:
        return "constant"
    if (distinct != distinct.round()).any():
        return None
    if len(distinct) == len(values) >= _FEWEST_IDS:
        steps = np.diff(values)
        dense = distinct[-1] - distinct[0] < _DENSE * len(values)
        rising = len(values) >= _FEWEST_RISING and (steps > 0).all()
        if dense or rising or (steps == steps[0]).all():
            return "id"
    padded = any(isinstance(cell, str) and re.fullmatch(r"0\d{3,}", cell) for cell in column.cells)
    return "id" if padded else None
