"""Promises of the loop that take odd input, or an odd order of answers, to break."""

import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from cluster.small import blobs
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import truedraw as td
from truedraw.cluster import (
    Accept,
    Boxes,
    Different,
    Halfspaces,
    InteractiveClustering,
    Label,
    Move,
    Name,
    Same,
    Split,
)
from truedraw.cluster.inference.joint import CellTree, JointPosterior

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("concepts", [Boxes(), Halfspaces()])
def test_a_shape_takes_no_name_from_its_rows(concepts):
    run = InteractiveClustering(np.arange(300), concepts, init=np.arange(300) // 100)
    run.ask()
    run.tell([Name(0, "a"), Name(1, "b")])
    run.tell(Label(3, "b"))
    assert [run.names_[id] for id in run.labels_[[3, 50, 150, 250]]] == ["b", "a", "b", None]


def test_a_labelled_row_keeps_its_name_when_the_only_cluster_must_part():
    run = InteractiveClustering(np.arange(3), max_clusters=1)
    run.tell([Different(0, 1), Same(0, 2)])
    question = run.ask()
    run.tell(Name(question.ids.index(run.labels_[0]), "a"))
    run.tell(Label(1, "a"))
    assert run.names_[run.labels_[1]] == "a"
    assert run.labels_[0] != run.labels_[1]


def test_naming_rows_leaves_an_accepted_clustering_as_it_is():
    run = InteractiveClustering(np.random.default_rng(0).normal(size=(60, 2)))
    run.ask()
    run.tell(Accept())
    accepted = run.labels_
    for row in range(6):
        run.tell(Label(row, int(accepted[row])))
        assert np.array_equal(run.labels_, accepted)


@pytest.mark.parametrize("pair", [(0, 20), (20, 0)])
def test_a_moved_row_stays_when_a_free_row_joins_it(pair):
    X, y = blobs(8, 3)
    run = InteractiveClustering(X, init=y)
    run.ask()
    run.tell(Move(0, 1))
    run.tell(Same(*pair))
    assert run.labels_[0] == run.labels_[20] == run.labels_[8]


def test_a_look_at_the_exact_guess_changes_no_question_about_rows():
    """Row 0 leaves two clusters of one size, whose ids are in another order after a look."""
    X = np.array([[3, 0], *[[0, 9], [0, 0], [9, 0]] * 6])
    asked = []
    for looks in (False, True):
        run = InteractiveClustering(X, max_clusters=3, tolerance=0)
        if looks:
            assert len(set(run.labels_)) == 3
        run.tell([Label(3, "a"), Same(0, 3)])
        asked.append((run.ask_row(), run.ask_pair(), run.confidence_.tolist()))
    assert asked[0] == asked[1]


@pytest.mark.parametrize("scale", [[1e-200, 1e-200], [1, 1e-170]])
def test_columns_whose_variance_underflows(scale):
    X, y = blobs(8, 3)
    run = InteractiveClustering(X * scale)
    run.tell([Label(8 * kind, kind) for kind in range(3)])
    assert [run.names_[id] for id in run.labels_] == y.tolist()


@pytest.mark.parametrize("tolerance", [0, 0.25])
@pytest.mark.parametrize("largest", [10**12, 2**63 - 1])
def test_large_ids_in_init(largest, tolerance):
    X, y = blobs(4, 3)
    run = InteractiveClustering(X, Boxes(), init=largest - y, tolerance=tolerance)
    run.ask()
    run.tell(Split(0))
    assert len(set(run.labels_)) == 4


@pytest.mark.parametrize("skip", [[1.5], [True], ["1"], [None], 3])
def test_only_row_numbers_can_be_skipped(skip):
    with pytest.raises(td.ModelError, match="skip"):
        InteractiveClustering(blobs()[0]).ask_row(skip)


def test_draws_take_no_room_for_labels_that_are_not_offered():
    n = 200
    edges = np.column_stack([np.arange(n - 1), np.arange(1, n)])
    tree = CellTree(np.arange(n), edges, np.ones(n - 1), 1.0)
    joint = JointPosterior(tree, np.eye(n) + 1e-4, [], 0.25, 0.05, {"seed": 0})
    assert joint.chances.shape == (n, n)
    tracemalloc.start()
    draws = joint.draws
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (draws == np.arange(n)).all()
    assert peak < 8 * draws.size * n / 2


@pytest.mark.parametrize("tolerance", [0, 0.25])
def test_pairs_that_are_told_at_once_teach_a_cluster_that_the_first_guess_lacked(tolerance):
    X, y = load_iris(return_X_y=True)
    run = InteractiveClustering(scale(X), tolerance=tolerance, init=(y > 0).astype(int), seed=0)
    leaders = [7, 96, 112]
    apart = [Different(i, j) for i, j in combinations(leaders, 2)]
    run.tell([*apart, *(Same(row, leaders[y[row]]) for row in range(2, 150, 6))])
    assert adjusted_rand_score(y, run.labels_) > 0.8
