"""`FeatureSpec`: how one column of a table becomes features, and which scale they are on."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from truedraw._arrays import Bools, Floats

if TYPE_CHECKING:
    from truedraw.data.tables.parsed import ParsedTable

Kind = Literal["number", "amount", "flag", "category", "date", "time", "filled"]
YES_OR_NO = ("flag", "filled")

# Logarithms are rounded to multiples of 1 over this. Their last bits vary between processors, and
# a journal needs equal features on each.
_LOG_FIXED_POINT_SCALE = 2**20


@dataclass(frozen=True)
class FeatureSpec:
    """How to read the column `name`, at position `at` of the table that it was fitted to.

    Journals store these fields. Their use depends on the `kind`:

    - A "category" has a one-hot feature for each of its `levels`, which are normalised words.
      `spelt` has the same words as the table wrote them.
    - An "amount" is a number with a long tail. It is measured as asinh(x / `knee`), which is about
      linear below the knee and logarithmic above. A knee of 0 means no such transform.
    - A "time" may have a knee too. So may a "date", where x is counted from the day `latest`.
    - "filled" is for a column that is mostly blank: the feature says whether a cell is filled.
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
        """The names of the features that the column gives."""
        if self.kind == "category":
            return [f"{self.name}={level}" for level in self.levels]
        return [self.name]

    def values(self, table: "ParsedTable", at: int) -> Floats:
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
        ones: Floats = encoder.fit_transform(words.normalised[:, None])[words.codes]
        return ones

    def to_log_scale(self, values: Floats) -> Floats:
        """The values on the scale used for distances. Unlike a log, asinh takes any sign and 0."""
        if not self.knee:
            return values
        if self.kind == "date":  # a later day counts as the latest, so that new rows stay near
            values = np.minimum(values - self.latest, 0)
        log_values: Floats = (
            np.round(np.arcsinh(values / self.knee) * _LOG_FIXED_POINT_SCALE)
            / _LOG_FIXED_POINT_SCALE
        )
        return log_values

    def from_log_scale(self, log_value: float) -> float:
        """The inverse of `to_log_scale`."""
        return float(self.latest + self.knee * np.sinh(log_value)) if self.knee else log_value


def has_value(specs: tuple[FeatureSpec, ...], table: "ParsedTable") -> Bools:
    """For each row, whether it has a value in any of the columns that `specs` were fitted to."""
    found = np.zeros(len(table.body), dtype=bool)
    for spec in specs:
        if spec.kind in ("category", "filled"):
            found |= ~table.columns[spec.at].blank
        else:
            found |= ~np.isnan(spec.values(table, spec.at)[:, 0])
        if found.all():
            break
    return found


def spans(specs: tuple[FeatureSpec, ...]) -> list[slice]:
    """Where each column's features lie in the matrix."""
    ends = np.cumsum([0] + [len(spec.features) for spec in specs]).tolist()
    return [slice(start, end) for start, end in itertools.pairwise(ends)]


def log_scaled(specs: tuple[FeatureSpec, ...], values: Floats) -> Floats:
    columns = zip(specs, spans(specs), strict=True)
    return np.hstack([spec.to_log_scale(values[:, span]) for spec, span in columns])
