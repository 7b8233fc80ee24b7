from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import binomtest, fisher_exact, hypergeom

from truedraw.audit.birthday import support
from truedraw.audit.chance import Budget, all_in_one_set, largest_allowed
from truedraw.audit.modes import shares
from truedraw.audit.near import DistinctPoints


def test_shares_agree_with_scipy():
    labels = np.repeat([0, 1, 2, 0, 1], [30, 12, 8, 20, 50])
    table = shares(labels, labels, 50, 0.05)
    for line in table.itertuples():
        for side, n in (("real", 50), ("generated", 70)):
            ends = getattr(line, f"{side}_low"), getattr(line, f"{side}_high")
            assert ends == pytest.approx(binomtest(getattr(line, side), n).proportion_ci())
        counts = [[line.real, line.generated], [50 - line.real, 70 - line.generated]]
        tail = min(fisher_exact(counts, side).pvalue for side in ("less", "greater"))
        assert line.p_value == pytest.approx(min(1, 2 * tail * 6))
    assert table.verdict.tolist() == ["too rare", "too common", "dropped"] * 2


@pytest.mark.parametrize(
    "weights", [np.ones(3000), np.ones(40), 1 / np.arange(1, 2000)], ids=["many", "few", "Zipf"]
)
def test_the_birthday_interval_covers_the_effective_support(weights):
    rng, p = np.random.default_rng(0), weights / weights.sum()
    batches = rng.choice(len(p), (300, 400), p=p)
    found = [support(np.bincount(batch)[batch] - 1) for batch in batches]
    assert np.mean([s.low <= 1 / (p @ p) <= s.high for s in found]) > 0.91
    assert np.median([s.value for s in found]) == pytest.approx(1 / (p @ p), rel=0.05)
    assert np.median([s.high / s.low for s in found]) < 2.5


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([1, 3, 20]), st.sampled_from([0, 1.1, 2.5]))
def test_duplicates_are_counted_as_by_all_distances(seed, d, radius):
    X = np.random.default_rng(seed).integers(0, 4, (15, d)).astype(float)
    X = np.vstack([X, X[:5], X[:3] + np.eye(d)[0]])
    items = DistinctPoints(X)
    gap = items.nearest(1)[0][:, 0]
    assert gap == pytest.approx(np.sort(cdist(items.points, items.points))[:, 1])
    assert np.array_equal(items.within(radius, gap), (cdist(X, X) <= radius).sum(axis=1) - 1)


@pytest.mark.parametrize("has_columns", [False, True])
def test_the_budget_adds_up_to_alpha(has_columns):
    assert sum(astuple(Budget.of(0.03, has_columns))) == pytest.approx(0.03)


def test_the_chance_of_a_group_in_one_set_is_hypergeometric():
    sizes = np.arange(60)
    assert all_in_one_set(sizes, 40, 25) == pytest.approx(hypergeom.pmf(sizes, 65, 40, sizes))


def test_the_allowed_chances_stay_within_the_level_and_ties_go_together():
    chances = np.array([0.5, 0.001, 0.004, 0.004, 0.002])
    assert [largest_allowed(chances, level) for level in (0.0005, 0.01, 0.012)] == [0, 0.002, 0.004]
