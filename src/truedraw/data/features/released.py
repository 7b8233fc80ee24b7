"""The features of the first release, whose journals hold only a fingerprint of them.

It used the columns of numbers, standardised. A column of words, if named, gave a standardised
feature for each word. Gaps were filled from the table's own rows. All this must give the same
bits for ever.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from truedraw._errors import ModelError
from truedraw.data.encoded import Recipe
from truedraw.data.features.encoder import TableEncoder
from truedraw.data.features.ids import why_no_measure
from truedraw.data.features.kinds import Choice
from truedraw.data.features.reading import Reading
from truedraw.data.source import Source
from truedraw.data.tables.parsed import Parsed
from truedraw.model.core import Floats

_DONORS = 2000


@dataclass(frozen=True, eq=False)
class ReleasedEncoder(TableEncoder):
    """With `apart`, another table's gaps are filled from its own rows, as in an audit."""

    apart: bool = False

    @classmethod
    def begun(cls, source: Source, choice: Choice, rows: int | None, apart: bool) -> Self:
        """As it was when the source had only its first `rows` items."""
        table = source.parsed
        excluded = choice.excluded(table)
        named = bool(choice.chosen(table))
        readings = []
        reasons = {}
        for at, column in enumerate(table.columns):
            if at in excluded:
                reasons[at] = "as asked"
            elif column.blank[table.body].all():
                reasons[at] = "empty"
            elif not named and not column.numeric:
                reasons[at] = "not used when the answers were begun"
            elif not named and (reason := why_no_measure(table, at)):
                reasons[at] = reason
            elif column.numeric:
                readings.append(Reading(column.name, at, "number"))
            else:
                levels = tuple(sorted(set(_words(table, at)) - {""}))
                readings.append(Reading(column.name, at, "category", levels, levels))
        if not readings:
            raise ModelError(
                f"the answers were begun on columns of numbers, and {table.name} has none"
            )
        return cls(source, tuple(readings), reasons, choice.scale, rows, apart=apart).standardised()

    @property
    def recipe(self) -> Recipe | None:
        return None

    def read(self, reading: Reading, table: Parsed, at: int) -> Floats:
        if reading.kind == "number":
            return reading.values(table, at)
        words = _words(table, at)[:, None]
        return np.where(words == "", np.nan, words == np.array(reading.levels, dtype=object))

    def filled(self, standard: Floats, own: bool) -> Floats:
        if not own:
            return _filled_from_itself(standard) if self.apart else super().filled(standard, own)
        begun = standard[: self.rows]
        appended = super().filled(standard[len(begun) :], own=False)
        return np.vstack([_filled_from_itself(begun), appended])


def _filled_from_itself(standard: Floats) -> Floats:
    if not np.isnan(standard).any():
        return standard
    from sklearn.impute import KNNImputer

    donors = standard[:: -(-len(standard) // _DONORS)]
    filled: Floats = KNNImputer(keep_empty_features=True).fit(donors).transform(standard)
    return filled


def _words(table: Parsed, at: int) -> Any:
    column = table.columns[at]
    words = np.array([str(cell).strip().casefold() for cell in column.cells], dtype=object)
    return np.where(column.blank, "", words[column.codes])
