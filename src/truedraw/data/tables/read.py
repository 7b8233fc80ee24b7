"""Read a table from delimited text, a workbook, or a Parquet or .npy file.

Cells are kept as they were written. The separator and the header are found from `top`, the first
few rows. A `NumberedRecord` is a row's line number and its cells.
"""

import codecs
import csv
import itertools
import sys
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from truedraw._errors import ModelError
from truedraw._extras import need
from truedraw._limits import UNLIMITED, Limits
from truedraw._text import counted, excerpt, listed
from truedraw.data.tables.layout import (
    TOP_ROWS,
    IsKnownName,
    NumberedRecord,
    filled,
    find_header,
    find_names,
    find_separator,
    records,
)
from truedraw.data.tables.names import bare

MAX_BYTES = 200_000_000
MAX_CELLS = 100_000_000
_MAX_UNZIPPED = 1_000_000_000


@dataclass(frozen=True)
class Table:
    """`cells` is a DataFrame, whose names may repeat. `separator` is empty unless it was text."""

    cells: Any
    separator: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Header:
    """What the caller knows of the header: `header`, `known` and `expected` of `read_table`."""

    line: int | None
    known: IsKnownName | None
    expected: Collection[str]

    def find(self, top: list[NumberedRecord]) -> tuple[int, bool]:
        """The position in `top` where the table starts, and whether that row holds names."""
        if self.line is not None:
            return 0, self.line > 0
        expected = set(map(bare, self.expected)) - {""}
        start = find_names(top, self.known or (lambda cell: bare(cell) in expected))
        if start is None and self.known:
            raise ModelError("no header line names the model's variables")
        return find_header(top) if start is None else (start, True)


def read_table(
    path: Path,
    *,
    sheet: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    known: IsKnownName | None = None,
    expected: Collection[str] = (),
    limits: Limits = UNLIMITED,
) -> Table:
    """The table in a file of delimited text, a workbook, or a Parquet or .npy file.

    `header` is the line of the column names, or 0 for none; by default it is looked for. The header
    must hold a name for which `known` is true. It is likely to hold the `expected` ones.
    """
    heading = _Header(header, known, expected)
    suffix = path.suffix.lower()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ModelError(f"it is over the limit of {MAX_BYTES:,} bytes: use a part of it")
        if suffix in (".xls", ".ods", ".numbers", ".json", ".jsonl", ".npz", ".gz", ".zip"):
            raise ModelError(f"{suffix} files are not read: save it as CSV, xlsx, Parquet or .npy")
        if suffix in (".xlsx", ".xlsm"):
            return _workbook(path, sheet, heading, limits)
        if sheet is not None:
            raise ModelError("only an xlsx workbook has sheets")
        if suffix in (".parquet", ".pq"):
            return as_table(_parquet(path))
        if suffix == ".npy":
            return as_table(np.array(np.lib.format.open_memmap(path, mode="r")))
        return _delimited(path, encoding or "utf-8", heading, limits)
    except UnicodeError:
        raise ModelError(
            f"{path} is not {encoding or 'UTF-8'} text: save it as CSV in UTF-8, or name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16 (encoding= in Python)"
        ) from None
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or error}") from None
    except (csv.Error, LookupError, SyntaxError, ValueError, zipfile.BadZipFile) as error:
        raise ModelError(f"{path}: {error}") from None


def as_table(data: Any) -> Table:
    """A DataFrame, or an array with one item along its first axis."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        kind = type(data).__name__
        try:
            data = np.asarray(data)
        except ValueError as error:
            raise ModelError(f"the rows do not make an array: {error}") from None
        if data.ndim == 0 and data.dtype == object:  # numpy wraps what it does not know
            raise ModelError(f"a {kind} is not read: pass a DataFrame or a dense array")
        if data.ndim == 0 or data.size == 0:
            raise ModelError("the array has no rows")
        data = data if data.dtype.names else data.reshape(len(data), -1)
    frame = pd.DataFrame(data)
    named = any(name is not None for name in frame.index.names)
    frame = frame.reset_index(drop=not named, allow_duplicates=True)
    return Table(frame.set_axis([str(name) for name in frame.columns], axis=1))


def _delimited(path: Path, encoding: str, header: _Header, limits: Limits) -> Table:
    csv.field_size_limit(MAX_BYTES)
    if codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"  # which drops a byte-order mark
    with path.open(encoding=encoding) as stream:
        top = list(itertools.islice(stream, TOP_ROWS))
        if top and "\0" in top[0]:  # valid UTF-8, but never text
            raise UnicodeError
        separator = find_separator(top)

        def read(quoted: bool) -> Table:
            stream.seek(0)
            rows = (
                (line, [*map(sys.intern, row)]) for line, row in records(stream, separator, quoted)
            )
            return replace(_from_rows(limits.checked(rows), header), separator=separator)

        try:
            return read(quoted=True)
        except csv.Error:
            if separator != "\t":
                raise
            return read(quoted=False)  # TSV proper has no quoting, though spreadsheets add it


def _from_rows(all_rows: Iterable[NumberedRecord], header: _Header) -> Table:
    """The table in these rows, without titles, empty rows, or empty columns that have no name."""
    rows = (row for row in all_rows if row[0] >= (header.line or 0) and _holds_anything(row[1]))
    top = list(itertools.islice(rows, TOP_ROWS))
    if not top:
        raise ModelError(
            f"it has nothing from line {header.line} on" if header.line else "it is empty"
        )
    start, has_names = header.find(top)
    line, first = top[start]
    names = [str(cell).strip() for cell in first] if has_names else [""] * len(first)
    body = itertools.chain(top[start + 1 if has_names else start :], rows)
    grid = np.fromiter(itertools.chain.from_iterable(_padded(body, len(names))), dtype=object)
    grid = grid.reshape(-1, len(names))
    if not len(grid):
        raise ModelError("it has a header and no rows")
    kept = [at for at, name in enumerate(names) if name or filled(grid[:, at])]
    names = [names[at] if has_names else str(place) for place, at in enumerate(kept)]
    cells = pd.DataFrame(grid[:, kept] if len(kept) < grid.shape[1] else grid, dtype=object)
    notes = []
    if start:
        title = excerpt(" ".join(map(str, top[0][1])), 40)
        notes.append(f"Skipped {counted(start, 'line')} above the table: {title}")
    if not has_names and header.line is None:
        notes.append(f"Line {line} is read as data: if it names the columns, pass --header {line}")
    return Table(cells.set_axis(names, axis=1), notes=tuple(notes))


def _holds_anything(cells: Sequence[Any]) -> bool:
    return bool(filled(cells[:1]) or filled(cells))  # the first cell usually settles it


def _padded(rows: Iterable[NumberedRecord], width: int) -> Iterator[list[Any]]:
    """Each row, padded or cut to `width` cells. Cutting off a filled cell is an error."""
    for count, (line, cells) in enumerate(rows):
        if filled(cells[width:]):
            raise ModelError(
                f"line {line} has {len(cells)} cells, but the header has {width}: put quotes "
                "around cells that hold the separator, or give the header's line with --header"
            )
        if count * width > MAX_CELLS:
            raise ModelError(f"it is over the limit of {MAX_CELLS:,} cells: use a part of it")
        yield [*cells[:width], *[""] * (width - len(cells))]


def _workbook(path: Path, sheet: str | None, header: _Header, limits: Limits) -> Table:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNZIPPED:
            raise ModelError(f"it unzips to over {_MAX_UNZIPPED:,} bytes: save it as CSV")
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        results, formulas = (
            openpyxl.load_workbook(stream, read_only=True, data_only=only) for only in (True, False)
        )

        def rows(name: str) -> Iterator[NumberedRecord]:
            """A formula gives its stored result, or its own text if it was never calculated."""
            for book in (results, formulas):
                book[name].reset_dimensions()  # some programs declare a wrong size
            written = enumerate(formulas[name].values, start=1)
            for line, cells in enumerate(limits.checked(results[name].values), start=1):
                if None in cells:
                    texts = next(texts for at, texts in written if at == line)
                    pairs = zip(cells, texts, strict=True)
                    cells = [text if result is None else result for result, text in pairs]
                yield line, ["" if cell is None else cell for cell in cells]

        names = [page.title for page in results.worksheets]
        if sheet is None:
            sheet = max(
                names, key=lambda name: _filled_cells(itertools.islice(rows(name), TOP_ROWS))
            )
        elif sheet not in names:
            raise ModelError(f"it has no sheet {sheet!r}, only {listed(names)}")
        top = list(itertools.islice(rows(sheet), TOP_ROWS))
        width = max((len(cells) for _, cells in top), default=0)
        padded = ((line, [*cells, *[""] * (width - len(cells))]) for line, cells in rows(sheet))
        table = _from_rows(padded, header)
    others = listed(name for name in names if name != sheet)
    note = (f"Reading the sheet {sheet}; --sheet chooses another: {others}",) if others else ()
    return replace(table, notes=note + table.notes)


def _filled_cells(rows: Iterable[NumberedRecord]) -> int:
    return sum(filled(cells) for _, cells in rows)


def _parquet(path: Path) -> Any:
    with need("pyarrow.parquet", "parquet").ParquetFile(path) as file:
        if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
            raise ModelError(f"it is over the limit of {MAX_CELLS:,} cells: use a part of it")
        return file.read().to_pandas(integer_object_nulls=True)
