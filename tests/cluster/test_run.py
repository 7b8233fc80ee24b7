import numpy as np
import pandas as pd
import pytest
from cluster.small import blobs, iris, same_partition
from scipy.sparse import eye_array

import truedraw as td
from truedraw.cluster import (
    Accept,
    Boxes,
    ConflictError,
    Different,
    InteractiveClustering,
    Merge,
    Neighbors,
    Same,
    SimulatedUser,
    Split,
    Subsets,
    Unsure,
    driver,
)
from truedraw.cluster.partition import carry_ids
from truedraw.ui import load_items

X, Y = blobs()


def shown(run):
    return sorted(rows.tolist() for rows in run.ask().clusters)


def test_questions_partition_the_rows_and_labels_honour_every_answer():
    X, y = iris(12)
    run, user = InteractiveClustering(X, tolerance=0), SimulatedUser(y)
    while not run.done:
        assert sorted(np.concatenate(run.ask().clusters)) == list(range(len(X)))
        run.tell(user(run.ask()))
        for answer in run.answers[: -1 if run.done else None]:
            pure = np.ptp(run.labels_[np.concatenate(answer.rows)]) == 0
            assert pure == isinstance(answer, Merge)
        assert ((run.confidence_ >= 0) & (run.confidence_ <= 1)).all()
    assert (run.confidence_ == 1).all()
    assert run.ask_pair() is None


def test_the_seed_decides_the_questions_whatever_else_is_looked_at():
    first, second = (
        InteractiveClustering(X, seed=3, tolerance=0),
        InteractiveClustering(X, seed=3, tolerance=0),
    )
    second.posterior.sample(5), second.labels_, second.ask_pair()
    assert shown(first) == shown(second)


def test_there_is_a_guess_before_any_answer():
    assert same_partition(InteractiveClustering(X, max_clusters=3, tolerance=0).labels_, Y)


def test_a_row_between_two_clusters_is_the_least_certain():
    X, _ = blobs(each=20, k=2)
    run = InteractiveClustering(np.vstack([X, [2.5, 2.5]]), max_clusters=2, tolerance=0)
    run.tell(Different(0, 20))
    assert run.confidence_.argmin() == 40


def test_init_is_the_first_question_and_the_first_guess():
    init = np.where(Y == 2, 7, 3)
    run = InteractiveClustering(X, init=init, tolerance=0)
    assert run.ask().ids == (3, 7)
    assert run.labels_.tolist() == init.tolist()
    assert same_partition(run.fit(SimulatedUser(Y), 30).labels_, Y)
    assert (run.labels_[Y == 2] == 7).all()


def test_a_good_init_saves_answers_where_the_geometry_does_not_help():
    rng = np.random.default_rng(0)
    X, y = rng.random((60, 2)), rng.integers(2, size=60)
    init = np.where(y == 0, 0, rng.integers(1, 3, size=60))
    assert InteractiveClustering(X, init=init, tolerance=0).fit(SimulatedUser(y), 15).done


def test_a_pair_moves_one_stray_row():
    init = Y.copy()
    init[0] = 1
    run = InteractiveClustering(X, init=init, tolerance=0)
    run.tell(Same(0, 1))
    assert run.labels_.tolist() == Y.tolist()


def test_a_cluster_keeps_its_id_while_it_is_mostly_the_same():
    before = np.array([5, 5, 5, 5, 2, 2, 2])
    assert carry_ids(np.array([9, 1, 1, 1, 0, 0, 0]), before).tolist() == [6, 5, 5, 5, 2, 2, 2]


def test_several_answers_to_one_question_stand_or_fall_together():
    run = InteractiveClustering(X, init=[0, 0, 1, 1, 2, 2] + [3] * 12, tolerance=0)
    run.ask()
    with pytest.raises(ConflictError, match="each other"):
        run.tell([Merge(0, 1), Split(0)])
    assert run.answers == []
    run.tell([Merge(0, 1), Merge(1, 2)])
    run.tell(Split(3))
    assert run.answers[-1].rows[0].tolist() == list(range(6, 18))
    assert len(set(run.labels_[:6])) == 1


def test_undo_brings_the_question_back():
    run, user = InteractiveClustering(X, Subsets(), tolerance=0), SimulatedUser(Y)
    before = shown(run.fit(user, 2))
    run.tell(answer := user(run.ask()))
    assert shown(run) != before
    assert run.undo() == answer
    assert shown(run) == before


def test_undo_takes_back_any_answer():
    run = InteractiveClustering(X, init=Y, tolerance=0)
    run.ask()
    run.tell([Same(0, 1), Same(1, 2), Accept()])
    assert run.undo(0) == Same(0, 1)
    assert run.done
    run.undo()
    run.tell(Different(0, 1))
    assert not run.done
    assert run.labels_[0] != run.labels_[1] == run.labels_[2]
    with pytest.raises(td.ModelError, match="no answer 2 to undo"):
        run.undo(2)


def test_a_contradiction_is_refused_with_its_causes_or_drops_them():
    run = InteractiveClustering(X, tolerance=0)
    run.tell(earlier := [Same(0, 1), Same(6, 7), Same(1, 2)])
    question = run.ask()
    with pytest.raises(ConflictError, match=r"answer 0, Same\(i=0, j=1\); answer 2") as refusal:
        run.tell(Different(0, 2))
    assert refusal.value.conflicts == (Same(0, 1), Same(1, 2))
    assert refusal.value.positions == (0, 2)
    assert run.answers == earlier
    assert run.ask() is question
    run.tell(Different(0, 2), drop_conflicts=True)
    assert run.answers == [Same(6, 7), Different(0, 2)]


def test_a_pair_that_was_skipped_is_not_asked_again():
    run = InteractiveClustering(X, tolerance=0)
    run.tell(Unsure(*(pair := run.ask_pair())))
    assert set(run.ask_pair()) != set(pair)


def test_predict_matches_columns_by_name():
    frame = pd.DataFrame(X * [1, -1], columns=["a", "b"])
    run = InteractiveClustering(frame, init=Y, tolerance=0)
    assert run.predict(frame[["b", "a"]] + 0.1).tolist() == Y.tolist()
    with pytest.raises(td.ModelError, match=r"lacks the columns \['b'\]"):
        run.predict(frame[["a"]])
    with pytest.raises(td.ModelError, match="3 columns, but X has 2"):
        run.predict([[1, 2, 3]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("concepts", [Neighbors(), Boxes(), Subsets()], ids=repr)
@pytest.mark.parametrize(
    ("table", "y"),
    [
        ([[1.0, 2.0]], [0]),
        ([[1, 7]] * 4, [0] * 4),
        ([[0, 7], [0, 7], [5, 7], [5, 7], [6, 7]], [0, 0, 1, 1, 1]),
        ([1e-99, 2e-99, 9e-99], [0, 0, 1]),
        ([1e99, 2e99, 9e99], [0, 0, 1]),
    ],
    ids=["one row", "all equal", "duplicates and a constant", "tiny", "huge"],
)
def test_odd_tables(table, y, concepts):
    run = InteractiveClustering(table, concepts, tolerance=0)
    assert len(run.labels_) == len(y)
    assert run.posterior.sample(2).shape == (2, len(y))
    assert same_partition(run.fit(SimulatedUser(y), 20).labels_, y)
    assert same_partition(run.predict(table), y)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([[1, np.nan]], {}, "NaN or infinite value in row 0, column 1"),
        ([1, -1e300], {}, "beyond .* in row 1"),
        (np.empty((0, 2)), {}, "no rows"),
        (pd.DataFrame({"size": [1], "name": ["x"]}), {}, "column 'name' of X is not numeric"),
        (np.zeros((2, 2, 2)), {}, "table of numbers"),
        (eye_array(3), {}, "sparse"),
        (X, {"init": [0, 1]}, "2 labels, but X has 18"),
        ([1, 2], {"init": ["a", None]}, "no label for row 1"),
        (np.arange(1001), {"init": np.arange(1001)}, "at most 1000"),
        (X, {"max_clusters": 0}, "max_clusters"),
        (X, {"concepts": Boxes}, "instance"),
        (X, {"method": "gumble"}, "method"),
    ],
)
def test_bad_input(table, options, message):
    with pytest.raises(td.ModelError, match=message):
        InteractiveClustering(table, tolerance=0, **options)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Split(2), "no cluster 2"),
        (Split(-1), "no cluster -1"),
        (Split(1), "one row"),
        (Merge(0, 0), "twice"),
        (Same(0, 3), "no row 3"),
        (Same(0, 1.0), "no row 1.0"),
        ("split", "'split' is not an answer"),
        ([], "empty"),
    ],
)
def test_bad_answers(answer, message):
    run = InteractiveClustering([1, 2, 3], init=[0, 0, 1], tolerance=0)
    run.ask()
    with pytest.raises(td.ModelError, match=message):
        run.tell(answer)
    assert run.answers == []


def test_an_answer_needs_a_question():
    with pytest.raises(td.ModelError, match=r"call ask\(\) first"):
        InteractiveClustering(X, tolerance=0).tell(Accept())


@pytest.mark.parametrize("tolerance", [0, 0.25])
def test_an_answer_from_another_run_means_the_same_rows_or_is_refused(tolerance):
    X, y = blobs(6, 4)
    first = InteractiveClustering(X, init=y, tolerance=tolerance)
    first.ask()
    first.tell(Merge(0, 3))
    other = InteractiveClustering(X, init=(y + 1) % 4, tolerance=tolerance)
    other.ask()
    other.tell(first.answers)
    assert [rows.tolist() for rows in other.answers[0].rows] == [[*range(6)], [*range(18, 24)]]
    assert same_partition(other.labels_, y % 3)
    with pytest.raises(td.ModelError, match="other rows"):
        InteractiveClustering(X[:20], tolerance=tolerance).tell(first.answers)


def test_when_no_draws_come_in_time_the_guess_is_cut_finer(monkeypatch):
    X, y = iris(10)
    monkeypatch.setattr(driver, "SECONDS", 1e-9)
    run = InteractiveClustering(X, tolerance=0)
    assert all(np.ptp(run.labels_[rows]) == 0 for rows in run.ask().clusters)
    assert same_partition(run.fit(SimulatedUser(y), 100).labels_, y)
    assert run.done


def test_a_dataframe_of_new_rows_is_put_on_the_scales_of_the_items():
    frame = pd.DataFrame(X + 100, columns=["a", "b"])
    items = load_items(frame)
    run = InteractiveClustering(items, init=Y)
    for new in (frame, frame[["b", "a"]].assign(note="x"), pd.DataFrame(items.X)):
        assert run.predict(new).tolist() == Y.tolist()
    frame.loc[3] = np.nan
    with pytest.raises(td.ModelError, match="only 17 of the 18 rows"):
        run.predict(frame)


def test_a_journal_that_is_no_path_is_refused():
    with pytest.raises(td.ModelError, match="journal must be a file's path"):
        InteractiveClustering(X, journal=False)
    with pytest.raises(td.ModelError, match="journal must be a file's path"):
        InteractiveClustering.resume(None, X)
