"""What is being clustered."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from truedraw._errors import ModelError
from truedraw._text import excerpt, listed
from truedraw.model.core import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Items:
    """`table` holds every row of the input, and row i of `X` describes `table.iloc[rows[i]]`.

    `notes` says which columns are used, and what was filled in or left out.
    """

    X: Floats
    table: Any
    rows: Ints
    kind: Literal["table", "images", "text"]
    name: str
    notes: tuple[str, ...]
    features: tuple[str, ...] = ()
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))  # X in the input's units
    used: tuple[int, ...] = ()  # the positions in `table` of the columns that X comes from
    images: Sequence[Any] = ()  # a path, an array or a PIL image for each row of X
    separator: str = ""

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        return "\n".join([f"{self.name}: {len(self):,} items", *self.notes])

    def number(self, i: int) -> int:
        """What a person calls row i of X: its place in the input, counted from 1."""
        return int(self.rows[i]) + 1

    def cell(self, i: int, column: int) -> str:
        cell = self.table.iat[self.rows[i], column]
        return f"{cell:.6g}" if isinstance(cell, float | np.floating) else str(cell)

    def caption(self, i: int, width: int = 200) -> str:
        """One line of plain text: the file's name, the start of the text, or the first cells."""
        if self.kind != "table":
            return excerpt(self.cell(i, self.used[0]), width)
        names = self.table.columns[: width // 4]
        return excerpt(", ".join(f"{n}: {self.cell(i, at)}" for at, n in enumerate(names)), width)

    def thumbnail(self, i: int, size: int = 64) -> str | None:
        """An image as a data URI."""
        from truedraw.data.items.pictures import data_uri

        return data_uri(self.images[i], size) if len(self.images) else None


def find_column(names: Sequence[str], wanted: object, source: str) -> int:
    """The position of a column, whatever the letter case and the spaces in its name."""
    for spell in (str, _plain):
        found = [at for at, name in enumerate(names) if spell(name) == spell(str(wanted))]
        if len(found) == 1:
            return found[0]
        if found:
            raise ModelError(f"{source} has {len(found)} columns named {wanted!r}: rename one")
    raise ModelError(f"{source} has no column {wanted!r}. It has {listed(names, 20)}")


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())
