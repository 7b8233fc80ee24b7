"""A two-sample test of whether two sets of integer points come from one distribution.

Every question asked of a point is a yes-or-no event, chosen without looking at which set the point
came from. The number of yeses in the first set is then hypergeometric, so Fisher's test is exact at
any sample size, and Bonferroni's bound joins the tests whatever their dependence.

The first set, *theirs*, has the samples under test, and the second, *ours*, has exact draws.
"""

from collections.abc import Iterator

import numpy as np

from truedraw.model import Bools, Floats, Ints

_QUANTILES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
_MAX_PAIRED = 400  # pairs are taken among at most this many variables
_MAX_EXACT_TAILS = 200  # only so many of the largest deviations are tested; the others get p = 1


def compare(
    theirs: Ints, ours: Ints, directions: Floats, rng: np.random.Generator
) -> tuple[float, Floats]:
    """The p-value that `theirs` and `ours` have one distribution, and one for each variable alone.

    There are four families of tests: on single variables, on the linear forms in `directions`, on
    pairs of variables, and on learned scores. Bonferroni's correction applies within each family,
    and then across them.
    """
    pooled = np.concatenate([theirs, ours])
    is_theirs = np.arange(len(pooled)) < len(theirs)
    varying = np.flatnonzero(np.ptp(pooled, axis=0))
    by_variable = np.ones(pooled.shape[1])
    if not len(varying):
        return 1.0, by_variable
    # Row-major, so that equal points round alike in the products below.
    x = np.ascontiguousarray((pooled - pooled.min(axis=0))[:, varying], dtype=np.float64)
    by_variable[varying], n_events = _test_columns(x, is_theirs)
    # 1 where a variable is above its mean, for a random subset of the variables.
    high = _above_mean(x[:, np.sort(rng.permutation(len(varying))[:_MAX_PAIRED])])
    ids = point_ids(pooled)
    # One score a distinct point: rounding must not tell two copies of a point apart.
    representatives = np.unique(ids, return_index=True)[1]  # the first point with each id
    by_direction, n_direction_events = _test_columns(
        (x[representatives] @ directions[:, varying].T)[ids], is_theirs
    )
    families = [
        by_variable.min() * n_events,
        by_direction.min(initial=1) * max(n_direction_events, 1),
        _test_pairs(high, is_theirs),
        _test_learned_scores(x, high, ids, representatives, is_theirs, rng),
    ]
    return min(1.0, len(families) * float(min(families))), by_variable


def point_ids(points: Ints) -> Ints:
    """Equal numbers for equal rows."""
    if not points.shape[1]:
        return np.zeros(len(points), dtype=np.int64)
    rows = np.ascontiguousarray(points).view(f"V{points.itemsize * points.shape[1]}").ravel()
    return np.unique(rows, return_inverse=True)[1]


def _fisher(hits: Floats, totals: Floats, is_theirs: Bools) -> Floats:
    """Two-sided p-values of Fisher's exact test, one for each event.

    An event holds at `totals` points, of which `hits` are among those that `is_theirs` marks.
    """
    from scipy.stats import hypergeom  # here, since it is slow to load

    size = len(is_theirs)
    n = int(is_theirs.sum())
    # This is proportional to the chi-squared statistic, and only ranks the events.
    deviation = (hits - totals * n / size) ** 2 / np.maximum(totals * (size - totals), 1)
    most_deviant = np.argsort(-deviation)[:_MAX_EXACT_TAILS]
    k = hits[most_deviant].astype(np.int64)
    parameters = (size, totals[most_deviant].astype(np.int64), n)
    p = np.ones(len(hits))
    p[most_deviant] = np.minimum(
        1, 2 * np.minimum(hypergeom.cdf(k, *parameters), hypergeom.sf(k - 1, *parameters))
    )
    return p


def _events(column: Floats) -> Iterator[Bools]:
    """The events to test on a column: being above each pooled quantile, and being odd.

    Parity is tested only for integers with many values.
    """
    ordered = np.sort(column)
    cuts = {ordered[0], *ordered[(np.array(_QUANTILES) * len(column)).astype(int)]}
    # Nothing is above the maximum, so cut at the value just below it.
    if ordered[-1] in cuts and ordered[-1] > ordered[0]:
        cuts.add(ordered[np.searchsorted(ordered, ordered[-1]) - 1])
    yield from (column > cut for cut in sorted(cuts) if cut < ordered[-1])
    if len(cuts) > 3 and not (column % 1).any():
        yield column % 2 == 1


def _test_columns(x: Floats, is_theirs: Bools) -> tuple[Floats, int]:
    """The least p-value among each column's events, and how many events there are in all."""
    counts = [
        (j, np.count_nonzero(event & is_theirs), np.count_nonzero(event))
        for j, column in enumerate(map(np.ascontiguousarray, x.T))
        for event in _events(column)
    ]
    min_p = np.ones(x.shape[1])
    if counts:
        columns, hits, totals = np.array(counts).T
        np.minimum.at(min_p, columns, _fisher(hits, totals, is_theirs))
    return min_p, len(counts)


def _above_mean(x: Floats) -> Floats:
    return np.where(x > x.mean(axis=0), 1.0, 0.0)


def _test_pairs(high: Floats, is_theirs: Bools) -> float:
    """The corrected p-value of five events for each pair of variables.

    They are: both high, only the first, only the second, exactly one, and at least one. The tests
    are two-sided, so the last two also cover "alike" and "both low".
    """
    i, j = np.triu_indices(high.shape[1], 1)

    def cells(points: Floats) -> Floats:
        gram = points.T @ points
        both = gram[i, j]
        left = gram[i, i] - both
        right = gram[j, j] - both
        return np.concatenate([both, left, right, left + right, left + right + both])

    p = _fisher(cells(high[is_theirs]), cells(high), is_theirs)
    return float(p.min() * len(p)) if len(p) else 1.0


def _test_learned_scores(
    x: Floats,
    high: Floats,
    ids: Ints,
    representatives: Ints,
    is_theirs: Bools,
    rng: np.random.Generator,
) -> float:
    """The corrected p-value of a classifier two-sample test.

    It learns on half of the points what marks the first set, and tests that on the other half. The
    three scores add up evidence that is too thin in any one place: over variables, over pairs and
    over whole points. The last also sees repeated points, and bias of any order.
    """
    train = rng.random(len(is_theirs)) < 0.5
    ours, theirs = train & ~is_theirs, train & is_theirs
    if not (theirs.any() and ours.any() and (is_theirs & ~train).any()):
        return 1.0
    # contrast·f is the mean of f in their training points, less its mean in ours.
    contrast = theirs / theirs.sum() - ours / ours.sum()
    x, high = ((a - a.mean(axis=0)) / a.std(axis=0) for a in (x, high))
    excess_correlation = (high.T * contrast) @ high
    np.fill_diagonal(excess_correlation, 0)
    scores = np.column_stack(
        [
            x[representatives] @ (contrast @ x),
            np.einsum(
                "ij,ij->i", high[representatives] @ excess_correlation, high[representatives]
            ),
            np.bincount(ids, contrast) / np.bincount(ids),
        ]
    )
    min_p, n_events = _test_columns(scores[ids[~train]], is_theirs[~train])
    return float(min_p.min() * max(n_events, 1))
