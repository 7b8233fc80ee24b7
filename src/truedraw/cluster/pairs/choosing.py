"""The pair most worth asking about: a doubtful row and a cluster's leader, or two leaders.

Proving that k clusters all differ takes k(k − 1)/2 questions, most with an obvious answer. So the
clusters on show are presumed to differ, and are compared as the run goes on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations

import numpy as np

from truedraw.cluster.evidence import Evidence
from truedraw.cluster.inference.asking import worth
from truedraw.cluster.inference.model import LabelModel, LabelPosterior
from truedraw.cluster.neighbourhoods import Neighbourhoods, neighbourhoods
from truedraw.cluster.pairs.questions import Pair, Questions, by_overlap
from truedraw.cluster.pairs.strategies import expected_questions, npu

# A proof is a question that compares two neighbourhoods. So many are due for each neighbourhood,
# and for each further row that is placed.
_PROOFS_PER_CLUSTER = 0.7
_PROOFS_PER_ROW = 0.3


@dataclass(frozen=True, eq=False)
class PairState:
    """The posterior, and a neighbourhood for each of its clusters: the group of its leader."""

    posterior: LabelPosterior
    known: Neighbourhoods

    @classmethod
    def of(cls, posterior: LabelPosterior, evidence: Evidence, k: int | None) -> "PairState":
        known = neighbourhoods(evidence, k)
        anchors = known.group[posterior.examples.leaders].tolist()
        return cls(posterior, replace(known, anchors=anchors))


def next_pair(
    model: LabelModel,
    pair_state: PairState,
    skipped: Sequence[Pair],
    strategy: str = "mee",
    wary: bool = False,
) -> Pair | None:
    """The next pair of rows to ask about, or None if every pair is skipped or implied.

    If `wary`, two neighbourhoods are not compared until a second pair could check the answer.
    """
    known = pair_state.known
    chances = pair_state.posterior.joint.chances
    if strategy == "mee":
        ranks = worth(model, pair_state.posterior, known.labels < 0) / expected_questions(chances)
    elif strategy == "npu":
        ranks = npu(chances)
    else:
        ranks = model.geometry.random_ranks.astype(float)
    questions = Questions(known, skipped, np.arange(len(chances)), chances)
    pairs = combinations(range(len(known.anchors)), 2)
    doubts = by_overlap([pair for pair in pairs if known.is_open(*pair)], chances)
    sizes = known.sizes[known.anchors]
    ready = [(a, b) for a, b in doubts if not wary or sizes[a] + sizes[b] > 2]
    is_due = _proof_is_due(known, len(doubts), model.settings.k) and not questions.is_midway
    first = questions.proofs(ready if is_due else [])
    return next(chain(first, questions.placings(ranks), questions.proofs(doubts)), None)


def _proof_is_due(known: Neighbourhoods, open_pairs: int, k: int | None) -> bool:
    """Whether to compare two neighbourhoods next, and not place a row.

    The closest pairs are proved at once, and the rest at a steady share of the questions. So are
    the last two, which let elimination save a question a row, and all while more than k stand.
    """
    found = len(known.anchors)
    proved = found * (found - 1) // 2 - open_pairs
    placed = int(np.sum(known.labels >= 0)) - found
    owed = _PROOFS_PER_CLUSTER * found + _PROOFS_PER_ROW * placed
    return bool(found > (k or found) or open_pairs <= 2 or proved < owed)
