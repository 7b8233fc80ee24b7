"""`Encoded`: rows, images or texts as a matrix of features, with what is needed to show each.

A *spec* says how one column of a table becomes features. A column may give several, or none.
"""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from truedraw._arrays import Floats, Ints
from truedraw._text import excerpt
from truedraw.data.features.spec import FeatureSpec
from truedraw.data.pictures import data_uri

if TYPE_CHECKING:
    from truedraw.data.features.traits import Traits

Recipe = dict[str, Any]  # how features were made, as JSON for a journal


@dataclass(frozen=True, eq=False, repr=False)
class Encoded:
    """`table` holds every row of the input, and row i of `X` describes `table.iloc[rows[i]]`.

    `notes` says how each column was read, and what was filled in or left out.
    """

    X: Floats
    table: Any
    rows: Ints
    kind: Literal["table", "images", "text"]
    name: str
    notes: tuple[str, ...]
    specs: tuple[FeatureSpec, ...] = ()  # for a table, one for each column in `used`
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))  # X in the input's units
    used: tuple[int, ...] = ()  # the positions in `table` of the columns that X comes from
    images: Sequence[Any] = ()  # a path, an array or a PIL image for each row of X
    separator: str = ""  # of the input's cells, if it was delimited text

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        return "\n".join([f"{self.name}: {len(self):,} items", *self.notes])

    @functools.cached_property
    def features(self) -> tuple[str, ...]:
        """A name for each column of X, such as "age" or "plan=pro". Embeddings have none."""
        return tuple(name for spec in self.specs for name in spec.features)

    @functools.cached_property
    def owners(self) -> Ints:
        """For each feature, the position of its column in `table`."""
        pairs = zip(self.specs, self.used, strict=False)
        return np.array([at for spec, at in pairs for _ in spec.features], dtype=np.int64)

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
        return data_uri(self.images[i], size) if len(self.images) else None

    def traits(
        self, rows: Ints, most: int = 2, against: Ints | None = None, first: Collection[int] = ()
    ) -> list[str]:
        """What sets these rows of X apart from the rest, as in "plan: pro (92% vs 14%)".

        There are at `most` so many phrases. The rest is `against`, or else all other rows. The
        columns at the positions `first` are mentioned before any other.
        """
        if not self.specs:
            return []
        leading = [spec for spec, at in zip(self.specs, self.used, strict=True) if at in first]
        return self._traits(rows, most, against, leading)

    @functools.cached_property
    def _traits(self) -> "Traits":
        from truedraw.data.features.traits import Traits

        return Traits(self.specs, self.values)
