"""A network has exactly its program's points, and the structure that its rows hold.

TRUEDRAW_MODELS=5000 tries that many random models of each kind.
"""

import itertools
import os
import random

import numpy as np
import pytest
from exact import models
from forced import check_networks, solutions
from hypothesis import given, settings
from structured import STRUCTURED, Rows, numbered, tour

from truedraw import InfeasibleError
from truedraw._limits import Limits
from truedraw.model.definitions import Operation
from truedraw.presolve.structure import finding
from truedraw.presolve.structure.cardinalities import find_cardinalities
from truedraw.presolve.structure.groups import find_groups
from truedraw.program.network import Node

MODELS = int(os.environ.get("TRUEDRAW_MODELS", 90))


def add_counts(rows, x, rng):
    for column in x.T:
        share = len(x) // len(x.T)
        rows.add(column, rng.choice([0, share]), rng.choice([share, share + 1, 1]))


def add_strata(rows, x, rng):
    inside = rng.sample(range(len(x)), rng.randint(2, len(x)))
    for column in x.T[: rng.randint(1, len(x.T))]:
        rows.add(column[inside], rng.randint(0, 1), rng.randint(1, 2))


def add_numbering(rows, x, rng):
    (y,) = rows.integers(1, rng.randint(2, 9))
    terms = dict(zip(rng.choice(x), rng.sample(range(8), len(x.T)), strict=True))
    rows.add(terms | {y: rng.choice([-1, -1, -2])}, 0, 0)


def add_gate(rows, x, rng):
    """Sometimes one of its rows is missing, which leaves it free."""
    a, b = rng.sample([j for j, top in enumerate(rows.upper) if top == 1], 2)
    (y,) = rows.integers(1)
    for terms, high in (({y: 1, a: -1}, 0), ({y: 1, b: -1}, 0), ({a: 1, b: 1, y: -1}, 1)):
        if rng.random() < 0.9:
            rows.add(terms, high=high)


def add_switched_amount(rows, x, rng):
    """y is the amount if the switch is on, and otherwise 0."""
    switch, (amount, y) = rng.choice(x.ravel()), rows.integers(2, 3)
    rows.add({y: 1, switch: -3}, high=0)
    rows.add({y: 1, amount: -1}, high=0)
    rows.add({amount: 1, y: -1, switch: 3}, high=3)


def add_difference(rows, x, rng):
    first, second = rng.sample(list(x), 2)
    (y,) = rows.integers(1, 6)
    rows.add(numbered(first) | numbered(second, -1) | {y: -1}, -3, -3)


def add_any_row(rows, x, rng):
    columns = rng.sample(range(len(rows.upper)), rng.randint(2, 4))
    low = rng.randint(-2, 1)
    rows.add({j: rng.choice([1, 1, -1, 2, -3]) for j in columns}, low, low + rng.choice([0, 1, 4]))


ADDITIONS = [
    *(add_counts, add_counts, add_strata, add_numbering),
    *(add_gate, add_switched_amount, add_difference, add_any_row),
]


def random_model(rng):
    rows = Rows()
    for most in rng.choice([[6], [6], [3, 2]]):
        x = rows.choices(rng.randint(2, most), rng.randint(2, 4), optional=rng.random() < 0.3)
        for add in rng.sample(ADDITIONS, rng.randint(1, 4 if most > 3 else 2)):
            add(rows, x, rng)
    return rows.model()


def test_random_models_of_choices():
    found = [check_networks(random_model(random.Random(seed))) for seed in range(MODELS)]
    assert sum(any(network.groups for network in each) for each in found) > MODELS // 10
    assert sum(len(each) > 1 for each in found) > MODELS // 10


@settings(max_examples=MODELS // 2, derandomize=True, deadline=None)
@given(model=models())
def test_random_models_of_any_rows(model):
    for network in check_networks(model):
        assert len(network.spellings) == len(network.choices)


def operations(network):
    return {node.operation for node in network.nodes}


@pytest.mark.parametrize(
    ("name", "choices", "least", "most"),
    [
        ("different", 4, [1] * 4, [1] * 4),
        ("spare_values", 3, [0] * 5, [1] * 5),
        ("teams", 6, [2] * 3, [2] * 3),
        ("uneven_strata", 7, [2] * 3, [3] * 3),
        ("tour", 5, [1] * 5, [1] * 5),
    ],
)
def test_choices_and_groups_are_found(name, choices, least, most):
    (network,) = check_networks(STRUCTURED[name]())
    (group,) = network.groups
    assert len(network.choices) == len(group.members) == choices
    assert [sizes.tolist() for sizes in group.class_sizes] == [least, most]
    assert len(group.partial_counts) == (3 if name == "uneven_strata" else 0)
    assert (Operation.STEPS in operations(network)) == (name == "tour")


@pytest.mark.parametrize(
    "change", [{"optional": [2]}, {"spare_places": 1}, {"gap": 0}, {"shared_arrival": True}]
)
@pytest.mark.parametrize("stops", [4, 5])
def test_places_that_a_tour_does_not_determine_stay_choices(stops, change):
    (network,) = check_networks(tour(stops, **change))
    assert Operation.STEPS not in operations(network)


def test_a_place_taken_for_determined_is_noticed(monkeypatch):
    place_rules = finding.place_rules

    def careless(rows, counted, values, widths):
        return place_rules(rows, counted, values, dict.fromkeys(widths, 4))

    monkeypatch.setattr(finding, "place_rules", careless)
    with pytest.raises(AssertionError):
        check_networks(tour(5, spare_places=1))


def cp_sat_tour(stops, optional=(), depot=False):
    cp_model = pytest.importorskip("ortools.sat.python.cp_model")
    model = cp_model.CpModel()
    pairs = [*itertools.permutations(range(stops), 2), *((stop, stop) for stop in optional)]
    arcs = [(*pair, model.new_bool_var(f"{pair}")) for pair in pairs]
    (model.add_multiple_circuit if depot else model.add_circuit)(arcs)
    return model, [literal for _, _, literal in arcs]


@pytest.mark.parametrize("optional", [(), (1, 3), range(5)])
def test_a_stated_circuit_is_a_group(optional):
    (network,) = check_networks(cp_sat_tour(5, optional)[0])
    (group,) = network.groups
    assert group.is_circuit
    assert len(network.choices) == 5


def test_circuits_that_presolve_has_half_solved():
    """Arcs are fixed or tied together, so that the steps may become copies of other variables."""
    feasible = 0
    for seed in range(MODELS // 3):
        rng = random.Random(seed)
        stops, depot = rng.choice([3, 4, 4, 5, 5]), rng.random() < 0.3
        model, arcs = cp_sat_tour(stops, rng.sample(range(1, stops), rng.randint(0, 2)), depot)
        for arc in rng.sample(arcs, rng.randint(1, len(arcs) // 3)):
            model.add(arc == rng.choice([0, 0, 0, 0, 0, 1, rng.choice(arcs), ~rng.choice(arcs)]))
        y = model.new_int_var(0, rng.randint(1, 3), "y")
        model.add(y == sum(rng.randint(1, 2) * arc for arc in rng.sample(arcs, 2)))
        feasible += bool(check_networks(model))
    assert feasible > MODELS // 9


def test_a_successor_that_is_looked_up_from_a_narrowed_node():
    """The sum rules out the first choice's last value, so the table has no entry for that."""
    nodes = [Node(Operation.CHOICE, ((0, 2),))] * 3
    for value in range(3):
        literals = tuple((k, value, 1) for k in range(3))
        nodes.append(Node(Operation.SUM, ((1, 1),), (), literals, (0,), True))
    nodes.append(Node(Operation.SUM, ((1, 2),), ((0, 1),), (), (1,), True))
    nodes.append(Node(Operation.LOOKUP, ((0, 1),), ((6, 1),), (), (1, 0, 1)))
    nodes.append(Node(Operation.SUBTOURS, ((0, 0),), ((7, 1), (1, 1), (2, 1)), (), (), True))
    (group,) = find_groups(nodes, find_cardinalities(nodes, Limits()), Limits())
    assert np.array_equal(group.values, [range(3)] * 3)


@pytest.mark.parametrize("size", [abs, lambda step: step], ids=["sizes", "signed"])
@pytest.mark.parametrize("tops", [[3] * 4, [4] * 4, [4] * 5, [3, 4, 4, 5], [2, 3, 4, 4, 6]])
def test_what_all_different_implies_removes_no_solution(tops, size):
    """Different notes with different steps. Only one note may have the highest values."""
    cp = pytest.importorskip("cpmpy")
    notes = [cp.intvar(0, top, name=f"x{k}") for k, top in enumerate(tops)]

    def steps(x):
        return [size(b - a) for a, b in itertools.pairwise(x)]

    (network,) = check_networks(cp.Model(cp.AllDifferent(notes), cp.AllDifferent(steps(notes))))
    rows = itertools.product(*(range(top + 1) for top in tops))
    count = sum(len(set(x)) == len(x) == len(set(steps(x))) + 1 for x in rows)
    assert len(solutions(network)) == count
    assert network.implied or (size is not abs and len(tops) == max(tops) + 1)
    assert any(len(node.arguments) == 2 and len(node.domain) == 2 for node in network.nodes)


def test_a_wrong_headcount_is_noticed(monkeypatch):
    headcounts = finding.headcounts

    def without_uncounted_values(*given):
        return (node._replace(literals=()) for node in headcounts(*given))

    cp = pytest.importorskip("cpmpy")
    model = cp.Model(cp.AllDifferent([cp.intvar(0, top) for top in (3, 3, 3, 4)]))
    assert all(network.implied for network in check_networks(model))
    monkeypatch.setattr(finding, "headcounts", without_uncounted_values)
    with pytest.raises((AssertionError, InfeasibleError)):
        check_networks(model)
