"""Pairs of columns that go together in one table and not in the other.

Each column has a few parts, such as "sex is Male" or "age is 28 or less". For two parts of two
columns, Fisher's test asks whether the rows in the smaller are as often in the larger in both
tables. That share also moves when one column alone changes. So a finding needs as well that the two
parts' correlation differs, or that they meet in generated rows though they avoid it in real ones.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from truedraw._text import listed, percent
from truedraw.audit.chance import fisher
from truedraw.audit.columns.column import Part, PooledColumn
from truedraw.audit.finding import Bar, Exhibit, Finding
from truedraw.model.core import Bools, Floats, Ints

MOST_COLUMNS = 200

_CHANGE = 0.1  # in the correlation
_ERRORS = 3  # standard errors of that change
_AVOIDED = 10  # rows that independence would put in both parts, where there is none
_BLOCK = 4096  # rows


@dataclass(frozen=True)
class _Counts:
    """For parts i and j of one table, among the `rows[i, j]` in which both columns have a value:
    those in part i (`first`), and those in `both`."""

    rows: Floats
    first: Floats
    both: Floats

    @classmethod
    def of(cls, parts: list[tuple[PooledColumn, Part]], start: int, stop: int) -> "_Counts":
        sums = np.zeros((3, len(parts), len(parts)))
        for at in range(start, stop, _BLOCK):
            block = slice(at, min(at + _BLOCK, stop))
            inside = np.array([column.within(part, block) for column, part in parts], np.float32)
            known = np.array([column.codes[block] >= 0 for column, _ in parts], np.float32)
            sums += [known @ known.T, inside @ known.T, inside @ inside.T]
        return cls(*sums)

    def expected(self) -> Floats:
        """The rows in both parts if the columns were independent."""
        return self.first * self.first.T / self.rows

    def correlation(self) -> Floats:
        """NaN where a part holds every row or none."""
        spread = np.sqrt(self.first * (1 - self.first / self.rows))
        correlation: Floats = (self.both - self.expected()) / (spread * spread.T)
        return correlation


@dataclass(frozen=True)
class _Relation:
    """Of the rows whose `given` column is in `condition`, those with the `other` in `outcome`."""

    given: PooledColumn
    condition: Part
    other: PooledColumn
    outcome: Part
    shares: tuple[float, float]
    size: float


def relations(columns: list[PooledColumn], level: float) -> list[Finding]:
    """One finding for all the changed relations of a column, as when it was shuffled."""
    changed = _changed(columns, level)
    findings = []
    while changed:
        tally = Counter(column for one in changed for column in (one.given, one.other))
        ((culprit, _),) = tally.most_common(1)
        findings.append(_finding(culprit, [r for r in changed if culprit in (r.given, r.other)]))
        changed = [one for one in changed if culprit not in (one.given, one.other)]
    return findings


def least_change(real_rows: Floats | int, generated_rows: Floats | int) -> Floats:
    """How far a correlation must differ between the tables to count."""
    change: Floats = np.maximum(_CHANGE, _ERRORS * np.sqrt(1 / real_rows + 1 / generated_rows))
    return change


def _changed(columns: list[PooledColumn], level: float) -> list[_Relation]:
    """The clearest difference in each pair of columns that has one, the clearest first."""
    owned = [(at, part) for at, column in enumerate(columns) for part in column.related()]
    owner = np.array([at for at, _ in owned])
    if len(set(owner.tolist())) < 2:
        return []
    parts = [(columns[at], part) for at, part in owned]
    real = _Counts.of(parts, 0, columns[0].real)
    generated = _Counts.of(parts, columns[0].real, len(columns[0].codes))

    # Each two parts are tested once, given the smaller.
    size = real.first + generated.first
    is_smaller = (size < size.T) | ((size == size.T) & (owner[:, None] < owner))
    tested = is_smaller & (owner[:, None] != owner)
    with np.errstate(divide="ignore", invalid="ignore"):
        i, j = np.nonzero(tested & _is_notable(real, generated))
    counts = [table[i, j] for one in (real, generated) for table in (one.both, one.first)]
    best = _best_of_each_pair(owner[i], owner[j], _z_scores(*counts))
    beyond_chance = fisher(*(count[best] for count in counts)) * tested.sum() <= level

    found = []
    for at in best[beyond_chance].tolist():
        both, first, made_both, made_first = (float(count[at]) for count in counts)
        shares = both / first, made_both / made_first
        wrong = abs(shares[0] - shares[1]) * made_first / generated.rows[i[at], j[at]]
        given, condition = parts[i[at]]
        other, outcome = parts[j[at]]
        found.append(_Relation(given, condition, other, outcome, shares, float(wrong)))
    return found


def _is_notable(real: _Counts, generated: _Counts) -> Bools:
    change = np.abs(real.correlation() - generated.correlation())
    has_changed = change >= least_change(real.rows, generated.rows)
    # A rule of the real table: rows in the first part are never, or always, in the second.
    never = (real.both == 0) & (real.expected() >= _AVOIDED)
    always = (real.both == real.first) & (real.first - real.expected() >= _AVOIDED)
    notable: Bools = ~np.isnan(change) & (has_changed | never | always)
    return notable


def _z_scores(real: Floats, of_real: Floats, generated: Floats, of_generated: Floats) -> Floats:
    """A quick stand-in for Fisher's test, to choose what it is run on."""
    pooled = (real + generated + 0.5) / (of_real + of_generated + 1)
    error = np.sqrt(pooled * (1 - pooled) * (1 / of_real + 1 / of_generated))
    scores: Floats = np.abs(real / of_real - generated / of_generated) / error
    return scores


def _best_of_each_pair(first: Ints, second: Ints, scores: Floats) -> Ints:
    """Positions in `scores`, the highest first."""
    order = np.argsort(-scores, kind="stable")
    pairs = np.minimum(first, second) * MOST_COLUMNS + np.maximum(first, second)
    return order[np.sort(np.unique(pairs[order], return_index=True)[1])]


def _finding(culprit: PooledColumn, changed: list[_Relation]) -> Finding:
    others = [one.other if one.given is culprit else one.given for one in changed]
    evidence = tuple(map(_evidence, changed[:3]))
    names = listed((column.title for column in others), 4)
    text = f"The relation of {culprit.title} to {names} differs between the tables. "
    text += evidence[0].caption
    columns = tuple(column.name for column in (culprit, *others))
    return Finding("relations", "alarm", text, max(one.size for one in changed), evidence, columns)


def _evidence(relation: _Relation) -> Exhibit:
    """The rows shown are those that the generator makes too often."""
    given = relation.given
    other = relation.other
    real, generated = relation.shares
    condition = f"{given.title} is {relation.condition.label}"
    outcome = f"{other.title} is {relation.outcome.label}"
    caption = (
        f"Where {condition}, {outcome} in {percent(real)} of the real rows and "
        f"{percent(generated)} of the generated."
    )
    in_excess = other.within(relation.outcome) == (generated > real)
    rows = given.within(relation.condition) & in_excess & (other.codes >= 0)
    bar = Bar(f"{outcome}, where {condition}", real, generated, flagged=True)
    return Exhibit(caption, (bar,), generated=np.flatnonzero(rows[given.real :]))
