"""The loop with a tolerance: the clusters on show are the guess, and answers edit them."""

import pickle
from contextlib import suppress

import numpy as np
import pytest
from cluster.pairs.people import broken
from cluster.small import blobs, in_box, iris, same_partition
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

import truedraw as td
from truedraw.cluster import (
    Accept,
    Boxes,
    ConflictError,
    Different,
    Halfspaces,
    InteractiveClustering,
    Label,
    Merge,
    Move,
    Name,
    Same,
    SimulatedPerson,
    SimulatedUser,
    Split,
)
from truedraw.cluster.inference import geometry


def begin(X=None, init=None, **options):
    if X is None:
        X, init = blobs(8, 4)
    run = InteractiveClustering(X, init=init, tolerance=0.25, **options)
    run.ask()
    return run


def shown(run):
    question = run.ask()
    return dict(zip(question.ids, (rows.tolist() for rows in question.clusters), strict=True))


def state(run):
    return shown(run), run.names_


STEPS = st.lists(
    st.tuples(st.integers(0, 7), st.integers(0, 31), st.integers(0, 31), st.sampled_from("abc")),
    max_size=14,
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(STEPS)
def test_any_answers_take_effect_and_last_through_undo_and_resume(tmp_path_factory, steps):
    X, y = blobs(8, 4)
    path = tmp_path_factory.mktemp("run") / "journal.jsonl"
    run = begin(X, y, journal=path)
    for kind, i, j, name in steps:
        before, question = state(run), run.ask()
        a, b = i % len(question.ids), j % len(question.ids)
        kinds = [Split(a), Merge(a, b), Name(a, name), Label(i, name), Move(i, b), Same(i, j)]
        answer = [*kinds, Different(i, j), Label(j, name)][kind]
        try:
            run.tell(answer)
        except ConflictError:
            assert state(run) == before
            run.tell(answer, drop_conflicts=True)
        except td.ModelError:
            assert state(run) == before
            continue
        after, labels = state(run), run.labels_
        assert all((labels[rows] == id).all() for id, rows in after[0].items())
        assert broken(labels, [a for a in run.answers if isinstance(a, Same | Different)]) == []
        assert all(run.names_[labels[a.row]] == a.name for a in run.answers if isinstance(a, Label))
        names = [name for name in run.names_.values() if name]
        assert len(set(names)) == len(names)
        if isinstance(answer, Split):
            assert len(after[0]) == len(before[0]) + 1
        if isinstance(answer, Split | Merge):
            others = set(before[0]) - {question.ids[a], question.ids[b if kind else a]}
            assert all(after[0][id] == before[0][id] for id in others)
        if isinstance(answer, Move):
            assert labels[i] == question.ids[b]
        assert state(InteractiveClustering.resume(path, X)) == after
        if j % 3 == 0:
            run.undo()
            assert state(run) == before


def test_a_merge_is_a_union_and_a_split_finds_the_gap():
    X, y = blobs(8, 4)
    run = begin(X, [0] * 16 + [1] * 4 + [2] * 4 + [3] * 8)
    run.tell([Split(0), Merge(1, 2)])
    assert same_partition(run.labels_, y)


def test_a_split_does_not_undo_a_merge_while_another_cut_is_left():
    X, y = blobs(12, 3)
    X[:12] -= 50  # far from the others, and yet merged with one of them
    run = begin(X, np.minimum(y, 1))
    run.tell(Split(1))
    assert same_partition(run.labels_, y)
    run.ask()
    run.tell(Merge(0, run.labels_[12]))
    run.ask()
    run.tell(Merge(0, 1))
    run.ask()
    run.tell(Split(0))
    assert not same_partition(run.labels_, np.minimum(y, 1))


def test_a_second_split_of_the_same_rows_takes_off_their_strays():
    X, y = blobs(30, 3)
    init = np.where(np.arange(90) < 33, 0, y)
    run = begin(X, init)
    first = run.ask().clusters[0]
    run.tell(Split(0))
    run.ask()
    run.tell(Merge(0, 3))
    assert np.array_equal(run.ask().clusters[0], first)
    run.tell(Split(0))
    assert len(run.ask().clusters[3]) <= 3


def test_a_split_finds_two_groups_among_many_noisy_columns():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = rng.standard_normal((400, 300)) + 0.25 * y[:, None]
    run = begin(X, [0] * 400)
    run.tell(Split(0))
    assert adjusted_rand_score(y, run.labels_) > 0.7


def test_a_typical_row_names_its_cluster_and_a_stray_only_itself():
    X, y = blobs(30, 3)
    init = np.where(np.arange(90) == 0, 2, y)
    run = begin(X, init)
    run.tell(Label(0, "a"))
    assert [run.names_[id] for id in run.labels_[60:]] == [None] * 30
    for _ in range(2):
        run.tell(Label(run.ask_row(skip=range(60, 90)), "a"))
    assert [run.names_[id] for id in run.labels_] == ["a"] * 60 + [None] * 30


def test_equal_names_merge_whatever_their_case_and_the_name_keeps_its_id():
    run = begin(blobs(8, 4)[0], [0] * 4 + [1] * 12 + [2] * 8 + [3] * 8)
    run.tell([Name(0, "Top up"), Name(2, "refunds"), Name(1, " top  UP")])
    assert run.names_ == {0: "Top up", 2: "refunds", 3: None}
    assert shown(run)[0] == list(range(16))


def test_an_answer_about_a_row_wins_over_one_about_its_cluster():
    run = begin()
    run.tell([Merge(0, 1), Name(2, "c")])
    run.ask()
    run.tell([Move(3, 2), Label(9, "c"), Different(16, 17)])
    labels = run.labels_
    assert len(run.answers) == 5
    assert labels[3] == labels[24]
    assert run.names_[labels[9]] == "c"
    assert labels[16] != labels[17]


def test_a_merge_leaves_behind_a_stray_that_is_known_to_differ():
    run = begin()
    run.tell([Different(0, 8), Merge(0, 1)])
    assert run.labels_[0] != run.labels_[8]
    assert run.labels_[1] == run.labels_[9]


def test_merging_two_names_is_a_conflict_and_undo_brings_back_what_was_dropped():
    run = begin()
    run.tell([Name(0, "a"), Name(1, "b")])
    before = state(run), run.answers
    with pytest.raises(ConflictError):
        run.tell(Merge(0, 1))
    run.tell(Merge(0, 1), drop_conflicts=True)
    assert len(run.names_) == 3
    run.undo()
    assert (state(run), run.answers) == before


def test_accepting_changes_no_id_or_name():
    run = begin()
    run.tell([Split(1), Name(3, "d"), Move(0, 2)])
    before = state(run)
    run.tell(Accept())
    assert run.done
    assert state(run) == before == state(pickle.loads(pickle.dumps(run)))


@pytest.mark.parametrize("tolerance", [0, 0.25])
def test_naming_the_rows_asked_for_finds_the_classes(tolerance):
    X, y = iris(50)
    run = InteractiveClustering(X, tolerance=tolerance)
    for _ in range(25):
        row = run.ask_row()
        run.tell(Label(row, f"class {y[row]}"))
    assert len({answer.row for answer in run.answers}) == 25
    assert np.mean([run.names_[id] == f"class {y[i]}" for i, id in enumerate(run.labels_)]) > 0.95


def test_pairs_find_the_classes():
    X, y = iris(50)
    run = begin(X)
    for _ in range(40):
        i, j = run.ask_pair()
        run.tell(Same(i, j) if y[i] == y[j] else Different(i, j))
    assert adjusted_rand_score(y, run.labels_) > 0.85


def test_a_user_who_sees_every_row_gets_exactly_their_clustering():
    X, y = iris(20)
    assert same_partition(begin(X).fit(SimulatedUser(y), 100).labels_, y)


@pytest.mark.parametrize(("k", "columns"), [(3, 2), (5, 10), (30, 16)])
def test_the_first_guess_finds_k(k, columns):
    X, y = make_blobs(20 * k + 200, columns, centers=k, cluster_std=0.6, random_state=1)
    assert same_partition(begin(X).labels_, y)


def test_a_persons_answers_raise_the_score_and_confidence_is_calibrated():
    X, y = load_digits(return_X_y=True)
    X, y = X[:900], y[:900]
    run, person = begin(X), SimulatedPerson(y)
    scores = [adjusted_rand_score(y, run.labels_)]
    for _ in range(25):
        run.tell(person.answer(run))
        scores.append(adjusted_rand_score(y, run.labels_))
    assert scores[-1] > 0.9
    assert np.diff(scores).min() > -0.05
    labels = run.labels_
    is_right = y == [np.bincount(y[labels == id]).argmax() for id in labels]
    assert abs(run.confidence_.mean() - is_right.mean()) < 0.04
    assert run.confidence_[~is_right].mean() < run.confidence_[is_right].mean() - 0.1


def test_rows_outside_the_sample_are_split_and_named_too(monkeypatch):
    monkeypatch.setattr(geometry, "LANDMARKS", 90)
    X, y = blobs(100, 6)
    run = begin(X, [0] * 400 + [1] * 200)
    run.fit(SimulatedUser(y), 20)
    assert same_partition(run.labels_, y)
    run.undo()
    for row in range(0, 600, 100):
        run.tell(Label(row, int(y[row])))
    assert [run.names_[id] for id in run.labels_] == y.tolist()


@pytest.mark.parametrize("table", [[[1.0]], [[1.0], [1.0]], np.zeros((60, 2)), np.eye(3)])
def test_odd_tables(table):
    run = begin(table)
    for _ in range(2):
        with suppress(td.ModelError):
            run.tell(Split(0))
        assert sorted(run.review().order) == list(range(len(run.ask().ids)))
    run.tell(Label(run.ask_row(), "a"))
    assert "a" in run.names_.values()
    assert np.isfinite(run.confidence_).all()


def is_separable(A, B):
    rows = np.vstack([np.c_[-A, -np.ones(len(A))], np.c_[B, np.ones(len(B))]])
    return linprog(np.zeros(rows.shape[1]), rows, -np.ones(len(rows)), bounds=(None, None)).success


@pytest.mark.parametrize("tolerance", [0, 0.25])
@pytest.mark.parametrize("concepts", [Boxes(), Halfspaces(dimensions=2)])
def test_the_guess_has_the_shape_of_the_class(concepts, tolerance):
    X, y = make_blobs(200, centers=[(0, 0), (3, 3), (6, 0)], cluster_std=1.1, random_state=0)
    run = InteractiveClustering(X, concepts, 3, tolerance=tolerance)
    for label in range(3):
        run.tell(Label(int(np.linalg.norm(X - X[y == label].mean(0), axis=1).argmin()), label))
    labels = run.labels_
    assert adjusted_rand_score(y, labels) > 0.6
    for id in np.unique(labels):
        rows = np.flatnonzero(labels == id)
        if isinstance(concepts, Boxes):
            assert np.array_equal(in_box(X, rows), rows)
        else:
            assert all(is_separable(X[rows], X[labels == other]) for other in set(labels) - {id})


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("concepts", [Boxes(), Halfspaces(dimensions=2)])
def test_the_shape_of_the_class_undoes_no_answer(concepts, seed):
    rng = np.random.default_rng(seed)
    X, y = make_blobs(120, 2, centers=5, cluster_std=2.0, random_state=seed)
    run = InteractiveClustering(X, concepts, init=y)

    def home(rows):
        return np.bincount(run.labels_[rows]).argmax()

    first, second = run.ask().clusters[:2]
    run.tell(Merge(0, 1))
    assert home(first) == home(second)

    clusters = run.ask().clusters
    row = int(rng.choice(clusters[0]))
    run.tell(Move(row, len(clusters) - 1))
    assert run.labels_[row] == home(clusters[-1])

    mixed = run.ask().clusters[0]
    run.tell(Split(0))
    assert len(set(run.labels_[mixed])) > 1


@pytest.mark.parametrize("tolerance", [-0.1, 0.5, "0.25", None, np.nan])
def test_a_bad_tolerance(tolerance):
    with pytest.raises(td.ModelError, match="share of a cluster's rows"):
        InteractiveClustering([[0], [1]], tolerance=tolerance)


def test_a_name_goes_with_the_last_label_that_gave_it():
    X, y = blobs(10)
    run = InteractiveClustering(X, init=y)
    run.tell([Label(0, "typo"), Label(1, "typo")])
    run.tell(Label(0, "ants"), drop_conflicts=True)
    assert run.names_[run.labels_[1]] == "typo"
    run.tell(Label(1, "ants"), drop_conflicts=True)
    assert set(run.names_.values()) == {"ants", None}
