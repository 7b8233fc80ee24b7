"""Each method learns what it is meant to. The benchmarks measure by how much."""

import numpy as np
import pytest
from cluster.pairs.people import Person, blobs, broken, bundled
from sklearn.datasets import load_digits, make_moons
from sklearn.metrics import adjusted_rand_score

from truedraw.cluster import ActiveClustering, Different, Same
from truedraw.cluster.inference import geometry
from truedraw.cluster.pairs.aqm import method as aqm
from truedraw.cluster.pairs.checks import ballots


def score(X, y, *arguments, **options):
    model = ActiveClustering(*arguments, **options).fit(X, oracle=Person(y))
    assert broken(model.labels_, model.run_.answers) == []
    return adjusted_rand_score(y, model.labels_)


@pytest.mark.parametrize("k", [2, None])
def test_the_default_follows_shapes(k):
    assert score(*make_moons(300, noise=0.06, random_state=0), k, 25) > 0.97


def test_the_default_finds_the_digits_without_k():
    assert score(*load_digits(return_X_y=True), None, 100) > 0.9


@pytest.mark.parametrize("method", ["auto", "aqm"])
def test_answers_choose_between_two_ways_to_cluster(method):
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(200, 2))
    X = corners + rng.normal(0, 0.1, corners.shape)
    assert [score(X, y, 2, 20, method) for y in corners.T] == [1, 1]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"strategy": "npu"},
        {"strategy": "random"},
        {"augment": False},
        {"n_penalized": 0},
        {"metric": "full"},
    ],
)
def test_each_form_of_aqm_beats_k_means_on_iris(options):
    assert score(*bundled("iris"), 3, 30, "aqm", **options) > 0.8  # k-means has 0.62


def test_the_penalty_takes_weight_from_the_least_useful_columns():
    X, y = blobs(20, noise=2)
    plain, penalized = (
        ActiveClustering(3, 15, "aqm", n_penalized=q).fit(X, oracle=Person(y)).feature_weights_
        for q in (0, 2)
    )
    ratio = penalized / plain
    assert ratio[2:].max() < 0.99 < 1 < ratio[:2].min()


@pytest.mark.parametrize("method", ["auto", "aqm"])
def test_rows_outside_the_sample_are_labelled_and_asked_about_last(method, monkeypatch):
    monkeypatch.setattr(geometry, "LANDMARKS", 30)
    monkeypatch.setattr(aqm, "SAMPLE", 30)
    assert score(*blobs(100), 3, 10, method) == 1
    X, y = blobs(12)
    y[::5] = 0  # no geometry tells these, so every row must be asked about
    assert score(X, y, 3, 100, method) == 1


@pytest.mark.parametrize(("method", "k"), [("auto", 3), ("auto", None), ("aqm", 3)])
@pytest.mark.parametrize("turn", range(8))
def test_one_wrong_answer_is_found_and_dropped(method, k, turn):
    X, y = blobs()
    model = ActiveClustering(k, 40, method, error_rate=0.1).fit(X, oracle=Person(y, wrong=[turn]))
    assert broken(y, model.run_.answers) == []
    assert len(broken(y, model.dropped_)) == 1
    assert adjusted_rand_score(y, model.labels_) == 1


def test_a_surprising_answer_that_is_right_survives_its_checks():
    X, y = blobs()
    y[3] = 2
    person = Person(y)
    model = ActiveClustering(3, 200, error_rate=0.1).fit(X, oracle=person)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert model.dropped_ == []
    assert sum(3 in pair for pair in person.asked) > 2  # two place it, by elimination
    assert person.repeats == 0


def parted(k, y, further):
    """A run in which rows 0 to 6 and rows 7 to 13, all of one blob, were called different."""
    X, _ = blobs(14)
    model = ActiveClustering(k, 0, error_rate=0.1, warm_start=True).fit(X)
    hubs = {0: range(1, 7), 13: range(7, 13), 14: range(15, 20), 28: range(29, 34)}
    model.run_.tell([Same(row, hub) for hub, rows in hubs.items() for row in rows])
    model.run_.tell([Different(*pair) for pair in [(13, 0), (14, 0), (28, 0), (28, 14), *further]])
    return model.set_params(max_queries=12).fit(X, oracle=Person(y))


@pytest.mark.parametrize("k", [3, None])
@pytest.mark.parametrize("truly", [False, True])
def test_two_neighbourhoods_are_joined_only_if_fresh_pairs_say_so(k, truly):
    y = blobs(14)[1]
    y[7:14] = 3 if truly else 0
    wrong = [(row, row - 7) for row in range(7, 13)]
    model = parted(k, y, [*wrong, (13, 14), (13, 28)])
    assert broken(y, model.run_.answers) == []
    assert len(model.dropped_) == (0 if truly else 7)
    assert adjusted_rand_score(y, model.labels_) == 1


def test_a_group_that_was_wrongly_refused_is_placed_as_one():
    y = blobs(14)[1]
    model = parted(3, y, [])
    assert model.dropped_ == [Different(13, 0)]
    assert adjusted_rand_score(y, model.labels_) == 1


def test_rows_placed_through_a_row_cannot_vouch_for_it():
    standing = [Same(1, 0), Same(2, 0), Same(3, 0), Same(4, 3), Different(4, 9)]
    ballot = ballots(standing, [Different(4, 1)])[3]
    assert ballot.bloc == {3, 4}
    assert ballot.votes == [(Same(3, 0), 0), (Different(4, 9), 9), (Different(4, 1), 1)]


def test_a_new_cluster_is_not_compared_with_every_old_one():
    """Four small clusters hide in the first guess of twenty. Each would cost twenty questions."""
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(24), [30] * 20 + [5] * 4)
    X = rng.normal(0, 3, (24, 12))[y] + rng.normal(0, 0.5, (len(y), 12))
    model = ActiveClustering(max_queries=0).fit(X)
    assert model.labels_.max() + 1 < 24
    model = ActiveClustering(max_queries=50).fit(X, oracle=lambda i, j: y[i] == y[j])
    assert adjusted_rand_score(y, model.labels_) == 1
