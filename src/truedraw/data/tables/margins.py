"""Rows at a table's edges that are no data: units under the header, and totals at the end."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from truedraw._arrays import Bools
from truedraw.data.tables.dates import holds_dates
from truedraw.data.tables.numbers import Column, is_number
from truedraw.data.tables.times import holds_times

# Whether a cell is the only one of its kind in the column at that position.
IsAlone = Callable[[int, object], bool]

_TOTAL = re.compile(r"(?i)\s*((grand )?totals?|sum|average|mean)\s*:?\s*")
_MAX_UNIT_ROWS = 3  # such as units, types and descriptions
_MAX_ROWS_INSPECTED = 200


def data_rows(cells: Any, is_alone: IsAlone) -> Bools:
    """For each row of the DataFrame, whether it is data, and not units or totals."""
    body = np.ones(len(cells), dtype=bool)
    last = enumerate(cells.iloc[-1])
    body[-1] = not any(_TOTAL.fullmatch(str(cell)) and is_alone(at, cell) for at, cell in last)
    top = cells.iloc[: min(int(body.sum()), _MAX_ROWS_INSPECTED)]
    for row in range(min(_MAX_UNIT_ROWS, len(top) - 1)):
        if not _starts_with_units(top.iloc[row:], is_alone):
            break
        body[row] = False
    return body


def _starts_with_units(top: Any, is_alone: IsAlone) -> bool:
    """Whether the first row of `top` holds units, and so is no data.

    It must have words above columns of numbers, dates or times, no such value itself, and no cell
    that recurs in its column. A row of data may have one odd cell, so if the row fills other
    columns too, two such words are needed.
    """
    if any(map(is_number, top.iloc[0])):
        return False
    units: list[int] = []
    others: list[int] = []
    for at, (name, cells) in enumerate(top.items()):
        first = Column.of(name, cells.iloc[:1])
        if first.blank[0]:
            continue
        rest = Column.of(name, cells.iloc[1:])
        is_amount = first.numeric and rest.numeric and first.unit in ("", rest.unit)
        if not isinstance(cells.iloc[0], str) or is_amount or _holds_dates_or_times(first):
            return False
        (units if rest.numeric or _holds_dates_or_times(rest) else others).append(at)
    enough = len(units) >= (2 if others else 1)
    return enough and all(is_alone(at, top.iat[0, at]) for at in units + others)


def _holds_dates_or_times(column: Column) -> bool:
    return not column.blank.all() and (holds_dates(column) or holds_times(column))
