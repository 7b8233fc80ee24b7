"""The search on finite domains, with each operation's propagator, against enumeration.

TRUEDRAW_MODELS=5000 tries that many networks for each operation.
"""

import itertools
import os
import random

import numpy as np
import pytest
from forced import solutions
from networks import choice, random_network

from truedraw._core import kernels
from truedraw.model.definitions import Operation
from truedraw.presolve.structure.forms import domain_of
from truedraw.program.network import Network, Node

NETWORKS = int(os.environ.get("TRUEDRAW_MODELS", 80))


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("operation", list(Operation)[1:], ids=lambda each: each.name)
def test_each_solution_is_found_once(operation, wide):
    feasible = 0
    for seed in range(NETWORKS // (1 + wide)):
        rng = random.Random(f"{operation.name} {seed}")
        network, truth = random_network(operation, rng, wide)
        feasible += bool(truth)
        assert solutions(network) == truth, seed

        size = len(network.nodes)
        hints = np.array([rng.randint(-5, 5) for _ in range(size)])
        k, low = rng.randrange(size), rng.randint(-3, 2)
        found = solutions(network, requirement=(k, low, low + 3), seed=[seed, 1, 2, 3], hints=hints)
        assert found == [point for point in truth if low <= point[k] <= low + 3], seed
    assert feasible > NETWORKS // 4


@pytest.mark.parametrize("signs", list(itertools.product([1, -1], repeat=2)))
@pytest.mark.parametrize("span", [5, 31, 32, 33, 62])
def test_a_sum_of_two_with_holes_in_all_three(signs, span):
    """Up to 64 sums fit in a word. The values taken away move that word along the domains."""
    for seed in range(10):
        rng = random.Random(seed)
        starts = rng.randint(-70, 70), rng.randint(-70, 70)
        x, y = ({s - 60, s, s + span, *rng.sample(range(s, s + span), 4)} for s in starts)
        sums = {(a, b): 3 + signs[0] * a + signs[1] * b for a in x for b in y}
        allowed = rng.sample(sorted(sums.values()), len(sums) // 2)
        total = Node(Operation.SUM, domain_of(allowed), tuple(enumerate(signs)), (), (3,), True)
        above = [
            Node(Operation.SUM, ((start, 200),), ((k, 1),), (), (0,), True)
            for k, start in enumerate(starts)
        ]
        truth = [p for p, s in sums.items() if s in allowed and min(np.subtract(p, starts)) >= 0]
        assert solutions(Network([choice(x), choice(y), *above, total], range(2))) == sorted(truth)


def queens(size):
    """With a sum for each column and each diagonal."""
    nodes = [choice(range(size)) for _ in range(size)]
    for slope in (-1, 0, 1):
        for start in range(-size, 2 * size):
            cells = [(row, start + slope * row, 1) for row in range(size)]
            if len(cells := tuple(cell for cell in cells if 0 <= cell[1] < size)) > 1:
                nodes.append(Node(Operation.SUM, ((int(not slope), 1),), (), cells, (0,), True))
    return Network(nodes, range(size))


@pytest.mark.parametrize("seed", [None, [1, 2, 3, 4]])
def test_a_search_that_pauses_goes_on_where_it_was(seed):
    search = kernels.DomainSearch(queens(8).kernel, seed=seed)
    found, is_all, pauses = [], False, 0
    while not is_all:
        some, is_all = search.solutions(5, search.work + 500)
        found += map(tuple, some.tolist())
        pauses += not len(some)
    assert len(set(found)) == len(found) == 92
    assert pauses > 92


def test_bounds_that_creep_do_not_outlast_the_budget():
    """x < y and y < x take a value off each range in turn."""
    nodes = [Node(Operation.CHOICE, ((0, 10**15),))] * 2
    for sign in (1, -1):
        nodes.append(Node(Operation.SUM, ((1, 10**15),), ((0, sign), (1, -sign)), (), (0,), True))
    search = kernels.DomainSearch(Network(nodes, range(2)).kernel)
    found, _ = search.solutions(1, 10**6)
    assert not len(found)
    assert search.work < 10**7


@pytest.mark.parametrize("operation", [Operation.QUOTIENT, Operation.TABLE, Operation.SUBTOURS])
def test_a_value_wrongly_removed_is_noticed(operation):
    """The kernel is given a network in which the least value of one choice is gone."""
    noticed = 0
    for seed in range(20):
        network, truth = random_network(operation, random.Random(seed))
        first, *others = network.nodes
        if first.size > 1:
            faulty = Network([choice(list(first.values())[1:]), *others], network.outputs)
            noticed += solutions(faulty) != truth
    assert noticed > 5
