"""Answers follow their rows through edits of the data, and never go to other rows."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from cluster.small import blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from shop import customers

from truedraw import ModelError
from truedraw.cluster import (
    Accept,
    ActiveClustering,
    Different,
    InteractiveClustering,
    Label,
    Merge,
    Move,
    Name,
    Same,
    SimulatedUser,
    Split,
    Unsure,
)
from truedraw.cluster.errors import DataMismatchError, SetAsideWarning, UnconfirmedRowsError
from truedraw.ui import load_items

resume = InteractiveClustering.resume
SHOP = customers(90)


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answered(data, path="j", **keywords):
    run = InteractiveClustering(data, journal=path, tolerance=0.25, **keywords)
    run.ask()
    run.tell(Split(0))
    run.ask()
    run.tell([Name(0, "ants"), Name(1, "bees")])
    run.tell([Label(7, "cats"), Same(3, 20), Different(4, 5)], drop_conflicts=True)
    return run


def meant(run, ids):
    """Each answer in terms of who the rows are."""
    ids = np.asarray(ids)
    return [(type(a), [sorted(ids[rows].tolist()) for rows in a.rows]) for a in run.answers]


def restricted(answers, ids):
    """What the answers say of these rows."""
    kept = [(kind, [sorted(set(rows) & set(ids)) for rows in sets]) for kind, sets in answers]
    return [(k, sets) for k, sets in kept if min(map(len, sets)) >= (2 if k is Split else 1)]


def quietly(*arguments, **keywords):
    with warnings.catch_warnings(action="ignore", category=SetAsideWarning):
        return resume(*arguments, **keywords)


def corrected(table, row, column, value):
    table = table.copy()
    table.loc[row, column] = value
    return table


def respelt(table):
    dates = pd.to_datetime(table.last_seen).dt.strftime("%d.%m.%Y")
    revenue = table.revenue.str.replace("[$,]", "", regex=True).str.replace(".", ",")
    renews = table.renews.map({"yes": "TRUE", "no": "FALSE"})
    saved = table.assign(last_seen=dates, revenue=revenue, renews=renews, age=table.age + ",0")
    return saved.assign(plan=table.plan.str.upper()).iloc[:, ::-1]


EDITS = {
    "nothing": (lambda t: t, ""),
    "respelt": (respelt, ""),
    "a number": (lambda t: corrected(t, 7, "age", "99"), "1 row changed: row 8 (age)."),
    "a word": (lambda t: corrected(t, 7, "plan", "other"), "row 8 (plan)"),
    "an id": (lambda t: corrected(t, 7, "customer_id", "X"), "row 8 (customer_id)"),
    "two cells": (lambda t: corrected(t, 7, ["age", "score"], ["99", "11"]), "(age, score)"),
    "sorted": (lambda t: t.sort_values("age"), "another order"),
    "both": (lambda t: corrected(t, 7, "age", "99")[::-1], "row 83 (age)"),
    "removed": (lambda t: t.drop(range(40, 60)), "20 rows removed"),
    "inserted": (
        lambda t: pd.concat([customers(3, seed=1).set_axis([90, 91, 92]), t]),
        "3 rows added: row 1, row 2, row 3",
    ),
    "renamed": (lambda t: t.rename(columns={"age": "years"}), "age to years"),
    "renamed and cut": (lambda t: t.rename(columns={"age": "years"})[:80], "age to years"),
    "a new column": (lambda t: t.assign(note=range(90))[::-1], "New columns: note"),
    "a column less": (lambda t: t.drop(columns="age")[::-1], "Removed columns: age"),
    "another unit": (lambda t: t.assign(age=t.age.astype(int) * 1200), "other values in age"),
    "renumbered": (
        lambda t: t[::-1].assign(customer_id=t.customer_id.tolist()),
        "other values in customer_id",
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_answers_and_clusters_follow_an_edited_file(name):
    edit, said = EDITS[name]
    SHOP.to_csv("t.csv", index=False)
    run = answered(load_items("t.csv", ignore=["segment"]))
    table = edit(SHOP)
    table.to_csv("t.csv", index=False, sep=";")
    again = resume("j", load_items("t.csv"))
    assert meant(again, table.index) == restricted(meant(run, SHOP.index), table.index)
    assert len(again.answers) == len(run.answers)
    is_old = table.index < len(SHOP)
    assert again.labels_[is_old].tolist() == run.labels_[table.index[is_old]].tolist()
    assert said in " ".join(again.changes)
    assert bool(again.changes) == bool(said)
    assert not any(feature.startswith("segment") for feature in again.items.features)
    assert np.abs(again.items.X).max() < 10

    again.tell(Label(0, "dogs"), drop_conflicts=True)
    later = resume("j", load_items("t.csv"))
    assert (later.answers, later.changes) == (again.answers, ())
    assert later.labels_.tolist() == again.labels_.tolist()


@pytest.mark.parametrize("width", [2, 5, 100])
@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_bare_numbers_are_followed_too(width, form):
    X = np.random.default_rng(0).normal(size=(60, width))
    run = answered(form(X))
    order = np.random.default_rng(1).permutation(60)
    X[7, 1] += 1
    again = InteractiveClustering(form(X[order]), journal="j", tolerance=0.25)
    assert meant(again, order) == meant(run, range(60))
    assert f"1 row changed: X[{order.tolist().index(7)}]" in again.changes[1]


def test_some_columns_of_an_array_or_its_own_features_are_enough():
    X = np.random.default_rng(0).normal(size=(60, 6))
    run = answered(X)
    assert meant(resume("j", X[::-1, [4, 2]]), range(60)[::-1]) == meant(run, range(60))
    items = load_items(SHOP)
    assert answered(items, "k").answers == resume("k", items.X.copy()).answers


def test_columns_of_flags_whose_counts_an_edit_swapped_are_not_taken_for_each_other():
    X = np.random.default_rng(0).integers(2, size=(40, 6))
    X[:, 0], X[:, 1] = np.arange(40) < 10, np.arange(40) > 28
    answers = [Label(row, row) for row in (0, 5, 30, 38)]
    InteractiveClustering(X, journal="j", tolerance=0).tell(answers)
    X[39, :2] = 1, 0
    again = resume("j", X)
    assert again.answers == answers
    assert again.changes == ("1 row added: X[39].", "1 row removed, or no longer usable.")


def test_a_row_that_comes_back_is_not_taken_for_a_like_one_that_leaves():
    X = np.random.default_rng(0).normal(size=(30, 4))
    X[11, :3] = X[10, :3]
    InteractiveClustering(X, journal="j", tolerance=0).tell([Label(10, "a"), Label(11, "b")])
    quietly("j", np.delete(X, 10, axis=0)).tell(Same(0, 1))
    assert quietly("j", np.delete(X, 11, axis=0)).answers == [Label(10, "a"), Same(0, 1)]


@pytest.mark.parametrize("undoes", [False, True])
def test_a_row_that_comes_back_has_its_label_whenever_it_left(undoes):
    X, y = blobs(10)
    run = InteractiveClustering(X, init=y, journal="j")
    run.tell(Same(20, 21))
    run.tell([Label(0, "ants"), Label(1, "ants"), Label(2, "bees")])
    part = quietly("j", np.delete(X, 2, axis=0))
    if undoes:
        part.undo(0)
    part.tell(Same(10, 11))
    if not undoes:
        quietly("j", np.delete(X, [2, 29], axis=0)).tell(Unsure(12, 13))
    whole = resume("j", X)
    assert whole.names_[whole.labels_[2]] == "bees"


def test_a_row_that_was_replaced_does_not_inherit_an_answer():
    run = answered(load_items(SHOP))
    table = SHOP.copy()
    table.loc[7] = customers(1, seed=5).loc[0]
    table.loc[7, "customer_id"] = SHOP.customer_id[7]
    with pytest.warns(SetAsideWarning, match="1 row added: row 8.* 1 answer set aside"):
        again = resume("j", load_items(table))
    assert again.answers == [answer for answer in run.answers if answer != Label(7, "cats")]


@pytest.mark.parametrize("step", [1, -1])
def test_a_new_row_that_resembles_a_removed_one_is_not_taken_for_it(step):
    """Thirty columns say one thing, so agreeing in all of them means little."""
    rng = np.random.default_rng(0)
    X = np.column_stack([np.tile(rng.integers(8, size=(90, 1)), 30), rng.normal(size=(90, 2))])
    run = answered(X)
    other = np.vstack([np.delete(X, 7, axis=0), [*X[7, :30], 0.5, 0.5]])
    again = quietly("j", other[::step])
    assert len(again.answers) == len(run.answers) - 1
    assert not any(isinstance(answer, Label) for answer in again.answers)


def test_repeated_rows_are_told_apart_by_their_neighbours():
    X = np.random.default_rng(0).integers(2, size=(80, 3))
    X[29:32] = np.eye(3)
    run = answered(X)
    left = np.delete(np.arange(80), 30)
    assert meant(resume("j", X[left]), left) == restricted(meant(run, range(80)), left)
    X[7, 0] = 1 - X[7, 0]
    assert meant(resume("j", X), range(80)) == meant(run, range(80))


def test_rows_that_only_a_removed_column_told_apart_are_not_guessed_at():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=list("wxyz"))
    table.loc[8, ["x", "y", "z"]] = table.loc[7, ["x", "y", "z"]]
    run = answered(table)
    assert resume("j", table.drop(columns="w")).answers == run.answers
    again = quietly("j", table.drop(columns="w")[::-1])
    assert not any(isinstance(answer, Label) for answer in again.answers)


def numbered(seed):
    X, y = blobs(30)
    x = X[:, 0] + np.random.default_rng(seed).normal(size=len(y))
    return pd.DataFrame({"id": range(len(y)), "x": x, "kind": y})


@pytest.mark.parametrize("other", [lambda seed: customers(90, seed), numbered])
def test_another_table_of_the_same_form_is_refused(other):
    answered(load_items(other(0)))
    with pytest.raises(DataMismatchError):
        resume("j", load_items(other(1)))


def test_rescaled_numbers_are_confirmed_once_but_never_in_another_order():
    X, _ = blobs(30)
    run = answered(X)
    with pytest.raises(UnconfirmedRowsError, match="same_rows=True"):
        resume("j", 3 * X + 1)
    for other in (np.random.default_rng(0).permutation(X), X[1:]):
        with pytest.raises(DataMismatchError, match="in their old order"):
            resume("j", 3 * other + 1, same_rows=True)
    assert resume("j", 3 * X + 1, same_rows=True).answers == run.answers
    assert resume("j", 3 * X + 1).labels_.tolist() == run.labels_.tolist()


def test_answers_about_missing_rows_come_back_with_them():
    X, _ = blobs(20)
    run = answered(X)
    part = quietly("j", X[10:])
    part.tell(Label(30, "dogs"))
    whole = resume("j", X)
    assert whole.answers == [*run.answers, Label(40, "dogs")]
    assert [whole.names_[whole.labels_[row]] for row in (7, 40)] == ["cats", "dogs"]


def test_an_answer_that_comes_back_gives_way_to_a_later_one():
    X, _ = blobs(10)
    InteractiveClustering(X, journal="j", tolerance=0).tell([Same(0, 1), Same(0, 2)])
    quietly("j", X[1:]).tell(Different(0, 1))
    with pytest.warns(SetAsideWarning, match=r"X\[0\]. 1 answer set aside, contradicted"):
        assert resume("j", X).answers == [Same(0, 2), Different(1, 2)]


def test_a_split_that_lost_its_only_stray_misleads_no_exact_run():
    X, y = blobs(6)
    rows = np.append(np.flatnonzero(y == y[0]), np.flatnonzero(y != y[0])[0])
    InteractiveClustering(X, journal="j", tolerance=0).tell(Split(0, rows=(rows,)))
    left = np.delete(np.arange(len(y)), rows[-1])
    run = resume("j", X[left])
    assert run.answers == [Split(0)]
    labels = run.fit(SimulatedUser(y[left]), 100).labels_
    assert ((labels[:, None] == labels) == (y[left, None] == y[left])).all()


@pytest.mark.parametrize("tolerance", [0, 0.25])
def test_an_acceptance_lasts_until_rows_are_added(tolerance):
    X, y = blobs(10)
    run = InteractiveClustering(X, init=y, tolerance=tolerance, journal="j")
    run.ask()
    run.tell(Accept())
    fewer = InteractiveClustering(X[:3:-1], init=y[:3:-1], tolerance=tolerance, journal="j")
    assert fewer.done
    assert fewer.labels_.tolist() == y[:3:-1].tolist()
    more = resume("j", np.vstack([X[-1] + 0.01, X]))
    assert not more.done
    assert more.labels_.tolist() == [y[-1], *y]
    with pytest.raises(ModelError, match="another init"):
        InteractiveClustering(X, init=np.roll(y, 1), tolerance=tolerance, journal="j")


def test_other_features_take_effect_and_rows_without_them_come_back():
    table = corrected(SHOP, 7, "score", "")
    run = answered(load_items(table))
    narrow = quietly("j", load_items(table, columns=["score"]))
    assert narrow.items.features == ("score",)
    assert "Rows are now compared by score." in narrow.changes
    narrow.tell(Label(0, "ants"), drop_conflicts=True)
    assert quietly("j", load_items(table)).items.features == ("score",)
    wide = resume("j", load_items(table, columns=["score", "age"], scale=False))
    assert wide.answers[:-1] == run.answers
    assert wide.items.X[:, 0].tolist() == table.age.astype(float).tolist()


def test_pair_questions_go_on_in_a_shuffled_table():
    X, y = blobs(10)
    ActiveClustering(3, 5).fit(X, oracle=lambda i, j: y[i] == y[j], journal="j")
    order = np.random.default_rng(0).permutation(len(y))
    y = y[order]
    model = ActiveClustering(3, 8, warm_start=True)
    model.fit(X[order], oracle=lambda i, j: y[i] == y[j], journal="j")
    assert len(model.run_.answers) == 8
    assert all(isinstance(a, Same) == (y[a.i] == y[a.j]) for a in model.run_.answers)


def test_a_journal_holds_no_cells_and_an_edit_adds_little(tmp_path):
    table = customers(3000)
    InteractiveClustering(load_items(table), journal="j").tell(Same(0, 1))
    text = (tmp_path / "j").read_text()
    assert not any(cell in text for cell in table.loc[1234, ["customer_id", "revenue"]])
    assert len(text) < 40 * len(table)
    resume("j", load_items(corrected(table, 5, "age", "99"))).tell(Same(0, 2))
    assert len((tmp_path / "j").read_text()) < len(text) + 1000


@pytest.mark.parametrize("part", ["numbers", "written", "hashes", "rows", "columns"])
def test_a_damaged_record_of_the_rows_is_named(tmp_path, part):
    InteractiveClustering(blobs()[0], journal="j")
    header = json.loads((tmp_path / "j").read_text())
    header["data"][part] = "eJwDAAAAAAE=" if part == "hashes" else "x"
    (tmp_path / "j").write_text(json.dumps(header))
    with pytest.raises(ModelError, match="cannot use line 1"):
        resume("j", blobs()[0])


SESSIONS = st.lists(
    st.tuples(
        st.permutations(range(40)),
        st.integers(31, 40),
        st.integers(0, 30),
        st.lists(st.tuples(st.integers(0, 7), st.integers(0, 30), st.integers(0, 30)), max_size=3),
    ),
    min_size=2,
    max_size=4,
)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(SESSIONS)
def test_whatever_is_edited_between_sessions_answers_keep_their_rows(tmp_path_factory, sessions):
    path = tmp_path_factory.mktemp("sessions") / "j"
    X = np.random.default_rng(0).normal(size=(40, 4))
    InteractiveClustering(X, tolerance=0.25, journal=path).tell(Label(0, "ants"))
    told = [(Label, [[0]])]
    for order, size, row, steps in sessions:
        ids = order[:size]
        table = X[ids]
        table[row, 0] += 1
        run = quietly(path, table)
        possible = restricted(told, ids)
        assert all(answer in possible for answer in meant(run, ids))
        for kind, i, j in steps:
            count = len(run.ask().ids)
            a, b = i % count, j % count
            kinds = [Split(a), Merge(a, b), Name(a, f"n{j % 3}"), Label(i, f"n{j % 3}"), Move(i, b)]
            answer = [*kinds, Same(i, j), Different(i, j), None][kind]
            try:
                run.tell(answer, drop_conflicts=True) if answer else run.undo()
            except ModelError:
                continue
            told += meant(run, ids)[-1:] if answer else []
        again = quietly(path, table)
        assert meant(again, ids) == meant(run, ids)
        labels = again.labels_
        assert labels.tolist() == run.labels_.tolist()
        for answer in again.answers:
            if isinstance(answer, Label):
                assert again.names_[labels[answer.row]] == answer.name
            elif isinstance(answer, Same | Different):
                assert (labels[answer.i] == labels[answer.j]) == isinstance(answer, Same)
