"""Recognise columns of numbers that measure nothing: ids, labels and constants.

`cluster/migration.py` rebuilds the features of older journals by these rules. So they must stay as
they are, and new ones go in `kinds.py`.
"""

import re

import numpy as np

from truedraw.data.tables.parsed import ParsedTable

ID_NAME = re.compile(
    r"(?i:|#|unnamed: \d+|index|idx|key|row|rowid|rownames|serial|zip|id[\W_].*"
    r"|(.*[\W_])?(id|uuid|code|no\.?|nr\.?)|(row|record|serial|case|sample|phone)[\W_]?number)"
    r"|.*[a-z](Id|ID)"
)
LABEL_NAME = re.compile(r"(?i)label|class|target|cluster(_\d+)?")

_MIN_IDS = 8  # fewer distinct whole numbers are no evidence of an id
_MAX_RANGE_PER_ID = 1.25  # measurements that were packed this densely would repeat
_MIN_RISING_ROWS = 30  # few measurements rise this many times in succession


def why_no_measure(table: ParsedTable, at: int) -> str | None:
    """Why the numeric column `at` is no measurement: "labels", "id" or "constant". Else None."""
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
    if len(distinct) == len(values) >= _MIN_IDS:
        steps = np.diff(values)
        is_dense = distinct[-1] - distinct[0] < _MAX_RANGE_PER_ID * len(values)
        is_rising = len(values) >= _MIN_RISING_ROWS and (steps > 0).all()
        if is_dense or is_rising or (steps == steps[0]).all():
            return "id"
    has_leading_zeros = any(
        isinstance(cell, str) and re.fullmatch(r"0\d{3,}", cell) for cell in column.cells
    )
    return "id" if has_leading_zeros else None
