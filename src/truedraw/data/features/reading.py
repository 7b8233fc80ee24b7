"""How one column becomes features."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from truedraw.model.core import Bools, Floats

if TYPE_CHECKING:
    from truedraw.data.tables.parsed import Parsed

Kind = Literal["number", "amount", "flag", "category", "date", "time", "filled"]
YES_OR_NO = ("flag", "filled")

# A logarithm's last bits vary between processors, and a journal needs equal features on each.
_LOG_STEPS = 2**20


@dataclass(frozen=True)
class Reading:
    """The column `name`, at position `at` of the table that it was fitted to.

    A category has a feature for each of its `levels`, which a person would write as `spelt`. An
    amount is a number with a long tail: it is measured on a log scale from about `knee` up. A
    date with a `knee` is measured likewise, by how long it lies before the day `latest`. A
    column that is mostly blank only says whether a cell is filled.
    """

    name: str
    at: int
    kind: Kind
    levels: tuple[str, ...] = ()
    spelt: tuple[str, ...] = ()
    knee: float = 0.0
    latest: float = 0.0

    @property
    def features(self) -> list[str]:
        if self.kind == "category":
            return [f"{self.name}={level}" for level in self.levels]
        return [self.name]

    def values(self, table: "Parsed", at: int) -> Floats:
        """An array (rows, features) in the column's own units, with NaN for a gap."""
        if self.kind != "category":
            readers = {
                "flag": table.flags,
                "date": table.days,
                "time": table.times,
                "filled": table.filled,
            }
            return readers.get(self.kind, table.numbers)(at)[:, None]
        from sklearn.preprocessing import OneHotEncoder

        words = table.words(at)
        # A rare or new word is all zeros, and so equally far from every level.
        encoder = OneHotEncoder(
            categories=[list(self.levels)], handle_unknown="ignore", sparse_output=False
        )
        ones: Floats = encoder.fit_transform(words.plain[:, None])[words.codes]
        return ones

    def straighten(self, values: Floats) -> Floats:
        """The scale on which distances are measured. Unlike a log, asinh takes 0 and debts."""
        if not self.knee:
            return values
        if self.kind == "date":  # a later day counts as the latest, so that new rows stay near
            values = np.minimum(values - self.latest, 0)
        straight: Floats = np.round(np.arcsinh(values / self.knee) * _LOG_STEPS) / _LOG_STEPS
        return straight

    def restore(self, straight: float) -> float:
        """The inverse of `straighten`."""
        return float(self.latest + self.knee * np.sinh(straight)) if self.knee else straight


def has_value(readings: tuple[Reading, ...], table: "Parsed") -> Bools:
    """For each row of the table that they were fitted to, whether any of them reads a value."""
    found = np.zeros(len(table.body), dtype=bool)
    for reading in readings:
        if reading.kind in ("category", "filled"):
            found |= ~table.columns[reading.at].blank
        else:
            found |= ~np.isnan(reading.values(table, reading.at)[:, 0])
        if found.all():
            break
    return found


def spans(readings: tuple[Reading, ...]) -> list[slice]:
    """Where each column's features lie in the matrix."""
    ends = np.cumsum([0] + [len(reading.features) for reading in readings]).tolist()
    return [slice(start, end) for start, end in itertools.pairwise(ends)]


def straightened(readings: tuple[Reading, ...], values: Floats) -> Floats:
    parts = zip(readings, spans(readings), strict=True)
    return np.hstack([reading.straighten(values[:, span]) for reading, span in parts])
