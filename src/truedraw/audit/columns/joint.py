"""Find a column that depends on all the others more in one table than in the other.

This finds what is spread too thinly for any one pair of columns to show. Each column is cut into
*bins*, such as "age is 28 or less". The indicator of each bin is predicted from those of the other
columns, by ridge regression on the real and generated rows together. A row's *agreement* is the dot
product of its centred indicators with their predictions: positive if its value lies on the side
that was predicted. The fit is blind to where a row is from, so Wilcoxon's rank-sum test on the
agreements holds, however well or badly it fits.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from truedraw.audit.columns.column import PooledColumn
from truedraw.audit.columns.relations import min_correlation_change
from truedraw.audit.finding import Bar, Exhibit, Finding, describe_shares
from truedraw.model.core import Floats, Ints

_MAX_ROWS = 4000  # of each table: enough to detect the smallest change that counts
_RIDGE = 0.5  # the penalty per bin, so that many bins and few rows do not fit noise
_MAX_NAMED = 2  # columns that predict best


@dataclass(frozen=True)
class _Fit:
    """The centred indicators of one column's bins, and their predictions. Real rows come first."""

    column: PooledColumn
    actual: Floats
    predicted: Floats
    n_real: int
    predictors: list[PooledColumn]

    def agreements(self) -> list[Floats]:
        """The agreements of the real rows, and those of the generated."""
        return np.split((self.actual * self.predicted).sum(axis=1), [self.n_real])

    def correlations(self) -> tuple[float, float]:
        real, generated = (
            _correlation(self.actual[side], self.predicted[side])
            for side in (slice(self.n_real), slice(self.n_real, None))
        )
        return real, generated


def joint_relation(columns: list[PooledColumn], level: float) -> list[Finding]:
    """A finding on the column whose dependence on the others changed most, if any did.

    There is at most one, since a column that has changed also spoils the prediction of the others.
    """
    from scipy.stats import mannwhitneyu

    columns = [column for column in columns if column.width > 1 and column.relation_bins()]
    if len(columns) < 3:  # `relations` tests a pair
        return []
    real = _evenly_spaced_rows(0, columns[0].n_real)
    generated = _evenly_spaced_rows(columns[0].n_real, len(columns[0].codes))
    changed = []
    for fit in _fits(columns, np.concatenate([real, generated]), len(real)):
        # The agreements also move when one column alone changes, and the correlation does not.
        weaker, stronger = sorted(fit.correlations())
        if stronger - weaker >= min_correlation_change(len(real), len(generated)):
            in_real, in_generated = fit.agreements()
            p_value = mannwhitneyu(in_real, in_generated, method="asymptotic").pvalue
            if p_value * len(columns) <= level:
                changed.append((stronger - weaker, fit))
    if not changed:
        return []
    _, culprit = max(changed, key=lambda one: one[0])
    return [_finding(culprit, generated - columns[0].n_real)]


def _evenly_spaced_rows(start: int, stop: int) -> Ints:
    return np.linspace(start, stop - 1, min(stop - start, _MAX_ROWS)).round().astype(np.int64)


def _fits(columns: list[PooledColumn], rows: Ints, n_real: int) -> Iterator[_Fit]:
    """The ridge regression of each column on all the others, over these rows."""
    all_bins = [(at, bin) for at, column in enumerate(columns) for bin in column.relation_bins()]
    owner = np.array([at for at, _ in all_bins])
    indicators = np.array([columns[at].within(bin)[rows] for at, bin in all_bins], dtype=float).T
    indicators -= indicators.mean(axis=0)
    gram = indicators.T @ indicators
    # One inverse P gives every regression: block b has the weights −P[b, b]⁻¹ P[b, rest].
    precision = np.linalg.inv(gram + _RIDGE * len(all_bins) * np.eye(len(all_bins)))
    for at, column in enumerate(columns):
        is_own = owner == at
        weights = -np.linalg.solve(precision[np.ix_(is_own, is_own)], precision[is_own]).T
        weights[is_own] = 0
        # The sum of squares that each other column explains.
        explained = np.bincount(owner, (weights * gram[:, is_own]).sum(axis=1))
        best = [other for other in np.argsort(-explained).tolist() if other != at][:_MAX_NAMED]
        yield _Fit(
            column,
            actual=indicators[:, is_own],
            predicted=indicators @ weights,
            n_real=n_real,
            predictors=[columns[i] for i in best],
        )


def _correlation(actual: Floats, predicted: Floats) -> float:
    actual = actual - actual.mean(axis=0)
    predicted = predicted - predicted.mean(axis=0)
    spread = np.linalg.norm(actual) * np.linalg.norm(predicted)
    return float((actual * predicted).sum() / spread) if spread else np.nan


def _finding(fit: _Fit, generated_rows: Ints) -> Finding:
    """The finding on a fit. Its rows are of the sort that the generator makes too often."""
    real, generated = fit.agreements()
    real_correlation, generated_correlation = fit.correlations()
    is_looser = generated_correlation < real_correlation
    real_share, generated_share = float(np.mean(real < 0)), float(np.mean(generated < 0))
    title = fit.column.title
    names = " and ".join(column.title for column in fit.predictors)
    text = (
        f"{title} goes with the other columns, above all {names}, "
        f"{'less' if is_looser else 'more'} closely than in the real rows. It is not what they "
        f"suggest in {describe_shares(real_share, generated_share)}."
    )
    excess = -generated if is_looser else generated
    rows = generated_rows[np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 0)]]
    bar = Bar(f"{title} is not what the others suggest", real_share, generated_share, flagged=True)
    columns = tuple(column.name for column in (fit.column, *fit.predictors))
    size = abs(real_share - generated_share)
    evidence = Exhibit(bars=(bar,), generated=rows)
    return Finding("relations", "alarm", text, size=size, evidence=(evidence,), columns=columns)
