from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from cluster.small import about, blobs, iris, same_partition
from hypothesis import given, settings
from hypothesis import strategies as st

import truedraw as td
from truedraw.cluster import (
    Boxes,
    Different,
    Encoding,
    InteractiveClustering,
    Neighbors,
    NoFitError,
    Same,
    SimulatedUser,
    Split,
    Subsets,
)
from truedraw.cluster.driver import Cover, propose
from truedraw.cluster.evidence import Evidence, merges

USERS = ["random", "largest", "smallest"]
FEW = settings(max_examples=6, deadline=None, derandomize=True, database=None)


def target(seed, boxed):
    """A few points on a coarse grid, so that ties and duplicates are common."""
    rng = np.random.default_rng(seed)
    m, d = rng.integers(2, 11), rng.integers(1, 4)
    X, y = rng.integers(4, size=(m, d)).astype(float), rng.integers(3, size=m)
    if boxed:
        y[:] = 0
        for label in (1, 2):
            y[(y == rng.choice(y)) & (X[:, rng.integers(d)] > rng.integers(3))] = label
    return X, y


def assert_allows(family, answers, y):
    """Each true cluster is a point of the integer program."""
    known = Evidence.of(len(y), answers)
    encoding = family.encode(merges(answers), known.apart, np.arange(len(y)), False)
    for label in set(y):
        lower, upper = encoding.model.lower.copy(), encoding.model.upper.copy()
        lower[encoding.indicator[y == label]], upper[encoding.indicator[y != label]] = 1, 0
        point = td.sample(replace(encoding.model, lower=lower, upper=upper), seed=0).values
        assert np.array_equal(encoding.members(point)[0], y == label)


@pytest.mark.parametrize("strategy", USERS)
@pytest.mark.parametrize(
    "concepts", [Subsets(), Neighbors(), Boxes(), Subsets(closure="box")], ids=repr
)
@FEW
@given(seed=st.integers(0, 2**32))
def test_the_loop_ends_at_the_target_and_never_excludes_a_true_cluster(concepts, strategy, seed):
    X, y = target(seed, boxed=concepts in (Boxes(), Subsets(closure="box")))
    run = InteractiveClustering(X, concepts, seed=seed, tolerance=0).fit(
        SimulatedUser(y, seed, strategy), 100
    )
    assert run.done
    assert same_partition(run.labels_, y)
    # Answers only ever remove concepts, so one allowed at the end was allowed throughout.
    assert_allows(concepts.over(X, None), run.answers, y)


@pytest.mark.parametrize(
    ("each", "concepts", "method"),
    [
        (20, Subsets(), "auto"),
        (20, None, "auto"),
        (5, Subsets(), "gumbel"),
        (5, None, "gumbel"),
    ],
)
def test_iris_is_recovered(each, concepts, method):
    X, y = iris(each)
    run = InteractiveClustering(X, concepts, method=method, tolerance=0).fit(SimulatedUser(y), 300)
    assert run.done
    assert same_partition(run.labels_, y)


def test_neighbors_needs_far_fewer_answers_than_rows():
    X, y = blobs(each=100, k=4)
    assert InteractiveClustering(X, tolerance=0).fit(SimulatedUser(y), 30).done


def test_k_grows_when_the_answers_need_more_clusters():
    X = np.arange(16.0)
    run = InteractiveClustering(X, Boxes(), max_clusters=1, tolerance=0)
    run.tell([Different(i, i + 1) for i in range(15)])
    assert len(run.ask().clusters) == 16


def test_rows_that_only_compete_raise_k_and_not_each_others_weight():
    """Inflated weights take hundreds of batches to come down again after a merge."""
    pairs = [about(Split(0), pair) for pair in combinations(range(14), 2)]
    family, known = Subsets().over(np.zeros((14, 1)), None), Evidence.of(14, pairs)
    _, cover = propose(family, known, Cover(3, dict.fromkeys(range(14), 5)), None, {"seed": 0})
    assert cover.k > 3
    assert max(cover.doublings.values()) < 10


def test_a_class_that_cannot_fit_says_so_and_neighbors_takes_over():
    y = [0, 1, 0, 1]
    run = InteractiveClustering([0, 1, 2, 3], Boxes(), tolerance=0)
    run.tell([Same(0, 2), Different(0, 1)])
    with pytest.raises(NoFitError, match=r"continue_with\(Neighbors\(\)\)"):
        run.ask()
    run.continue_with(Neighbors())
    assert run.fit(SimulatedUser(y), 20).answers[:2] == [Same(0, 2), Different(0, 1)]
    assert same_partition(run.labels_, y)


def test_boxes_cannot_part_equal_rows():
    run = InteractiveClustering([[1, 2], [1, 2]], Boxes(), tolerance=0)
    run.tell(Different(0, 1))
    with pytest.raises(NoFitError):
        run.ask()


class Small:
    """A user's own class, on public names alone: the sets of at most three rows."""

    def over(self, X, init):
        self.unit = np.eye(len(X))
        return self

    def closure(self, rows):
        return rows

    def encode(self, together, apart, marked, coarse):
        unit = self.unit
        rows = [(unit.sum(axis=0), 0, 3)]
        rows += [(unit[i] - unit[q[0]], 0, 0) for q in together for i in q[1:]]
        rows += [(unit[q].sum(axis=0), 0, len(q) - 1) for q in apart]
        model = td.Model.from_arrays(*map(np.array, zip(*rows, strict=True)))
        return Encoding(model, np.arange(len(unit)), lambda values: values > 0)


def test_a_class_of_ones_own(tmp_path):
    X, y = blobs(each=3, k=2)
    run = InteractiveClustering(X, Small(), journal=tmp_path / "j", tolerance=0).fit(
        SimulatedUser(y), 30
    )
    assert same_partition(run.labels_, y)
    with pytest.raises(td.ModelError, match=r"your own class .*Small"):
        InteractiveClustering.resume(tmp_path / "j", X)
    assert InteractiveClustering.resume(tmp_path / "j", X, concepts=Small()).done
