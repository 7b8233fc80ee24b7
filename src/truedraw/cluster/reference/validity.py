"""The validity measure μ and the indicator 𝕍, which every class's encoding is tested against.

Each function takes concepts c as booleans whose last axis runs over the rows of the table. The
closure Q̂ has the rows of the smallest concept around an answer's rows.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from truedraw.cluster.answers import Accept, Answer, Different, Split
from truedraw.cluster.evidence import merges
from truedraw.model.core import Bools, Floats, Ints


def measure(closure: Ints, concepts: Bools) -> Floats:
    """μ = |Q̂ ∩ c| / |Q̂|, counting points."""
    return np.asarray(concepts[..., closure].mean(axis=-1))


def merge_indicator(closure: Ints, concepts: Bools) -> Bools:
    """⌊|2μ − 1|⌋: the concept holds all of Q̂ or none of it."""
    return np.asarray(np.floor(np.abs(2 * measure(closure, concepts) - 1)), dtype=bool)


def split_indicator(closure: Ints, concepts: Bools) -> Bools:
    """⌈1 − μ⌉: the concept does not hold all of Q̂."""
    return np.asarray(np.ceil(1 - measure(closure, concepts)), dtype=bool)


def indicator(
    answers: Sequence[Answer], concepts: Bools, closure: Callable[[Ints], Ints] = np.unique
) -> Bools:
    """𝕍: whether each concept is valid for every one of a run's answers.

    An `Accept` merges each of its clusters, and says that their first rows are all different.
    """
    splits = [a.rows for a in answers if isinstance(a, Split | Different)]
    for accept in (a for a in answers if isinstance(a, Accept)):
        splits += combinations([rows[:1] for rows in accept.rows], 2)
    valid = np.ones(concepts.shape[:-1], dtype=bool)
    for rows in merges(answers):
        valid &= merge_indicator(closure(rows), concepts)
    for parts in splits:
        valid &= split_indicator(closure(np.concatenate(parts)), concepts)
    return valid
