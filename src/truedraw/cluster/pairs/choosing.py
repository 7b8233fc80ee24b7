"""The pair most worth asking about: a doubtful row and a cluster's leader, or two leaders.

Proving that k clusters all differ takes k(k − 1)/2 questions, most with an obvious answer. So the
clusters on show are presumed to differ, and are compared as the run goes on.

A cluster's *leader* is its best example, and its *neighbourhood* the rows that the answers tie to
that leader. A *placing* compares a row with a neighbourhood, and a *proof* compares two
neighbourhoods.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations

import numpy as np

from truedraw.cluster.evidence import Evidence
from truedraw.cluster.inference.asking import query_scores
from truedraw.cluster.inference.model import LabelModel, LabelPosterior
from truedraw.cluster.neighbourhoods import Neighbourhoods, find_neighbourhoods
from truedraw.cluster.pairs.questions import Pair, Questions, by_overlap
from truedraw.cluster.pairs.strategies import expected_questions, npu

# So many proofs are due for each neighbourhood, and for each further row that is placed.
_PROOFS_PER_CLUSTER = 0.7
_PROOFS_PER_ROW = 0.3


@dataclass(frozen=True, eq=False)
class PairState:
    """The posterior, and a neighbourhood for each of its clusters: the group of its leader."""

    posterior: LabelPosterior
    neighbourhoods: Neighbourhoods

    @classmethod
    def of(cls, posterior: LabelPosterior, evidence: Evidence, k: int | None) -> "PairState":
        neighbourhoods = find_neighbourhoods(evidence, k)
        anchors = neighbourhoods.group[posterior.examples.leaders].tolist()
        return cls(posterior, replace(neighbourhoods, anchors=anchors))


def next_pair(
    model: LabelModel,
    pair_state: PairState,
    skipped: Sequence[Pair],
    strategy: str = "mee",
    wary: bool = False,
) -> Pair | None:
    """The next pair of rows to ask about, or None if every pair is skipped or implied.

    `strategy` ranks the rows: "mee" by the uncertainty that a row would settle per question, "npu"
    by its own entropy per question, and any other at random.

    If `wary`, two neighbourhoods are not compared until a second pair could check the answer.
    """
    neighbourhoods = pair_state.neighbourhoods
    chances = pair_state.posterior.joint.chances
    if strategy == "mee":
        is_unplaced = neighbourhoods.labels < 0
        ranks = query_scores(model, pair_state.posterior, is_unplaced) / expected_questions(chances)
    elif strategy == "npu":
        ranks = npu(chances)
    else:
        ranks = model.geometry.random_ranks.astype(float)
    questions = Questions(neighbourhoods, skipped, rows=np.arange(len(chances)), chances=chances)
    pairs = combinations(range(len(neighbourhoods.anchors)), 2)
    unproved = by_overlap([pair for pair in pairs if neighbourhoods.is_open(*pair)], chances)
    sizes = neighbourhoods.sizes[neighbourhoods.anchors]
    ready = [(a, b) for a, b in unproved if not wary or sizes[a] + sizes[b] > 2]
    is_due = (
        _proof_is_due(neighbourhoods, len(unproved), model.settings.k) and not questions.is_midway
    )
    first = questions.proofs(ready if is_due else [])
    return next(chain(first, questions.placings(ranks), questions.proofs(unproved)), None)


def _proof_is_due(neighbourhoods: Neighbourhoods, open_pairs: int, k: int | None) -> bool:
    """Whether to compare two neighbourhoods next, and not place a row.

    The closest pairs are proved at once, and the rest at a steady share of the questions. So are
    the last two, which let elimination save a question a row, and all while more than k stand.
    """
    found = len(neighbourhoods.anchors)
    proved = found * (found - 1) // 2 - open_pairs
    placed = int(np.sum(neighbourhoods.labels >= 0)) - found
    owed = _PROOFS_PER_CLUSTER * found + _PROOFS_PER_ROW * placed
    return bool(found > (k or found) or open_pairs <= 2 or proved < owed)
