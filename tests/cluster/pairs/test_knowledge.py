"""What follows from the answers, against a list of all the clusterings that fit them."""

from itertools import product

import numpy as np
from cluster.pairs.people import Person, broken
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from truedraw.cluster import ActiveClustering, Different, Same
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.neighbourhoods import find_neighbourhoods

N = 6
CLUSTERINGS = np.array(list(product(*(range(i + 1) for i in range(N)))))
CLUSTERINGS = np.unique([np.unique(c, return_inverse=True)[1] for c in CLUSTERINGS], axis=0)
SHARED = CLUSTERINGS[:, :, None] == CLUSTERINGS[:, None, :]

classes = st.lists(st.integers(0, 2), min_size=N, max_size=N).map(np.array)
pairs = st.lists(st.integers(0, N - 1), min_size=2, max_size=2, unique=True).map(np.array)
tables = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=N, max_size=N)


def closure(m, together, apart, k):
    answers = [
        kind(*pair, rows=tuple(pair[:, None]))
        for kind, pairs in [(Same, together), (Different, apart)]
        for pair in pairs
    ]
    return find_neighbourhoods(Evidence.of(m, answers), k)


def fitting(y, asked, k):
    """For each clustering into at most k that fits the answers, which rows share a cluster."""
    fits = CLUSTERINGS.max(axis=1) < (k or N)
    for i, j in asked:
        fits &= SHARED[:, i, j] == (y[i] == y[j])
    return SHARED[fits]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(classes, st.lists(pairs, max_size=10), st.sampled_from([None, 3]))
def test_the_closure_is_sound_and_without_k_complete(y, asked, k):
    together = [pair for pair in asked if y[pair[0]] == y[pair[1]]]
    known = closure(N, together, [pair for pair in asked if y[pair[0]] != y[pair[1]]], k)
    same = known.group[:, None] == known.group
    different = np.array([[h in known.rivals.get(g, ()) for h in known.group] for g in known.group])
    possible = fitting(y, asked, k)
    assert possible[:, same].all()
    assert not possible[:, different].any()
    if k is None:
        assert np.array_equal(same, possible.all(axis=0))
        assert np.array_equal(different, ~possible.any(axis=0))


def test_k_places_a_row_by_elimination_unless_the_answers_overrule_it():
    path = [np.array(pair) for pair in [(0, 1), (1, 2)]]
    assert len(set(closure(3, [], path, 2).group)) == 2
    assert len(set(closure(3, [], path, None).group)) == 3
    assert len(closure(3, [], [*path, np.array([0, 2])], 2).anchors) == 3


@settings(max_examples=50, derandomize=True, deadline=None)
@given(tables, classes, st.booleans(), st.sampled_from(["mee", "npu", "random"]))
def test_the_default_asks_nothing_implied_and_ends_with_the_truth(X, y, told, strategy):
    k, person = len(set(y)) if told else None, Person(y)
    model = ActiveClustering(k, strategy=strategy).fit(X, oracle=person)
    for turn, (i, j) in enumerate(person.asked):
        assert set(fitting(y, person.asked[:turn], k)[:, i, j]) == {True, False}
    assert adjusted_rand_score(y, model.labels_) == 1


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    tables,
    st.lists(st.sampled_from([True, False, None]), min_size=60, max_size=60),
    st.sampled_from([("auto", None), ("auto", 2), ("auto", 4), ("aqm", 2), ("aqm", 3)]),
    st.sampled_from([0, 0.2]),
)
def test_any_replies_give_labels_that_honour_those_that_stand(X, replies, kind, error_rate):
    model = ActiveClustering(kind[1], 60, kind[0], error_rate=error_rate)
    model.fit(X, oracle=lambda i, j: replies.pop())
    assert broken(model.labels_, model.run_.answers) == []
    assert model.n_queries_ == 60 - len(replies) == len(model.run_.answers) + len(model.dropped_)
