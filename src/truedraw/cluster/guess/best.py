"""The best guess when every answer is exact. A question is split on purpose, so it is not one."""

import numpy as np

from truedraw.cluster.evidence import Evidence
from truedraw.cluster.guess.guesser import Guesser
from truedraw.cluster.guess.repair import honour
from truedraw.cluster.partition import carry_ids, renumber
from truedraw.model.core import Floats, Ints

_TRUST, _DOUBT = 0.75, 0.25  # the weight of `init` in a cluster before, and after, it is split


def best_guess(guesser: Guesser, known: Evidence, init: Ints | None) -> Ints:
    """Labels that honour the evidence."""
    if init is None:
        scores = guesser.memberships(known, guesser.k)
    else:
        scores = _from_init(guesser, known, renumber(init))
    return honour(scores, known.together, known.apart)


def _from_init(guesser: Guesser, known: Evidence, init: Ints) -> Floats:
    """The user's clustering, which yields to the data's only in clusters that they have split."""
    split = {int(init[rows[0]]) for rows in known.mixed if len(rows) > 2 and not np.ptp(init[rows])}
    k = guesser.k or min(int(init.max()) + 1 + len(split), int(np.sqrt(len(known.group))) + 1)
    chances = guesser.memberships(known, k)
    best = chances.argmax(axis=1)
    matched = carry_ids(best, init)
    scores = np.zeros((len(known.group), max(init.max(), matched.max()) + 1))
    used, first = np.unique(best, return_index=True)
    scores[:, matched[first]] = chances[:, used]
    trust = np.where(np.isin(init, list(split)), _DOUBT, _TRUST)
    scores *= 1 - trust[:, None]
    scores[np.arange(len(known.group)), init] += trust
    return scores
