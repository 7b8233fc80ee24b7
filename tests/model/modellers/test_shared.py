"""What holds for every modeller. TRUEDRAW_PUZZLES=100 tries that many models for each rule."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from exact import FITS, log_z, p_value
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from puzzles import EXAMPLES, Puzzle, Rule, puzzle
from writers import WRITERS

import truedraw as td

BETA = 0.15

each_writer = pytest.mark.parametrize("writer", WRITERS)


def points(samples, variables):
    return np.transpose(samples.of(variables))


@pytest.mark.parametrize(("writer", "kind"), [(w, kind) for w in WRITERS for kind in w.kinds])
@settings(max_examples=EXAMPLES, deadline=None, derandomize=True, phases=[Phase.generate])
@given(seed=st.integers(0, 2**32))
def test_counts_and_chances_are_those_of_enumeration(writer, kind, seed):
    written = writer(case := puzzle(f"{kind} {seed}", kind, writer))
    truth, before = case.log_weights(BETA), written.text()
    assert td.count(written.problem) == len(truth)
    if truth:
        samples = td.sample(written.problem, 3000, beta=BETA, seed=seed)
        assert p_value(points(samples, written.x), truth) > FITS / EXAMPLES
        assert td.log_partition(written.problem, beta=BETA).value == pytest.approx(log_z(truth))
        assert not any("helper" in name for name in samples.names)
    assert written.text() == before
    # CP-SAT lists a solution again for each state of an automaton that is not enforced.
    is_listable = not any(rule.kind == "automaton" and rule.when for rule in case.rules)
    if hasattr(written, "solutions") and is_listable:
        assert set(written.solutions()) == truth.keys()


def example():
    """x₅ = max(x₃, x₄, 1), and x₃ + x₄ + x₅ ≤ 6 if x₀."""
    items = [(1, j, 0) for j in (3, 4, 5)]
    literals = [(j, 1) for j in range(3)]
    rules = [
        Rule("max", items, literals, 1, [], False),
        Rule("at_most", items, literals, 6, [(0, 1)], False),
    ]
    return Puzzle([[0, 1]] * 3 + [[0, 1, 2, 3]] * 3, rules, [1, 0, 0, -1, 0, 2], maximise=False)


@each_writer
@pytest.mark.parametrize("chosen", [[3, 4], [5, 0], [4, 5], range(6)])
def test_over_counts_each_assignment_once(writer, chosen):
    written = writer(case := example())
    over = [written.x[j] for j in chosen]
    truth = {tuple(x[j] for j in chosen): 0.0 for x in case.solutions()}
    assert td.count(written.problem, over=over) == len(truth)
    assert p_value(td.sample(written.problem, 1000, over=over, seed=0).values, truth) > FITS


@each_writer
def test_a_sampler_takes_the_variables_and_pickles_without_them(writer):
    written = writer(case := example())
    x, truth = written.x, case.log_weights(0.0)
    sampler = pickle.loads(pickle.dumps(td.Sampler(written.problem, seed=0)))
    sampler.reweight([(x[3], 0.5)])
    samples = sampler.sample(2000, given=[(x[5], 2)])
    assert samples.values.shape == (2000, 6)
    assert p_value(points(samples, x), {p: 0.5 * p[3] for p in truth if p[5] == 2}) > FITS
    assert samples[7][x] == points(samples, x)[7].tolist()


@each_writer
def test_the_other_functions_take_the_model(writer):
    written = writer(case := example())
    problem, solutions = written.problem, np.array(case.solutions())
    costs = solutions @ case.costs
    assert td.count(problem, within=1) == np.sum(costs <= costs.min() + 1)
    distinct = td.sample(problem, len(solutions), replace=False, seed=0)
    assert sorted(points(distinct, written.x).tolist()) == solutions.tolist()
    assert td.check(problem, td.sample(problem, 200, seed=0)).passed
    assert td.check(problem, np.zeros((3, 6))).infeasible == 3
    means = td.marginals(problem, seed=0)["mean"]
    assert means.to_numpy() == pytest.approx(distinct.values.mean(axis=0))


@each_writer
def test_assign_sets_every_variable_and_replaces_earlier_values(writer):
    written = writer(case := example())
    samples = td.sample(written.problem, 5, seed=0)
    for i in range(5):
        samples.assign(i, written.problem)
        assert written.assigned() == samples[i][written.x]
    partial = td.sample(written.problem, over=written.x[3:5], seed=0)
    partial.assign(0, written.problem)
    assert tuple(written.assigned()) in case.solutions()
    assert written.assigned()[3:5] == partial.values[0].tolist()


def test_no_modeller_is_imported_for_another_kind_of_model():
    script = (
        "import sys, truedraw as td; td.sample(td.Model.from_arrays([[1, 1]], 1, 2))[0]['x0'];"
        "print({'cpmpy', 'gurobipy', 'ortools', 'pyomo'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
