"""What each column of a table holds, and whether it is a feature.

Few codes under a name such as `store_id` are categories. Ids are named like one, or are distinct
whole numbers that are dense or always rise, or have leading zeros, or have one length under a name
like `customer`. A table of 15 or more bare numbers, under a quarter of them with a long tail, holds
measurements, and has no amounts.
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
from truedraw.data.tables.parsed import Parsed
from truedraw.data.tables.times import holds_times

Content = Literal["empty", "date", "time", "flag", "number", "category", "id", "free text"]

_MOST_LEVELS = 50  # features for one column
_RAREST = 0.005  # of the rows: a rarer word cannot shape a cluster, and gets no feature
_COVERED = 0.25  # of the rows must hold a word that has a feature, or the column is only shown
_MOST_CODES = 30  # a column of numbers with more values is no category, whatever its name
_ROWS_A_CODE = 10  # on average, for codes such as store_id to be categories
_WORDY = 0.05  # of the cells: beyond it, "4+" and "2 years" among numbers are no typing errors
_SKEW = 1.5  # from here, a few large values hold most of the variance
_SPAN = 10  # the largest value over the knee: a log scale changes little within less
_LATEST = 0.99  # the quantile that stands for the latest date: a mistyped year must not
_SIGNED = 0.05  # of the values are negative in a column that lies around zero
_WIDE = 15  # columns, among which one long tail cannot decide the distances
_FEW_AMOUNTS = 0.25  # of the columns
_MOSTLY_BLANK = 2 / 3  # of the cells: filling in so many would invent the column

_CONTACT = re.compile(
    r"(?i)(.*[\W_])?(zip[\W_]?code|post(al)?[\W_]?code|plz|(tele)?phone|fax|ssn|iban|sku|ean|isbn)"
    r"|(account|card|customer|invoice|order|policy|ticket)[\W_]?(number|num|#)"
)
_ENTITY = re.compile(r"(?i)account|client|customer|employee|invoice|member|order|patient|user")


@dataclass(frozen=True)
class Choice:
    """The user's say: the only `columns` to use, those to `ignore`, and whether to `scale`."""

    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    scale: bool = True

    def chosen(self, table: Parsed) -> list[int]:
        return find_columns(table.names, self.columns, table.name)

    def excluded(self, table: Parsed) -> set[int]:
        chosen = self.chosen(table)
        others = set(range(len(table.names))) - set(chosen) if chosen else set()
        return others | set(find_columns(table.names, self.ignore, table.name))


def choose(table: Parsed, choice: Choice) -> tuple[tuple[FeatureSpec, ...], dict[int, str]]:
    """How each feature is read, and why each other column is only shown.

    A row with no value in the chosen columns gets no cluster, so the choice is made again without
    it. That can change the columns in turn, but the rows only ever get fewer.
    """
    rows = np.flatnonzero(table.body)
    while True:
        part = table.only(rows) if len(rows) else table
        specs, reasons = _choose(part, choice)
        kept = has_value(specs, part)
        if kept.all() or not kept.any():
            return specs, reasons
        rows = rows[kept]


def _choose(table: Parsed, choice: Choice) -> tuple[tuple[FeatureSpec, ...], dict[int, str]]:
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
        elif not named and (reason := _why_not(table, at, content)):
            reasons[at] = reason
        elif not named and choice.scale and _is_mostly_blank(table, at, content):
            specs.append(FeatureSpec(table.names[at], at, "filled"))
        else:
            specs.append(_spec(table, at, content, choice.scale))
    if _are_measurements(table, specs):
        specs = [replace(one, kind="number", knee=0.0) if one.knee else one for one in specs]
    return tuple(specs), reasons


def content_of(table: Parsed, at: int, named: bool = False) -> Content:
    """What a column holds. One that the user `named` as a feature is never an id."""
    column = table.columns[at]
    filled = table.body & ~column.blank
    if not filled.any():
        return "empty"
    like_id = bool(ID_NAME.fullmatch(column.name) or _CONTACT.fullmatch(column.name)) and not named
    if (at in table.dated or holds_serials(column)) and not (like_id and column.numeric):
        return "date"
    if column.numeric:
        return _numeric_content(table, at, like_id, named)
    if holds_times(column):
        return "time"
    flags = table.flags(at)[filled]
    if {0, 1} <= set(flags.tolist()) and np.isnan(flags).mean() <= _WORDY:
        return "flag"
    if 2 * len(np.unique(table.words(at).codes[filled])) <= max(filled.sum(), 2):
        return "category"
    return "id" if like_id else "free text"


def _are_measurements(table: Parsed, specs: list[FeatureSpec]) -> bool:
    """Many bare numbers, few with a long tail. Those few have little say, and a log gains nothing.

    Far values in such a table are as likely to mark a cluster as to hide one.
    """
    amounts = [one for one in specs if one.kind == "amount"]
    return (
        len(specs) >= _WIDE
        and all(one.kind in ("number", "amount", "flag") for one in specs)
        and len(amounts) < _FEW_AMOUNTS * len(specs)
        and not any(table.columns[one.at].unit for one in amounts)
    )


def _numeric_content(table: Parsed, at: int, like_id: bool, named: bool) -> Content:
    column = table.columns[at]
    filled = table.body & ~column.blank
    values = np.fmax(column.point, column.comma)[column.codes][filled]
    distinct = np.unique(values)
    few = len(distinct) <= min(_MOST_CODES, len(values) / _ROWS_A_CODE)
    if few and np.isnan(values).mean() > _WORDY:
        return "category" if _is_few_words(table, at) else "number"
    if like_id:
        return "category" if few else "id"
    if not named and _ENTITY.fullmatch(column.name) and _are_serial_numbers(distinct):
        return "id"
    if distinct.tolist() == [0, 1] and not np.isnan(table.flags(at)[filled]).any():
        return "flag"
    return "id" if not named and why_no_measure(table, at) == "id" else "number"


def _are_serial_numbers(distinct: Floats) -> bool:
    """Many whole numbers of one length, which counts and amounts seldom are."""
    known = distinct[~np.isnan(distinct)]
    lengths = {len(f"{value:.0f}") for value in known[[0, -1]]}
    return len(known) > _MOST_CODES and len(lengths) == 1 and not (known % 1).any()


def _is_mostly_blank(table: Parsed, at: int, content: Content) -> bool:
    """Among categories, a blank is a value already."""
    blank = table.columns[at].blank[table.body]
    return content in ("number", "date", "time") and bool(blank.mean() > _MOSTLY_BLANK)


def _is_few_words(table: Parsed, at: int) -> bool:
    return len(table.words(at).plain) <= _MOST_CODES


def _why_not(table: Parsed, at: int, content: Content) -> str | None:
    if LABEL_NAME.fullmatch(table.names[at]):
        return "labels"
    if content in ("id", "free text"):
        return content
    if content == "number":
        return why_no_measure(table, at)
    if content == "date" and table.date_doubt(at):
        return "ambiguous dates"
    if content in ("date", "time"):
        values = (table.days(at) if content == "date" else table.times(at))[table.body]
        return "constant" if np.nanmin(values) == np.nanmax(values) else None
    if content == "category":
        counts = table.words(at).counts(table.body)
        if np.count_nonzero(counts) < 2:
            return "constant"
        if counts[_common(table, at)].sum() < _COVERED * counts.sum():
            return "too many categories"
    return None


def _spec(table: Parsed, at: int, content: Content, scale: bool) -> FeatureSpec:
    name = table.names[at]
    if content == "flag":
        return FeatureSpec(name, at, content)
    if content == "date":
        # Where most dates are recent, last week and last month differ as much as two old years do.
        days = table.days(at)[table.body]
        latest = float(np.nanquantile(days, _LATEST, method="higher"))
        return FeatureSpec(
            name, at, content, knee=_knee(np.maximum(latest - days, 0)), latest=latest
        )
    if content == "time":
        return FeatureSpec(name, at, content, knee=_knee(table.times(at)[table.body]))
    if content == "number":
        knee = _knee(table.numbers(at)[table.body]) if scale else 0.0
        return FeatureSpec(name, at, "amount" if knee else "number", knee=knee)
    words = table.words(at)
    common = _common(table, at)
    if not common or (content == "free text" and len(words.plain) > _MOST_LEVELS):
        raise ModelError(
            f"column {name!r} has {len(words.plain):,} different texts, and few of them repeat: "
            "leave it out, or embed it with --text"
        )
    return FeatureSpec(name, at, "category", tuple(words.plain[common]), tuple(words.spelt[common]))


def _common(table: Parsed, at: int) -> list[int]:
    """The words that get a feature, in alphabetical order. A blank is one of the words."""
    words = table.words(at)
    counts = words.counts(table.body)
    frequent = np.flatnonzero(counts >= _RAREST * counts.sum()).tolist()
    ranked = sorted(frequent, key=lambda word: (-counts[word], words.plain[word]))
    return sorted(ranked[:_MOST_LEVELS], key=lambda word: words.plain[word])


def _knee(values: Floats) -> float:
    """Where a log scale should start, or 0 if the column has no long tail."""
    values = values[~np.isnan(values)]
    sizes = np.abs(values[values != 0])
    if not len(sizes) or not np.ptp(values / sizes.max()):
        return 0.0
    # Around zero the bulk must stay on the straight part, or it would be torn in two.
    signed = _SIGNED < np.mean(values < 0) < 1 - _SIGNED
    knee = float(np.quantile(sizes, 0.75 if signed else 0.25))
    deviations = np.abs(values) / sizes.max()
    deviations -= deviations.mean()
    long_tail = np.mean(deviations**3) > _SKEW * np.mean(deviations**2) ** 1.5
    return knee if long_tail and sizes.max() > _SPAN * knee else 0.0
