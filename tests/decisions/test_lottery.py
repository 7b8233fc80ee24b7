import csv
import hashlib

import numpy as np
import pytest
from exact import FITS, log_weights, p_value
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import truedraw as td
from truedraw.decisions.equals import shared_evenly
from truedraw.decisions.lottery import winning_ticket
from truedraw.decisions.maximin import Maximin


def fairest(points):
    """By LPs over every solution: the least chance of those who have one, and then the greatest."""
    count = len(points)
    possible = points[:, points.any(axis=0)].T
    free = possible[~possible.all(axis=1)]
    sums = {"A_eq": [[1] * count + [0]], "b_eq": [1]}
    floors = np.c_[-possible, np.ones(len(possible))]
    least = -linprog([0] * count + [-1], floors, np.zeros(len(floors)), **sums).fun
    rows = np.r_[np.c_[-possible, np.zeros(len(possible))], np.c_[free, -np.ones(len(free))]]
    sides = np.r_[np.full(len(possible), 1e-9 - least), np.zeros(len(free))]
    return least, linprog([0] * count + [1], rows, sides, **sums).fun


def quotas(seed):
    rng = np.random.default_rng(seed)
    A = rng.choice([0, 0, 1, 1, 2], (3, 6))[:, rng.integers(6, size=9)]
    middle = A @ (rng.random(9) < 0.4)
    return td.Model.from_arrays(
        A, middle - rng.integers(2, size=3), middle + rng.integers(2, size=3)
    )


@pytest.mark.filterwarnings("ignore:no solution chooses")
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32))
def test_it_is_the_fairest_of_all_lotteries(seed):
    model = quotas(seed)
    points = np.array(list(log_weights(model)))
    assume(len(points) > 1)
    result = td.lottery(model, seed=0)
    chances = result.chances.to_numpy()
    offered = list(map(tuple, result.samples.values.tolist()))
    assert len(set(offered)) == len(offered)
    assert set(offered) <= set(map(tuple, points.tolist()))
    assert result.weights.sum() == pytest.approx(1, abs=1e-12)
    assert result.weights @ result.samples.values == pytest.approx(chances)
    least, most = fairest(points)
    assert chances[points.any(axis=0)].min() == pytest.approx(least, abs=1e-7)
    assert chances[points.any(axis=0) & ~points.all(axis=0)].max() == pytest.approx(most, abs=1e-6)
    assert least - 1e-12 <= result.bound <= least + 1e-6
    columns = model.A.toarray().T
    are_twins = (columns[:, None] == columns).all(axis=2)
    assert np.abs(chances[:, None] - chances)[are_twins].max() < 2e-12


def test_the_bound_is_that_of_solutions_and_not_of_the_relaxation():
    ring = np.eye(5) + np.roll(np.eye(5), 1, axis=1)
    result = td.lottery(td.Model.from_arrays(ring, None, 1))
    assert [result.bound, *result.chances] == pytest.approx([0.4] * 6)


def test_like_households_get_equal_chances_though_neither_limit_binds_them():
    A = np.zeros((6, 18))
    A[0, :10] = A[1, 10:12] = A[2, 12:] = 1
    A[3:, 12:] = np.kron(np.eye(3), [1, 1])
    result = td.lottery(td.Model.from_arrays(A, [1, 1, 2, 0, 0, 0], [1, 1, 2, 1, 1, 1]), seed=0)
    assert list(result.chances) == pytest.approx([0.1] * 10 + [0.5] * 2 + [1 / 3] * 6)


def test_one_who_can_never_be_chosen_leaves_the_others_their_fair_chances():
    with pytest.warns(UserWarning, match="no solution chooses 'x0'"):
        result = td.lottery(td.Model.from_arrays([[3, 2, 2, 2, 2]], 4, 4))
    assert list(result.chances) == pytest.approx([0, 0.5, 0.5, 0.5, 0.5])


def test_other_variables_are_no_candidates():
    A = [[1, 1, 1, -1, 0], [2, 1, 0, 0, -1]]
    model = td.Model.from_arrays(
        A, [0, None], [0, 0], 0, [1, 1, 1, 3, 2.5], integrality=[1] * 4 + [0]
    )
    with pytest.warns(UserWarning, match="left out: 'x4'"):
        result = td.lottery(model)
    assert result.samples.names == ["x0", "x1", "x2", "x3"]
    assert result.chances.to_dict() == pytest.approx({"x0": 0.5, "x1": 0.5, "x2": 0.5})
    assert list(td.lottery(model, over="x1,x2").chances) == [1, 1]
    with pytest.raises(td.ModelError, match="needs candidates"):
        td.lottery(model, over="x3")


def test_anyone_can_repeat_the_draw_from_the_list(tmp_path):
    names = ["=cmd()", "a;b", "c", "d"]
    result = td.lottery(td.Model.from_arrays([[2, 1, 1, 1]], 2, 2, names=names), seed=0)
    result.to_csv(tmp_path / "tickets.csv")
    header, *rows = csv.reader((tmp_path / "tickets.csv").read_text().splitlines())
    assert header == ["number", "first_ticket", "last_ticket", "'=cmd()", "a;b", "c", "d"]
    for public in (0, 12345, 10**40, "2027-01-04 7 19 23"):
        ticket = int(hashlib.sha256(str(public).encode()).hexdigest(), 16) % 10**12
        (row,) = (row for row in rows if int(row[1]) <= ticket <= int(row[2]))
        assert list(result.draw(public).values()) == list(map(int, row[3:]))
        assert result.number(public) == int(row[0])
    truth = dict(zip(map(tuple, result.samples.values), np.log(result.weights), strict=True))
    assert p_value([list(result.draw(k).values()) for k in range(3000)], truth) > FITS
    for bad in (-1, 0.5, "", None, True):
        with pytest.raises(td.ModelError, match="public number"):
            result.draw(bad)


def test_the_rule_is_fixed_for_every_release():
    digest = 0x5994471ABB01112AFCC18159F6CC74B4F511B99806DA59B3CAF5A9C173CACFC5  # of "12345"
    assert winning_ticket(12345) == winning_ticket("12345") == digest % 10**12


@pytest.mark.parametrize("step", ["_add_greedily", "_minimise"])
def test_at_the_time_limit_it_returns_the_best_so_far(step, monkeypatch):
    def stop(*_, **__):
        raise td.LimitError("time_limit was reached")

    monkeypatch.setattr(Maximin, step, stop)
    model = td.Model.from_arrays([[1] * 6, [1, 1, 0, 0, 0, 0]], [2, 1], [2, 1])
    with pytest.warns(UserWarning, match="best found.*time_limit"):
        result = td.lottery(model)
    assert 0 < result.chances.min() <= result.bound == pytest.approx(0.25)
    assert np.ptp(result.chances.iloc[2:]) < 2e-12


def test_with_no_solution_there_is_no_lottery():
    with pytest.raises(td.InfeasibleError, match="'r0'"):
        td.lottery(td.Model.from_arrays([[2, 2]], 1, 1))
    with pytest.raises(td.LimitError, match="time_limit"):
        td.lottery(quotas(0), time_limit=0)


def test_thousands_of_equal_candidates_get_a_short_list():
    result = td.lottery(td.Model.from_arrays(np.ones((1, 3000)), 37, 37), seed=0)
    assert len(result.samples) < 150
    assert (result.samples.values.sum(axis=1) == 37).all()
    assert np.abs(result.chances - 37 / 3000).max() < 1e-12


def test_sharing_keeps_the_places_of_each_group_and_evens_out_its_tickets():
    rng = np.random.default_rng(0)
    for _ in range(200):
        groups = np.split(rng.permutation(24), np.unique(rng.integers(1, 24, 2)))
        count = rng.integers(1, 6)
        points = (rng.random((count, 24)) < rng.uniform(-0.2, 1.2, (count, 1))).astype(np.int64)
        tickets = rng.integers(1, rng.choice([3, 50, 10**11]), count)
        shared, split = shared_evenly(np.c_[points, np.arange(count)], tickets, groups)
        origin = shared[:, -1]
        assert split.min() > 0
        assert np.array_equal(np.bincount(origin, split), tickets)
        for group in groups:
            assert np.array_equal(
                shared[:, group].sum(axis=1), points[:, group].sum(axis=1)[origin]
            )
            assert np.ptp(split @ shared[:, group]) <= 1
