"""What is shown first, and which merges are suggested."""

import numpy as np
import pytest
from cluster.small import blobs

from truedraw.cluster import Different, InteractiveClustering, Name


def halved():
    """Blob 0 is in two clusters, and a small cluster takes from blobs 1 and 2."""
    X, y = blobs(50, 4)
    init = y + 1
    init[:50] = X[:50, 0] > 0
    init[90:110] = 5
    run = InteractiveClustering(X, init=init, tolerance=0.25)
    run.ask()
    return run


def test_the_mixed_cluster_comes_first_and_the_halves_are_suggested():
    review = halved().review()
    assert review.order[0] == 5
    assert sorted(review.order) == list(range(6))
    assert (0, 1) in review.merges
    assert not any(4 in pair for pair in review.merges)


@pytest.mark.parametrize("by_name", [False, True])
def test_clusters_known_to_differ_are_not_suggested(by_name):
    run = halved()
    first, second = (int(rows[0]) for rows in run.ask().clusters[:2])
    run.tell([Name(0, "a"), Name(1, "b")] if by_name else Different(first, second))
    assert (0, 1) not in run.review().merges


def test_an_exact_question_is_reviewed_too():
    run = InteractiveClustering(blobs(20)[0], tolerance=0)
    assert np.array_equal(np.sort(run.review().order), np.arange(len(run.ask().clusters)))
