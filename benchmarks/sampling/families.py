"""The benchmark models. Each is seeded, and carries no hint for any sampler."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import combinations, pairwise, product
from math import factorial, inf
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack

import truedraw as td

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "models"


def program(size, rows, upper=1, log_weight=None):
    """Integers in 0..upper under rows, each (columns, coefficients, lower, upper)."""
    columns, coefficients, row_lower, row_upper = zip(*rows, strict=True)
    lengths = [len(row) for row in columns]
    data = np.concatenate(list(map(np.broadcast_to, coefficients, lengths)), dtype=float)
    A = csr_array((data, np.concatenate(columns), np.cumsum([0, *lengths])), (len(rows), size))
    return td.Model(
        A=A.sorted_indices(),
        row_lower=np.array(row_lower, float),
        row_upper=np.array(row_upper, float),
        lower=np.zeros(size),
        upper=np.full(size, float(upper)),
        integer=np.ones(size, bool),
        log_weight=np.zeros(size) if log_weight is None else log_weight,
        objective=np.zeros(size),
        names=tuple(f"x{j}" for j in range(size)),
        row_names=tuple(f"r{i}" for i in range(len(rows))),
    )


def knapsack(items, rows=1, fill=0.5, blocks=1):
    """Weights uniform on 1..100, with capacity `fill` times their sum, in independent blocks."""
    rng = np.random.default_rng(0)
    constraints = [
        (block, weights, -inf, int(fill * weights.sum()))
        for block in np.arange(blocks * items).reshape(blocks, items)
        for weights in rng.integers(1, 101, (rows, items))
    ]
    return program(blocks * items, constraints)


def with_slack(model):
    """Each row as an equality, with a variable for what it leaves of its upper bound."""
    A = hstack([model.A, eye_array(len(model.row_names))])
    upper = np.append(model.upper, model.row_upper)
    return td.Model.from_arrays(A, model.row_upper, model.row_upper, 0, upper)


def queens(n):
    diagonals = defaultdict(list)
    for i, j in product(range(n), repeat=2):
        diagonals["down", i - j].append(n * i + j)
        diagonals["up", i + j].append(n * i + j)
    attacks = [(cells, 1, -inf, 1) for cells in diagonals.values() if len(cells) > 1]
    return program(n * n, line_sums((n, n), 1) + attacks)


def line_sums(shape, total):
    """Rows that fix the sum along every axis-parallel line of an array of variables."""
    cells = np.arange(np.prod(shape)).reshape(shape)
    return [
        (line, 1, total, total)
        for axis in reversed(range(len(shape)))
        for line in np.moveaxis(cells, axis, -1).reshape(-1, shape[axis])
    ]


def latin(n):
    return program(n**3, line_sums((n, n, n), 1))


def margins(n, total):
    """0/1 matrices with equal margins; permutation matrices when the total is 1."""
    return program(n * n, line_sums((n, n), total))


def grid_edges(height, width):
    cells = np.arange(height * width).reshape(height, width)
    return sorted(edge for line in [*cells, *cells.T] for edge in pairwise(line))


def independent_sets(height, width):
    return program(height * width, [(edge, 1, -inf, 1) for edge in grid_edges(height, width)])


def set_cover(sets, rows, density):
    rng = np.random.default_rng(0)
    sizes = np.maximum(1, rng.binomial(sets, density, rows))
    return program(sets, [(rng.choice(sets, size, replace=False), 1, 1, inf) for size in sizes])


def roster():
    """Six nurses, seven days, three shifts, and no last shift before the next day's first."""
    x = np.arange(6 * 7 * 3).reshape(6, 7, 3)
    rows = [(x[:, day, shift], 1, 1, 1) for day, shift in product(range(7), range(3))]
    rows += [(day, 1, -inf, 1) for nurse in x for day in nurse]
    rows += [(nurse.ravel(), 1, 3, 4) for nurse in x]
    rows += [((day[-1], after[0]), 1, -inf, 1) for nurse in x for day, after in pairwise(nurse)]
    return program(x.size, rows)


def ising(spins, edges, least_coupling):
    """0/1 spins with fields in [−1, 1]; each edge's product is a binary under three rows."""
    rng = np.random.default_rng(0)
    rows = []
    for both, (i, j) in enumerate(edges, spins):
        rows.append(((both, i), (1, -1), -inf, 0))
        rows.append(((both, j), (1, -1), -inf, 0))
        rows.append(((i, j, both), (1, 1, -1), -inf, 1))
    log_weight = np.r_[rng.uniform(-1, 1, spins), rng.uniform(least_coupling, 1, len(edges))]
    return program(spins + len(edges), rows, log_weight=log_weight)


def ising_grid(n):
    return ising(n * n, grid_edges(n, n), -1)


def ising_clique(n, least_coupling=-1):
    return ising(n, list(combinations(range(n), 2)), least_coupling)


def three_parts(total):
    return program(3, [(range(3), 1, total, total)], upper=total)


def colourings(nodes, edges, colours):
    rng = np.random.default_rng(0)
    x = np.arange(nodes * colours).reshape(nodes, colours)
    pairs = rng.permutation(list(combinations(range(nodes), 2)))[:edges]
    rows = [(own, 1, 1, 1) for own in x]
    rows += [(both, 1, -inf, 1) for a, b in pairs for both in zip(x[a], x[b], strict=True)]
    return program(x.size, rows)


def dominoes(n):
    edges = grid_edges(n, n)
    covers = ([k for k, edge in enumerate(edges) if cell in edge] for cell in range(n * n))
    return program(len(edges), [(columns, 1, 1, 1) for columns in covers])


def subset_sum(items):
    weights = np.random.default_rng(0).integers(1, 500, items)
    return program(items, [(range(items), weights, weights.sum() // 3, weights.sum() // 3)])


def three_sat(variables, clauses):
    rng = np.random.default_rng(0)
    rows = []
    for signs in rng.choice([-1, 1], (clauses, 3)):
        rows.append((rng.choice(variables, 3, replace=False), signs, 1 - np.sum(signs < 0), inf))
    return program(variables, rows)


def dice(count):
    """Throws with a given total, in which the first half shows no less than the second."""
    halves = np.repeat([1, -1], count // 2)
    rows = [(range(count), 1, 2 * count, 2 * count), (range(count), halves, 0, inf)]
    return program(count, rows, upper=5)


def packing(items, bins):
    sizes = np.random.default_rng(0).integers(5, 30, items)
    x = np.arange(items * bins).reshape(items, bins)
    rows = [(own, 1, 1, 1) for own in x]
    rows += [(held, sizes, -inf, int(1.15 * sizes.sum() / bins)) for held in x.T]
    return program(x.size, rows)


def from_file(name):
    return td.read(DATA / name)


def shuffled(model, seed=0):
    """The same model with its variables and rows permuted and renamed."""
    rng = np.random.default_rng(seed)
    rows, columns = (rng.permutation(size) for size in model.A.shape)
    names = {model.names[old]: f"v{new}" for new, old in enumerate(columns)}
    by_column = ("lower", "upper", "integer", "log_weight", "objective")
    return replace(
        model,
        A=model.A[rows][:, columns].sorted_indices(),
        row_lower=model.row_lower[rows],
        row_upper=model.row_upper[rows],
        names=tuple(names.values()),
        row_names=tuple(f"c{i}" for i in range(len(rows))),
        over=model.over and tuple(names[name] for name in model.over),
        **{field: getattr(model, field)[columns] for field in by_column},
    )


def weighted(model, seed=0):
    """Add log-weights that move each integer variable by up to one nat across its range."""
    noise = np.random.default_rng(seed).uniform(-1, 1, len(model.names))
    width = np.maximum(1, model.upper - model.lower)
    return replace(model, log_weight=model.log_weight + model.integer * noise / width)


# Few enough points to list, so that any sampler's bias can be measured.
SMALL = {
    "knapsack-10": partial(knapsack, 10),
    "cover-9": partial(set_cover, 9, 8, 0.3),
    "grid-3x4": partial(independent_sets, 3, 4),
    "queens-7": partial(queens, 7),
    "ising-grid-3": partial(ising_grid, 3),
    "ising-mixed-6": partial(ising_clique, 6),
}

CORE = {
    "knapsack-30": partial(knapsack, 30),
    "knapsack-100": partial(knapsack, 100),
    "knapsack-30x3": partial(knapsack, 30, rows=3),
    "queens-8": partial(queens, 8),
    "queens-12": partial(queens, 12),
    "latin-5": partial(latin, 5),
    "permutation-10": partial(margins, 10, 1),
    "permutation-20": partial(margins, 20, 1),
    "margins-8": partial(margins, 8, 4),
    "grid-10": partial(independent_sets, 10, 10),
    "cover-40": partial(set_cover, 40, 30, 0.15),
    "roster": roster,
}

# As small as the core families, of kinds that nothing was tuned on at this size.
FRESH = {
    "colourings-24": partial(colourings, 24, 40, 3),
    "dominoes-8": partial(dominoes, 8),
    "subset-sum-40": partial(subset_sum, 40),
    "3-sat-45": partial(three_sat, 45, 130),
    "dice-20": partial(dice, 20),
    "packing-15x4": partial(packing, 15, 4),
}

LARGER = {
    "knapsack-1000": partial(knapsack, 1000, fill=0.1),
    "knapsack-200x30": partial(knapsack, 200, rows=30),
    "knapsack-60x5-slack": lambda: with_slack(knapsack(60, rows=5)),
    "margins-10": partial(margins, 10, 5),
    "grid-16": partial(independent_sets, 16, 16),
    "grid-20": partial(independent_sets, 20, 20),
    "ising-grid-10": partial(ising_grid, 10),
    "ising-attractive-50": partial(ising_clique, 50, least_coupling=0),
    "ising-mixed-30": partial(ising_clique, 30),
    "sum-million": partial(three_parts, 10**6),
}

FRONTIER = {
    "queens-14": partial(queens, 14),
    "latin-6": partial(latin, 6),
    "permutation-30": partial(margins, 30, 1),
    "grid-24": partial(independent_sets, 24, 24),
    "ising-mixed-40": partial(ising_clique, 40),
    "ising-mixed-50": partial(ising_clique, 50),
} | {
    name: partial(from_file, f"{name}.mps")
    for name in ("lseu", "mod008", "gt2", "p0548")
    if DATA.is_dir()
}

SCALING = {
    f"{kind}-x{scale}": build
    for scale in (1, 10, 100)
    for kind, build in {
        "knapsack": partial(knapsack, 100 * scale, fill=0.1),
        "chain": partial(independent_sets, 1, 100 * scale),
        "blocks": partial(knapsack, 20, blocks=5 * scale),
    }.items()
}

# Counts known by other means: closed forms, published enumerations and independent counters.
COUNTS = {
    "queens-7": 40,
    "queens-8": 92,
    "queens-12": 14_200,
    "queens-14": 365_596,
    "latin-5": 161_280,
    "latin-6": 812_851_200,
    "permutation-10": factorial(10),
    "permutation-20": factorial(20),
    "permutation-30": factorial(30),
    "margins-8": 116_963_796_250,
    "grid-10": 2_030_049_051_145_980_050,
    "roster": 6_834_190_645_440,
    "sum-million": (10**6 + 1) * (10**6 + 2) // 2,
}
