"""Models in the form that their owners write first. Each builder gives a model and its keywords."""

from functools import partial
from itertools import combinations, pairwise, permutations

import cpmpy as cp
import networkx as nx
import numpy as np
import pulp
from ortools.sat.python import cp_model
from pulp import lpSum

from benchmarks.sampling.field import binaries, label

BALANCE = 0.1  # of a trial's covariate means, in standard deviations

# For each attribute of a citizens' panel: its values' shares in the census, and in the pool.
ATTRIBUTES = [
    ([0.5, 0.5], [0.45, 0.55]),
    ([0.2, 0.25, 0.3, 0.25], [0.1, 0.2, 0.35, 0.35]),
    ([0.25, 0.2, 0.2, 0.2, 0.15], [0.3, 0.2, 0.2, 0.2, 0.1]),
    ([0.3, 0.4, 0.3], [0.14, 0.36, 0.5]),
    ([0.8, 0.2], [0.85, 0.15]),
    ([0.85, 0.15], [0.9, 0.1]),
    ([0.25, 0.5, 0.25], [0.13, 0.47, 0.4]),
]


def patients(n):
    """Six standardised covariates for each, and who is a woman."""
    rng = np.random.default_rng(0)
    covariates = rng.normal(size=(n, 6))
    covariates[:, 0] = np.exp(covariates[:, 0] / 2)
    return (covariates - covariates.mean(0)) / covariates.std(0), rng.random(n) < 0.4


def arms(n, k):
    """A trial with equal arms, women shared out within one, and balanced covariates."""
    covariates, is_woman = patients(n)
    problem = pulp.LpProblem("arms")
    in_arm = np.array(list(binaries(problem, "z", np.ndindex(n, k)).values())).reshape(n, k)
    for patient in in_arm:
        problem += lpSum(patient) == 1
    for arm in in_arm.T:
        problem += lpSum(arm) == n // k
        problem += lpSum(arm[is_woman]) >= is_woman.sum() // k
        problem += lpSum(arm[is_woman]) <= -(-is_woman.sum() // k)
        for covariate in covariates.T:
            total = pulp.lpDot(covariate.tolist(), arm.tolist())
            problem += total <= BALANCE * (n // k)
            problem += total >= -BALANCE * (n // k)
    return problem, {}


def volunteers(n, seats):
    """For each attribute, each person's value and each value's quota; and the households."""
    rng = np.random.default_rng(0)
    attributes = []
    for census, pool in ATTRIBUTES:
        quotas = [(np.floor(0.9 * seats * share), np.ceil(1.1 * seats * share)) for share in census]
        attributes.append((rng.choice(len(pool), n, p=pool), np.array(quotas, dtype=int).tolist()))
    return attributes, rng.permutation(n)[: 2 * (n // 10)].reshape(-1, 2)


def panel(n, seats):
    """A citizens' panel from a self-selected pool, with one person a household."""
    attributes, households = volunteers(n, seats)
    problem = pulp.LpProblem("panel")
    sits = np.array(list(binaries(problem, "p", range(n)).values()))
    problem += lpSum(sits) == seats
    for values, quotas in attributes:
        for value, (least, most) in enumerate(quotas):
            problem += lpSum(sits[values == value]) >= least
            problem += lpSum(sits[values == value]) <= most
    for household in households:
        problem += lpSum(sits[household]) <= 1
    return problem, {}


def good_roster():
    """14 nurses for 14 days, within 3% of the best total of their preferences."""
    rng = np.random.default_rng(0)
    nurses, days, need = range(14), range(14), [4, 3, 2]
    model = cp_model.CpModel()
    on = {key: model.new_bool_var(label("x", key)) for key in np.ndindex(14, 14, 3)}
    dislikes, chances = [0, 1, 2, 5, 10], [0.3, 0.3, 0.2, 0.15, 0.05]
    cost = {key: 1 + int(rng.choice(dislikes, p=chances)) for key in on}
    for day, shift in np.ndindex(14, 3):
        model.add(sum(on[nurse, day, shift] for nurse in nurses) == need[shift])
    for nurse in nurses:
        works = [sum(on[nurse, day, shift] for shift in range(3)) for day in days]
        model.add_linear_constraint(sum(works), 8, 10)
        for day in days:
            model.add_at_most_one(on[nurse, day, shift] for shift in range(3))
        for day in days[1:]:
            model.add_implication(on[nurse, day - 1, 2], ~on[nurse, day, 0])
        for day in days[:-5]:
            model.add(sum(works[day : day + 6]) <= 5)
    model.minimize(sum(cost[key] * on[key] for key in on))
    return model, {"within": "3%"}


def network():
    """Simple graphs with the degrees of a 100-node graph that has hubs."""
    graph = nx.powerlaw_cluster_graph(100, 3, 0.3, seed=0)
    problem = pulp.LpProblem("network")
    edge = binaries(problem, "e", combinations(range(100), 2))
    for v in graph:
        problem += lpSum(edge[min(u, v), max(u, v)] for u in graph if u != v) == graph.degree[v]
    return problem, {}


def bus():
    """One bus transfer: a 48-bit address aligned to its size, inside one 4 KB page."""
    model = cp_model.CpModel()
    address = model.new_int_var(0, 2**48 - 1, "address")
    length = model.new_int_var(1, 256, "length")
    size = model.new_int_var(0, 6, "size")
    width = model.new_int_var(1, 64, "width")
    total = model.new_int_var(1, 4096, "total")
    offset = model.new_int_var(0, 4095, "offset")
    model.add_element(size, [1, 2, 4, 8, 16, 32, 64], width)
    model.add_multiplication_equality(total, [width, length])
    model.add_modulo_equality(offset, address, 4096)
    model.add_modulo_equality(0, offset, width)
    model.add(offset + total <= 4096)
    fixed, rising, wrapping = map(model.new_bool_var, ("fixed", "rising", "wrapping"))
    model.add_exactly_one(fixed, rising, wrapping)
    model.add(length <= 16).only_enforce_if(fixed)
    wrapping_lengths = cp_model.Domain.from_values([2, 4, 8, 16])
    model.add_linear_expression_in_domain(length, wrapping_lengths).only_enforce_if(wrapping)
    model.add(address >= 2**44).only_enforce_if(model.new_bool_var("write"))
    return model, {}


def _arcs(cities):
    xy = np.random.default_rng(0).random((cities, 2)) * 100
    distance = np.hypot(*(xy[:, None] - xy).T).round().astype(int)
    model = cp_model.CpModel()
    arc = {key: model.new_bool_var(label("arc", key)) for key in permutations(range(cities), 2)}
    model.minimize(sum(int(distance[key]) * arc[key] for key in arc))
    return model, arc


def good_tour():
    """Tours of 15 cities within 20% of the shortest."""
    model, arc = _arcs(15)
    model.add_circuit([(i, j, used) for (i, j), used in arc.items()])
    return model, {"within": "20%"}


def tour_by_places():
    """Any tour of 15 cities, with a variable for each city's place in it. There are 14!."""
    model, arc = _arcs(15)
    cities = range(15)
    place = [model.new_int_var(int(i > 0), 14 * (i > 0), f"place_{i}") for i in cities]
    for i in cities:
        model.add_exactly_one(arc[i, j] for j in cities if j != i)
        model.add_exactly_one(arc[j, i] for j in cities if j != i)
    for (i, j), used in arc.items():
        if j:
            model.add(place[j] == place[i] + 1).only_enforce_if(used)
    return model, {}


def gift_loop():
    """Five couples give presents in one loop, and nobody draws their partner."""
    gives = cp.intvar(0, 9, shape=10, name="gives")
    return cp.Model(cp.Circuit(gives), [gives[i] != i ^ 1 for i in range(10)]), {}


def task_order():
    """108 trials of three tasks, 36 of each, none twice running, and half the triples like ABA."""
    task = cp.intvar(0, 2, shape=108, name="task")
    counts = [cp.Count(task, kind) == 36 for kind in range(3)]
    return cp.Model(counts, task[1:] != task[:-1], cp.sum(task[2:] == task[:-2]) == 53), {}


def tone_row():
    """Twelve notes in an order whose eleven steps all differ in size. There are 1,328."""
    note = cp.intvar(0, 11, shape=12, name="note")
    steps = [abs(a - b) for a, b in pairwise(note)]
    return cp.Model(cp.AllDifferent(note), cp.AllDifferent(steps)), {}


def mixers():
    """16 people at four tables for three rounds, and no two meet twice."""
    table = cp.intvar(0, 3, shape=(16, 3), name="table")
    full = [cp.Count(one_round, t) == 4 for one_round in table.T for t in range(4)]
    once = [cp.sum(a == b) <= 1 for a, b in combinations(table, 2)]
    return cp.Model(full, once), {}


def barcodes():
    """Twelve DNA words of eight letters, half of each G or C, any two differing in five places."""
    words = cp.intvar(0, 3, shape=(12, 8), name="word")
    halves = [cp.sum(word >= 2) == 4 for word in words]
    apart = [cp.sum(a != b) >= 5 for a, b in combinations(words, 2)]
    return cp.Model(halves, apart), {}


def two_squares():
    """The ways to write 1,185,665 as a² + b² with a ≤ b. There are 16."""
    a, b = cp.intvar(0, 1100, shape=2, name="side")
    return cp.Model(a * a + b * b == 1_185_665, a <= b), {}


def commitment():
    """Which of six generators run in each of twelve hours, within 2% of the least cost."""
    rng = np.random.default_rng(0)
    capacity, price = rng.integers(80, 250, 6), rng.integers(20, 45, 6)
    fixed = rng.integers(200, 700, 6)
    demand = (capacity.sum() * (0.55 + 0.2 * np.sin(np.arange(12) / 12 * 6.28))).round()
    problem = pulp.LpProblem("commitment")
    on = binaries(problem, "on", np.ndindex(6, 12))
    power = {key: problem.add_variable(label("mw", key), 0, int(capacity[key[0]])) for key in on}
    problem += lpSum(int(price[g]) * power[g, h] + int(fixed[g]) * on[g, h] for g, h in on)
    for h in range(12):
        problem += lpSum(power[g, h] for g in range(6)) == demand[h]
    for g, h in on:
        problem += power[g, h] <= int(capacity[g]) * on[g, h]
        problem += power[g, h] >= 0.3 * capacity[g] * on[g, h]
        if h:
            problem += power[g, h] - power[g, h - 1] <= 0.5 * capacity[g]
            problem += power[g, h - 1] - power[g, h] <= 0.5 * capacity[g]
    return problem, {"within": "2%", "over": "on_*"}


TRIALS = {"arms": (120, 3), "arms_400": (400, 4)}
MODELS = {
    **{name: partial(arms, *size) for name, size in TRIALS.items()},
    "panel_300": partial(panel, 300, 30),
    "panel": partial(panel, 600, 60),
    **{
        build.__name__: build
        for build in (
            *(good_roster, network, bus, good_tour, tour_by_places, gift_loop),
            *(task_order, tone_row, mixers, barcodes, two_squares, commitment),
        )
    },
}
