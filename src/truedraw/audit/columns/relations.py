"""Pairs of columns that are related differently in the two tables.

Each column has a few bins, such as "sex is Male" or "age is 28 or less". Take a bin A of one column
and a larger bin B of another. Fisher's test asks whether P(B | A) is the same in both tables. That
also moves when one column alone changes. So a finding needs as well that the correlation of A and B
differs, or that the real rows in A are never in B, or always are.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from truedraw._text import listed, percent
from truedraw.audit.chance import fisher_p_value
from truedraw.audit.columns.column import Bin, PooledColumn
from truedraw.audit.finding import Bar, Exhibit, Finding
from truedraw.model.core import Bools, Floats, Ints

MAX_COLUMNS = 200

_MIN_CHANGE = 0.1  # in the correlation
_MIN_STANDARD_ERRORS = 3  # of that change
_MIN_EXPECTED_EXCEPTIONS = 10  # rows that would break a rule if its columns were independent
_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class _Counts:
    """One table's 2×2 contingency counts for every pair of bins i and j.

    In `rows[i, j]` rows, both columns have a value. Of those, `first[i, j]` are in bin i, and
    `both[i, j]` in both bins.
    """

    rows: Floats
    first: Floats
    both: Floats

    @classmethod
    def of(cls, bins: list[tuple[PooledColumn, Bin]], start: int, stop: int) -> "_Counts":
        sums = np.zeros((3, len(bins), len(bins)))
        for at in range(start, stop, _BLOCK_ROWS):
            block = slice(at, min(at + _BLOCK_ROWS, stop))
            inside = np.array([column.within(bin, block) for column, bin in bins], np.float32)
            has_value = np.array([column.codes[block] >= 0 for column, _ in bins], np.float32)
            sums += [has_value @ has_value.T, inside @ has_value.T, inside @ inside.T]
        return cls(*sums)

    def expected(self) -> Floats:
        """The rows in both bins if the columns were independent."""
        return self.first * self.first.T / self.rows

    def correlation(self) -> Floats:
        """The phi coefficient of each pair of bins. NaN where a bin holds every row or none."""
        spread = np.sqrt(self.first * (1 - self.first / self.rows))
        correlation: Floats = (self.both - self.expected()) / (spread * spread.T)
        return correlation


@dataclass(frozen=True)
class _Relation:
    """P(`other` is in `outcome` | `given` is in `condition`), which differs between the tables.

    `shares` has the real and the generated value. `size` is the share of generated rows it affects.
    """

    given: PooledColumn
    condition: Bin
    other: PooledColumn
    outcome: Bin
    shares: tuple[float, float]
    size: float


def relations(columns: list[PooledColumn], level: float) -> list[Finding]:
    """The changed relations, grouped greedily by the column that is in the most of them.

    So a column that was shuffled gives one finding.
    """
    changed = _changed(columns, level)
    findings = []
    while changed:
        tally = Counter(column for one in changed for column in (one.given, one.other))
        ((culprit, _),) = tally.most_common(1)
        findings.append(_finding(culprit, [r for r in changed if culprit in (r.given, r.other)]))
        changed = [one for one in changed if culprit not in (one.given, one.other)]
    return findings


def min_correlation_change(real_rows: Floats | int, generated_rows: Floats | int) -> Floats:
    """How far a correlation must differ between the tables to count."""
    change: Floats = np.maximum(
        _MIN_CHANGE, _MIN_STANDARD_ERRORS * np.sqrt(1 / real_rows + 1 / generated_rows)
    )
    return change


def _changed(columns: list[PooledColumn], level: float) -> list[_Relation]:
    """The clearest difference in each pair of columns that has one, the clearest first."""
    all_bins = [(at, bin) for at, column in enumerate(columns) for bin in column.relation_bins()]
    owner = np.array([at for at, _ in all_bins])
    if len(set(owner.tolist())) < 2:
        return []
    bins = [(columns[at], bin) for at, bin in all_bins]
    real = _Counts.of(bins, 0, columns[0].n_real)
    generated = _Counts.of(bins, columns[0].n_real, len(columns[0].codes))

    # Each pair of bins is tested once, conditional on the smaller bin.
    size = real.first + generated.first
    is_smaller = (size < size.T) | ((size == size.T) & (owner[:, None] < owner))
    tested = is_smaller & (owner[:, None] != owner)
    with np.errstate(divide="ignore", invalid="ignore"):
        i, j = np.nonzero(tested & _is_notable(real, generated))
    counts = [table[i, j] for one in (real, generated) for table in (one.both, one.first)]
    best = _best_of_each_pair(owner[i], owner[j], _z_scores(*counts))
    beyond_chance = fisher_p_value(*(count[best] for count in counts)) * tested.sum() <= level

    found = []
    for at in best[beyond_chance].tolist():
        real_both, real_first, generated_both, generated_first = (
            float(count[at]) for count in counts
        )
        shares = real_both / real_first, generated_both / generated_first
        wrong_share = abs(shares[0] - shares[1]) * generated_first / generated.rows[i[at], j[at]]
        given, condition = bins[i[at]]
        other, outcome = bins[j[at]]
        found.append(_Relation(given, condition, other, outcome, shares, float(wrong_share)))
    return found


def _is_notable(real: _Counts, generated: _Counts) -> Bools:
    """For each pair of bins, whether its correlation changed or the real table has a rule."""
    change = np.abs(real.correlation() - generated.correlation())
    has_changed = change >= min_correlation_change(real.rows, generated.rows)
    # A rule of the real table: rows in the first bin are never, or always, in the second.
    never = (real.both == 0) & (real.expected() >= _MIN_EXPECTED_EXCEPTIONS)
    always = (real.both == real.first) & (real.first - real.expected() >= _MIN_EXPECTED_EXCEPTIONS)
    notable: Bools = ~np.isnan(change) & (has_changed | never | always)
    return notable


def _z_scores(real: Floats, of_real: Floats, generated: Floats, of_generated: Floats) -> Floats:
    """The two-proportion z-test: a quick stand-in for Fisher's, to choose what that is run on."""
    pooled = (real + generated + 0.5) / (of_real + of_generated + 1)
    error = np.sqrt(pooled * (1 - pooled) * (1 / of_real + 1 / of_generated))
    scores: Floats = np.abs(real / of_real - generated / of_generated) / error
    return scores


def _best_of_each_pair(first: Ints, second: Ints, scores: Floats) -> Ints:
    """The position of the best score for each unordered pair of columns, the highest first."""
    order = np.argsort(-scores, kind="stable")
    pairs = np.minimum(first, second) * MAX_COLUMNS + np.maximum(first, second)
    _, first_of_each_pair = np.unique(pairs[order], return_index=True)
    return order[np.sort(first_of_each_pair)]


def _finding(culprit: PooledColumn, changed: list[_Relation]) -> Finding:
    others = [one.other if one.given is culprit else one.given for one in changed]
    evidence = tuple(map(_evidence, changed[:3]))
    names = listed((column.title for column in others), 4)
    text = f"The relation of {culprit.title} to {names} differs between the tables. "
    text += evidence[0].caption
    columns = tuple(column.name for column in (culprit, *others))
    return Finding(
        "relations",
        "alarm",
        text,
        size=max(one.size for one in changed),
        evidence=evidence,
        columns=columns,
    )


def _evidence(relation: _Relation) -> Exhibit:
    """The exhibit for a relation. Its rows are of the sort that the generator makes too often."""
    given = relation.given
    other = relation.other
    real, generated = relation.shares
    condition = f"{given.title} is {relation.condition.label}"
    outcome = f"{other.title} is {relation.outcome.label}"
    caption = (
        f"Where {condition}, {outcome} in {percent(real)} of the real rows and "
        f"{percent(generated)} of the generated."
    )
    in_outcome = other.within(relation.outcome)
    in_excess = in_outcome if generated > real else ~in_outcome
    rows = given.within(relation.condition) & in_excess & (other.codes >= 0)
    bar = Bar(f"{outcome}, where {condition}", real, generated, flagged=True)
    return Exhibit(caption, bars=(bar,), generated=np.flatnonzero(rows[given.n_real :]))
