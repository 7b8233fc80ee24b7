"""Two neighbourhoods that are one cluster, kept apart by wrong answers.

Once such a twin has a few rows, each of them looks well placed, so no check of one row finds it.
The answers that parted the two cannot judge them either: a row went to the second because it was
refused by the first. So a sequential probability ratio test on fresh pairs, the trials, decides.

A *neighbourhood* is a group of rows that the answers tie together, and that stands for one cluster.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from truedraw.cluster.answers import Different, Same
from truedraw.cluster.pairs.choosing import PairState
from truedraw.cluster.pairs.questions import Pair, Questions, by_overlap
from truedraw.model.core import Ints

DECISIVE = 200.0  # a test ends at these odds, either way
_MAX_SUSPECT_PAIRS = 3  # only the pairs of neighbourhoods that overlap most are tested
_MIN_ROWS = 3  # a smaller neighbourhood is left to the checks of its rows
_MAX_ROWS = 20  # of each neighbourhood, that trials draw on


def odds(
    trials: Sequence[Same | Different], labels: Ints, twins: Sequence[int], error_rate: float
) -> float:
    """The likelihood ratio of the trials between two neighbourhoods: one cluster against two."""
    between = [vote for vote in trials if {labels[vote.i], labels[vote.j]} == set(twins)]
    lead = sum(1 if isinstance(vote, Same) else -1 for vote in between)
    return float(np.exp(lead * np.log((1 - error_rate) / error_rate)))


def next_trials(
    state: PairState, questions: Questions, trials: Sequence[Same | Different], error_rate: float
) -> Iterator[Pair]:
    """Pairs for the open tests, with the rows least tried first, as a row may be misplaced."""
    neighbourhoods = state.neighbourhoods
    tried = Counter(row for vote in trials for row in (vote.i, vote.j))
    pairs = list(combinations(range(len(neighbourhoods.anchors)), 2))
    for a, b in by_overlap(pairs, state.posterior.prior)[:_MAX_SUSPECT_PAIRS]:
        anchors = neighbourhoods.anchors
        if anchors[b] not in neighbourhoods.rivals.get(anchors[a], ()):
            continue  # no answer has parted the two
        if 1 / DECISIVE < odds(trials, neighbourhoods.labels, (a, b), error_rate) < DECISIVE:
            rows = [questions.members(label)[:_MAX_ROWS] for label in (a, b)]
            if min(map(len, rows)) >= _MIN_ROWS:
                yield from sorted(
                    product(rows[0], rows[1]), key=lambda ends: tried[ends[0]] + tried[ends[1]]
                )
