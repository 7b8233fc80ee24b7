import _thread
import threading
import time

import numpy as np
import pytest
from model_points import points

from truedraw import LimitError, Model
from truedraw._limits import Limits
from truedraw.backends import running
from truedraw.backends.conflict import infeasible_error
from truedraw.backends.mip import Mip, Unbounded


def market_split(rows=5):
    """Cornuéjols and Dawande's equalities, which defeat branch and bound."""
    A = np.random.default_rng(0).integers(0, 100, (rows, 10 * (rows - 1)))
    return Model.from_arrays(A, A.sum(axis=1) // 2, A.sum(axis=1) // 2)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_optima_match_enumeration(scale, capfd):
    rng = np.random.default_rng(0)
    for _ in range(15):
        A, low = rng.integers(-5, 6, (2, 4)), rng.integers(-6, 6, 2)
        model = Model.from_arrays(A, low, low + rng.integers(0, 3, 2), -1, 2)
        solver, found = Mip(model, Limits()), points(model)
        assert solver.feasible(10_000) == bool(len(found))
        for fixed in ({0: 1}, None):
            cost = rng.normal(size=4)
            inside = found[found[:, 0] == 1] if fixed else found
            best = solver.minimise(cost * scale, fixed)
            if len(inside):
                assert best.tolist() == inside[np.argmin(inside @ cost)].tolist()
            else:
                assert best is None
    assert capfd.readouterr() == ("", "")


def test_big_m_does_not_leak():
    model = Model.from_arrays([[1, -1e7], [0, 2]], None, [0, 1], upper=[1e7, 1])
    assert Mip(model, Limits()).minimise(np.array([-1.0, 0])).tolist() == [0, 0]


def test_answers_depend_on_neither_history_nor_the_clock(monkeypatch):
    rng = np.random.default_rng(0)
    model = Model.from_arrays(rng.integers(1, 30, (3, 25)), 150, 160)
    solver = Mip(model, Limits())
    first = solver.minimise(np.zeros(25)).tolist()
    solver.minimise(np.ones(25))
    assert solver.minimise(np.zeros(25)).tolist() == first
    monkeypatch.setattr(running, "BLOCKING_SECONDS", 0.0)
    assert solver.minimise(np.zeros(25)).tolist() == first


def test_unbounded_is_told_from_infeasible():
    cost = np.array([0, -1.0])
    with pytest.raises(Unbounded):
        Mip(Model.from_arrays([[2, 0]], 2, 2, upper=None), Limits()).minimise(cost)
    assert Mip(Model.from_arrays([[2, 0]], 1, 1, upper=None), Limits()).minimise(cost) is None


def test_node_limit_and_deadline():
    assert Mip(market_split(), Limits()).feasible(5) is None
    with pytest.raises(LimitError, match="time_limit"):
        Mip(market_split(), Limits(deadline=time.time() + 0.7)).minimise(np.zeros(40))


def test_ctrl_c_stops_the_solver():
    before = set(threading.enumerate())
    threading.Timer(0.8, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        Mip(market_split(), Limits(deadline=time.time() + 30)).minimise(np.zeros(40))
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Model.from_arrays([[1, 1], [1, 0], [1, 1]], [2, 0, 0], [2, 1, 1]), "rows 'r0', 'r2' "),
        (Model.from_arrays([[1, 0], [1, 1], [1, -1]], [0, 1, 0], [1, 1, 0]), "rows 'r1', 'r2' "),
        (Model.from_arrays([[1, 0], [0, 0]], 1, 1), "row 'r1' "),
        (Model.from_arrays([[1, 1]], 0, 1, [0, 0.2], [1, 0.8]), "'x1' has no integer value"),
    ],
)
def test_conflicts_are_named(model, message):
    assert message in str(infeasible_error(model, Limits()))


def test_conflict_search_gives_up_quietly():
    error = infeasible_error(market_split(), Limits(deadline=time.time() + 0.1))
    assert "no point satisfies" in str(error)
