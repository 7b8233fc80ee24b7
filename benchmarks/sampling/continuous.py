"""Models whose binaries are sampled, and whose continuous variables are hidden."""

from functools import partial
from itertools import combinations, product

import numpy as np
import pulp
from pulp import lpSum

from benchmarks.sampling.field import FIELD, keywords


def _field(name, scale):
    problem = FIELD[name](scale)
    return problem, keywords(name, problem)


def _binaries(problem, count):
    return [problem.add_variable(f"chosen_{i}", cat="Binary") for i in range(count)]


def lot_sizing(periods=24):
    """The periods with a set-up, in plans within 5% of the least cost."""
    rng, problem = np.random.default_rng(0), pulp.LpProblem("lots")
    chosen = _binaries(problem, periods)
    made = [problem.add_variable(f"made_{t}", 0) for t in range(periods)]
    stock = [problem.add_variable(f"stock_{t}", 0) for t in range(periods)]
    problem += 300 * lpSum(chosen) + 1.5 * lpSum(stock)
    for t, demand in enumerate(rng.integers(20, 120, periods).tolist()):
        problem += (stock[t - 1] if t else 0) + made[t] == demand + stock[t]
        problem += made[t] <= 300 * chosen[t]
    return problem, {"over": chosen, "within": "5%"}


def warehouses(sites=20, customers=30):
    """The sites that are open, in plans within 5% of the least cost."""
    rng, problem = np.random.default_rng(0), pulp.LpProblem("warehouses")
    chosen = _binaries(problem, sites)
    distance = np.linalg.norm(rng.random((sites, 1, 2)) - rng.random((customers, 2)), axis=2)
    demand = rng.integers(5, 35, customers).tolist()
    pairs = product(range(sites), range(customers))
    sent = {pair: problem.add_variable("sent_{}_{}".format(*pair), 0) for pair in pairs}
    problem += 200 * lpSum(chosen) + lpSum(round(10 * distance[k], 2) * sent[k] for k in sent)
    for j in range(customers):
        problem += lpSum(sent[i, j] for i in range(sites)) == demand[j]
    for i in range(sites):
        problem += lpSum(sent[i, j] for j in range(customers)) <= 150 * chosen[i]
    return problem, {"over": chosen, "within": "5%"}


def spanning_trees(nodes=16, links=32):
    """Of a random graph. A flow from the first node keeps them connected."""
    rng, problem = np.random.default_rng(0), pulp.LpProblem("trees")
    chords = [(u, v) for u, v in combinations(range(nodes), 2) if v > u + 1]
    edges = [(u, u + 1) for u in range(nodes - 1)]
    edges += [chords[k] for k in rng.permutation(len(chords))[: links - len(edges)]]
    chosen = _binaries(problem, links)
    flow = {edge: problem.add_variable("flow_{}_{}".format(*edge)) for edge in edges}
    problem += lpSum(chosen) == nodes - 1
    for edge, used in zip(edges, chosen, strict=True):
        problem += flow[edge] <= nodes * used
        problem += flow[edge] >= -nodes * used
    for node in range(1, nodes):
        problem += lpSum(((v == node) - (u == node)) * flow[u, v] for u, v in edges) == 1
    return problem, {"over": chosen}


MODELS = {
    "districts_16": partial(_field, "districts", 0.5),
    "unit_commitment_60": partial(_field, "unit_commitment", 0.5),
    "unit_commitment_112": partial(_field, "unit_commitment", 0.67),
    "lot_sizing": lot_sizing,
    "warehouses": warehouses,
    "spanning_trees": spanning_trees,
}
