"""What each column of a table holds, and whether it is a feature.

A column of numbers is not always a measurement:

- With few distinct values, under a name such as `store_id`, it is a category.
- It is an id if it is named like one, has leading zeros, holds distinct whole numbers that are
  dense or always rise, or holds numbers of one length under a name such as `customer`.

A number with a long tail is an *amount*, and gets a log scale. The exception is a table of 15 or
more bare numbers, under a quarter of them with a long tail: it is taken to hold measurements.

The log scale is asinh(x / *knee*), about linear below the knee. A *spec* records how one column is
read, and a column with none is *only shown*. A *flag* is a yes or a no. `at` is a column's
position, and `table.body` marks the rows that are data, and not units or totals.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from truedraw._arrays import Floats
from truedraw._errors import ModelError
from truedraw.data.features.ids import ID_NAME, LABEL_NAME, why_no_measure
from truedraw.data.features.spec import FeatureSpec, has_value
from truedraw.data.tables.dates import holds_serials
from truedraw.data.tables.names import find_columns
from truedraw.data.tables.parsed import ParsedTable
from truedraw.data.tables.times import holds_times

Content = Literal["empty", "date", "time", "flag", "number", "category", "id", "free text"]

# Categories. A *level* is a word that gets a one-hot feature.
_MAX_LEVELS = 50  # for one column
_MIN_LEVEL_SHARE = 0.005  # of the rows: a rarer word cannot shape a cluster
_MIN_COVERED_SHARE = 0.25  # if the levels cover fewer of the rows, the column is only shown

# Numbers that are codes for categories, such as store_id.
_MAX_CODES = 30  # a column of numbers with more values is no category, whatever its name
_MIN_ROWS_PER_CODE = 10  # on average
# Texts among numbers, such as "4+" or "2 years", count as typing errors up to this share of cells.
_MAX_TYPO_SHARE = 0.05

# Log scales.
_MIN_SKEWNESS = 1.5  # above this, a few large values hold most of the variance
_MIN_RANGE_OVER_KNEE = 10  # largest value / knee: over a smaller range a log changes little
_LATEST_QUANTILE = 0.99  # stands for the latest date, since the maximum may be a mistyped year
_MIN_SHARE_OF_EACH_SIGN = 0.05  # for a column to count as lying around zero

# Tables of measurements, which get no log scale.
_MIN_MEASUREMENT_COLUMNS = 15  # among so many, one long tail cannot decide the distances
_MAX_AMOUNT_SHARE = 0.25  # of the columns

_MAX_BLANK_SHARE = 2 / 3  # of the cells: imputing more would invent the column

_IDENTIFIER_NAME = re.compile(
    r"(?i)(.*[\W_])?(zip[\W_]?code|post(al)?[\W_]?code|plz|(tele)?phone|fax|ssn|iban|sku|ean|isbn)"
    r"|(account|card|customer|invoice|order|policy|ticket)[\W_]?(number|num|#)"
)
_ENTITY_NAME = re.compile(r"(?i)account|client|customer|employee|invoice|member|order|patient|user")


@dataclass(frozen=True)
class Choice:
    """What the user asked for: the only `columns` to use, those to `ignore`, whether to `scale`."""

    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    scale: bool = True

    def chosen(self, table: ParsedTable) -> list[int]:
        return find_columns(table.names, self.columns, table.name)

    def excluded(self, table: ParsedTable) -> set[int]:
        chosen = self.chosen(table)
        others = set(range(len(table.names))) - set(chosen) if chosen else set()
        return others | set(find_columns(table.names, self.ignore, table.name))


def choose(table: ParsedTable, choice: Choice) -> tuple[tuple[FeatureSpec, ...], dict[int, str]]:
    """The specs of the columns to use, and by position why each other column is only shown.

    A row with no value in the chosen columns gets no cluster, so the choice is made again without
    it. That can change the columns in turn. The loop ends because each round drops rows.
    """
    rows = np.flatnonzero(table.body)
    while True:
        subtable = table.only(rows) if len(rows) else table
        specs, reasons = _choose_once(subtable, choice)
        kept = has_value(specs, subtable)
        if kept.all() or not kept.any():
            return specs, reasons
        rows = rows[kept]


def _choose_once(
    table: ParsedTable, choice: Choice
) -> tuple[tuple[FeatureSpec, ...], dict[int, str]]:
    excluded = choice.excluded(table)
    named = bool(choice.chosen(table))
    specs = []
    reasons = {}
    for at in range(len(table.names)):
        content = "empty" if at in excluded else content_of(table, at, named)
        if at in excluded:
            reasons[at] = "as asked"
        elif content == "empty":
            reasons[at] = content
        elif not named and (reason := _why_no_feature(table, at, content)):
            reasons[at] = reason
        elif not named and choice.scale and _is_mostly_blank(table, at, content):
            specs.append(FeatureSpec(table.names[at], at, "filled"))
        else:
            specs.append(_spec(table, at, content, choice.scale))
    if _are_measurements(table, specs):
        specs = [replace(spec, kind="number", knee=0.0) if spec.knee else spec for spec in specs]
    return tuple(specs), reasons


def content_of(table: ParsedTable, at: int, named: bool = False) -> Content:
    """What a column holds. One that the user `named` as a feature is never an id."""
    column = table.columns[at]
    filled = table.body & ~column.blank
    if not filled.any():
        return "empty"
    has_id_name = (
        bool(ID_NAME.fullmatch(column.name) or _IDENTIFIER_NAME.fullmatch(column.name))
        and not named
    )
    if (at in table.date_columns or holds_serials(column)) and not (has_id_name and column.numeric):
        return "date"
    if column.numeric:
        return _numeric_content(table, at, has_id_name, named)
    if holds_times(column):
        return "time"
    flags = table.flags(at)[filled]
    has_yes_and_no = {0, 1} <= set(flags.tolist())
    if has_yes_and_no and np.isnan(flags).mean() <= _MAX_TYPO_SHARE:
        return "flag"
    distinct_words = len(np.unique(table.words(at).codes[filled]))
    if 2 * distinct_words <= max(filled.sum(), 2):  # one word, or each twice on average
        return "category"
    return "id" if has_id_name else "free text"


def _are_measurements(table: ParsedTable, specs: list[FeatureSpec]) -> bool:
    """Whether the table is many numbers without units, of which few have a long tail.

    Those few weigh little in a distance, so a log gains nothing. And far values in such a table are
    as likely to mark a cluster as to hide one.
    """
    amounts = [spec for spec in specs if spec.kind == "amount"]
    return (
        len(specs) >= _MIN_MEASUREMENT_COLUMNS
        and all(spec.kind in ("number", "amount", "flag") for spec in specs)
        and len(amounts) < _MAX_AMOUNT_SHARE * len(specs)
        and not any(table.columns[spec.at].unit for spec in amounts)
    )


def _numeric_content(table: ParsedTable, at: int, has_id_name: bool, named: bool) -> Content:
    """What a column holds, given that most of its filled cells are numbers."""
    column = table.columns[at]
    filled = table.body & ~column.blank
    # Either decimal mark will do here: fmax takes whichever reading is not NaN.
    values = np.fmax(column.point, column.comma)[column.codes][filled]
    distinct = np.unique(values)
    has_few_values = len(distinct) <= min(_MAX_CODES, len(values) / _MIN_ROWS_PER_CODE)
    if has_few_values and np.isnan(values).mean() > _MAX_TYPO_SHARE:
        return "category" if _has_few_words(table, at) else "number"
    if has_id_name:
        return "category" if has_few_values else "id"
    if not named and _ENTITY_NAME.fullmatch(column.name) and _are_serial_numbers(distinct):
        return "id"
    if distinct.tolist() == [0, 1] and not np.isnan(table.flags(at)[filled]).any():
        return "flag"
    return "id" if not named and why_no_measure(table, at) == "id" else "number"


def _are_serial_numbers(distinct: Floats) -> bool:
    """Whether these sorted values are many integers of one length, as amounts seldom are."""
    numbers = distinct[~np.isnan(distinct)]
    lengths = {len(f"{value:.0f}") for value in numbers[[0, -1]]}
    return len(numbers) > _MAX_CODES and len(lengths) == 1 and not (numbers % 1).any()


def _is_mostly_blank(table: ParsedTable, at: int, content: Content) -> bool:
    """Whether a column has too many blanks to impute. In a category, a blank is a level."""
    blank = table.columns[at].blank[table.body]
    return content in ("number", "date", "time") and bool(blank.mean() > _MAX_BLANK_SHARE)


def _has_few_words(table: ParsedTable, at: int) -> bool:
    return len(table.words(at).normalised) <= _MAX_CODES


def _why_no_feature(table: ParsedTable, at: int, content: Content) -> str | None:
    """Why a column that the user did not name is only shown, or None if it is a feature."""
    if LABEL_NAME.fullmatch(table.names[at]):
        return "labels"
    if content in ("id", "free text"):
        return content
    if content == "number":
        return why_no_measure(table, at)
    if content == "date" and table.date_ambiguity(at):
        return "ambiguous dates"
    if content in ("date", "time"):
        values = (table.days(at) if content == "date" else table.times(at))[table.body]
        return "constant" if np.nanmin(values) == np.nanmax(values) else None
    if content == "category":
        counts = table.words(at).counts(table.body)
        if np.count_nonzero(counts) < 2:
            return "constant"
        if counts[_common_words(table, at)].sum() < _MIN_COVERED_SHARE * counts.sum():
            return "too many categories"
    return None


def _spec(table: ParsedTable, at: int, content: Content, scale: bool) -> FeatureSpec:
    name = table.names[at]
    if content == "flag":
        return FeatureSpec(name, at, content)
    if content == "date":
        # Where most dates are recent, last week and last month differ as much as two old years do.
        days = table.days(at)[table.body]
        latest = float(np.nanquantile(days, _LATEST_QUANTILE, method="higher"))
        return FeatureSpec(
            name, at, content, knee=_knee(np.maximum(latest - days, 0)), latest=latest
        )
    if content == "time":
        return FeatureSpec(name, at, content, knee=_knee(table.times(at)[table.body]))
    if content == "number":
        knee = _knee(table.numbers(at)[table.body]) if scale else 0.0
        return FeatureSpec(name, at, "amount" if knee else "number", knee=knee)
    words = table.words(at)
    common = _common_words(table, at)
    if not common or (content == "free text" and len(words.normalised) > _MAX_LEVELS):
        raise ModelError(
            f"column {name!r} has {len(words.normalised):,} different texts, and few of them "
            "repeat: leave it out, or embed it with --text"
        )
    return FeatureSpec(
        name,
        at,
        "category",
        levels=tuple(words.normalised[common]),
        spelt=tuple(words.as_written[common]),
    )


def _common_words(table: ParsedTable, at: int) -> list[int]:
    """The codes of the words that get a feature, alphabetically. A blank counts as a word."""
    words = table.words(at)
    counts = words.counts(table.body)
    frequent = np.flatnonzero(counts >= _MIN_LEVEL_SHARE * counts.sum()).tolist()
    ranked = sorted(frequent, key=lambda word: (-counts[word], words.normalised[word]))
    return sorted(ranked[:_MAX_LEVELS], key=lambda word: words.normalised[word])


def _knee(values: Floats) -> float:
    """Where a log scale should start, or 0 if the column has no long tail."""
    values = values[~np.isnan(values)]
    magnitudes = np.abs(values[values != 0])
    if not len(magnitudes) or not np.ptp(values / magnitudes.max()):
        return 0.0
    # asinh is steepest at zero, and would split values around zero into two clusters. A higher
    # knee keeps the bulk of them on its linear part.
    lies_around_zero = _MIN_SHARE_OF_EACH_SIGN < np.mean(values < 0) < 1 - _MIN_SHARE_OF_EACH_SIGN
    knee = float(np.quantile(magnitudes, 0.75 if lies_around_zero else 0.25))
    deviations = np.abs(values) / magnitudes.max()
    deviations -= deviations.mean()
    # The skewness m₃ / m₂^1.5 of the absolute values, compared without dividing.
    has_long_tail = np.mean(deviations**3) > _MIN_SKEWNESS * np.mean(deviations**2) ** 1.5
    return knee if has_long_tail and magnitudes.max() > _MIN_RANGE_OVER_KNEE * knee else 0.0
