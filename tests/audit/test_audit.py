"""Planted faults on digits, with a Gaussian mixture as the generator."""

import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.mixture import GaussianMixture

import truedraw as td
from truedraw.cluster import SimulatedUser, audit

DIGITS, CLASSES = load_digits(return_X_y=True)
HALF, REST = np.array_split(np.random.default_rng(0).permutation(len(DIGITS)), 2)
REAL, Y, HELD_OUT = DIGITS[HALF], CLASSES[HALF], DIGITS[REST]
POINTS, OTHERS = np.random.default_rng(0).normal(size=(2, 60, 3))


@cache
def mixture(without=None):
    return GaussianMixture(10, reg_covar=0.1, random_state=0).fit(REAL[without != Y])


def generate(n, without=None):
    return np.random.default_rng(0).permutation(mixture(without).sample(n)[0])


def noise(shape, size=0.5):
    return np.random.default_rng(1).normal(0, size, shape)


@pytest.mark.parametrize("seed", range(4))
def test_held_out_real_data_raises_no_alarm(seed):
    first, second = np.array_split(np.random.default_rng(seed).permutation(DIGITS), 2)
    assert audit(first, second, seed=seed).alarms == ()


def test_a_pickled_report_opens_in_a_new_process():
    report = audit(POINTS, POINTS)
    script = "import pickle, sys; print(*pickle.load(sys.stdin.buffer).alarms)"
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(report))
    assert "copies" in report.alarms
    assert tuple(printed.decode().split()) == report.alarms


def test_a_faithful_generator_raises_no_alarm():
    assert audit(REAL, generate(900)).alarms == ()


@pytest.mark.parametrize("digit", [0, 4, 7])
def test_a_dropped_class_is_found(digit):
    report = audit(REAL, generate(900, without=digit))
    assert "dropped" in report.alarms
    assert not {"invented", "copies", "support"} & set(report.alarms)
    dropped = report.clusters.query("level == 'coarse' and verdict == 'dropped'").cluster
    inside = np.isin(report.labels["coarse"][: len(REAL)], dropped)
    assert (Y[inside] == digit).mean() > 0.8
    assert inside[digit == Y].mean() > 0.8


def test_an_invented_mode_is_found():
    made = generate(900)
    made[:60] = 16 - made[:60]
    report = audit(REAL, made)
    assert report.alarms == ("invented",)
    assert (
        report.clusters.query("level == 'coarse' and verdict == 'invented'").generated.sum() == 60
    )


def test_a_class_made_too_often_is_skewed_and_not_invented():
    zeros = GaussianMixture(reg_covar=0.1, random_state=0).fit(REAL[Y == 0]).sample(150)[0]
    report = audit(REAL, np.vstack([generate(750), zeros]))
    assert report.alarms == ("shares",)
    assert "too many of one kind" in repr(report)


@pytest.mark.parametrize("size", [0, 0.5])
def test_copies_are_found_with_their_sources(size):
    made = generate(900)
    made[:27] = REAL[100:127] + noise((27, 64), size)
    report = audit(REAL, made)
    assert report.alarms == ("copies",)
    pairs = sorted(zip(report.copies.generated, report.copies.real, strict=True))
    assert pairs == [(row, 100 + row) for row in range(27)]
    assert (report.copies.distance == 0).all() == (size == 0)


@pytest.mark.parametrize(("things", "size"), [(2000, 0), (2000, 0.3), (150, 0.3)])
def test_a_small_support_is_found_and_measured(things, size):
    chosen = np.random.default_rng(0).integers(things, size=900)
    report = audit(REAL, generate(things)[chosen] + noise((900, 64), size))
    assert "support" in report.alarms
    assert report.support.low < things < report.support.high < 1.5 * report.support.low
    pairs = report.closest_pairs
    assert len(pairs) == 12
    assert (pairs["first"] != pairs["second"]).all()
    assert np.array_equal(chosen[pairs["first"]], chosen[pairs["second"]])


def test_a_generator_of_one_thing():
    report = audit(POINTS, np.ones((50, 3)))
    assert report.support.value == 1
    assert "support" in report.alarms
    assert "identical" in report.to_html()


def test_the_duplicate_distance_decides_what_is_one_thing():
    twins = np.vstack([OTHERS, OTHERS + 1e-3])
    assert audit(POINTS, twins, duplicate_distance=0.01).support.duplicates == 60
    assert audit(POINTS, twins, duplicate_distance=0).support.value == np.inf


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.poisson(3, (n, 3)),
        lambda rng, n: rng.normal(size=n),
        lambda rng, n: rng.standard_cauchy((n, 2)),
    ],
    ids=["counts that repeat", "one column", "outliers"],
)
def test_chance_closeness_is_no_alarm(draw):
    rng = np.random.default_rng(0)
    assert [audit(draw(rng, 150), draw(rng, n)).alarms for n in (40, 150, 600)] == [()] * 3


def test_fine_clusters_lie_within_coarse_ones_and_count_every_item():
    report = audit(REAL, HELD_OUT)
    table, labels = report.clusters, report.labels
    totals = table.groupby("level")[["real", "generated"]].sum()
    assert totals.to_numpy().tolist() == [[len(REAL), len(HELD_OUT)]] * 2
    parents = table.query("level == 'fine'").parent.to_numpy()
    assert len(parents) > 3 * len(set(parents))
    assert np.array_equal(parents[labels["fine"]], labels["coarse"])


def test_a_person_or_labels_can_give_the_coarse_clusters():
    y = np.r_[np.arange(60) % 3, np.arange(60) % 2]
    X = np.vstack([POINTS, OTHERS]) + 12 * y[:, None]
    for how in ({"user": SimulatedUser(y)}, {"labels": np.array(list("abc"))[y]}):
        report = audit(X[:60], X[60:], **how)
        coarse = report.clusters.query("level == 'coarse'")[["real", "generated", "verdict"]]
        assert sorted(coarse.to_numpy().tolist()) == [[20, 0, "dropped"], *[[20, 30, ""]] * 2]
        assert "answers or labels" in report.to_html()


def test_columns_are_matched_by_name():
    real = pd.DataFrame(POINTS, columns=["a", "b", "c"])
    assert len(audit(real, real[["c", "a", "b"]]).copies.query("distance == 0")) == 60


def test_images_may_have_channels_first_or_come_in_a_list():
    images = np.random.default_rng(0).integers(256, size=(20, 5, 6, 3), dtype=np.uint8)
    report = audit(list(images), np.moveaxis(images, 3, 1))
    assert (report.copies.distance == 0).sum() == 20


def test_an_offset_and_the_sign_of_zero_change_nothing():
    assert audit(POINTS + 1e9, POINTS + 1e9).copies.distance.tolist() == [0] * 60
    twins = np.column_stack([np.r_[OTHERS, OTHERS], np.repeat([0.0, -0.0], 60)])
    padded = np.pad(POINTS, [(0, 0), (0, 1)])
    assert audit(padded, twins, duplicate_distance=0).support.duplicates == 60


@pytest.mark.parametrize(
    ("real", "generated", "options", "message"),
    [
        (POINTS, OTHERS[:, :2], {}, "3 features and a generated one 2"),
        (POINTS, OTHERS[:9], {}, "generated items, not 9"),
        (np.zeros(200_001), np.zeros(10), {}, "random sample"),
        (np.ones((20, 3)), OTHERS, {}, "3 real items that differ"),
        (POINTS, np.where(OTHERS > 2, np.nan, OTHERS), {}, "generated set.*NaN"),
        (POINTS * 1e-200, OTHERS * 1e-200, {}, "rescale"),
        ("real.csv", OTHERS, {}, "reads files"),
        (pd.DataFrame({"a": range(20)}), pd.DataFrame({"b": range(20)}), {}, "only one"),
        (np.zeros((20, 2, 8)), np.zeros((20, 4, 4)), {}, "shape"),
        ([np.zeros((2, 2)), np.zeros((3, 3))], OTHERS, {}, "differ in shape"),
        (POINTS, OTHERS, {"alpha": 0}, "between 0 and 1"),
        (POINTS, OTHERS, {"duplicate_distance": np.nan}, "0 or more"),
        (POINTS, OTHERS, {"duplicate_distance": "1"}, "0 or more"),
        (POINTS, OTHERS, {"labels": [0] * 60}, "120 in a row"),
        (POINTS, OTHERS, {"labels": [0] * 120, "user": print}, "not both"),
    ],
)
def test_bad_input(real, generated, options, message):
    if message == "shape":
        pytest.importorskip("PIL")
    with pytest.raises(td.ModelError, match=message):
        audit(real, generated, **options)
