import pickle

import numpy as np
import pandas as pd
import pytest
from cluster.pairs.people import Person, blobs, broken, bundled, truth
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from truedraw import ModelError
from truedraw.cluster import (
    ActiveClustering,
    ConflictError,
    Different,
    InteractiveClustering,
    Same,
    SimulatedUser,
    Split,
)
from truedraw.cluster.table import as_table

METHODS = pytest.mark.parametrize("method", ["auto", "aqm"])
OWN_WAYS = {
    "check_complex_data": "refused in other words",
    "check_dtype_object": "refused with a ValueError",
    "check_estimators_empty_data_messages": "refused in other words",
    "check_fit1d": "a flat array is one column",
    "check_fit2d_predict1d": "a flat array is one column",
    "check_transformer_data_not_an_array": "X is what pandas takes for a table",
}


class Asking(ActiveClustering):
    """The checks pass no oracle. This one parts the rows at the median of their first column."""

    def fit(self, X, y=None):
        def same(i, j):
            column = as_table(X)[:, 0]
            return (column[i] > np.median(column)) == (column[j] > np.median(column))

        super().fit(X, y, oracle=same)
        assert self.n_queries_ or len(self.labels_) == 1 or self.n_clusters == 1
        return self


@parametrize_with_checks([Asking(3, 3)], expected_failed_checks=lambda _: OWN_WAYS)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@METHODS
def test_a_clone_and_a_pickle_ask_the_same_questions(method):
    X, y = bundled("wine")
    whole, parts = Person(y), Person(y)
    model = ActiveClustering(3, 14, method, random_state=4, warm_start=True).fit(X, oracle=whole)
    assert clone(model).get_params() == model.get_params()
    half = clone(model).set_params(max_queries=7).fit(X, oracle=parts)
    again = pickle.loads(pickle.dumps(half)).set_params(max_queries=14).fit(X, oracle=parts)
    assert parts.asked == whole.asked
    assert np.array_equal(again.labels_, model.labels_)


@pytest.mark.parametrize("options", [{}, {"method": "aqm"}, {"method": "aqm", "metric": "full"}])
def test_a_pipeline_learns_a_metric_by_column_name(options):
    X, y = blobs(30, noise=3)
    frame = pd.DataFrame(X, index=np.arange(90)[::-1], columns=["a", "b", "x", "y", "z"])
    model = ActiveClustering(3, 30, **options)
    pipeline = make_pipeline(StandardScaler(), model).set_output(transform="pandas")
    labels = pipeline.fit_predict(frame, activeclustering__oracle=Person(y))
    assert adjusted_rand_score(y, labels) == 1
    assert model.feature_weights_.sum() == pytest.approx(1)
    assert model.feature_weights_[["a", "b"]].sum() > 0.8
    assert list(pipeline.transform(frame)) == list(frame)
    assert np.array_equal(pipeline.predict(frame + 0.01), labels)
    # A step of one deviation along a column has that column's weight as its squared length.
    steps = pd.DataFrame(np.eye(6, 5), columns=frame.columns)
    moved = model.transform(steps).to_numpy()
    assert np.sum((moved[:5] - moved[5]) ** 2, axis=1) / 5 == pytest.approx(model.feature_weights_)
    with pytest.raises(ValueError, match="feature names"):
        model.transform(frame.rename(columns={"a": "c"}))


def test_the_estimator_is_the_loop_over_ask_pair():
    X, y = bundled("wine")
    run = InteractiveClustering(X, max_clusters=3, seed=2)
    for _ in range(12):
        run.tell(truth(y, *run.ask_pair()))
    model = ActiveClustering(3, 12, random_state=2).fit(X, oracle=Person(y))
    assert model.run_.answers == run.answers
    assert adjusted_rand_score(model.labels_, run.labels_) == 1


@METHODS
def test_pairs_mix_with_splits_and_merges(method):
    (X, y), user = blobs(6), SimulatedUser(blobs(6)[1])
    model = ActiveClustering(3, 5, method, warm_start=True).fit(X, oracle=Person(y))
    run = model.run_
    draws = run.posterior.sample(200)
    for answer in run.answers:
        first, second = draws[:, answer.i], draws[:, answer.j]
        assert not np.any(first != second if isinstance(answer, Same) else first & second)
    with pytest.raises(ConflictError):
        run.tell((Different if isinstance(answer, Same) else Same)(answer.i, answer.j))
    run.fit(user, max_questions=2)
    model.set_params(max_queries=8).fit(X, oracle=Person(y))
    assert broken(model.labels_, run.answers) == []
    assert run.fit(user).done
    person = Person(y)
    assert (
        adjusted_rand_score(y, model.set_params(max_queries=50).fit(X, oracle=person).labels_) == 1
    )
    assert person.asked == []


@METHODS
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_an_oracle_that_raises_loses_no_answer(method, error, tmp_path):
    X, y = bundled("iris")
    whole, person, journal = Person(y), Person(y), tmp_path / "answers.jsonl"
    ActiveClustering(3, 10, method).fit(X, oracle=whole)

    def tired(i, j):
        if len(person.asked) == 6:
            raise error
        return person(i, j)

    model = ActiveClustering(3, 10, method, warm_start=True)
    with pytest.raises(error):
        model.fit(X, oracle=tired, journal=journal)
    assert model.n_queries_ == len(model.run_.answers) == 6
    assert broken(model.labels_, model.run_.answers) == []
    clone(model).fit(X, oracle=person, journal=journal)
    assert person.asked == whole.asked


def test_a_warm_start_never_ignores_its_journal(tmp_path):
    X, y = blobs(2)
    first, other = tmp_path / "first.jsonl", tmp_path / "other.jsonl"
    for journal in (None, first):
        model = ActiveClustering(3, 2, warm_start=True).fit(X, oracle=Person(y), journal=journal)
        with pytest.raises(ModelError, match="not saved in"):
            model.fit(X, oracle=Person(y), journal=other)
    model.set_params(max_queries=4).fit(X, oracle=Person(y), journal=str(first))
    assert len(InteractiveClustering.resume(first, X).answers) == 4


def test_an_oracle_that_is_an_empty_list_is_asked():
    X, y = blobs(2)

    class Recorder(list):
        def __call__(self, i, j):
            self.append((i, j))
            return y[i] == y[j]

    recorder = Recorder()
    ActiveClustering(3, 4).fit(X, oracle=recorder)
    assert len(recorder) == 4


@METHODS
def test_cant_tell_skips_a_pair_for_good_and_the_questions_run_out(method):
    X, y = blobs(2)
    person = Person(y, unclear=lambda i, j: True)
    model = ActiveClustering(3, 100, method).fit(X, oracle=person)
    assert (model.n_queries_, person.repeats) == (15, 0)


@METHODS
def test_one_unclear_row_does_not_use_up_the_budget(method):
    X, y = blobs()
    first = Person(y)
    ActiveClustering(3, 1, method).fit(X, oracle=first)
    for row in first.asked[0]:
        person = Person(y, unclear=lambda i, j, row=row: row in (i, j))
        model = ActiveClustering(3, 20, method).fit(X, oracle=person)
        assert sum(row in pair for pair in person.asked) <= 6
        assert adjusted_rand_score(y, model.labels_) == 1


@METHODS
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0, 2.0]], [0]),
        ([0.0, 1.0], [0, 1]),
        (np.ones((7, 3)), [0, 1, 0, 1, 0, 1, 1]),
        (np.random.default_rng(0).normal(size=(6, 200)), [0, 0, 0, 1, 1, 2]),
        (blobs(3)[0] * [1e-30, 1e30], blobs(3)[1]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_odd_tables(method, X, y):
    model = ActiveClustering(len(set(y)), method=method).fit(X, oracle=Person(y))
    assert adjusted_rand_score(y, model.labels_) == 1
    assert np.isfinite(model.transform(X)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "method must be one of"),
        ({"strategy": "MEE"}, "strategy must be one of"),
        ({"metric": "cosine"}, "metric must be one of"),
        ({"method": "aqm"}, "needs n_clusters"),
        ({"n_clusters": 31}, "only 30 rows"),
        ({"n_clusters": 2.5}, "n_clusters must be a whole number"),
        ({"max_queries": -1}, "max_queries must be a whole number"),
        ({"error_rate": 0.5}, "below 0.5"),
        ({"error_rate": np.nan}, "below 0.5"),
        ({"random_state": "one"}, "random_state"),
    ],
)
def test_bad_settings(options, message):
    X, y = blobs()
    with pytest.raises(ModelError, match=message):
        ActiveClustering(**options).fit(X, oracle=Person(y))


def test_bad_calls():
    X, y = blobs()
    model = ActiveClustering(3, 3, warm_start=True)
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(ModelError, match="oracle=same"):
        model.fit(X, Person(y))
    with pytest.warns(UserWarning, match="no oracle"):
        model.fit(X, y)
    with pytest.raises(ModelError, match="returned 'no'"):
        model.fit(X, oracle=lambda i, j: "no")
    with pytest.raises(ModelError, match="the same X"):
        model.fit(X[::-1], oracle=Person(y))
    with pytest.raises(ModelError, match="began with n_clusters=3"):
        model.set_params(n_clusters=2).fit(X, oracle=Person(y))
    with pytest.raises(ModelError, match="at most 1000 columns"):
        ActiveClustering(2, method="aqm", metric="full").fit(np.ones((3, 1001)), oracle=Person(y))


@METHODS
def test_the_labels_keep_a_split_that_needs_more_than_n_clusters(method):
    X, y = blobs()
    model = ActiveClustering(3, 2, method, warm_start=True).fit(X, oracle=Person(y))
    for position in range(3):
        rows = model.run_.ask().clusters[position]
        model.run_.tell(Split(position))
        assert np.bincount(model.fit(X).labels_[rows]).max() < 0.75 * len(rows)
        model.run_.undo()


def test_a_refused_fit_leaves_the_fitted_columns_alone(tmp_path):
    X, y = blobs(3)
    frame, journal = pd.DataFrame(X, columns=["a", "b"]), tmp_path / "answers.jsonl"
    model = ActiveClustering(3, 1).fit(frame, oracle=Person(y), journal=journal)
    with pytest.raises(ModelError, match="already exists"):
        model.fit(frame[["b", "a"]], oracle=Person(y), journal=journal)
    assert np.array_equal(model.predict(frame), model.labels_)


def test_aqm_resumed_between_the_comparisons_of_a_row_asks_the_same_questions(tmp_path):
    X, y = bundled("wine")
    whole, parts, journal = Person(y), Person(y), tmp_path / "answers.jsonl"
    model = ActiveClustering(3, 12, "aqm", n_penalized=0, warm_start=True)
    clone(model).fit(X, oracle=whole, journal=journal).run_.undo()
    model.fit(X, oracle=parts, journal=journal)
    assert parts.asked == whole.asked[-1:]
