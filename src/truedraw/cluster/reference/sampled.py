"""Balcan and Blum's buckets with sampling in place of the version space.

It is kept for comparison. `cluster/driver.py` departs from it for the reasons below, which use the
terms of docs/clustering-method.md: μ is the share of an answer's rows that a cluster holds, and K
the driver's guess at k.

- A merge must not remove every cluster that lacks it, as the other true clusters do. Only partial
  overlaps go.
- μ as a ratio of volumes is 0/0 for a flat box, so μ counts rows.
- A clustering's clusters are no independent draws, so the proof is about single clusters.
- Showing only the buckets that closed hides some rows for good.
- Under a uniform prior on subsets, the bound grows with the rows, and buckets close at one row.
- Fresh draws for each test take ⌈ln(2/δ) / 2ε²⌉ by Hoeffding's bound: some 10⁵ at k = 4 and 1,000
  rows. One batch serves a round.
- A small true cluster may be in no draw, and an answer about it then removes almost nothing. The
  cover step mends that.
- Buckets of 1/k² to 1 − 1/k² of all the weight are only sure to lose 1/k². Relative to an anchor,
  an answer removes 1/(16K).
"""

import math
from functools import partial
from typing import Any

import numpy as np

from truedraw._errors import LimitError, ModelError
from truedraw.cluster.answers import Accept, Answer, Merge
from truedraw.cluster.concepts.protocol import Concepts
from truedraw.cluster.concepts.subsets import Subsets
from truedraw.cluster.evidence import Evidence, merges
from truedraw.cluster.partition import clusters_of, labels_of, renumber
from truedraw.cluster.posterior import Posterior, hoeffding_size
from truedraw.cluster.reference.loop import Result, User, buckets, consult
from truedraw.cluster.table import as_count, as_table
from truedraw.model.core import Bools

_MAX_CELLS = 10**9  # draws × rows in one round


def efficient_cluster(
    X: Any,
    k: int,
    user: User,
    concepts: Concepts | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    seed: int = 0,
) -> Result:
    """The sampling algorithm as published: by default `Subsets()`, ε = 1/k³ and
    δ = 0.0001/(k⁴·d·m·log m).

    One batch serves a whole round. Rows that no sample separates move as one point, or a bucket
    would close on its first row and a merge could never show.
    """
    table = as_table(X)
    k = as_count(k, "k", 2)
    m, d = table.shape
    epsilon = 1 / k**3 if epsilon is None else epsilon
    n = hoeffding_size(epsilon, 1e-4 / (k**4 * d * m * math.log(m + 1)) if delta is None else delta)
    if n * m > _MAX_CELLS:
        raise LimitError(f"a round needs {n} draws of {m} rows: choose a larger epsilon")
    family = (concepts or Subsets()).over(table, None)
    rng = np.random.default_rng(seed)
    answers: list[Answer] = []
    while True:
        evidence = Evidence.of(m, answers)
        if not evidence.is_consistent():
            raise ModelError(f"{answers[-1]} contradicts earlier answers")
        marked, coarse = np.arange(0), False  # the full model, with no indicators asked for
        encoding = family.encode(merges(answers), evidence.apart, marked, coarse)
        draws = Posterior(encoding, {"seed": rng}).sample(n)
        # Rows get one label if every draw holds both or neither.
        alike = np.unique(np.packbits(draws, axis=0), axis=1, return_inverse=True)[1].ravel()
        points = [rows.tolist() for rows in clusters_of(renumber(alike))]
        answer = consult(user, buckets(points, k, partial(_share, draws), epsilon))
        if isinstance(answer, Accept):
            return Result(labels_of(answer.rows), answers)
        rows = np.concatenate(answer.rows)
        if not isinstance(answer, Merge) and not _share(draws, rows.tolist()):
            raise LimitError(
                f"no progress after {len(answers)} answers: {answer} rules out none of {n} sampled "
                "clusters, as no sample covers its rows. InteractiveClustering reweights for this"
            )
        answers.append(answer)


def _share(draws: Bools, rows: list[int]) -> float:
    """The share of the draws that hold all these rows."""
    return float(draws[:, rows].all(axis=1).mean())
