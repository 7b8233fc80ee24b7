"""Conditioned graphs and narrowed shuffles, against lists of their points."""

import math
import random

import numpy as np
import pytest
from exact import FITS, models, p_value
from forced import solutions
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import random_network
from structured import STRUCTURED, weighted
from ways import EXACT_WAYS, LIMITS, searched, shuffled, shuffled_with_lists
from whole import Whole

import truedraw as td
from truedraw.api.values import IntegerSet
from truedraw.engine.conditioning import Compiled
from truedraw.engine.envelopes.blocks import Blocks
from truedraw.engine.envelopes.shuffle import ShuffleEnvelope
from truedraw.engine.planner import Planner
from truedraw.model import as_model
from truedraw.model.definitions import Operation
from truedraw.program.network import Network, Node
from truedraw.program.program import Program
from truedraw.program.requirement import Requirement
from truedraw.program.target import Target


def planner_of(model):
    return Whole(as_model(model)).planner


def random_requirements(points, rng):
    """And whether each point, a row of the array, meets them all."""
    requirements = []
    meets = np.ones(len(points), dtype=bool)
    for _ in range(rng.integers(1, 4)):
        variables = rng.permutation(points.shape[1])[: rng.choice([1, 1, 2, 4])]
        factors = rng.choice([1, 1, -1, 2, -3, 16], len(variables))
        sums = points[:, variables] @ factors
        starts = (rng.choice(sums, rng.integers(1, 4)) - rng.integers(2)).tolist()
        values = IntegerSet.joining((k, k + int(rng.choice([0, 1, 9]))) for k in starts)
        terms = list(zip(variables.tolist(), factors.tolist(), strict=True))
        requirements.append(Requirement(terms, values.runs))
        meets &= values.contain(sums)
    return requirements, meets


def listed(program):
    points = np.indices(program.upper.astype(int) + 1).reshape(program.size, -1)
    return points[:, (program.inequalities.slack(points) >= 0).all(axis=0)].T


def written(model):
    """The model's rows as they are, counted from its lower bounds."""
    A = model.A.copy()
    A.data = np.sign(A.data)
    upper = np.maximum(model.upper - model.lower, 1)
    middle = A @ (upper // 2)
    return Target(Program(A, middle - 3, middle + 1, upper), model.log_weight)


@pytest.mark.parametrize("way", EXACT_WAYS)
@settings(derandomize=True, deadline=None, max_examples=80)
@given(models(4), models(2), st.integers(0, 2**32))
def test_a_conditioned_graph_has_the_weight_and_means_of_its_points(way, first, second, seed):
    targets = written(first), written(second)
    envelopes = [(way if t.program.A.nnz else searched)(Planner(t)) for t in targets]
    left, right = (listed(target.program) for target in targets)
    points = np.hstack([np.repeat(left, len(right), axis=0), np.tile(right, (len(left), 1))])
    compiled = Compiled(envelopes, np.split(np.arange(points.shape[1]), [left.shape[1]]))
    requirements, meets = random_requirements(points, np.random.default_rng(seed))
    for terms, _ in requirements:
        sums = sum(a * points[:, j] for j, a in terms)
        assert compiled.range_of(terms) == (sums.min(), sums.max())
    if not meets.any():
        with pytest.raises(td.InfeasibleError):
            compiled.given(requirements, 1e12)
        return
    envelope = compiled.given(requirements, 1e12)
    weights = np.exp(points[meets] @ np.concatenate([target.c for target in targets]))
    assert envelope.log_mass == pytest.approx(math.log(weights.sum()))
    assert envelope.means() == pytest.approx(weights @ points[meets] / weights.sum())


def test_a_sum_that_would_split_too_many_nodes_is_given_up():
    model = td.Model.from_arrays(np.zeros((0, 2)), None, None, upper=10**9)
    compiled = Compiled([searched(planner_of(model))], [np.arange(2)])
    assert compiled.given([Requirement([(0, 1), (1, 1)], [(10**9, 10**9)])], 1e8) is None


def check_narrowed(envelope, points, rng):
    requirements, meets = random_requirements(points, rng)
    try:
        drawn = envelope.given(requirements).accept(10**5, 1500, rng).points.T
    except td.InfeasibleError:
        drawn = []
    if meets.any():
        truth = {tuple(point): point @ envelope.c for point in points[meets]}
        assert len(drawn)
        assert p_value(drawn, truth) > FITS / 100
    else:
        assert not len(drawn)


@pytest.mark.parametrize("way", [shuffled, shuffled_with_lists])
@pytest.mark.parametrize("name", STRUCTURED)
def test_a_narrowed_shuffle_is_exact(name, way):
    envelope = way(planner_of(weighted(STRUCTURED[name]())))
    points = np.array(solutions(envelope.network))
    rng = np.random.default_rng(0)
    for _ in range(12):
        check_narrowed(envelope, points, rng)


@pytest.mark.parametrize("operation", list(Operation)[1:])
def test_narrowing_loses_no_solution_under_any_operation(operation):
    rng = np.random.default_rng(operation)
    for seed in range(25):
        network, points = random_network(operation, random.Random(seed), wide=seed % 3 == 0)
        if points:
            no_weight = np.zeros(len(network.outputs))
            envelope = ShuffleEnvelope(network, Blocks(network, LIMITS).plain(), no_weight, 0)
            check_narrowed(envelope, np.array(points), rng)


@pytest.mark.parametrize("shift", [0, 37, -4100])
def test_a_given_remainder_of_a_wide_choice_is_drawn_at_once(shift):
    nodes = [
        Node(Operation.CHOICE, ((0, 2**40),)),
        Node(Operation.SUM, ((shift, 2**40 + shift),), ((0, 1),), (), (shift,)),
        Node(Operation.SUM, ((4096, 4096),), (), (), (4096,)),
        Node(Operation.REMAINDER, ((-4095, 4095),), ((1, 1), (2, 1))),
    ]
    network = Network(nodes, [1, 3])
    envelope = ShuffleEnvelope(network, Blocks(network, LIMITS).plain(), np.zeros(2), 0)
    requirements = [
        Requirement([(0, 1)], [(4000, 13_000)]),
        Requirement([(1, 1)], [(7, 7), (4090, 4091)]),
    ]
    batch = envelope.given(requirements).accept(10**6, 2000, np.random.default_rng(0))
    truth = {(x, x % 4096): 0 for x in range(4000, 13_001) if x % 4096 in (7, 4090, 4091)}
    assert p_value(batch.points.T, truth) > FITS
    assert batch.proposed < 4000
