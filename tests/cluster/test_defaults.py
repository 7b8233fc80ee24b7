"""The loop as people get it: what it learns, says of itself, and makes of new rows."""

import numpy as np
import pandas as pd
import pytest
from cluster.small import blobs, iris, same_partition
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import truedraw as td
from truedraw.cluster import (
    Accept,
    Different,
    InteractiveClustering,
    Label,
    Merge,
    Name,
    Same,
    SimulatedPerson,
    SimulatedUser,
    Split,
)
from truedraw.cluster.inference import geometry
from truedraw.cluster.novelty import ERROR_RATE, known_neighbours
from truedraw.ui import load_items


def named(X, y, count, **options):
    run = InteractiveClustering(X, **options)
    for _ in range(count):
        row = run.ask_row()
        run.tell(Label(row, int(y[row])))
    return run


def rule(m):
    """Three of twenty columns decide four groups."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(m, 20))).add_prefix("c")
    return frame, np.select([frame.c3 > 0.7, frame.c8 > 0.4, frame.c15 > 0], [1, 2, 3], 0)


def test_what_is_shown_is_the_result():
    run = InteractiveClustering(iris(20)[0])
    question = run.ask()
    assert run.tolerance == 0.25
    for id, rows in zip(question.ids, question.clusters, strict=True):
        assert (run.labels_[rows] == id).all()


def test_a_journals_tolerance_holds_unless_another_is_stated(tmp_path):
    X, _ = blobs()
    InteractiveClustering(X, journal=tmp_path / "j", tolerance=0).tell(Same(0, 1))
    assert InteractiveClustering(X, journal=tmp_path / "j").tolerance == 0
    with pytest.raises(td.ModelError, match=r"begun with tolerance=0\.0"):
        InteractiveClustering(X, journal=tmp_path / "j", tolerance=0.25)


@pytest.mark.parametrize("strategy", ["random", "largest", "smallest"])
def test_a_user_who_sees_every_row_ends_with_every_row_right(strategy):
    X, y = iris(50)
    run = InteractiveClustering(X).fit(SimulatedUser(y, strategy=strategy), 100)
    assert run.done
    assert same_partition(run.labels_, y)


@pytest.mark.parametrize("landmarks", [2000, 200])
def test_it_learns_which_columns_matter(landmarks, monkeypatch):
    monkeypatch.setattr(geometry, "LANDMARKS", landmarks)
    frame, y = rule(600)
    run = named(frame, y, 70)
    assert adjusted_rand_score(y, run.labels_) > 0.55  # 0 before any answer
    assert set(run.feature_importances_.nlargest(3).index) == {"c3", "c8", "c15"}
    assert run.feature_importances_.sum() == pytest.approx(1)


def test_a_categorys_importance_is_that_of_its_column():
    rng = np.random.default_rng(0)
    plan = rng.choice(["free", "pro", "team"], 120)
    table = pd.DataFrame({"age": rng.normal(40, 9, 120), "plan": plan, "note": "x"})
    run = InteractiveClustering(load_items(table), init=plan)
    assert list(run.feature_importances_.index) == ["age", "plan", "note"]
    assert run.feature_importances_["plan"] > 0.9


def test_confidence_is_low_where_the_columns_say_nothing():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=500)
    run = named(rng.normal(size=(500, 5)), y, 40)
    counts = pd.crosstab(run.labels_, y).to_numpy()
    wrong = 1 - counts.max(axis=1).sum() / 500
    misplaced = run.review().misplaced
    assert misplaced.low <= wrong <= misplaced.high
    assert misplaced.value == pytest.approx(1 - run.confidence_.mean())
    assert abs(misplaced.value - wrong) < 0.25
    assert run.review().next == "rows"


def test_clear_clusters_end_in_the_advice_to_stop():
    X, y = blobs(60)
    run, person = InteractiveClustering(X), SimulatedPerson(y)
    assert run.review().misplaced.high > 0.1  # a cluster may hide a kind
    while run.review().next != "done" and len(run.answers) < 40:
        run.tell(person.answer(run))
    assert len(run.answers) < 40
    assert same_partition(run.labels_, y)


def test_many_pieces_are_merged_first_until_splits_show_overlap():
    X, y = blobs(10, 9)
    run = InteractiveClustering(X, init=y)
    run.ask()
    assert run.review().next == "clusters"
    run.tell(Split(0))
    assert run.review().next == "rows"
    run.ask()
    run.tell(Accept())
    assert run.review().next == "done"


def test_a_slip_is_pointed_out_and_still_honoured():
    X, y = blobs(40)
    run = named(X, y, 12)
    assert run.review().suspect is None
    run.tell(Label(row := run.ask_row(skip=range(40, 120)), 2))
    assert run.review().suspect == 12
    assert np.flatnonzero([run.names_[id] for id in run.labels_] != y).tolist() == [row]


def test_a_rare_kind_is_looked_for():
    X, y = make_moons(600, noise=0.15, random_state=0)
    rare = np.random.default_rng(0).normal([0.5, 2.2], 0.03, (4, 2))
    run = named(np.vstack([X, rare]), np.r_[y, [2] * 4], 40)
    assert [run.names_[id] for id in run.labels_[600:]] == [2] * 4


def test_rows_found_by_a_word_do_not_take_over_other_clusters():
    X, y = make_blobs(480, 6, centers=12, cluster_std=0.5, random_state=0)
    run = InteractiveClustering(X)
    run.tell([Label(int(row), kind) for kind in (0, 1) for row in np.flatnonzero(y == kind)[:10]])
    assert same_partition(run.labels_, y)


def test_gumbel_search_gives_the_same_labels_and_a_review():
    X, y = iris(15)
    run = named(X, y, 8, method="gumbel")
    assert np.array_equal(run.labels_, named(X, y, 8).labels_)
    assert sorted(run.review().order) == list(range(len(run.names_)))


@pytest.mark.parametrize("tolerance", [0.25, 0])
def test_a_number_never_goes_to_another_cluster(tolerance):
    X, y = iris(15)
    run, user = InteractiveClustering(X, tolerance=tolerance), SimulatedUser(y)
    shown, gone = set(), set()
    while not run.done:
        ids = set(run.ask().ids)
        assert ids.isdisjoint(gone)
        gone |= shown - ids
        shown = ids
        run.tell(user(run.ask()))
    assert gone


def test_nor_after_an_undo_or_a_resume(tmp_path):
    X, y = blobs(8, 4)
    run = InteractiveClustering(X, init=y, journal=tmp_path / "j")
    run.ask()
    run.tell([Merge(2, 3), Split(0)])
    assert run.ask().ids == (0, 1, 3, 4)
    run.undo()
    run = InteractiveClustering.resume(tmp_path / "j", X)
    run.ask()
    run.tell(Split(1))
    assert run.ask().ids == (0, 1, 3, 5)
    run.undo(0)
    assert run.ask().ids == (0, 1, 2, 3, 5)


def test_a_dropped_name_does_not_stay_on_rows_that_are_kept_apart():
    X, y = blobs(8, 3)
    run = InteractiveClustering(X, init=y)
    run.ask()
    run.tell([Name(0, "ants"), Name(1, "bees"), Different(0, 8)])
    run.ask()
    run.tell(Merge(0, 1), drop_conflicts=True)
    assert len([name for name in run.names_.values() if name]) == 1


def test_new_rows_of_a_new_kind_get_no_cluster():
    X, y = make_blobs(4000, 5, centers=4, random_state=0)
    old = (y < 3) & (np.arange(4000) < 1000)
    run = InteractiveClustering(X[old])
    assert (run.predict(X[y == 3]) == -1).all()
    assert (run.predict_confidence(X[y == 3]) == 0).all()
    assert np.array_equal(run.predict(X[old]), run.labels_)


def test_rows_like_the_old_ones_are_refused_at_the_stated_rate():
    tables = np.random.default_rng(0).normal(size=(40, 2, 200, 3))
    refused = [np.mean(known_neighbours(new, old) == -1) for old, new in tables]
    assert np.mean(refused) == pytest.approx(ERROR_RATE, abs=0.015)


def test_a_tiny_table_refuses_no_row():
    assert InteractiveClustering(blobs(4)[0]).predict([[1e6, 1e6]]) >= 0
