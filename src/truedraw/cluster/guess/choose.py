"""The pair most worth asking about, when every answer is exact."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from truedraw.cluster.evidence import Evidence
from truedraw.cluster.guess.belief import Belief
from truedraw.cluster.guess.graph import SHORTLIST
from truedraw.cluster.guess.guesser import Guesser
from truedraw.cluster.guess.neighbourhoods import neighbourhoods
from truedraw.cluster.guess.presume import proof_is_due, unproved
from truedraw.cluster.guess.questions import Pair, Questions
from truedraw.cluster.guess.strategies import expected_questions, npu
from truedraw.model.core import Floats, Ints

_DISCOVERY = 3.0  # the weight of the chance that a row starts a new cluster


def next_pair(
    guesser: Guesser,
    evidence: Evidence,
    skipped: Sequence[Pair],
    strategy: str = "mee",
    wary: bool = False,
) -> Pair | None:
    """The most informative pair that is neither skipped nor implied, or None if there is none.

    If `wary`, two neighbourhoods are not compared until a second pair could check the answer.
    """
    k = guesser.k
    if len(guesser.X) == 1 or (neighbourhoods(evidence, k).labels >= 0).all():
        return None
    seen = guesser.view(evidence, k, skipped)
    known = seen.known
    chances = seen.belief.chances
    labels = known.labels[seen.rows]
    if strategy == "mee":
        worth = graph_mee(seen.belief, labels, k)
    elif strategy == "npu":
        worth = npu(chances)
    else:
        worth = np.random.default_rng(guesser.seed).random(len(labels))
    questions = Questions(known, skipped, seen.rows, chances)
    doubts = unproved(known, chances)
    sizes = np.bincount(labels[labels >= 0])
    ready = [(a, b) for a, b in doubts if not wary or sizes[a] + sizes[b] > 2]
    due = proof_is_due(known, len(doubts), k) and not questions.is_midway
    first = questions.proofs(ready if due else [])
    return next(chain(first, questions.placings(worth), questions.proofs(doubts)), None)


def graph_mee(belief: Belief, labels: Ints, k: int | None) -> Floats:
    """Each row's worth: the expected fall in quadratic entropy over the graph, for each question.

    Labelling row i moves row j's chances by influence[i, j] × (answer − chances[i]), so the fall
    is i's own doubt times Σⱼ influence². That takes a solve, so only a shortlist gets it, and the
    other rows rank below by a rough measure of the same thing.
    """
    found = labels.max() + 1
    placed = labels >= 0
    novelty = belief.graph.novelty
    doubt = 1 - belief.chances.max(axis=1)
    if k is None or found < k:
        doubt += _DISCOVERY * novelty**4 * found / (1 + placed.sum())
    doubt[placed] = 0
    own = doubt / expected_questions(belief.chances)
    worth: Floats = own * novelty**2 * belief.graph.field.spread(doubt)
    best = np.argsort(-worth, kind="stable")[SHORTLIST]
    worth[best] = worth.max() + own[best] * (belief.graph.influence(best) ** 2).sum(axis=1)
    return worth
