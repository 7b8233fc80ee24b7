import pulp
import pytest
from exact import FITS, p_value

import truedraw as td


def plant():
    problem = pulp.LpProblem("plant")
    on = [problem.add_variable(f"on{k}", cat="Binary") for k in range(3)]
    power = [problem.add_variable(f"mw{k}", 0) for k in range(3)]
    problem += pulp.lpSum(power) == 2.5
    for switch, own, most in zip(on, power, (1, 2, 3), strict=True):
        problem += own <= most * switch
    problem += problem.add_variable("running") == pulp.lpSum(on)
    problem += pulp.lpDot([1, 2, 3], power)
    return problem


def test_by_default_the_integers_that_extend_are_sampled():
    problem = plant()
    with pytest.warns(UserWarning, match="3 continuous.*'mw0', 'mw1', 'mw2'.*cat=") as caught:
        samples = td.sample(problem, 2000, seed=0)
    assert [warning.filename for warning in caught] == [__file__]
    assert samples.names == ["on0", "on1", "on2", "running"]
    plans = [(1, 1, 0), (0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1)]
    assert p_value(samples.values, {(*plan, sum(plan)): 0 for plan in plans}) > FITS
    samples.assign(0, problem)
    assert problem.valid(1e-9)
    with pytest.warns(UserWarning, match="left out"):
        assert td.count(problem) == 5


@pytest.mark.filterwarnings("error")
def test_over_ends_the_warning():
    assert td.count(plant(), over="on*") == 5


@pytest.mark.filterwarnings("ignore:.*left out")
def test_weight_on_what_is_left_out_is_refused():
    with pytest.raises(td.ModelError, match=r"weight on variables such as 'mw.*continuous"):
        td.sample(plant(), beta=1)
