"""`TableEncoder` turns a table's columns into features, by z-scores and one-hot encoding.

Every column gets about equal weight. Two rows differ in a standardised number by a squared distance
of 2 on average. They differ by 2 as well if their flag or their category differs, however many
categories the column has.

A *spec* says how one column is read, and a column with none is *only shown*. An *amount* is a
number on a log scale, and a *gap* a missing value. A *recipe* is the encoder as a journal's JSON.
"""

import functools
import shlex
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from truedraw._arrays import Bools, Floats
from truedraw._errors import ModelError
from truedraw._text import excerpt, listed
from truedraw.data.encoded import Encoded, Recipe
from truedraw.data.features import notes
from truedraw.data.features.gaps import fill
from truedraw.data.features.kinds import Choice, choose
from truedraw.data.features.spec import YES_OR_NO, FeatureSpec, log_scaled, spans
from truedraw.data.source import Source
from truedraw.data.tables.parsed import ParsedTable

_MAX_ABS_VALUE = 1e150  # its square must fit in a float
_MAX_CELLS = 200_000_000  # rows × features: 1.6 GB for each copy
_FLAG_SPREAD = 0.5**0.5  # dividing by it puts 0 and 1 at a squared distance of 2


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """A `FeatureEncoder`, fitted to the first `rows` items of `source`, or to all if that is None.

    A feature's z-score is (its value on the log scale − `centre`) / `spread`. `reasons` says why
    each column of the source that has no spec is only shown. `cluster/migration.py` overrides
    `read` and `filled` to make the features of older journals.
    """

    source: Source
    specs: tuple[FeatureSpec, ...]
    reasons: dict[int, str]
    scale: bool
    rows: int | None = None
    centre: Floats = field(default_factory=lambda: np.empty(0))
    spread: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def fit(cls, source: Source, choice: Choice) -> Self:
        table = source.parsed
        specs, reasons = choose(table, choice)
        if not specs:
            causes = [notes.grouped(table, reasons), *notes.ambiguous_dates(table, reasons)]
            texts = [table.names[at] for at, why in reasons.items() if why == "free text"]
            flag = f"--text {shlex.quote(excerpt(texts[0], 80))}" if texts else "--text"
            raise ModelError(
                f"{table.name} has no column of numbers, categories, flags or dates to cluster by: "
                f"{'. '.join(causes)}. Name some with --columns, or a column of texts with {flag}"
            )
        encoder = cls(source, specs, reasons, choice.scale).standardised()
        kinds = _kinds(specs)
        is_category = kinds == "category"
        is_flag = np.isin(kinds, YES_OR_NO)
        centre = np.where(is_category | is_flag, 0.0, encoder.centre)
        spread = np.select([is_category, is_flag], [1, _FLAG_SPREAD], encoder.spread)
        return replace(encoder, centre=centre, spread=spread)

    @classmethod
    def from_recipe(cls, source: Source, recipe: Recipe) -> Self:
        """The encoder as it was fitted. The source may have gained rows and columns since."""
        table = source.parsed
        specs = tuple(
            FeatureSpec(**column | {key: tuple(column[key]) for key in ("levels", "spelt")})
            for column in recipe["columns"]
        )
        positions = _column_positions(table, specs)
        moved = tuple(replace(spec, at=at) for spec, at in zip(specs, positions, strict=True))
        others = [at for at in range(len(table.names)) if at not in positions]
        reasons = {at: recipe["shown"].get(table.names[at], "added later") for at in others}
        centre, spread = (np.array(recipe[key], dtype=float) for key in ("centre", "spread"))
        return cls(
            source,
            specs=moved,
            reasons=reasons,
            scale=recipe["scale"],
            rows=recipe["rows"],
            centre=centre,
            spread=spread,
        )

    @property
    def recipe(self) -> Recipe:
        return {
            "kind": "table",
            "columns": [asdict(spec) for spec in self.specs],
            "shown": {self.source.parsed.names[at]: why for at, why in self.reasons.items()},
            "scale": self.scale,
            "rows": len(self._training_values),
            "centre": self.centre.tolist(),
            "spread": self.spread.tolist(),
        }

    def standardised(self) -> Self:
        """A copy with each feature's mean and standard deviation as its centre and spread."""
        log_values = log_scaled(self.specs, self._training_values)
        spread = np.nanstd(log_values, axis=0)
        spread[np.nanmin(log_values, axis=0) == np.nanmax(log_values, axis=0)] = 1
        return replace(self, centre=np.nanmean(log_values, axis=0), spread=spread)

    def encode(self, source: Source) -> Encoded:
        table = source.parsed
        positions = _column_positions(table, self.specs)
        values, kept = self._values(table, positions)
        return Encoded(
            X=self.features(values, own=source is self.source),
            table=table.table.cells,
            rows=np.flatnonzero(kept),
            kind="table",
            name=source.name,
            notes=tuple(self._notes(source, positions, values, kept)),
            specs=self.specs,
            values=values,
            used=tuple(positions),
            separator=table.table.separator,
        )

    def features(self, values: Floats, own: bool) -> Floats:
        """The matrix X for values in the input's units. `own` is as in `filled`."""
        X = self.filled(self.standard(values), own)
        if self.scale:
            return X
        as_given = np.where(np.isnan(values), X * self.spread + self.centre, values)
        # Dates and times stay standardised: they have no unit of their own to keep.
        return np.where(np.isin(_kinds(self.specs), ("date", "time")), X, as_given)

    def read(self, spec: FeatureSpec, table: ParsedTable, at: int) -> Floats:
        return spec.values(table, at)

    def standard(self, values: Floats) -> Floats:
        """The z-scores of values that are in the input's units. Gaps stay NaN."""
        return (log_scaled(self.specs, values) - self.centre) / self.spread

    def filled(self, z_scores: Floats, own: bool) -> Floats:
        """The z-scores with their gaps imputed from the rows that the encoder was fitted to.

        `own` says that these are the rows of the encoder's source, and so begin with those rows.
        """
        if not np.isnan(z_scores).any():
            return z_scores
        training = z_scores[: self.rows] if own else self.standard(self._training_values)
        return fill(z_scores, training)

    @functools.cached_property
    def _training_values(self) -> Floats:
        positions = [spec.at for spec in self.specs]
        return self._values(self.source.parsed, positions)[0][: self.rows]

    def _values(self, table: ParsedTable, positions: list[int]) -> tuple[Floats, Bools]:
        """The features in their own units, for the rows that have any, and which rows those are."""
        width = sum(len(spec.features) for spec in self.specs)
        if width * len(table.body) > _MAX_CELLS:
            raise ModelError(
                f"{table.name} gives {width:,} features for {len(table.body):,} rows, and the "
                f"limit is {_MAX_CELLS:,} values: use fewer rows, or choose some with --columns"
            )
        blocks = []
        kept = np.zeros(len(table.body), dtype=bool)
        for spec, at in zip(self.specs, positions, strict=True):
            self._check_unit(spec, table, at)
            blocks.append(self.read(spec, table, at))
            if spec.kind in ("category", "filled"):
                kept |= ~table.columns[at].blank
            else:
                kept |= ~np.isnan(blocks[-1][:, 0])
        kept &= table.body
        if not kept.any():
            raise ModelError(f"{table.name} has no row with a value in the columns used")
        values = np.hstack(blocks)[kept]
        if np.nanmax(np.abs(values)) > _MAX_ABS_VALUE:
            raise ModelError("a value is above 1e150, too large for distances: rescale its column")
        return values, kept

    def _check_unit(self, spec: FeatureSpec, table: ParsedTable, at: int) -> None:
        before = self.source.parsed.columns[spec.at].unit
        now = table.columns[at].unit
        if spec.kind in ("number", "amount") and before and now and before != now:
            raise ModelError(
                f"column {spec.name!r} is in {now} in {table.name}, but in {before} in "
                f"{self.source.name}: convert it"
            )

    def _notes(
        self, source: Source, positions: list[int], values: Floats, kept: Bools
    ) -> list[str]:
        """What the user is told: how columns were read, what was imputed, and what is new."""
        table = source.parsed
        training_table = self.source.parsed
        is_own_source = source is self.source
        first_new = (self.rows or len(values)) if is_own_source else 0
        is_new = kept & (np.cumsum(kept) > first_new)
        gaps = []
        changes = []
        for spec, at, span in zip(self.specs, positions, spans(self.specs), strict=True):
            missing = np.zeros_like(kept)
            missing[kept] = np.isnan(values[:, span.start])
            if missing.any():
                gaps.append(notes.gaps(table, at, missing))
            if is_new.any() and spec.kind == "category":
                words = training_table.words(spec.at)
                training_rows = ~is_new if is_own_source else training_table.body
                seen = set(words.normalised[words.counts(training_rows) > 0])
                changes += notes.unseen(table, at, is_new, seen)
            elif is_new.any():
                changes += notes.out_of_range(
                    spec.name, values[first_new:, span], self._training_values[:, span]
                )
        return [
            *table.table.notes,
            *(notes.summary(table, self.specs, self.reasons) if is_own_source else []),
            *notes.truncated(gaps),
            *notes.truncated(changes),
            *notes.left_out(table, kept),
        ]


def _column_positions(table: ParsedTable, specs: tuple[FeatureSpec, ...]) -> list[int]:
    """The position of each spec's column in this table. A missing column is an error."""
    positions = [table.position_of(spec.name, spec.at) for spec in specs]
    if missing := [
        repr(spec.name) for spec, at in zip(specs, positions, strict=True) if at is None
    ]:
        raise ModelError(
            f"{table.name} has no column {listed(missing)}: add what is missing, even with empty "
            f"cells. It has {listed(table.names, 20)}"
        )
    return [at for at in positions if at is not None]


def _kinds(specs: tuple[FeatureSpec, ...]) -> Any:
    """The kind of each feature."""
    return np.array([spec.kind for spec in specs for _ in spec.features])
