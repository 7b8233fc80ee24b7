"""Parse dates as people type them: 2026-11-20, 20/11/26, Nov 20, 2026 and 20-Nov-26 2:30 PM.

A date is a number of days since 1970. A time with a zone is moved to UTC. Each cell is read both
day first and month first, and the cells that allow only one of those settle the order. A `Column`
holds its distinct `cells`, and their values as numbers with a decimal `point` or `comma`.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from truedraw._arrays import Floats
from truedraw.data.tables.numbers import Column

_MIN_DATE_SHARE = 0.8  # of a column's filled cells: a few codes look like dates by chance
_MAX_SAMPLED_CELLS = 200  # that are tried before a whole column is read
_MAX_CHARACTERS = 64
_YEARS = (1800, 2200)  # beyond these, a date such as 9999-12-31 stands for "none"
_LAST_SHORT_YEAR = 2049  # as in Windows, "49" is 2049 and "50" is 1950
_SECONDS_PER_DAY = 86_400

# A *serial* is a spreadsheet's day number, counted from the end of 1899.
_SERIAL_1970 = 25_569
_SERIALS = (3_000, 80_000)  # 1908 to 2119: a smaller number may be a year
_LIKELY_SERIALS = (7_306, 58_440)  # 1920 to 2059
_RECENT_SERIALS = (40_179, 49_309)  # 2010 to 2034

_DATE_NAME = re.compile(
    r"date\b|datum\b|\b(fecha|dob|dt|timestamp|since|until|birthday|born|sign ?up|expir(y|es)"
    r"|created|updated|modified|joined|opened|closed|hired|registered)\b|ed (at|on)$|^(day|due)$"
    r"|^(first|last|next) (order|purchase|seen|login|visit|contact|active|activity)$"
)

_DATE_AND_TIME = re.compile(
    r"^'?(?P<date>.*?\d)"
    r"(?:(?:t|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap])?\.?m?\.? ?(?:z|utc|gmt)?"
    r"(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
# Each is replaced in turn, which leaves numbers and three-letter months between single spaces.
_TIDY = (
    (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*", ""),
    (r"(?<=\d)(st|nd|rd|th)\b( of)?", ""),
    (r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}", r" \1 "),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1 \2 \3"),
    (r"[-/., 年月]+", " "),
)
_UNAMBIGUOUS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_WITHOUT_DAY = ("%b %Y", "%Y %b", "%Y %m", "%m %Y")
_DAY_FIRST = ("%d %m %Y", "%d %m %y")
_MONTH_FIRST = ("%m %d %Y", "%m %d %y")


@dataclass(frozen=True)
class Dates:
    """A column's distinct cells, read in both orders. Row i holds `cells[codes[i]]`."""

    cells: Any
    codes: Any
    day_first: Floats
    month_first: Floats

    @classmethod
    def of(cls, column: Column) -> "Dates":
        return cls(column.cells, column.codes, *_read(column.cells))

    @property
    def date_orders(self) -> set[bool]:
        """Each value of `day_first` that some cell needs: True for 20/11/26, False for 11/20/26."""
        day = ~np.isnan(self.day_first)
        month = ~np.isnan(self.month_first)
        return {
            order for order, only in ((True, day & ~month), (False, month & ~day)) if only.any()
        }

    def ambiguous_cell(self, orders: set[bool]) -> str | None:
        """A cell that can be read both ways, or None. `orders` is as in `date_orders`.

        If it has one member, that settles the order, and no cell is ambiguous.
        """
        if len(orders) == 1:
            return None
        ambiguous = map(str, self.cells[np.abs(self.day_first - self.month_first) > 0])
        # Countries that put dots in a date put the day first.
        return next((cell for cell in ambiguous if orders or "." not in cell[:3]), None)

    def days(self, day_first: bool) -> Floats:
        """One date a row, or NaN."""
        preferred, fallback = self.day_first, self.month_first
        if not day_first:
            preferred, fallback = fallback, preferred
        days: Floats = np.where(np.isnan(preferred), fallback, preferred)[self.codes]
        return days


def sample_cells(column: Column) -> Any:
    """A few filled cells, spread over the column."""
    cells = column.cells[column.codes][~column.blank]
    return cells[:: 1 + len(cells) // _MAX_SAMPLED_CELLS]


def holds_dates(column: Column) -> bool:
    """Whether most of a sample of the cells are dates. Of numbers, only those like 20261120 are."""
    cells = sample_cells(column)
    if column.numeric and not all(re.fullmatch(r"\d{8}", _text(cell)) for cell in cells):
        return False
    if not any(re.search(r"\d", _text(cell)) for cell in cells):
        return False
    return bool(np.mean(~np.isnan(np.fmax(*_read(cells)))) >= _MIN_DATE_SHARE)


def holds_serials(column: Column) -> bool:
    """Whether the column holds serials. They look like any number, so its name must say "date".

    Words such as "created" or "born" count too.
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", column.name).lower()
    return bool(_DATE_NAME.search(words)) and _all_within(column, _LIKELY_SERIALS)


def may_hold_serials(column: Column) -> bool:
    """Whether all its numbers would be serials of recent years, which few measurements are."""
    return _all_within(column, _RECENT_SERIALS)


def _all_within(column: Column, span: tuple[int, int]) -> bool:
    if not column.numeric or column.unit:
        return False
    values = np.concatenate([column.point, column.comma])
    return bool(span[0] <= np.nanmin(values) and np.nanmax(values) <= span[1])


def from_serials(serials: Floats) -> Floats:
    """Days since 1970 from serials, which a spreadsheet saves for dates that lost their format."""
    return np.where(
        (serials >= _SERIALS[0]) & (serials <= _SERIALS[1]), serials - _SERIAL_1970, np.nan
    )


def format_date(days: float) -> str:
    date = pd.Timestamp(0) + pd.Timedelta(days=int(np.floor(days)))
    return f"{date.day} {date:%b %Y}"


def _text(cell: object) -> str:
    return " ".join(str(cell)[:_MAX_CHARACTERS].lower().split()).removesuffix(".0")


def _read(cells: Any) -> tuple[Floats, Floats]:
    """The days if the day comes first, and if the month does."""
    parts = pd.Series([_text(cell) for cell in cells], dtype=object).str.extract(_DATE_AND_TIME)
    codes, distinct = pd.factorize(parts["date"].fillna(""))
    dates = pd.Series(distinct, dtype=object)
    for pattern, replacement in _TIDY:
        dates = dates.str.replace(pattern, replacement, regex=True).str.strip()
    unambiguous = _by_formats(dates, _UNAMBIGUOUS + _WITHOUT_DAY)
    time = _time_of_day(parts)
    day_first = np.where(np.isnan(unambiguous), _by_formats(dates, _DAY_FIRST), unambiguous)
    month_first = np.where(np.isnan(unambiguous), _by_formats(dates, _MONTH_FIRST), unambiguous)
    return day_first[codes] + time, month_first[codes] + time


def _by_formats(texts: Any, formats: tuple[str, ...]) -> Floats:
    """Days since 1970 by the first of the formats that fits each text, or NaN."""
    days = np.full(len(texts), np.nan)
    filled = (texts != "").to_numpy()
    for form in formats:
        rest = np.flatnonzero(filled & np.isnan(days))
        if not len(rest):
            break
        dates = pd.to_datetime(texts.iloc[rest], format=form, errors="coerce")
        if dates.isna().all():  # as for most formats, so the slow steps below are spared
            continue
        dates = dates.where(dates.dt.year.between(*_YEARS))
        if "%y" in form:
            dates = dates.mask(dates.dt.year > _LAST_SHORT_YEAR, dates - pd.DateOffset(years=100))
        days[rest] = (dates - pd.Timestamp(0)).dt.days
    return days


def _time_of_day(parts: Any) -> Floats:
    """The time in UTC, as a fraction of a day."""
    clock = parts[["hour", "minute", "second", "zone_hour", "zone_minute"]].astype(float).fillna(0)
    hour = clock["hour"].where(parts["half"].isna(), clock["hour"] % 12)
    hour += 12 * (parts["half"] == "p")
    zone = np.where(parts["sign"] == "-", -1, 1) * (60 * clock["zone_hour"] + clock["zone_minute"])
    seconds = 60 * (60 * hour + clock["minute"] - zone) + clock["second"]
    return np.asarray(seconds / _SECONDS_PER_DAY, dtype=float)
