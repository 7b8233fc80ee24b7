"""Choosing a question at tolerance 0, by multiplicative weights on the posterior over clusters.

A row's *coverage* is the share of sampled clusters that hold it. To *double* a row is to double the
weight of every concept that holds it. Rows are doubled and halved until each has a coverage of
about 1/k, and `buckets.py` then makes a partition from the samples. The driver sees only samples
and adds only linear terms, so it serves every concept class. docs/clustering-method.md proves the
bound on answers.

Coverage is estimated from a batch of draws, and a row that no draw holds is doubled several times
at once. The guess k doubles when the cover stalls. The doublings are no part of `run.posterior`.
"""

import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import truedraw as td
from truedraw.cluster.buckets import partition
from truedraw.cluster.concepts.protocol import Encoding, Family
from truedraw.cluster.errors import NoFitError
from truedraw.cluster.evidence import Evidence
from truedraw.model.core import Bools, Ints

_COARSE = True  # the draws only choose a question, so a concept class may encode a smaller model
_DRAWS_PER_CLUSTER = 96  # a batch has k times this many
_MAX_DRAWS = 4096
_STEPS_PER_CLUSTER = 16  # up to k times this many doublings and halvings come from one batch
_PATIENCE = 12  # batches before we doubt that the class fits, or that k is large enough
_MAX_BATCHES = 1000
_MAX_K = 256  # beyond this, a batch cannot tell a fair share from none
SECONDS = 5.0  # that a person may wait for the draws of one question
# Three thresholds on a row's coverage, in units of 1/k.
_DOUBLE_BELOW = 0.5
_HALVE_ABOVE = 1.5
_MIN_COVERAGE = 0.25  # half of what doubling aims at, or noise alone would fail most batches
_MIN_EFFECTIVE_SHARE = 0.25  # a reweighted batch's effective sample size, over its size


@dataclass(frozen=True)
class Cover:
    """The driver's state: its guess `k` at the number of clusters, and its weights.

    A concept's weight is doubled `doublings[i]` times if it holds row i.
    """

    k: int
    doublings: dict[int, int] = field(default_factory=dict)


def propose(
    family: Family, evidence: Evidence, cover: Cover, stated_k: int | None, options: dict[str, Any]
) -> tuple[Ints, Cover]:
    """Labels of the next question, and the cover to start from after it.

    Any draws that are valid make a sound question, so chains may stand in for exact ones.
    Raises LimitError if neither comes in time. `stated_k` is the user's `max_clusters`, and
    `options` are keywords for the sampler.
    """
    options = options | {"progress": False, "exact": False, "time_limit": SECONDS}
    try:
        members, group, cover = _cover(family, evidence, cover, options)
    except td.InfeasibleError:
        raise NoFitError(
            "no clustering by this concept class fits the answers. Undo a wrong one, or keep them "
            "all and call run.continue_with(Neighbors()), which fits any clustering"
        ) from None
    return partition(members, group, stated_k), cover


def _cover(
    family: Family, evidence: Evidence, cover: Cover, options: dict[str, Any]
) -> tuple[Bools, Ints, Cover]:
    """Reweight until a batch covers every row.

    Returns which columns each sample of that batch holds, each row's column, and the new state. A
    column stands for one row, or for a group of rows that are tied together.
    """
    k = cover.k
    doublings = cover.doublings
    encoding = None
    stalls = 0
    covered = np.zeros(len(evidence.group), dtype=bool)
    deadline = time.monotonic() + SECONDS
    for batch in range(1, _MAX_BATCHES):
        if time.monotonic() > deadline:
            break
        marked = np.array(sorted(doublings), dtype=np.int64)
        # A doubled row needs an indicator variable to carry its weight.
        if encoding is None or (encoding.indicator[marked] < 0).any():
            encoding = family.encode(evidence.together, evidence.apart, marked, _COARSE)
            sampler = td.Sampler(_weighted(encoding, doublings), **options)
        else:
            sampler.reweight(_weighted(encoding, doublings).log_weight)
        members = encoding.members(sampler.sample(min(_DRAWS_PER_CLUSTER * k, _MAX_DRAWS)).values)
        group = np.arange(members.shape[1]) if encoding.group is None else encoding.group
        coverage = members.sum(axis=0, dtype=np.int32) / len(members)
        if coverage.min() >= _MIN_COVERAGE / k:
            return members, group, Cover(k, doublings)
        if batch % _PATIENCE == 0:
            _check_coverable(int(coverage[group].argmin()), family, evidence, options)
        before = covered
        covered = coverage[group] >= _MIN_COVERAGE / k
        rebalanced, futile = _rebalance(members, group, doublings, k)
        raised = [row for row, times in rebalanced.items() if times > doublings.get(row, 0)]
        # An unseen row on its way up says nothing of k, unless it pushes others out.
        if raised and (coverage[group[raised]].all() or (before & ~covered).any()):
            stalls += 1
        if (futile or stalls == _PATIENCE) and k < (max_k := min(_MAX_K, len(group))):
            k = min(2 * k, max_k)
            stalls = 0
        else:
            doublings = rebalanced
    raise td.LimitError("no batch of draws covered every row")


def _weighted(encoding: Encoding, doublings: dict[int, int]) -> td.Model:
    """The encoding's model, with ln 2 added to a row's log weight for each of its doublings."""
    log_weight = encoding.model.log_weight.copy()
    for row, times in doublings.items():
        log_weight[encoding.indicator[row]] += times * np.log(2)
    return replace(encoding.model, log_weight=log_weight)


def _rebalance(
    members: Bools, group: Ints, doublings: dict[int, int], k: int
) -> tuple[dict[int, int], bool]:
    """Double rows in too few samples, and halve those in too many, while the batch can tell.

    After each step the batch is reweighted, in place of drawing a new one. Also returns whether
    that was futile: when every sample has been doubled twice, the rows only compete for weight.
    """
    n = len(members)
    weight = np.ones(n)
    mass = members.sum(axis=0, dtype=np.int32).astype(float)
    times = Counter(doublings)
    # A batch cannot see shares below 1/n, and this many doublings would lift them to 1/k.
    max_doublings = max(1, int(np.log2(n / k)))
    for _ in range(_STEPS_PER_CLUSTER * k):
        coverage = mass[group] / weight.sum()
        doubled = (row for row, count in times.items() if count > 0)
        marked = sorted(doubled, key=coverage.__getitem__)
        if marked and coverage[marked[-1]] > _HALVE_ABOVE / k:
            row = marked[-1]
            step = -1
        elif marked and coverage[marked[0]] < _DOUBLE_BELOW / k:
            row = marked[0]  # a row doubled before adds nothing to the model
            step = 1
        elif coverage.min() < _DOUBLE_BELOW / k:
            row = int(coverage.argmin())
            step = 1
        else:
            break
        times[row] += step if coverage[row] else max_doublings
        holding = members[:, group[row]]
        mass += (2.0**step - 1) * np.einsum("i,ij->j", weight[holding], members[holding])
        weight[holding] *= 2.0**step
        effective_size = weight.sum() ** 2 / (weight @ weight)
        moved = abs(times[row] - doublings.get(row, 0))
        if effective_size < _MIN_EFFECTIVE_SHARE * n or moved >= max_doublings:
            break
    is_futile = bool(weight.min() >= 2**2)
    return {row: count for row, count in times.items() if count > 0}, is_futile


def _check_coverable(row: int, family: Family, evidence: Evidence, options: dict[str, Any]) -> None:
    """Raises InfeasibleError if no valid concept holds the row, as then no doubling can help."""
    encoding = family.encode(evidence.together, evidence.apart, np.array([row]), _COARSE)
    lower = encoding.model.lower.copy()
    lower[encoding.indicator[row]] = 1
    td.sample(replace(encoding.model, lower=lower), 1, **options)
