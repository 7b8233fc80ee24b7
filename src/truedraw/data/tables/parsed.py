"""Read the columns of a table as numbers, dates, times, flags (yes or no) or categories."""

import functools
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from truedraw._arrays import Bools, Floats, Ints
from truedraw._errors import ModelError
from truedraw.data.tables.dates import Dates, from_serials, holds_dates
from truedraw.data.tables.margins import data_rows
from truedraw.data.tables.names import matching, plain
from truedraw.data.tables.numbers import Column
from truedraw.data.tables.read import Table
from truedraw.data.tables.times import seconds

_YES = ("true", "t", "yes", "y", "1", "on", "ja", "wahr", "oui", "vrai", "sí", "si", "verdadero")
_NO = ("false", "f", "no", "n", "0", "off", "nein", "falsch", "non", "faux", "falso")
_FLAGS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)


@dataclass(frozen=True)
class Words:
    """A column as categories: row i holds the word `normalised[codes[i]]`.

    Normalising ignores letter case, spacing and a final full stop. `as_written` has each word as
    the table first wrote it. A blank is the word "".
    """

    codes: Ints
    normalised: Any
    as_written: Any

    def counts(self, rows: Bools) -> Ints:
        return np.bincount(self.codes[rows], minlength=len(self.normalised))


class ParsedTable:
    """A table whose columns can be read as any type. Methods take a column's position, `at`.

    An ambiguous decimal mark or order of day and month is settled by the keywords, by the table's
    other columns, or by `earlier`: the table that this one continues, such as last month's or the
    real data.

    `body` marks the rows that are data. The others hold units or totals, and are blank in
    `columns`. `decimal_marks` has those of "." and "," that some cell can only be read with.
    """

    def __init__(
        self,
        name: str,
        table: Table,
        decimal: str | None = None,
        day_first: bool | None = None,
        earlier: "ParsedTable | None" = None,
        body: Bools | None = None,
    ) -> None:
        if not len(table.cells):
            raise ModelError(f"{name} has no rows")
        self.name = name
        self.table = table
        self.names: list[str] = list(table.cells.columns)
        self._decimal = decimal
        self._day_first = day_first
        self._earlier = earlier
        self.body = data_rows(table.cells, self._is_alone) if body is None else body
        if self.body.all():
            self.columns = [Column.of(name, cells) for name, cells in table.cells.items()]
        else:
            data = table.cells[self.body]
            self.columns = [Column.of(*column).padded(self.body) for column in data.items()]
        self.decimal_marks = {
            mark for column in self.columns if column.numeric for mark in column.decimal_marks
        }
        self._dates: dict[int, Dates] = {}
        self._words: dict[int, Words] = {}

    def only(self, rows: Ints) -> "ParsedTable":
        """The table as it would be read if these rows of its body were all that it held."""
        if len(rows) == len(self.body):
            return self
        table = replace(self.table, cells=self.table.cells.iloc[rows])
        body = np.ones(len(rows), dtype=bool)
        return ParsedTable(self.name, table, self._decimal, self._day_first, self._earlier, body)

    def position_of(self, name: str, usual: int) -> int | None:
        """The position of the column `name`, or None. Of several, it is the one at `usual`."""
        found = matching(self.names, name)
        if len(found) > 1 and usual not in found:
            raise ModelError(f"{self.name} has {len(found)} columns named {name!r}: rename one")
        if usual in found:
            return usual
        return found[0] if found else None

    def numbers(self, at: int) -> Floats:
        marks = self.decimal_marks or (self._earlier.decimal_marks if self._earlier else set())
        try:
            return self.columns[at].values(self._decimal, marks, self.table.separator)
        except ModelError as error:
            raise ModelError(f"{self.name}: {error}") from None

    @functools.cached_property
    def date_columns(self) -> list[int]:
        """The columns that hold dates."""
        return [at for at, column in enumerate(self.columns) if holds_dates(column)]

    @functools.cached_property
    def date_orders(self) -> set[bool]:
        """Each value of `day_first` that some date in the table, or else the earlier one, needs."""
        shown = {order for at in self.date_columns for order in self._read_dates(at).date_orders}
        return shown or (self._earlier.date_orders if self._earlier else set())

    def date_ambiguity(self, at: int) -> str | None:
        """Why the column's dates cannot be read, if they cannot."""
        if cell := self._read_dates(at).ambiguous_cell(self._order(at)):
            return (
                f"{cell!r} in column {self.names[at]!r} is ambiguous, as the day or the month "
                "could come first: pass --day-first or --month-first (day_first= in Python)"
            )
        return None

    def days(self, at: int) -> Floats:
        """The column's dates, in days since 1970."""
        if ambiguity := self.date_ambiguity(at):
            raise ModelError(f"{self.name}: {ambiguity}")
        if self.columns[at].numeric and at not in self.date_columns:
            return from_serials(self.numbers(at))  # a spreadsheet's day numbers
        return self._read_dates(at).days(day_first=self._order(at) != {False})

    def times(self, at: int) -> Floats:
        """Durations or times of day, in seconds."""
        return seconds(self.columns[at])

    def flags(self, at: int) -> Floats:
        """1 for yes, 0 for no, and NaN for anything else."""
        words = self.words(at)
        return np.array([_FLAGS.get(word, np.nan) for word in words.normalised])[words.codes]

    def filled(self, at: int) -> Floats:
        """1 for a cell that holds anything, and 0 for a blank."""
        return (~self.columns[at].blank).astype(float)

    def words(self, at: int) -> Words:
        if at not in self._words:
            self._words[at] = _as_words(self.columns[at])
        return self._words[at]

    def _read_dates(self, at: int) -> Dates:
        if at not in self._dates:
            self._dates[at] = Dates.of(self.columns[at])
        return self._dates[at]

    def _order(self, at: int) -> set[bool]:
        """Whether the day comes first in this column. It is settled if the set has one member."""
        if self._day_first is not None:
            return {self._day_first}
        return self._read_dates(at).date_orders or self.date_orders

    def _is_alone(self, at: int, cell: object) -> bool:
        """Whether a cell occurs just once in its column, counting the earlier table too.

        "Average" in the last row may be a rating, which a short table happens to hold once.
        """
        occurrences = int((self.table.cells.iloc[:, at] == cell).sum())
        if self._earlier and (before := self._earlier.position_of(self.names[at], at)) is not None:
            occurrences += int(
                (self._earlier.table.cells.iloc[self._earlier.body, before] == cell).sum()
            )
        return occurrences == 1


def _as_words(column: Column) -> Words:
    cells = column.cells
    codes = column.codes
    empty = column.empty
    if isinstance(codes, slice):  # a column of floats, which has one cell a row
        cells, codes = np.unique(cells, return_inverse=True)
        empty = np.isnan(cells)
    as_written = np.array([_spelling(cell) for cell in cells], dtype=object)
    # Where a number is missing, "none" says so. Among words it is an answer like any other.
    says_none = np.array([isinstance(cell, str) and plain(cell) == "none" for cell in cells])
    as_written[empty & ~says_none] = ""
    normalised = [re.sub(r"(?<=\w)\.$", "", plain(text)) for text in as_written]  # "Inc." is "Inc"
    word_of, words = pd.factorize(np.array(normalised, dtype=object))
    first = np.unique(word_of, return_index=True)[1]
    return Words(
        codes=word_of[codes],
        normalised=np.asarray(words, dtype=object),
        as_written=as_written[first],
    )


def _spelling(cell: object) -> str:
    """The same for 12, 12.0 and "12.0", since a blank turns a column of codes into floats."""
    text = str(cell).strip()
    return text.removesuffix(".0") if re.fullmatch(r"-?\d+\.0", text) else text
