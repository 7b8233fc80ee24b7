import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from truedraw.ui.review.summary import summarise


def whole(X, placed=()):
    return summarise(X, np.zeros(len(X), dtype=int), {}, placed)[0]


def test_central_and_outlying_rows_are_sampled_alike():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 3)) ** 3
    counts = np.zeros(20)
    for _ in range(400):  # the lots go by row number, so shuffling the rows draws them again
        order = rng.permutation(20)
        counts[order[whole(X[order]).sample(5, slices=5)]] += 1
    assert chisquare(counts).pvalue > 0.01


def test_a_mixture_shows_its_parts_in_proportion():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        kinds = rng.permutation(np.repeat([0, 1], [60, 40]))
        X = rng.normal(size=(100, 4)) + 8 * kinds[:, None]
        assert kinds[whole(X).sample(5, slices=5)].sum() == 2


def test_the_sample_hardly_changes_when_a_row_leaves():
    X = np.random.default_rng(0).normal(size=(200, 2)) * [5, 1]
    before = whole(X).sample(8, slices=8)
    labels = (np.arange(200) == before[0]).astype(int)
    assert len(set(before) & set(summarise(X, labels, {}, [])[0].sample(8, slices=8))) >= 6


def test_the_doubtful_are_near_another_cluster_or_far_from_all():
    X = np.array([0, 0.1, 0.2, -0.1, -0.2, 4, -6, 10, 10.1])[:, None]
    labels = np.repeat([3, 8], [7, 2])
    assert summarise(X, labels, {}, [])[3].likely_strays(2) == [5, 6]
    assert summarise(X, labels, {}, [5])[3].likely_strays(1) == [6]
    assert summarise(X, labels, {}, [])[3].nearest == 8


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=30), st.integers(1, 8), st.integers(0, 40))
def test_a_longer_sample_begins_with_the_shorter_and_repeats_no_row(values, slices, count):
    summary = whole(np.array(values, dtype=float)[:, None])
    every = summary.sample(len(values), slices)
    assert sorted(every) == list(range(len(values)))
    assert summary.sample(count, slices) == every[:count]
