"""Add the columns of clusters to a table, and write it as CSV, TSV, xlsx or Parquet.

A text must stay text when a spreadsheet opens the file, and never run as a formula.
"""

import contextlib
import csv
import io
import itertools
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import pandas as pd

from truedraw._arrays import Floats, Ints
from truedraw._errors import ModelError
from truedraw._extras import need
from truedraw.data.tables.numbers import Column, is_number

# Control characters but for tabs and line breaks, and what UTF-8 or XML cannot hold.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Nothing, or a number that loses nothing as a float: no unit, leading zero or long id.
_PLAIN_NUMBER = re.compile(r"(-?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]?\d\d?)?)?")
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_TEXT = 1_048_575, 16_384, 32_767
_XLSX_DIGITS = 15  # that a spreadsheet keeps of a number
_MAX_ADDED_COLUMNS = 2  # the cluster, and the confidence


def with_clusters(
    frame: Any, rows: Ints, labels: Ints, names: Mapping[int, str | None]
) -> tuple[Any, str]:
    """The table with a column for the clusters of `rows`, and that column's name.

    A cluster is written by its name, or by its number if it has none. The label −1 leaves the cell
    empty.
    """
    rows, labels = rows[labels >= 0], labels[labels >= 0]
    given = [name for name in names.values() if name]
    cells = pd.array([None] * len(frame), dtype=object if given else "Int64")
    if given:
        prefix = "unnamed " if any(map(is_number, given)) else ""  # a name may be "3" too
        cells[rows] = [names.get(label) or f"{prefix}{label}" for label in labels.tolist()]
    else:
        cells[rows] = labels
    return _with_column(frame, "cluster", cells)


def with_confidence(frame: Any, rows: Ints, confidence: Floats) -> tuple[Any, str]:
    """The table with a column for the confidence of `rows`, and that column's name."""
    cells = pd.array([None] * len(frame), dtype="Float64")
    cells[rows] = confidence.astype(float).round(3)
    return _with_column(frame, "confidence", cells)


def _with_column(frame: Any, name: str, cells: Any) -> tuple[Any, str]:
    """The table with a new column, and its name, which gets a number if it is taken."""
    taken = {existing.casefold() for existing in frame.columns}
    choices = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2)))
    column = next(choice for choice in choices if choice not in taken)
    return frame.assign(**{column: pd.Series(cells, frame.index, cells.dtype)}), column


def check_writable(frame: Any, suffix: str) -> None:
    """Refuse now what could not be written once the person has given their answers."""
    if suffix in (".npy", ".xls", ".xlsm", ".ods", ".json", ".jsonl", ".gz"):
        raise ModelError(f"cannot write {suffix} files: use .csv, .tsv, .xlsx or .parquet")
    if suffix in (".parquet", ".pq"):
        need("pyarrow", "parquet")
        if frame.columns.has_duplicates:
            raise ModelError("Parquet cannot hold two columns of one name: write .csv")
    if suffix == ".xlsx":
        texts = (c for _, cells in frame.items() for c in cells if isinstance(c, str))
        too_big = len(frame) > _XLSX_ROWS or frame.shape[1] + _MAX_ADDED_COLUMNS > _XLSX_COLUMNS
        if too_big or any(len(_escaped(text)) > _XLSX_TEXT for text in texts):
            raise ModelError("the table, or a cell of it, is too large for a workbook: write .csv")


def table_bytes(frame: Any, suffix: str, separator: str) -> bytes:
    """The file's content. `separator` is the input's: a CSV keeps ";" for its decimal commas."""
    if suffix in (".parquet", ".pq", ".xlsx"):
        typed = _with_numbers(frame) if separator else frame
        return _workbook(typed) if suffix == ".xlsx" else _parquet(typed)
    separator = "\t" if suffix in (".tsv", ".tab") else ";" if separator == ";" else ","
    text = io.StringIO()
    plain, quoted = (
        csv.writer(text, delimiter=separator, lineterminator="\n", quoting=quoting)
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    )
    for row in _rows(frame):
        cells = [_csv_cell(cell) for cell in row]
        # A spreadsheet set to another separator would start a new cell there, with a formula.
        may_hide_formula = any(re.search(r"[,;\t]\s*[-=+@]", cell) for cell in cells)
        (quoted if may_hide_formula else plain).writerow(cells)
    return text.getvalue().encode()


def _with_numbers(frame: Any) -> Any:
    """A text file's columns of plain numbers as numbers, unless their decimal mark is in doubt."""
    columns = {
        at: Column.of(name, cells)
        for at, (name, cells) in enumerate(frame.items())
        if all(isinstance(cell, str) and _PLAIN_NUMBER.fullmatch(cell) for cell in cells)
    }
    marks = {mark for column in columns.values() for mark in column.decimal_marks}
    frame = frame.copy()
    for at, column in columns.items():
        with contextlib.suppress(ModelError):
            # With the separator ";", any cell whose decimal mark stays in doubt is an error.
            values = pd.Series(column.values(decimal=None, marks=marks, separator=";"))
            whole = all(cell.lstrip("-").isdigit() for cell in column.cells if cell)
            frame.isetitem(at, values.astype("Int64") if whole else values)
    return frame


def _rows(frame: Any) -> Any:
    yield list(frame.columns)
    columns = (
        column.to_numpy() if column.dtype == "float32" else column.astype(object)
        for _, column in frame.items()
    )
    for row in zip(*columns, strict=True):
        yield ["" if pd.isna(cell) is True else cell for cell in row]


def _escaped(text: str) -> str:
    """The text with its control characters written as escapes."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))


def _csv_cell(cell: object) -> str:
    """A cell's text, after an apostrophe if a spreadsheet would run it as a formula."""
    text = _escaped(str(cell))
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and text.strip("- ")
    return f"'{text}" if formula and not is_number(text) else text


def _workbook(frame: Any) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    buffer = io.BytesIO()
    sheet = book.create_sheet("clusters")

    def typed(value: Any) -> Any:
        if isinstance(value, bytes):
            value = value.decode(errors="backslashreplace")
        if not _needs_text_cell(value):
            try:
                return WriteOnlyCell(sheet, value)
            except ValueError:  # a type that a workbook lacks
                pass
        cell = WriteOnlyCell(sheet, _escaped(str(value)))
        cell.data_type = "s"  # or a text that starts with = is stored as a formula
        return cell if cell.value else None

    for row in _rows(frame):
        sheet.append([typed(value) for value in row])
    book.save(buffer)
    return buffer.getvalue()


def _needs_text_cell(value: Any) -> bool:
    """Whether a workbook keeps the value only as text, as it does a long id or a time zone."""
    if isinstance(value, Integral | Decimal):
        return len(str(abs(int(value)))) > _XLSX_DIGITS
    if isinstance(value, Real):
        return math.isinf(value)
    return isinstance(value, str) or bool(getattr(value, "tzinfo", None))


def _parquet(frame: Any) -> bytes:
    """A Parquet column has one type, so one that mixes several, as a workbook's may, is text."""
    frame = frame.copy()
    for name, column in frame.select_dtypes(object, exclude="string").items():
        is_empty = column.map(lambda cell: isinstance(cell, str) and not cell)
        types = {float if type(cell) is int else type(cell) for cell in column[~is_empty].dropna()}
        if str in types or len(types) > 1:
            texts = column.map(str, na_action="ignore")
            frame[name] = texts.map(_escaped, na_action="ignore")
        elif types:
            frame[name] = column.mask(is_empty)
    return bytes(frame.to_parquet(index=False))
