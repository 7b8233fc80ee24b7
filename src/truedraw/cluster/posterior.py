"""The posterior over single clusters, as `run.posterior` gives it to the user.

It is prior × validity: the concept class's prior, restricted to the clusters that fit the answers.
An `Encoding` states that as an integer program, from which the exact sampler draws.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import truedraw as td
from truedraw.cluster.concepts.protocol import Encoding
from truedraw.cluster.table import as_count
from truedraw.model.core import Bools

_BLOCK_VALUES = 1 << 24  # draws are made in blocks of about this many values
_MAX_DRAWS = 10**8


@dataclass(frozen=True)
class Consistency:
    """An estimate of the chance that a cluster holds a given set of rows.

    The true chance lies between `low` and `high` with probability at least 1 − δ.
    """

    value: float
    low: float
    high: float


def hoeffding_size(epsilon: float, delta: float) -> int:
    """The n at which P(|estimate − truth| > ε) ≤ 2·exp(−2nε²) falls to δ."""
    if not (0 < epsilon < 1 and 0 < delta < 1):
        raise td.ModelError("epsilon and delta must lie strictly between 0 and 1")
    needed = math.log(2 / delta) / 2 / epsilon / epsilon
    if needed > _MAX_DRAWS:
        raise td.LimitError(f"epsilon={epsilon} needs {needed:.1e} draws: choose a larger one")
    return math.ceil(needed)


class Posterior:
    """The clusters that the answers so far leave possible, weighted by the class's prior.

    With `Neighbors` the model has two variables a row, and many overlapping splits can take it past
    the sampler's limits. It then raises `LimitError`, since its draws are always exact.
    """

    def __init__(self, encoding: Encoding, options: dict[str, Any]) -> None:
        self._encoding = encoding
        self._options = options

    @property
    def model(self) -> td.Model:
        """The integer program whose points are the valid concepts."""
        return self._encoding.model

    def sample(self, n: int) -> Bools:
        """Independent exact draws of one cluster each, as booleans of shape (n, rows)."""
        none = np.empty((0, len(self._encoding.indicator)), dtype=bool)
        return np.concatenate([none, *self._blocks(as_count(n, "n", 0))])

    def consistency(
        self, rows: Iterable[int], epsilon: float = 0.02, delta: float = 0.01
    ) -> Consistency:
        """The chance that a cluster holds all these rows, within ε with probability 1 − δ."""
        n = hoeffding_size(epsilon, delta)
        chosen = np.array(list(rows))
        m = self._row_count
        if chosen.size and (chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= m):
            raise td.ModelError(f"rows must be row numbers from 0 to {m - 1}")
        hits = sum(int(c[:, chosen.astype(int).ravel()].all(axis=1).sum()) for c in self._blocks(n))
        return Consistency(hits / n, max(hits / n - epsilon, 0.0), min(hits / n + epsilon, 1.0))

    @property
    def _row_count(self) -> int:
        return len(self._encoding.indicator)

    @cached_property
    def _sampler(self) -> td.Sampler:
        return td.Sampler(self.model, **self._options)

    def _blocks(self, n: int) -> Iterator[Bools]:
        """n draws as booleans of shape (draws, rows), a block at a time to bound the memory."""
        step = max(1, _BLOCK_VALUES // max(self._row_count, len(self.model.names)))
        group = self._encoding.group
        for start in range(0, n, step):
            members = self._encoding.members(self._sampler.sample(min(step, n - start)).values)
            yield members if group is None else members[:, group]
