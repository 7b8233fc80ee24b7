import numpy as np
import pulp
import pytest
from exact import MODELS, log_weights, models
from hypothesis import given, settings
from hypothesis import strategies as st

import truedraw as td
from truedraw.engine.planner import Planner

FEATURES = """c 1 CORE bool
c 2 DEAD tristate
c 3$ MADE_UP
c 4 FREE bool
p cnf 5 4
1 2 0
1 -2 0
-1 -2 0
-4 3 0
"""


@pytest.mark.parametrize("compiles", [True, False])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(models(), st.sampled_from([None, 0, 3]), st.booleans())
def test_ranges_match_enumeration(compiles, model, within, is_projected):
    over = list(model.names[::-2]) if is_projected else None
    points = np.array(list(log_weights(model, within=within, over=over)))
    with pytest.MonkeyPatch.context() as patch:
        if not compiles:
            patch.setattr(Planner, "exact_envelope", lambda *_: None)
        if not len(points):
            with pytest.raises(td.InfeasibleError, match="infeasible"):
                td.ranges(model, within, over)
            return
        frame = td.ranges(model, within, over)
    assert list(frame.index) == (over or list(model.names))
    assert frame.to_dict("list") == {"low": [*points.min(axis=0)], "high": [*points.max(axis=0)]}


def test_ends_that_draws_never_reach():
    frame = td.ranges(td.Model.from_arrays(np.ones((1, 40)), None, 900, upper=10**6))
    assert frame.to_numpy().tolist() == [[0, 900]] * 40


def test_continuous_and_unbounded_variables():
    problem = pulp.LpProblem("plant")
    on = problem.add_variable("on", cat="Binary")
    power, spare = (
        problem.add_variable("power", 0.25),
        problem.add_variable("spare", 0, cat="Integer"),
    )
    problem += power <= 7.5 * on
    problem += spare >= power
    problem += power + spare
    assert td.ranges(problem).to_numpy().tolist() == [[1, 1], [0.25, 7.5], [1, np.inf]]
    assert td.ranges(problem, 1.5, over=[power]).to_numpy().tolist() == [[0.25, 1]]


def test_features_find_their_variables_and_leave_the_names_alone(tmp_path):
    (path := tmp_path / "line.dimacs").write_text(FEATURES)
    frame = td.ranges(path)
    assert list(frame.feature) == ["CORE", "DEAD", "MADE_UP", "FREE", ""]
    assert list(frame.feature[frame.low == 1]) == ["CORE"]
    assert list(frame.feature[frame.high == 0]) == ["DEAD"]
    samples = td.sample(path, 20, given={"FREE": 1}, weights={"M*": {1: 2}}, seed=0)
    assert samples.names == list(samples[0]) == list(frame.index)
    assert samples.of("MADE_UP").all()
    assert samples[0]["MADE_UP"] == samples[0].get("FREE") == 1
    assert td.count(path, over="FREE,MADE*") == 3


@pytest.mark.parametrize(
    ("comments", "features"),
    [
        ("c 3 variables", {}),
        ('c 1 "Heated seats" bool\r\nc 2 Radio', {"x1": "Heated seats", "x2": "Radio"}),
        ("c 1 Seat left\nC 2 Seat right\nc 9 far", {"x1": "Seat left", "x2": "Seat right"}),
    ],
)
def test_comments_as_tools_write_them(comments, features, tmp_path):
    (path := tmp_path / "line.cnf").write_text(f"{comments}\np cnf 3 1\n1 2 0\n")
    assert td.read(path).features == features


def test_a_time_limit_says_how_far_it_got():
    with pytest.raises(td.LimitError, match=r"no ranges.*time_limit"):
        td.ranges(MODELS["knapsack"](), time_limit=0)


def test_a_pattern_keeps_the_order_of_the_variables(tmp_path):
    (path := tmp_path / "line.cnf").write_text("c 3 RADIO\nc 1 CORE\np cnf 3 1\n1 2 0\n")
    assert td.sample(path, over="*").names == ["x1", "x2", "x3"]
