"""Parse numbers as people type them: 1,234.5 and 1.234,5, (12), −3, $5 and 40 mm.

The decimal *mark* may be a point or a comma. So each cell is read both ways, and the cells that
allow only one reading settle the others.
"""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from truedraw._arrays import Bools, Floats
from truedraw._errors import ModelError

_BLANKS = {"", "-", "--", "—", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "nat"}
_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)(?P<currency>[$€£¥₹]?) ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?(?:e[-+]?\d+)?)"
    r"(?(open)\)|(?P<minus>-)?) ?(?P<unit>[%$€£¥₹]|°?[^\W\d_]{1,8}(?:/[^\W\d_]{1,4})?[23]?)?"
)
# Each decimal mark, with the mark that then groups thousands.
_MARKS = ((".", ","), (",", "."))
_DIGITS_BY_MARK = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+)(?:[{mark}]\d*)?(?:e[-+]?\d+)?"
    )
    for mark, group in _MARKS
}
_MAX_CHARACTERS = 64


def read_number(cell: object) -> tuple[float, float, str]:
    """The value if a point marks decimals, the value if a comma does, and the unit beside it."""
    if not isinstance(cell, str):
        plain = isinstance(cell, Number) and not isinstance(cell, bool | complex)
        value = float(cell) if plain else np.nan  # type: ignore[arg-type]
        return value, value, ""
    text = unicodedata.normalize("NFKC", cell[: _MAX_CHARACTERS + 1]).strip().lower()
    match = _NUMBER.fullmatch(text.replace("−", "-").replace("’", "'"))
    if not match or len(cell) > _MAX_CHARACTERS:
        return np.nan, np.nan, ""
    digits = match["digits"]
    sign = -1 if match["open"] or "-" in match.group("sign", "late_sign", "minus") else 1
    point, comma = (
        sign * float(re.sub(f"[{group}' ]", "", digits).replace(",", "."))
        if _DIGITS_BY_MARK[mark].fullmatch(digits)
        else np.nan
        for mark, group in _MARKS
    )
    return point, comma, match["currency"] + (match["unit"] or "")


def is_number(cell: object) -> bool:
    """Whether a cell is a number under either decimal mark, with no unit that ends in a letter."""
    point, comma, unit = read_number(cell)
    return not unit[-1:].isalpha() and not (math.isnan(point) and math.isnan(comma))


@dataclass(frozen=True)
class Column:
    """A column's distinct cells, read as numbers. Row i holds `cells[codes[i]]`.

    For each of the `cells`, `point` and `comma` have its value if that is the decimal mark, or NaN,
    and `empty` says whether it is blank. A column that is numeric already keeps a cell for each
    row, and its `codes` are `slice(None)`.
    """

    name: str
    cells: Any
    codes: Any
    point: Floats
    comma: Floats
    empty: Bools
    unit: str = ""  # the one that most cells carry

    @classmethod
    def of(cls, name: str, column: Any) -> "Column":
        if column.dtype.kind in "iuf":
            values = column.to_numpy(dtype=float, na_value=np.nan)
            finite = np.where(np.isfinite(values), values, np.nan)
            return cls(
                name,
                cells=values,
                codes=slice(None),
                point=finite,
                comma=finite,
                empty=np.isnan(values),
            )
        try:
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
        except (TypeError, NotImplementedError):  # lists or records, as Parquet may hold
            codes, distinct = pd.factorize(column.map(str))
        cells = np.asarray(distinct, dtype=object)
        codes = codes.astype(np.min_scalar_type(len(cells)))
        point, comma, unit = _read_all(cells)
        empty = np.zeros(len(cells), dtype=bool)
        for at in np.flatnonzero(np.isnan(point) & np.isnan(comma)):
            empty[at] = str(cells[at]).strip().lower() in _BLANKS
        return cls(name, cells, codes, point, comma, empty, unit)

    def padded(self, rows: Bools) -> "Column":
        """A longer column, with these cells in the marked `rows` and blanks in the others."""
        place = np.full(len(rows), len(self.cells))  # of the blank, which is put last
        place[rows] = np.arange(len(self.cells))[self.codes]
        point, comma = np.append(self.point, np.nan), np.append(self.comma, np.nan)
        empty = np.append(self.empty, True)
        if isinstance(self.codes, slice):  # a column of floats, which has one cell a row
            cells = np.append(self.cells, np.nan)[place]
            return Column(self.name, cells, self.codes, point[place], comma[place], empty[place])
        return Column(self.name, np.append(self.cells, ""), place, point, comma, empty, self.unit)

    @property
    def blank(self) -> Bools:
        """For each row, whether its cell is empty or says so."""
        blank: Bools = self.empty[self.codes]
        return blank

    @property
    def numeric(self) -> bool:
        """Whether most of the cells that hold anything hold a number."""
        found = ~np.isnan(np.fmax(self.point, self.comma))[self.codes]
        return bool(2 * found.sum() > (~self.blank).sum())

    @property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that some cell can only be read with."""
        point = ~np.isnan(self.point)
        comma = ~np.isnan(self.comma)
        return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}

    def values(self, decimal: str | None, marks: set[str], separator: str) -> Floats:
        """One number a row, or NaN. `marks` are those that the table's other columns use.

        A cell such as 1,234 has two readings. It is settled by `decimal`, or else by the column's
        other cells, or else by `marks`. Failing those, a point marks decimals, but a cell with a
        comma, or any such cell in a file that semicolons separate, is an error.
        """
        ambiguous = np.flatnonzero(np.abs(self.point - self.comma) > 0)  # false for a NaN
        if len(ambiguous) and not decimal:
            evidence = self.decimal_marks or marks
            if evidence not in ({"."}, {","}):
                unsettled = [c for c in self.cells[ambiguous] if separator == ";" or "," in c]
                if unsettled:
                    raise ModelError(
                        f"{unsettled[0]!r} in column {self.name!r} could be thousands or decimals: "
                        "pass --decimal . or --decimal , to say which mark starts the decimals"
                    )
            decimal = "," if evidence == {","} else "."
        preferred, fallback = (
            (self.comma, self.point) if decimal == "," else (self.point, self.comma)
        )
        values: Floats = np.where(np.isnan(preferred), fallback, preferred)[self.codes]
        return values


def _read_all(cells: Any) -> tuple[Floats, Floats, str]:
    """`read_number` for every cell: the values under each mark, and the commonest unit."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    if len(texts) == len(cells) and re.fullmatch(r"[-+.e0-9]*", "".join(texts)):
        try:  # the common case, twenty times faster
            point = cells.astype(float)
        except ValueError:
            pass
        else:
            comma = np.where(["." in text for text in texts], np.nan, point)
            # A point before three last digits may separate thousands.
            for at in np.flatnonzero([text[-4:-3] == "." for text in texts]):
                comma[at] = read_number(texts[at])[1]
            return _finite(point), _finite(comma), ""
    read = [read_number(cell) for cell in cells]
    both = np.array([(point, comma) for point, comma, _ in read]).reshape(-1, 2)
    units = np.array([unit for _, _, unit in read], dtype=object)
    # 5 kg beside 700 g is not converted: only the column's usual unit counts as a number.
    counts = Counter(units[~np.isnan(both).all(axis=1)])
    usual = max(counts, key=counts.__getitem__, default="")
    both[(units != usual) & (units != "")] = np.nan
    return _finite(both[:, 0]), _finite(both[:, 1]), usual


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
