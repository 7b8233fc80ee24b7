import numpy as np
import pulp
import pytest
from exact import FITS, MODELS, log_weights, log_z, p_value

import truedraw as td
from truedraw.model.pulp_io import add_variable


def shop(sense=pulp.LpMaximize):
    problem = pulp.LpProblem("shop", sense)
    x = add_variable(problem, "x", 0, 3, cat="Integer")
    y = add_variable(problem, "y", cat="Binary")
    problem += x + 2 * y
    problem += x + 2 * y <= 3
    return problem, x, y


@pytest.mark.parametrize(("sense", "sign"), [(pulp.LpMaximize, 1), (pulp.LpMinimize, -1)])
def test_beta_favours_the_better_points(sense, sign):
    points = [(x, y) for x in range(4) for y in range(2) if x + 2 * y <= 3]
    truth = {(x, y): sign * 0.7 * (x + 2 * y) for x, y in points}
    assert p_value(td.sample(shop(sense)[0], 5000, beta=0.7, seed=0).values, truth) > FITS


def test_the_problem_is_unchanged_and_nothing_is_printed(capfd):
    problem, x, _ = shop()
    before = problem.toDict()
    for method in ("auto", "gumbel"):
        td.sample(problem, 20, within=0, method=method)
    assert problem.toDict() == before
    assert x.varValue is None
    assert capfd.readouterr() == ("", "")


def test_the_views_agree():
    samples = td.sample(shop()[0], 5, seed=0)
    assert samples.values.dtype == np.int64
    assert list(samples) == samples.to_pandas().to_dict("records")
    assert samples[-1] == dict(zip(["x", "y"], samples.values[4], strict=True))
    assert repr(samples) == "<5 exact samples of 2 variables>"
    with pytest.raises(IndexError):
        samples[5]


def test_assign_completes_the_variables_that_were_not_sampled():
    problem, x, y = shop()
    z = add_variable(problem, "z", 0, 10)
    problem += z <= 0.5 * x + 0.25
    problem.setObjective(x + z)
    samples = td.sample(problem, 4, over={"first": x, "rest": [y]}, seed=0)
    for i, sample in enumerate(samples):
        samples.assign(i, problem)
        assert {"x": x.varValue, "y": y.varValue} == sample
        assert z.varValue == pytest.approx(0.5 * sample["x"] + 0.25)
    with pytest.raises(td.ModelError, match="no variable 'x'"):
        samples.assign(0, pulp.LpProblem("other"))


def test_the_intervals_of_marginals_cover_at_their_rate():
    truth = log_weights(model := MODELS["signed"]())
    means = np.exp(list(truth.values()) - log_z(truth)) @ np.array(list(truth))
    sampler = td.Sampler(model, seed=0)
    frames = (sampler.sample(200).marginals(0.9) for _ in range(300))
    covered = np.mean([(frame.low <= means) & (means <= frame.high) for frame in frames], axis=0)
    assert np.abs(covered - 0.9).max() < 0.06


def test_indexing_by_several_variables_says_what_to_use():
    problem, x, y = shop()
    samples = td.sample(problem, 3, seed=0)
    for index in ([x, y], np.array([x, y]), ["x", "y"], (0, 1)):
        with pytest.raises(TypeError, match="indexed by position"):
            samples[index]
    assert len(samples[[]]) == 0
