import itertools

import numpy as np
from cluster.small import about
from hypothesis import given, settings
from hypothesis import strategies as st

from truedraw.cluster import Accept, Different, Merge, Same, Split
from truedraw.cluster.evidence import Evidence, conflicts
from truedraw.cluster.inference.repair import constrained_labels
from truedraw.cluster.partition import clusters_of

M = 5
LABELLINGS = np.array(list(itertools.product(*(range(i + 1) for i in range(M)))))
MANY = settings(max_examples=100, deadline=None, derandomize=True, database=None)


def obeys(labels, answer):
    """For each line of labels, whether a truthful person with that clustering could say this."""
    if isinstance(answer, Accept):
        wanted = np.zeros(M)
        for label, rows in enumerate(answer.rows):
            wanted[rows] = label
        alike = labels[:, :, None] == labels[:, None, :]
        return (alike == (wanted[:, None] == wanted)).all(axis=(1, 2))
    pure = np.ptp(labels[:, np.concatenate(answer.rows)], axis=1) == 0
    return pure == isinstance(answer, Merge | Same)


def possible(answers):
    return np.all([obeys(LABELLINGS, answer) for answer in answers], axis=0).any()


def any_answer(rng):
    rows, size = rng.permutation(M), rng.integers(2, M)
    i, j = rows[:2].tolist()
    choices = [
        about(Same(i, j)),
        about(Different(i, j)),
        about(Split(0), np.sort(rows[:size])),
        about(Merge(0, 1), rows[:1], np.sort(rows[1:size])),
        about(Accept(), *clusters_of(rng.integers(3, size=M))),
    ]
    return choices[rng.choice(5, p=[0.3, 0.25, 0.25, 0.15, 0.05])]


@MANY
@given(st.integers(0, 2**32))
def test_conflicts_are_found_exactly_and_named_sparingly(seed):
    rng, standing = np.random.default_rng(seed), []
    for _ in range(8):
        new = any_answer(rng)
        consistent = Evidence.of(M, [*standing, new]).is_consistent()
        assert consistent == possible([*standing, new])
        if consistent:
            standing.append(new)
            continue
        blamed = conflicts(M, standing, [new])
        assert not possible([new, *(standing[at] for at in blamed)])
        assert possible([new, *(a for at, a in enumerate(standing) if at not in blamed)])


def test_only_the_chain_that_matters_is_blamed():
    earlier = [about(a) for a in (Same(0, 1), Same(3, 4), Same(1, 2), Different(0, 4))]
    assert conflicts(M, earlier, [about(Different(0, 2))]) == [0, 2]


@MANY
@given(st.integers(0, 2**32))
def test_repaired_labels_honour_every_answer(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(4, size=(1, M))
    answers = [a for a in (any_answer(rng) for _ in range(12)) if obeys(y, a)[0]]
    known = Evidence.of(M, answers)
    labels = constrained_labels(rng.random((M, rng.integers(1, 4))), known.together, known.apart)
    assert all(obeys(labels[None], answer)[0] for answer in answers)


def test_repair_opens_no_label_that_a_search_can_spare():
    """Greedy colouring gives this path's ends one label, and then needs a third."""
    scores = np.array([[9, 0], [1, 0], [0.5, 0], [8, 0]])
    labels = constrained_labels(scores, [], [np.array(pair) for pair in ([0, 1], [1, 2], [2, 3])])
    assert labels.tolist() == [0, 1, 0, 1]
