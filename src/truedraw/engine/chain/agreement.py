"""Convergence diagnostics: whether several chains agree, and how fast their correlations decay.

A *record* is a point saved from a chain, and a *trace* holds equally many from each. The statistics
are the variables, the log weight, the sum of the variables and some inequality rows. Chains agree
if each statistic passes on split R-hat and on its autocorrelation two and six records apart. Values
that were met only a few times are discounted.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truedraw.model import Bools, Floats, Ints
from truedraw.program.inequalities import Matrix, times

RECORDS = 128  # of each chain
MAX_RHAT = 1.05
_LAGS = (1, 2, 6)
# The largest autocorrelations at lags 2 and 6. With 8 chains, they allow an effective sample size
# down to about 300. The second is what chance alone gives to the worst of thousands of variables,
# so a slowly decaying tail does not pass.
_MAX_LAG2_CORRELATION, _MAX_LAG6_CORRELATION = 0.3, 0.17
_MIN_DECAY = 0.1  # a decay below this cannot be told from noise
_MAX_HOPEFUL_CORRELATION = 0.6  # at lag 6, for a longer run to be expected to agree
MAX_NAMED_VARIABLES = 5  # how many of the slowest variables are reported
_FEW_EVENTS = 12  # a value that was met only about this often says little about mixing
_MIN_VARIANCE = 0.05  # so that one rare value does not make a point far away
# A factor on the radius, since records are a little nearer to their own mean than new points are.
_RADIUS_MARGIN = 1.02
_ROUNDING = 1e-9  # the relative error of a log weight
_CHUNK = 256  # statistics at a time, so that they stay in the cache
# Caps the share of the variance that is between chains, so that R-hat stays finite.
_MAX_BETWEEN = 0.999


@dataclass(frozen=True, eq=False)
class Agreement:
    """The worst split R-hat and autocorrelations over all statistics.

    Lags are counted in records. `noise` is about how much chance adds to the worst of so many
    correlations.
    """

    rhat: float
    lag1: float
    lag2: float
    lag6: float
    noise: float
    slowest: Ints  # the variables with the largest autocorrelations, worst first

    @property
    def holds(self) -> bool:
        """Whether the chains agree."""
        return (
            self.rhat <= MAX_RHAT
            and self.lag2 <= _MAX_LAG2_CORRELATION
            and self.lag6 <= _MAX_LAG6_CORRELATION
        )

    @property
    def is_converging(self) -> bool:
        """Whether every autocorrelation is seen to decay, so that a longer run should agree."""
        return self.lag6 <= _MAX_HOPEFUL_CORRELATION

    def decay(self, noise: float) -> float:
        """The factor by which the worst correlation falls from one record to the next."""
        return max(self.lag1 - noise, math.sqrt(max(self.lag2 - noise, 0)), _MIN_DECAY)


@dataclass(frozen=True, eq=False)
class VisitedRegion:
    """A summary of where the chains have been.

    The `constants` are the variables that had one value in every record. A typical new point
    differs in `typical_departures` of them. No record was further than `radius` from the `mean`,
    with squared differences weighted by `precision`, and none had a log weight above
    `max_log_weight`.
    """

    mean: Floats
    precision: Floats
    radius: float
    constants: Ints
    typical_departures: int
    max_log_weight: float

    def departures(self, point: Ints) -> Bools:
        """For each of the constants, whether the point has another value."""
        departs: Bools = point[self.constants] != self.mean[self.constants]
        return departs

    def contains(self, point: Ints, log_weight: float) -> bool:
        """Whether the point could pass for one of the records."""
        is_near = (point - self.mean) ** 2 @ self.precision <= self.radius**2
        is_ordinary = self.departures(point).sum() <= self.typical_departures
        return bool(is_near and is_ordinary and log_weight <= self.max_log_weight)


class Trace:
    """Evenly spaced records of each chain, which span the whole run: when full, it is halved."""

    def __init__(self, chains: int, upper: Floats) -> None:
        self._records = np.zeros((chains, RECORDS, len(upper)), dtype=_smallest_dtype(upper))
        self.counts = np.zeros(chains, dtype=int)

    @staticmethod
    def nbytes(chains: int, upper: Floats) -> int:
        return chains * RECORDS * len(upper) * _smallest_dtype(upper).itemsize

    @property
    def is_full(self) -> bool:
        return bool((self.counts == RECORDS).all())

    def add(self, chain: int, points: NDArray[Any]) -> None:
        start = self.counts[chain]
        self._records[chain, start : start + len(points)] = points
        self.counts[chain] += len(points)

    def halve(self) -> None:
        self._records[:, : RECORDS // 2] = self._records[:, 1::2]
        self.counts[:] = RECORDS // 2

    def clear(self) -> None:
        self.counts[:] = 0

    def latest(self) -> list[Ints]:
        """Each chain's last record, in a full trace."""
        return list(self._records[:, -1].astype(np.int64))

    def visited_region(self, log_weights: Callable[[Ints], Floats]) -> VisitedRegion:
        """The region that the records cover. The trace must be full."""
        least, most = self._records.min(axis=1), self._records.max(axis=1)
        constants = np.flatnonzero(least.min(axis=0) == most.max(axis=0))
        # Hold out the first chain, to see how often a new point differs from the others' constants.
        constant_in_others = np.flatnonzero(least[1:].min(axis=0) == most[1:].max(axis=0))
        held_out = self._records[0][:, constant_in_others]
        departures = (held_out != least[1, constant_in_others]).sum(axis=1)
        mean = self._records.mean(axis=(0, 1))
        mean[constants] = least[0, constants]
        variance = (
            sum(np.square(record - mean) for record in self._all_records()) / self.counts.sum()
        )
        precision = 1 / (variance + _MIN_VARIANCE)
        furthest = max(np.square(record - mean) @ precision for record in self._all_records())
        radius = _RADIUS_MARGIN * math.sqrt(furthest)
        max_log_weight = max(
            log_weights(records.astype(np.int64)).max() for records in self._records
        )
        max_log_weight += _ROUNDING * (1 + abs(max_log_weight))
        return VisitedRegion(
            mean=mean,
            precision=precision,
            radius=radius,
            constants=constants,
            typical_departures=int(np.median(departures)),
            max_log_weight=max_log_weight,
        )

    def agreement(self, forms: Matrix) -> Agreement:
        """The diagnostics of a full trace, over every variable and every row of `forms`."""
        diagnostics = np.concatenate(
            [_diagnose(chunk) for chunk in self._statistics(forms)], axis=1
        )
        rhat, lag1, lag2, lag6 = diagnostics.max(axis=1).tolist()
        # The variables come first among the statistics. Row 0, which is R-hat, is left out.
        slowness = diagnostics[1:, : self._records.shape[2]].sum(axis=0)
        slowest = np.argsort(-slowness, kind="stable")[:MAX_NAMED_VARIABLES]
        noise = math.sqrt(math.log(diagnostics.shape[1]) / self.counts.sum())
        return Agreement(rhat, lag1, lag2, lag6, noise, slowest)

    def _all_records(self) -> NDArray[Any]:
        return self._records.reshape(-1, self._records.shape[2])

    def _statistics(self, forms: Matrix) -> Iterator[Floats]:
        for start in range(0, self._records.shape[2], _CHUNK):
            yield self._records[:, :, start : start + _CHUNK].astype(float)
        yield np.array([times(forms, records.T).T for records in self._records])


def _smallest_dtype(upper: Floats) -> np.dtype[Any]:
    return np.min_scalar_type(int(upper.max(initial=0)))


def _diagnose(values: Floats) -> Floats:
    """Split R-hat and the autocorrelation at each of _LAGS, in a column for each statistic.

    `values` is indexed by chain, record and statistic. Correlations are taken about the mean of all
    chains, so a variable that is constant in each chain and differs between them has a correlation
    of 1.
    """
    diagnostics = np.zeros((1 + len(_LAGS), values.shape[2]))
    diagnostics[0] = 1
    varies = values.min(axis=(0, 1)) < values.max(axis=(0, 1))
    values = values[:, :, varies]
    values -= values.mean(axis=(0, 1))
    squares = values * values
    variance = squares.mean(axis=(0, 1))
    # For a value that is met k times and far from the rest, this is about k. A statistic with few
    # such events has its diagnostics shrunk toward those of perfect mixing.
    events = squares.sum(axis=(0, 1)) ** 2 / np.einsum("crs,crs->s", squares, squares)
    shrinkage = events / (events + _FEW_EVENTS)

    halves = values.reshape(2 * len(values), RECORDS // 2, values.shape[2])
    # The share of the variance that is between half-chains, less what independent draws would give.
    between = halves.mean(axis=1).var(axis=0, ddof=1) / variance - 1 / halves.shape[1]
    diagnostics[0, varies] = 1 / np.sqrt(1 - np.clip(shrinkage * between, 0, _MAX_BETWEEN))
    for row, lag in enumerate(_LAGS, 1):
        products = np.einsum("crs,crs->s", values[:, lag:], values[:, :-lag])
        diagnostics[row, varies] = shrinkage * products / (len(values) * (RECORDS - lag) * variance)
    return diagnostics
