"""Where items come from: a table file, a DataFrame, an array or a folder of images."""

import functools
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from truedraw._errors import ModelError
from truedraw.data.tables.parsed import ParsedTable
from truedraw.data.tables.read import Table, as_table, read_table


@dataclass(frozen=True)
class ReadOptions:
    """What a file may leave open. None means that it is detected, or else asked for in an error."""

    sheet: str | None = None
    header: int | None = None
    encoding: str | None = None
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ModelError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.day_first not in (None, True, False):
            raise ModelError(f"day_first must be True or False, not {self.day_first!r}")


@dataclass(frozen=True, eq=False)
class Source:
    """A table or a folder of images, with the options (`spelling`) that it is read by.

    `earlier` is the source that this one continues, such as last month's table.
    """

    name: str
    content: Table | Path
    spelling: ReadOptions
    earlier: "Source | None" = None

    @classmethod
    def open(
        cls,
        given: Any,
        spelling: ReadOptions,
        earlier: "Source | None" = None,
        name: str = "the table",
    ) -> "Source":
        """The source for a path, a DataFrame or an array. `name` is for data that has no file."""
        if isinstance(given, Source):
            return replace(given, earlier=earlier)
        if not isinstance(given, str | os.PathLike):
            return cls(name, as_table(given), spelling, earlier)
        path = Path(given)
        if path.is_dir():
            return cls(path.resolve().name, path, spelling, earlier)
        names = list(earlier.table.cells.columns) if earlier and earlier.is_table else []
        table = read_table(
            path,
            sheet=spelling.sheet,
            header=spelling.header,
            encoding=spelling.encoding,
            # The columns of a table without a header are named by numbers, as its cells may be.
            expected=[name for name in names if not name.isdigit()],
        )
        return cls(path.name, table, spelling, earlier)

    @property
    def is_table(self) -> bool:
        return isinstance(self.content, Table)

    @property
    def table(self) -> Table:
        if isinstance(self.content, Path):
            raise ModelError(
                f"{self.content} is a folder of images: it cannot be set beside a table"
            )
        return self.content

    @property
    def folder(self) -> Path:
        if isinstance(self.content, Table):
            raise ModelError(f"{self.name} is a table: it cannot be set beside a folder of images")
        return self.content

    @functools.cached_property
    def parsed(self) -> ParsedTable:
        """The table, with its cells ready to be read as numbers, dates, flags or words."""
        earlier = self.earlier.parsed if self.earlier else None
        return ParsedTable(
            self.name,
            self.table,
            decimal=self.spelling.decimal,
            day_first=self.spelling.day_first,
            earlier=earlier,
        )
