"""Twelve everyday models, as a PuLP user would write them."""

from itertools import combinations, pairwise, product

import numpy as np
import pulp
from pulp import lpDot, lpSum

from benchmarks.sampling.field import binaries, label


def integers(problem, name, keys, low=0, high=None):
    return {key: problem.add_variable(label(name, key), low, high, "Integer") for key in keys}


def quiz():
    """30 of 400 questions: every topic, about an hour, of middling difficulty, no two enemies."""
    problem, rng = pulp.LpProblem("quiz"), np.random.default_rng(1)
    x = binaries(problem, "ask", range(400))
    topic, seconds = rng.integers(0, 8, 400), rng.integers(45, 240, 400)
    hard = rng.normal(0, 1, 400).round(2)
    problem += lpSum(x.values()) == 30
    for t in range(8):
        problem += lpSum(x[i] for i in x if topic[i] == t) >= 3
    problem += lpDot(seconds.tolist(), x.values()) <= 3600
    problem += lpDot(hard.tolist(), x.values()) <= 3
    problem += lpDot(hard.tolist(), x.values()) >= -3
    for a, b in rng.permutation(400)[:120].reshape(-1, 2):
        problem += x[a] + x[b] <= 1
    return problem


def playlist():
    """12 of 60 songs in order, with no artist twice running, lasting 44 to 46 minutes."""
    problem, rng = pulp.LpProblem("playlist"), np.random.default_rng(2)
    songs, slots = range(60), range(12)
    x = binaries(problem, "play", product(songs, slots))
    artist, seconds = rng.integers(0, 10, 60), rng.integers(150, 330, 60)
    for t in slots:
        problem += lpSum(x[s, t] for s in songs) == 1
    for s in songs:
        problem += lpSum(x[s, t] for t in slots) <= 1
    for a, pair in product(range(10), pairwise(slots)):
        problem += lpSum(x[s, t] for s in songs if artist[s] == a for t in pair) <= 1
    length = lpSum(int(seconds[s]) * x[s, t] for s, t in x)
    problem += length >= 44 * 60
    problem += length <= 46 * 60
    return problem


def on_call():
    """One of 8 doctors a night for 13 weeks: fair shares, fair weekends, two nights' rest."""
    problem, rng = pulp.LpProblem("on_call"), np.random.default_rng(3)
    doctors, nights = range(8), range(91)
    x = binaries(problem, "on", product(doctors, nights))
    for n in nights:
        problem += lpSum(x[d, n] for d in doctors) == 1
    for d in doctors:
        problem += lpSum(x[d, n] for n in nights) >= 11
        problem += lpSum(x[d, n] for n in nights) <= 12
        problem += lpSum(x[d, n] for n in nights if n % 7 >= 5) <= 4
        for n in nights[:-2]:
            problem += x[d, n] + x[d, n + 1] + x[d, n + 2] <= 1
        away = int(rng.integers(0, 84))
        problem += lpSum(x[d, n] for n in range(away, away + 7)) == 0
    return problem


def minesweeper():
    """40 mines on a 16×16 board, given the numbers on 70 opened cells."""
    problem, rng = pulp.LpProblem("mines"), np.random.default_rng(4)
    cells = list(product(range(16), repeat=2))
    order = [cells[k] for k in rng.permutation(256)]
    mines, x = set(order[:40]), binaries(problem, "mine", cells)
    problem += lpSum(x.values()) == 40
    for i, j in order[40:110]:
        around = [c for c in product(range(i - 1, i + 2), range(j - 1, j + 2)) if c in x]
        problem += x[i, j] == 0
        problem += lpSum(x[c] for c in around) == len(mines.intersection(around))
    return problem


def media_plan():
    """A budget of 500 over 25 channels, each off or between a floor and a cap, at most 10 on."""
    problem, rng = pulp.LpProblem("media"), np.random.default_rng(5)
    spend, on = integers(problem, "spend", range(25)), binaries(problem, "on", range(25))
    for c in range(25):
        problem += spend[c] >= int(rng.integers(10, 30)) * on[c]
        problem += spend[c] <= int(rng.integers(60, 200)) * on[c]
    problem += lpSum(spend.values()) == 500
    problem += lpSum(on.values()) <= 10
    problem += lpSum(spend[c] for c in range(8)) >= 200
    problem += lpDot(rng.uniform(0.5, 2, 25).round(2).tolist(), spend.values()) >= 650
    return problem


def network_flow():
    """30 units through four layers of five nodes."""
    problem, rng = pulp.LpProblem("flow"), np.random.default_rng(6)
    layers = [["s"], *([f"n{k}{i}" for i in range(5)] for k in range(4)), ["t"]]
    arcs = [arc for a, b in pairwise(layers) for arc in product(a, b)]
    flow = integers(problem, "flow", arcs)
    for arc in arcs:
        problem += flow[arc] <= int(rng.integers(8, 15) if {"s", "t"} & {*arc} else rng.integers(6))
    problem += lpSum(flow[a] for a in arcs if a[0] == "s") == 30
    for node in (node for layer in layers[1:-1] for node in layer):
        problem += lpSum(flow[a] * ((a[1] == node) - (a[0] == node)) for a in arcs) == 0
    return problem


def crosstab():
    """A 6×8 table of 600 people with given margins."""
    problem, rng = pulp.LpProblem("crosstab"), np.random.default_rng(7)
    shares = np.outer(rng.dirichlet([4] * 6), rng.dirichlet([4] * 8))
    seen = rng.multinomial(600, shares.ravel()).reshape(6, 8)
    x = integers(problem, "n", np.ndindex(6, 8))
    for i in range(6):
        problem += lpSum(x[i, j] for j in range(8)) == int(seen[i].sum())
    for j in range(8):
        problem += lpSum(x[i, j] for i in range(6)) == int(seen[:, j].sum())
    return problem


def degree_plan():
    """24 courses over 8 terms, each after its prerequisites, with 2 to 4 a term."""
    problem, rng = pulp.LpProblem("degree"), np.random.default_rng(8)
    courses, terms = range(24), range(8)
    x = binaries(problem, "take", product(courses, terms))
    when = [lpSum(t * x[c, t] for t in terms) for c in courses]
    for c in courses:
        problem += lpSum(x[c, t] for t in terms) == 1
    for c in courses[6:]:
        for before in rng.choice(c - 4, rng.integers(1, 3), replace=False):
            problem += when[c] >= when[before] + 1
    for t in terms:
        problem += lpSum(x[c, t] for c in courses) >= 2
        problem += lpSum(x[c, t] for c in courses) <= 4
    return problem


def reserve():
    """Sites, out of 150, that hold each of 40 species twice and cost at most a quarter of all."""
    problem, rng = pulp.LpProblem("reserve"), np.random.default_rng(9)
    x, cost = binaries(problem, "site", range(150)), rng.integers(20, 200, 150)
    for _ in range(40):
        problem += lpSum(x[s] for s in rng.choice(150, rng.integers(3, 15), replace=False)) >= 2
    problem += lpDot(cost.tolist(), x.values()) <= cost.sum() / 4
    return problem


def channels():
    """One of 12 channels for each of 40 masts, unlike those of masts nearby, by big-M rows."""
    problem, rng = pulp.LpProblem("channels"), np.random.default_rng(10)
    place, channel = rng.random((40, 2)), integers(problem, "channel", range(40), 1, 12)
    for a, b in combinations(range(40), 2):
        if (distance := np.linalg.norm(place[a] - place[b])) < 0.2:
            gap = 2 if distance < 0.1 else 1
            above = problem.add_variable(f"above_{a}_{b}", cat="Binary")
            problem += channel[a] - channel[b] >= gap - 100 * (1 - above)
            problem += channel[b] - channel[a] >= gap - 100 * above
    return problem


def packages():
    """At most one of 4 versions of each of 300 packages, with what each needs; 10 are asked for."""
    problem, rng = pulp.LpProblem("packages"), np.random.default_rng(11)
    x = binaries(problem, "have", product(range(300), range(4)))
    for p in range(300):
        problem += lpSum(x[p, v] for v in range(4)) <= 1
        for needed in set((p * rng.random(2) ** 2).astype(int)) if p > 10 else ():
            for v in range(4):
                least = int(rng.integers(0, v + 1))
                problem += x[p, v] <= lpSum(x[needed, w] for w in range(least, 4))
    for p in range(290, 300):
        problem += lpSum(x[p, v] for v in range(4)) == 1
    return problem


def tour():
    """An order of 12 stops, by Miller, Tucker and Zemlin's rows, under 70% of the mean length."""
    problem, rng = pulp.LpProblem("tour"), np.random.default_rng(12)
    place = rng.integers(0, 100, (12, 2))
    arcs = [(a, b) for a, b in product(range(12), repeat=2) if a != b]
    x, rank = binaries(problem, "go", arcs), integers(problem, "rank", range(1, 12), 1, 11)
    for stop, end in product(range(12), (0, 1)):
        problem += lpSum(x[arc] for arc in arcs if arc[end] == stop) == 1
    for a, b in arcs:
        if a and b:
            problem += rank[a] - rank[b] + 11 * x[a, b] <= 10
    length = [int(np.linalg.norm(place[a] - place[b])) for a, b in arcs]
    problem += lpDot(length, x.values()) <= 0.7 * 12 * np.mean(length)
    return problem


EVERYDAY = {
    build.__name__: build
    for build in (
        quiz,
        playlist,
        on_call,
        minesweeper,
        media_plan,
        network_flow,
        crosstab,
        degree_plan,
        reserve,
        channels,
        packages,
        tour,
    )
}
